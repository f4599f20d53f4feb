"""Everything that reaches past FastMCP's public interface, so that an upgrade has one place to check."""

import os
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

# FastMCP would read a .env in the working folder, which belongs to some other program and may be in any encoding.
os.environ.setdefault("FASTMCP_ENV_FILE", os.devnull)
# Authlib, which FastMCP imports and this server never uses, warns on import and resets the filters to do so.
with warnings.catch_warnings(record=True):
    from fastmcp import FastMCP
from mcp import McpError, types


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
        """Turns off FastMCP's runner of background tasks, which would poll while the server is idle."""
        yield

    async def serve_streams(self, streams: AbstractAsyncContextManager[tuple[Any, Any]]) -> None:
        async with self._lifespan_manager(), streams as (incoming, outgoing):
            await self._mcp_server.run(incoming, outgoing, self._mcp_server.create_initialization_options())

    def refuse_unknown_names(self) -> None:
        """Makes unknown tools, prompts and cursors an invalid-params error. Call it after adding every handler."""
        handlers = self._mcp_server.request_handlers

        def checked(handle: Callable[[Any], Awaitable[Any]]) -> Callable[[Any], Awaitable[Any]]:
            async def check(request: Any) -> Any:
                # The SDK lists the tools for itself with no request.
                if request is not None and (fault := await self._fault_in(request.params)):
                    raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message=fault))
                return await handle(request)

            return check

        handlers.update({kind: checked(handle) for kind, handle in handlers.items()})

    async def _fault_in(self, asked: object) -> str | None:
        match asked:
            case types.CallToolRequestParams(name=name):
                return _unknown("tool", name, await self.get_tools())
            case types.GetPromptRequestParams(name=name, arguments=given):
                prompts = await self.get_prompts()
                needed = (
                    [each.name for each in prompts[name].arguments or () if each.required] if name in prompts else []
                )
                missing = [each for each in needed if each not in (given or {})]
                return f"The argument {missing[0]} is required." if missing else _unknown("prompt", name, prompts)
            case types.CompleteRequestParams(ref=types.PromptReference(name=name)):
                return _unknown("prompt", name, await self.get_prompts())
            case types.CompleteRequestParams(ref=types.ResourceTemplateReference(uri=uri)):
                return _unknown("resource", uri, {**await self.get_resource_templates(), **await self.get_resources()})
            case types.PaginatedRequestParams(cursor=cursor) if cursor:
                return "This server's lists come whole, so it has given out no cursor."
        return None

    def on_completion(self, complete: Callable[[str, str], Awaitable[list[str]]]) -> None:
        """Registers the function that completes arguments, for which FastMCP 2 has no interface."""

        async def handle(reference: object, argument: types.CompletionArgument, context: object) -> types.Completion:
            values = await complete(argument.name, argument.value)
            return types.Completion(values=values[:100], total=len(values), hasMore=len(values) > 100)

        self._mcp_server.completion()(handle)  # type: ignore[no-untyped-call]


def _unknown(what: str, name: str, known: Collection[str]) -> str | None:
    return None if name in known else f"There is no {what} {name[:100]!r}. There are: {', '.join(known)}."


def let_streams_finish() -> None:
    """Keeps event streams open after a stop signal, so that a write that goes through still gets its answer."""
    from sse_starlette.sse import AppStatus

    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
