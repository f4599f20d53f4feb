"""The operations that every tool has."""

from typing import Annotated, Any

from species_mcp import limits
from species_mcp.calls import kinds
from species_mcp.calls.arguments import Arguments, CatalogueWrite, about
from species_mcp.calls.call import Call
from species_mcp.calls.descriptions import HelpResult, describe
from species_mcp.calls.items import BatchResult, run_batch
from species_mcp.calls.kinds import Flag, Name
from species_mcp.calls.operation import always, operation
from species_mcp.calls.requests import find_operation


class Batch(CatalogueWrite):
    items: Annotated[list[dict[str, Any]], kinds.list_of(kinds.OBJECT, limits.LIST_ITEMS, may_be_empty=False)] = about(
        "[{tool?, operation, ...its arguments}]", ...
    )
    continue_on_error: Flag = False


@operation(
    "batch",
    "many writes of any tool as one change",
    {
        "items": [
            {"operation": "update", "species": "Danio rerio", "base_points": 10},
            {"tool": "manage_names", "operation": "add", "species": "Danio rerio", "common_name": "Striped Danio"},
        ]
    },
    bulk=always,
    cuts_inside_results=True,
    described_in_schema=True,
)
def batch(call: Call, arguments: Batch) -> BatchResult:
    """Items run in order, and each sees what the earlier ones did. An item's `tool` defaults to this one. All or
    nothing: a failure has the item's code and `details.index`. With `continue_on_error` the good items are kept."""
    return run_batch(call, arguments.items, keep_going=arguments.continue_on_error)


class Help(Arguments):
    topic: Name | None = about("An operation")


@operation("help", "an operation's arguments, result and example", {"topic": "search"}, described_in_schema=True)
def show_help(call: Call, arguments: Help) -> HelpResult:
    """Without `topic` it lists this tool's operations."""
    tool, topic = call.tools[call.tool], arguments.topic
    if topic is None:
        offered = tool.offered(call.rights)
        return {"tool": tool.name, "operations": {each.name: each.summary for each in offered}}
    owner = next((each for each in (tool, *call.tools.values()) if topic.lower() in each.by_any_name), tool)
    return describe(find_operation(call.tools, owner, topic, "topic"))
