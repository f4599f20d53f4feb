"""Everything that reaches past FastMCP's public interface, so that an upgrade has one place to check."""

import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

# Authlib, which FastMCP imports and this server never uses, warns on import and resets the filters to do so.
with warnings.catch_warnings(record=True):
    from fastmcp import FastMCP
from mcp import types


class Server(FastMCP[Any]):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        low_level = self._mcp_server
        advertised = low_level.get_capabilities

        def without_tasks(*arguments: Any, **options: Any) -> types.ServerCapabilities:
            return advertised(*arguments, **options).model_copy(update={"tasks": None})

        low_level.get_capabilities = without_tasks  # type: ignore[method-assign]

    @asynccontextmanager
    async def _docket_lifespan(self) -> AsyncIterator[None]:
        """No background tasks are offered, and their runner would poll while the server is idle."""
        yield

    async def serve_streams(self, streams: AbstractAsyncContextManager[tuple[Any, Any]]) -> None:
        async with self._lifespan_manager(), streams as (incoming, outgoing):
            await self._mcp_server.run(incoming, outgoing, self._mcp_server.create_initialization_options())

    def on_completion(self, complete: Callable[[str, str], Awaitable[list[str]]]) -> None:
        """FastMCP 2 has no completions of its own."""

        async def handle(reference: object, argument: types.CompletionArgument, context: object) -> types.Completion:
            values = await complete(argument.name, argument.value)
            return types.Completion(values=values[:100], total=len(values), hasMore=len(values) > 100)

        self._mcp_server.completion()(handle)  # type: ignore[no-untyped-call]


def let_streams_finish() -> None:
    """By default a signal cuts every event stream at once, and with it the answer to a write that goes through."""
    from sse_starlette.sse import AppStatus

    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
