"""Which links may be stored."""

from urllib.parse import urlsplit


def web_address(url: str) -> str:
    """Returns the URL if it is a plain http or https address, and raises ValueError otherwise."""
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        raise ValueError("is not a URL") from None
    if parts.scheme not in ("http", "https") or not host:
        raise ValueError("is not an http or https URL with a host")
    if any(mark in url for mark in ' <>"\\'):
        raise ValueError("holds a space or mark that must be percent-encoded")
    return url
