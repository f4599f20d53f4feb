"""The server's log: one JSON line on stderr for each event. It holds no argument, name or token."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from species_mcp.errors import CatalogueError
from species_mcp.times import timestamp

log = logging.getLogger("species_mcp")
QUIET_UVICORN: dict[str, Any] = {"access_log": False, "log_level": "warning", "server_header": False, "ws": "none"}


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", None) or {"level": record.levelname.lower()}
        if not record.name.startswith(log.name):
            # The libraries quote what was sent, so only the place of their complaint is kept.
            place = f"{record.module}.{record.funcName}"
            return json.dumps({"at": timestamp(), "event": "library", **fields, "in": place})
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps({"at": timestamp(), "event": record.getMessage(), **fields})


def log_to_stderr() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines())
    for logger in (logging.getLogger(), logging.getLogger("fastmcp")):
        logger.handlers = [handler]
        logger.setLevel(logging.WARNING)
    log.setLevel(logging.INFO)


def log_event(event: str, **fields: Any) -> None:
    log.info(event, extra={"fields": fields})


@contextmanager
def logged(event: str, **fields: Any) -> Iterator[dict[str, Any]]:
    """Logs the event with its duration. The caller may add fields, and an `outcome` other than ok."""
    started = time.perf_counter()
    try:
        yield fields
    except Exception as error:
        fields["outcome"] = error.code if isinstance(error, CatalogueError) else "failed"
        raise
    except BaseException:
        fields["outcome"] = "cancelled"
        raise
    finally:
        fields.setdefault("outcome", "ok")
        log_event(event, **fields, ms=round((time.perf_counter() - started) * 1000, 1))
