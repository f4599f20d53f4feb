"""Many writes as one change."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Annotated, Any

from species_mcp import limits
from species_mcp.errors import CatalogueError, Invalid, counted
from species_mcp.operations import kinds
from species_mcp.operations.arguments import Writing, about
from species_mcp.operations.call import Call
from species_mcp.operations.kinds import Flag
from species_mcp.operations.parsing import find_operation, find_tool, parse_arguments
from species_mcp.operations.table import CURATE, NAMES, SPECIES, Operation, always
from species_mcp.services.catalogue import Editor, Remarks, Written

Item = tuple[Operation, Writing]
_WARNINGS_REPEATED = 5


class Batch(Writing):
    items: Annotated[list[dict[str, Any]], kinds.list_of(kinds.OBJECT, limits.LIST_ITEMS, may_be_empty=False)] = about(
        "[{tool?, operation, ...its arguments}]", ...
    )
    continue_on_error: Flag = False


class BatchResult(Written):
    succeeded: int
    failed: int
    results: list[dict[str, Any]]


def parse_item(sent: Mapping[str, Any], default_tool: str) -> Item:
    fields = dict(sent)
    tool = find_tool(fields.pop("tool", None) or default_tool)
    operation = find_operation(tool, fields.get("operation"))
    if not operation.batchable:
        writes = ", ".join(each.name for each in tool.operations.values() if each.batchable)
        raise Invalid.field("operation", f"{operation.name} cannot be part of a batch", f"one of {writes}")
    arguments = parse_arguments(operation, fields, Remarks())
    assert isinstance(arguments, Writing)
    if arguments.preview:
        raise Invalid.field("preview", "cannot be set on one item", "preview on the batch itself")
    return operation, arguments


def run_item(editor: Editor, item: Item) -> dict[str, Any]:
    """The item's own answer, with its own warnings."""
    operation, arguments = item
    outer, editor.remarks = editor.remarks, Remarks()
    try:
        return {"success": True, **operation.handler(editor, arguments), **editor.remarks.fields()}
    finally:
        editor.remarks = outer


@SPECIES.operation(
    "batch",
    "many writes of any tool as one change",
    {
        "items": [
            {"operation": "update", "species": "Danio rerio", "base_points": 10},
            {"tool": "manage_names", "operation": "add", "species": "Danio rerio", "common_name": "Striped Danio"},
        ]
    },
    bulk=always,
    never_cut=True,
)
@NAMES.operation(
    "batch",
    "many writes as one change",
    {"items": [{"operation": "add", "species": "Danio rerio", "common_name": "Striped Danio"}]},
    bulk=always,
    never_cut=True,
)
@CURATE.operation(
    "batch",
    "many writes as one change",
    {"items": [{"operation": "rename", "species": "Danio rerio", "new_canonical_genus": "Brachydanio"}]},
    bulk=always,
    never_cut=True,
)
def batch(call: Call, arguments: Batch) -> BatchResult:
    """Items run in order, and each sees what the earlier ones did. An item's `tool` defaults to this one. All or
    nothing: a failure has the item's code and `details.index`. With `continue_on_error` the good items are kept."""
    items: list[Item | CatalogueError] = []
    for index, sent in enumerate(arguments.items):
        try:
            items.append(parse_item(sent, call.tool))
        except CatalogueError as error:
            if not arguments.continue_on_error:
                raise _at(index, error) from None
            items.append(_at(index, error))
    reasons = dict.fromkeys(item[1].reason for item in items if isinstance(item, tuple) and item[1].reason)
    call.reason = call.reason or "; ".join(map(str, reasons))[: limits.TEXT_CHARACTERS] or None
    return call.write(lambda editor: _run_all(call, editor, items, arguments.continue_on_error))


def _run_all(call: Call, editor: Editor, items: Sequence[Item | CatalogueError], keep_going: bool) -> BatchResult:
    results, messages, done = [], [], Counter[str]()
    warnings: list[str] = []
    for index, item in enumerate(items):
        call.caller.progress(index, len(items))
        if isinstance(item, CatalogueError):
            results.append(item.envelope())
            continue
        try:
            with editor.db.item(index), editor.db.savepoint() if keep_going else nullcontext():
                result = run_item(editor, item)
        except CatalogueError as error:
            if not keep_going:
                raise _at(index, error) from None
            results.append(_at(index, error).envelope())
        else:
            messages.append(result.pop("message"))
            warnings += [f"{messages[-1]} {warning}" for warning in result.get("warnings", ())]
            results.append(result)
            done[item[0].name] += 1
    editor.remarks.warnings += warnings[:_WARNINGS_REPEATED]
    if len(warnings) > _WARNINGS_REPEATED:
        editor.warn(f"{len(warnings) - _WARNINGS_REPEATED:,} more warnings are in the items' results.")
    failed = len(items) - done.total()
    tally = ", ".join(f"{count:,} {name}" for name, count in done.items())
    summary = " ".join(messages) if len(messages) <= 3 else f"Ran {tally}, starting with: {messages[0]}"
    if failed:
        summary = f"{summary} {counted(failed, 'item')} failed.".lstrip()
    return {"succeeded": done.total(), "failed": failed, "results": results, "message": summary}


def _at(index: int, error: CatalogueError) -> CatalogueError:
    error.message = f"Item {index}: {error.message}"
    error.details["index"] = index
    return error
