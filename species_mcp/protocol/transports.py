"""The server with its own two transports, so that it is as guarded under `fastmcp run` as under `serve`."""

import signal
import threading
from typing import Any

from fastmcp.server.http import StarletteWithLifespan
from starlette.middleware import Middleware

from species_mcp import limits
from species_mcp.errors import Invalid
from species_mcp.library import Catalogue
from species_mcp.logs import QUIET_UVICORN, log_event, log_to_stderr
from species_mcp.protocol.access import Access
from species_mcp.protocol.guard import Guard
from species_mcp.protocol.hooks import Server, let_streams_finish
from species_mcp.protocol.stdio import stdio_streams
from species_mcp.protocol.workers import Workers, favour_short_calls


class GuardedServer(Server):
    def __init__(self, catalogue: Catalogue, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._catalogue = catalogue
        self.workers = Workers()

    async def run_stdio_async(self, *ignored: Any, **also_ignored: Any) -> None:
        log_to_stderr()
        favour_short_calls()
        await self.serve_streams(stdio_streams(self.workers.cancelled))

    def http_app(self, path: str | None = None, *ignored: Any, **options: Any) -> StarletteWithLifespan:
        if options.get("transport") == "sse":
            raise Invalid.field("--transport", "sse is not offered", "stdio or http")
        guard = Middleware(Guard, Access(self._catalogue.settings), self._catalogue.is_healthy)
        return super().http_app(path or "/mcp", [guard], stateless_http=True)

    async def run_http_async(self, **options: Any) -> None:  # type: ignore[override]
        host = options.get("host") or "127.0.0.1"
        Access(self._catalogue.settings).require_safe(host)
        log_to_stderr()
        favour_short_calls()
        log_event("starting", host=host, port=options.get("port"))
        let_streams_finish()
        if threading.current_thread() is threading.main_thread():
            # Uvicorn shuts down and then raises the signal again, which would kill the process before it closes.
            signal.signal(signal.SIGTERM, lambda number, frame: None)
        quiet = QUIET_UVICORN | {"timeout_graceful_shutdown": limits.SHUTDOWN_SECONDS}
        options |= {"host": host, "show_banner": False, "log_level": None, "uvicorn_config": quiet}
        await super().run_http_async(**options)
