"""The views as MCP resources and templates."""

from contextlib import suppress
from functools import partial
from typing import Any

from fastmcp.resources import Resource, ResourceTemplate
from fastmcp.server.dependencies import get_context
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from mcp import McpError
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, ErrorData
from pydantic import AnyUrl

from species_mcp import limits
from species_mcp.calls.answers import encode
from species_mcp.calls.call import Caller
from species_mcp.errors import CatalogueError, Invalid, NotFound
from species_mcp.library import Catalogue
from species_mcp.logs import logged
from species_mcp.operations import REVIEW_APP
from species_mcp.operations.completions import completions
from species_mcp.operations.views import VIEWS, next_uri, read_view
from species_mcp.protocol.hooks import Server
from species_mcp.protocol.tools import caller_of
from species_mcp.protocol.workers import Workers
from species_mcp.services.results import Window
from species_mcp.store.layout import is_ours

RESOURCE_NOT_FOUND = -32002
_CODES = {NotFound: RESOURCE_NOT_FOUND, Invalid: INVALID_PARAMS}
_JSON = "application/json"
_APP = "text/html;profile=mcp-app"


class _ViewReader(Middleware):
    """Reads every resource. FastMCP's own reader gives one content item, and error code 0 for a missing one."""

    def __init__(self, catalogue: Catalogue, workers: Workers) -> None:
        self._catalogue, self._workers = catalogue, workers

    async def __call__(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        if context.method == "resources/list":
            refused = await self._workers.run(partial(self._refused, caller_of(get_context())))
            return [each for each in await call_next(context) if str(each.uri) not in refused]
        if context.method != "resources/read":
            return await call_next(context)
        try:
            with logged("resource"):
                return await self._workers.run(partial(self._read, str(context.message.uri), caller_of(get_context())))
        except CatalogueError as error:
            raise protocol_error(error) from None

    def _refused(self, caller: Caller) -> set[str]:
        """Returns the URIs that this caller cannot read, which the list leaves out."""
        has_awards, sees_members = False, caller.may_see_members(self._catalogue.settings)
        with suppress(CatalogueError), self._catalogue.open().reading() as reader:
            has_awards = is_ours(reader.db)
        return {
            each.uri
            for each in VIEWS
            if each.is_of_awards and not (has_awards and (sees_members or not each.names_members))
        }

    def _read(self, uri: str, caller: Caller) -> list[ReadResourceContents]:
        # It is not listed, since clients find it through its tool, and every listed resource is JSON.
        if uri == REVIEW_APP:
            from species_mcp.pages.renderer import review_page

            return [ReadResourceContents(review_page(), _APP)]
        with self._catalogue.open().reading() as reader:
            viewed = read_view(reader, caller, uri, Window(limit=limits.RESOURCE_ROWS))
        items = [viewed["data"]]
        if "next_offset" in viewed:
            items.append({"total_count": viewed["total_count"], "next_uri": next_uri(uri, viewed["next_offset"])})
        return [ReadResourceContents(encode(item).decode(), _JSON) for item in items]


def protocol_error(error: CatalogueError) -> McpError:
    code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), INTERNAL_ERROR)
    return McpError(ErrorData(code=code, message=error.message, data=error.envelope()))


def add_resources(server: Server, catalogue: Catalogue, workers: Workers) -> None:
    for view in VIEWS:
        description = view.description + (". Takes ?limit=&offset=" if view.is_list else "")
        shared: dict[str, Any] = {"name": view.name, "description": description, "mime_type": _JSON}
        if view.variable:
            parameters = {"type": "object", "properties": {view.variable: {"type": "string"}}}
            server.add_template(ResourceTemplate(uri_template=view.uri, parameters=parameters, **shared))
        else:
            server.add_resource(Resource(uri=AnyUrl(view.uri), **shared))
    server.add_middleware(_ViewReader(catalogue, workers))

    def choices(argument: str, typed: str) -> list[str]:
        with catalogue.open().reading() as reader:
            return completions(reader, argument, typed[: limits.NAME_CHARACTERS])

    server.on_completion(lambda argument, typed: workers.run(partial(choices, argument, typed)))
