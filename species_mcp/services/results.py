"""The shapes that the operations' results have in common: remarks, a write's message, and one page of a list."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, NotRequired, TypedDict, TypeVar

from species_mcp import limits

T = TypeVar("T")
R = TypeVar("R")


class Result(TypedDict, total=False):
    """The fields that any result may have. The dispatcher adds them to what a handler returns."""

    success: bool
    warnings: list[str]
    hints: list[str]
    preview: bool
    change_id: int | None


class Written(Result):
    message: str
    # These are given when the write is proposed.
    proposal_id: NotRequired[int | None]
    item_count: NotRequired[int]
    changes: NotRequired[list[dict[str, Any]]]
    change_count: NotRequired[int]


class Page(Result, Generic[R]):
    total_count: int
    returned_count: int
    results: list[R]
    next_offset: NotRequired[int]


class Window(NamedTuple):
    limit: int = limits.DEFAULT_PAGE
    offset: int = 0

    def cut(self, items: Sequence[T], show: Callable[[T], R]) -> Page[R]:
        return self.page([show(item) for item in items[self.offset : self.offset + self.limit]], len(items))

    def page(self, results: list[R], total_count: int) -> Page[R]:
        page: Page[R] = {"total_count": total_count, "returned_count": len(results), "results": results}
        if results and self.offset + len(results) < total_count:
            page["next_offset"] = self.offset + len(results)
        return page
