"""Reading a PostgreSQL URL, so that the driver gets its passwords and nobody else does."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from species_mcp.errors import DatabaseError

_SCHEME = re.compile(r"postgres(ql)?(\+\w+)?")
# A mistyped URL and libpq's other notation are included, since as a file's name they would be shown whole.
_MEANT_AS_URL = re.compile(r"://|^\s*postgres(ql)?(\+\w+)?:|password\s*=", re.IGNORECASE)
# libpq allows characters in a login at which other readers end it. A `?` that is followed by `=` starts the query.
_LOGIN = re.compile(r"^([\w+]+://)([^/?]*(?:\?[^/=]*)?@)")
_SECRET_KEY = re.compile(r"password|secret|scram", re.IGNORECASE)
_UNREADABLE = (
    "The database must be a SQLite file's path or a URL such as postgresql://user@host:5432/name. This one cannot be "
    "read, and is not shown since it may hold a password. In a user's name, a password or a database's name, write "
    "/ as %2F, ? as %3F, & as %26 and @ as %40, or set the password as PGPASSWORD."
)


@dataclass(frozen=True)
class DatabaseUrl:
    without_secrets: str
    # The whole URL, spelled so that the driver reads it as we did.
    for_the_driver: str = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def redact(self, message: str) -> str:
        message = message.replace(self.for_the_driver, self.without_secrets)
        spellings = {each for secret in self.secrets if secret for each in (secret, _escaped(secret))}
        for spelling in sorted(spellings, key=len, reverse=True):
            message = message.replace(spelling, "***")
        return message


def is_url(location: str) -> bool:
    return not location.startswith("sqlite:///") and bool(_MEANT_AS_URL.search(location))


def read_url(location: str) -> DatabaseUrl:
    """Parses a PostgreSQL URL, and refuses one in which it is not certain where the password ends."""
    try:
        return _read(location)
    except ValueError:
        raise DatabaseError(_UNREADABLE) from None


def _read(location: str) -> DatabaseUrl:
    escaped = _LOGIN.sub(lambda found: found[1] + quote(found[2], safe="%:@"), location)
    parts = urlsplit(escaped, allow_fragments=False)
    hosts = parts.netloc.rpartition("@")[2]
    for host in hosts.split(","):
        urlsplit(f"//{host}").port  # noqa: B018 (it raises if the port is no number)
    # To libpq, a plus sign is no space.
    query = parse_qsl(parts.query.replace("+", "%2B").rstrip("&"), keep_blank_values=True, strict_parsing=True)
    public = [(key, value) for key, value in query if not _SECRET_KEY.search(key)]
    user, password = unquote(parts.username or ""), unquote(parts.password or "")

    def spelled(login: str, pairs: list[tuple[str, str]]) -> str:
        options = urlencode(pairs, quote_via=quote)
        return f"postgresql://{login and f'{login}@'}{hosts}{parts.path}{options and f'?{options}'}"

    shown = spelled(_escaped(user), public)
    # An @ after the host may be the true end of the login, and then what was read as the host is part of a password.
    after_the_host = re.sub(r"(^|&)(user|\w*password)=[^&]*", "", parts.query) + parts.path
    is_uncertain = "@" in after_the_host or re.search(r"password\s*=", unquote(shown), re.IGNORECASE)
    if is_uncertain or not (_SCHEME.fullmatch(parts.scheme) and escaped[len(parts.scheme) :].startswith("://")):
        raise ValueError
    login = _escaped(user) + (password and f":{_escaped(password)}")
    secrets = [value for key, value in query if _SECRET_KEY.search(key)]
    return DatabaseUrl(shown, spelled(login, query), (password, *secrets))


def _escaped(text: str) -> str:
    return quote(text, safe="")
