"""The catalogue's three tools as FastMCP tools, with progress and cancellation."""

import asyncio
import time
from collections.abc import Container
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

import anyio.from_thread
from fastmcp import Context
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_context
from fastmcp.tools.tool import Tool, ToolResult
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import PrivateAttr

from species_mcp import limits
from species_mcp.calls import operation as declarations
from species_mcp.calls.answers import Answer
from species_mcp.calls.call import Caller
from species_mcp.calls.schemas import guide, input_schema
from species_mcp.errors import Cancelled
from species_mcp.library import Catalogue
from species_mcp.logs import logged
from species_mcp.protocol.access import IDENTITY, Identity
from species_mcp.protocol.workers import Workers

_SECONDS_BETWEEN_REPORTS = 0.2


class _Result(ToolResult):
    """A tool result that can be both an error and structured, which FastMCP's own cannot."""

    def __init__(self, answer: Answer) -> None:
        self.content = [TextContent(type="text", text=answer.text)]
        self.structured_content = answer.body
        self.meta = None

    def to_mcp_result(self) -> CallToolResult:
        assert self.structured_content is not None
        failed = not self.structured_content["success"]
        return CallToolResult(content=self.content, structuredContent=self.structured_content, isError=failed)


class _Progress:
    """Reports progress from a worker thread without waiting, so that a slow client never prolongs a lock."""

    def __init__(self, context: Context, cancelled: Container[str]) -> None:
        self._context = context
        self._request_id, self._cancelled = context.request_id, cancelled
        self._loop = asyncio.get_running_loop()
        self._next_report, self._reported = 0.0, -1
        self.sending: list[Future[None]] = []

    def check_cancelled(self) -> None:
        anyio.from_thread.check_cancelled()
        if self._request_id in self._cancelled:
            raise Cancelled

    def __call__(self, done: int, total: int | None) -> None:
        self.check_cancelled()
        if done > self._reported and (now := time.monotonic()) >= self._next_report:
            self._next_report, self._reported = now + _SECONDS_BETWEEN_REPORTS, done
            self.sending.append(
                asyncio.run_coroutine_threadsafe(self._context.report_progress(done, total), self._loop)
            )


class CatalogueTool(Tool):
    """A tool that passes raw arguments to the catalogue, so that every refusal has the catalogue's own format."""

    _catalogue: Catalogue = PrivateAttr()
    _workers: Workers = PrivateAttr()

    @classmethod
    def of(cls, declared: declarations.Tool, catalogue: Catalogue, workers: Workers) -> "CatalogueTool":
        operations = declared.offered(catalogue.settings.rights)
        writes = any(operation.writes for operation in operations)
        tool = cls(
            name=declared.name,
            description=f"{declared.description}\n{guide(operations)}",
            parameters=input_schema(operations),
            meta={"ui": {"resourceUri": declared.app_uri}} if declared.app_uri else None,
            annotations=ToolAnnotations(
                title=declared.title,
                readOnlyHint=not writes,
                destructiveHint=writes,
                idempotentHint=not writes,
                openWorldHint=any(operation.goes_online for operation in operations),
            ),
        )
        tool._catalogue, tool._workers = catalogue, workers
        return tool

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        context = get_context()
        progress = _Progress(context, self._workers.cancelled)
        caller = replace(
            caller_of(context),
            progress=progress,
            check_cancelled=progress.check_cancelled,
            seconds_to_wait=limits.SYNC_CALL_SECONDS,
        )
        operation = self._catalogue.tools[self.name].by_any_name.get(
            str(arguments.get("operation"))[:100].strip().lower()
        )
        work = partial(self._catalogue.call, self.name, arguments, caller)
        try:
            with logged("call", tool=self.name, operation=operation and operation.name, actor=caller.name) as line:
                answer = await self._workers.run(work, is_slow=bool(operation and (operation.writes or operation.slow)))
                line |= {name: answer.body[name] for name in ("change_id", "preview") if answer.body.get(name)}
                line["outcome"] = answer.body.get("error_code", "ok")
        except Cancelled:
            # The transport sends this to nobody.
            raise ToolError("The call was cancelled.") from None
        if progress.sending:
            await asyncio.gather(*map(asyncio.wrap_future, progress.sending), return_exceptions=True)
        return _Result(answer)


def caller_of(context: Context) -> Caller:
    if context.request_context and (request := context.request_context.request) is not None:
        identity: Identity = request.scope[IDENTITY]
        return Caller(identity.name, is_remote=True, rights=identity.rights, is_anonymous=identity.is_anonymous)
    hello = context.session.client_params
    name = "".join(filter(str.isprintable, hello.clientInfo.name[:100])) if hello else "anonymous"
    return Caller(name)
