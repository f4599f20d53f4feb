"""Who may call over HTTP, and from where."""

import hashlib
import hmac
import ipaddress
import socket
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import SecretStr

from species_mcp.errors import Invalid
from species_mcp.settings import Rights, Settings

# Where the guard leaves the Identity in a request's scope.
IDENTITY = "species_mcp.identity"


class Identity(NamedTuple):
    name: str
    rights: Rights
    is_anonymous: bool = False


class Access:
    def __init__(self, settings: Settings) -> None:
        self._tokens = [
            *_tokens(settings.token, "SPECIES_MCP_TOKEN", Identity("token", Rights.WRITE)),
            *_tokens(settings.propose_token, "SPECIES_MCP_PROPOSE_TOKEN", Identity("propose-token", Rights.PROPOSE)),
            *_tokens(settings.read_token, "SPECIES_MCP_READ_TOKEN", Identity("read-token", Rights.READ)),
        ]
        if len({digest for digest, _ in self._tokens}) < len(self._tokens):
            raise Invalid.field("SPECIES_MCP_TOKEN", "one token is given twice", "a token of its own for each caller")
        self._hosts = {_host_of(f"//{name.strip()}") for name in settings.allowed_hosts.split(",")} - {""}

    def require_safe(self, host: str) -> None:
        if not self._tokens and not _is_loopback(host):
            raise Invalid.field(
                "--host", f"{host} is open to other machines, and no token is set", "SPECIES_MCP_TOKEN to be set"
            )

    def identify(self, authorization: str) -> Identity | None:
        if not self._tokens:
            return Identity("http", Rights.WRITE, is_anonymous=True)
        scheme, _, token = authorization.partition(" ")
        # Digests have one length, and every one is compared, so the time says nothing of any token.
        given = _digest(token.strip())
        matches = [identity for digest, identity in self._tokens if hmac.compare_digest(digest, given)]
        return matches[0] if matches and scheme.lower() == "bearer" else None

    def allows_host(self, header: str) -> bool:
        """Says whether a Host header is allowed. This stops a web page that points its own name at this machine."""
        host = _host_of(f"//{header}")
        is_this_machine = _address(host) is not None or host == socket.gethostname().lower()
        return _is_loopback(host) or host in self._hosts or (bool(self._tokens) and is_this_machine)

    def allows_origin(self, header: str) -> bool:
        return _is_loopback(host := _host_of(header)) or host in self._hosts


def _tokens(secret: SecretStr | None, variable: str, unnamed: Identity) -> list[tuple[bytes, Identity]]:
    found = []
    for item in secret.get_secret_value().split(",") if secret else ():
        name, colon, token = (part.strip() for part in (item.partition(":") if ":" in item else ("", "", item)))
        if not (token and token.isascii() and token.isprintable() and name.isprintable()) or (colon and not name):
            raise Invalid.field(
                variable, "it has an empty or unprintable token or name", "a token, or name:token pairs with commas"
            )
        found.append((_digest(token), unnamed._replace(name=name or unnamed.name)))
    return found


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        return "" if "@" in parts.netloc else parts.hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or bool((address := _address(host)) and address.is_loopback)
