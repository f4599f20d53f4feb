"""The failures that a caller can be told about. Each becomes the error envelope at the edge."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self, TypedDict


class Problem(TypedDict):
    field: str
    issue: str
    expected: str


class CatalogueError(Exception):
    code: ClassVar[str] = "INTERNAL_ERROR"

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def envelope(self) -> dict[str, Any]:
        return {"success": False, "error": self.message, "error_code": self.code, "details": self.details}


class Invalid(CatalogueError):
    code = "VALIDATION_ERROR"

    @classmethod
    def field(cls, field: str, issue: str, expected: str, **details: Any) -> Self:
        return cls.of([Problem(field=field, issue=issue, expected=expected)], **details)

    @classmethod
    def of(cls, problems: Sequence[Problem], /, **details: Any) -> Self:
        spelled_out = [f"{p['field']}: {p['issue']}; expected {p['expected']}." for p in problems[:3]]
        more = [f"{len(problems) - 3} more in details.errors."] if len(problems) > 3 else []
        return cls(" ".join(spelled_out + more), errors=list(problems), **details)

    @classmethod
    def needs_force(cls, why: str, **counts: Any) -> Self:
        return cls(f"{why} Repeat with force=true to go ahead.", requires="force", **counts)


class NotFound(CatalogueError):
    code = "NOT_FOUND"

    def __init__(self, message: str, suggestions: Sequence[Any] = (), **details: Any) -> None:
        super().__init__(message, suggestions=list(suggestions), **details)


class Duplicate(CatalogueError):
    code = "DUPLICATE"


class Conflict(CatalogueError):
    code = "CONFLICT"


class Forbidden(CatalogueError):
    code = "FORBIDDEN"


class RateLimited(CatalogueError):
    code = "RATE_LIMITED"


class UpstreamError(CatalogueError):
    code = "UPSTREAM_ERROR"


class DatabaseError(CatalogueError):
    code = "DATABASE_ERROR"

    def __init__(self, message: str, *, retryable: bool = False, is_damage: bool = False) -> None:
        super().__init__(message, retryable=retryable)
        self.is_damage = is_damage


class Cancelled(BaseException):
    """The caller has withdrawn the call. Like Python's own cancellations, it passes every `except Exception`."""


def quoted(value: object, most: int = 80) -> str:
    """Shows a caller's value in a message, shortened and free of control characters."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    if isinstance(value, str):
        return repr(value if len(value) <= most else value[:most] + "…")
    return str(value).lower() if isinstance(value, bool) else str(value)[:most]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 or noun.endswith("species") else f"{count:,} {noun}s"
