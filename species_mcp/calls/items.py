"""Running writes as the items of one change."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from species_mcp import limits
from species_mcp.calls.arguments import CatalogueWrite, Writing
from species_mcp.calls.call import Call
from species_mcp.calls.operation import Operation
from species_mcp.calls.parsing import find_operation, find_tool, parse_arguments
from species_mcp.errors import CatalogueError, Invalid, counted
from species_mcp.services.context import Editor, Item, Remarks
from species_mcp.services.results import Written
from species_mcp.settings import Rights

_WARNINGS_REPEATED = 5


class BatchResult(Written):
    succeeded: int
    failed: int
    results: list[dict[str, Any]]


class ParsedItem(NamedTuple):
    operation: Operation[Any]
    arguments: Writing
    # As it was sent, but with its tool and without what concerns only the call as a whole.
    request: dict[str, Any]

    @property
    def kind(self) -> str:
        return (
            f"{self.operation.name}_name"
            if self.operation.tool == "manage_names" and "_" not in self.operation.name
            else self.operation.name
        )

    def run(self, editor: Editor) -> dict[str, Any]:
        """Returns the item's own answer, with its own warnings."""
        with editor.own_remarks() as remarks:
            return {"success": True, **self.operation.handler(editor, self.arguments), **remarks.fields()}


def parse_item(call: Call, sent: Mapping[str, Any]) -> ParsedItem:
    fields = dict(sent)
    tool = find_tool(call.tools, fields.pop("tool", None) or call.tool)
    operation = find_operation(call.tools, tool, fields.get("operation"))
    call.require_rights(operation)
    if call.is_proposing and operation.needs == Rights.WRITE:
        raise Invalid.field("operation", f"{operation.name} cannot be proposed", "a write that changes the catalogue")
    if not operation.batchable:
        writes = ", ".join(each.name for each in tool.operations.values() if each.batchable)
        raise Invalid.field("operation", f"{operation.name} cannot be part of a batch", f"one of {writes}")
    arguments = parse_arguments(call.tools, operation, fields, Remarks())
    assert isinstance(arguments, Writing)
    if arguments.preview:
        raise Invalid.field("preview", "cannot be set on one item", "preview on the batch itself")
    if isinstance(arguments, CatalogueWrite) and arguments.propose and not call.is_proposing:
        raise Invalid.field("propose", "cannot be set on one item", "propose on the batch itself")
    request = {name: value for name, value in fields.items() if name not in ("propose", "preview", "dry_run")}
    return ParsedItem(operation, arguments, request | {"tool": tool.name, "operation": operation.name})


def run_batch(call: Call, sent: Sequence[Mapping[str, Any]], *, keep_going: bool) -> BatchResult:
    items: list[ParsedItem | dict[str, Any]] = []
    for index, each in enumerate(sent):
        try:
            items.append(parse_item(call, each))
        except CatalogueError as error:
            items.append(_failure(index, error, keep_going))
    reasons = dict.fromkeys(item.arguments.reason or "" for item in items if isinstance(item, ParsedItem))
    call.reason = call.reason or "; ".join(filter(None, reasons))[: limits.TEXT_CHARACTERS] or None
    return call.write(lambda editor: _run_all(call, editor, items, keep_going))


def _run_all(call: Call, editor: Editor, items: Sequence[ParsedItem | dict[str, Any]], keep_going: bool) -> BatchResult:
    results, messages, warnings, done = [], [], list[str](), Counter[str]()
    for index, item in enumerate(items):
        call.caller.progress(index, len(items))
        if not isinstance(item, ParsedItem):
            results.append(item)
            continue
        try:
            with editor.db.item(index), editor.db.savepoint() if keep_going else nullcontext():
                result = item.run(editor)
        except CatalogueError as error:
            results.append(_failure(index, error, keep_going))
        else:
            reason = item.arguments.reason
            editor.keep_item(index, Item(item.kind, [item.request], [reason] if reason else []))
            messages.append(result.pop("message"))
            warnings += [f"{messages[-1]} {warning}" for warning in result.get("warnings", ())]
            results.append(result)
            done[item.operation.name] += 1
    editor.remarks.warnings += warnings[:_WARNINGS_REPEATED]
    if len(warnings) > _WARNINGS_REPEATED:
        editor.warn(f"{len(warnings) - _WARNINGS_REPEATED:,} more warnings are in the items' results.")
    tally = ", ".join(f"{count:,} {name}" for name, count in done.items())
    summary = " ".join(messages) if len(messages) <= 3 else f"Ran {tally}, starting with: {messages[0]}"
    if failed := len(items) - done.total():
        summary = f"{summary} {counted(failed, 'item')} failed.".lstrip()
    return {"succeeded": done.total(), "failed": failed, "results": results, "message": summary}


def _failure(index: int, error: CatalogueError, keep_going: bool) -> dict[str, Any]:
    """Returns the failed item's answer, or fails the whole batch with it."""
    error.message, error.details["index"] = f"Item {index}: {error.message}", index
    if not keep_going:
        raise error from None
    return error.envelope()
