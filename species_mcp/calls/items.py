"""Carrying out writes that are items of a larger change, and `batch`, which is a plain list of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from species_mcp import limits
from species_mcp.calls.arguments import CatalogueWrite, Writing
from species_mcp.calls.call import Call
from species_mcp.calls.requests import find_operation, find_tool, parse_arguments
from species_mcp.errors import CatalogueError, Invalid, counted
from species_mcp.services.changes.runner import Runner
from species_mcp.services.context import Editor, Item, Remarks, Request
from species_mcp.services.importing.row_items import RowRunner
from species_mcp.services.results import Written
from species_mcp.settings import Rights

_WARNINGS_REPEATED = 5


class BatchResult(Written):
    succeeded: int
    failed: int
    results: list[dict[str, Any]]


def runner_for(call: Call, editor: Editor) -> Runner:
    rows = RowRunner(editor)

    def perform(number: int, request: Request) -> dict[str, Any]:
        if "operation" not in request:
            rows.run(number, request)
            return {"message": f"Item {number}:"}
        operation = find_operation(call.tools, call.tools[request["tool"]], request["operation"])
        fields = {name: value for name, value in request.items() if name != "tool"}
        return {"success": True, **operation.handler(editor, parse_arguments(call.tools, operation, fields, Remarks()))}

    return Runner(editor, perform, call.caller.progress)


def parse_item(call: Call, sent: Mapping[str, Any]) -> Item:
    """Checks one item of a batch or proposal, and refuses what the caller may not run as an item."""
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
    request |= {"tool": tool.name, "operation": operation.name}
    request |= {"force": True} if vars(arguments).get("force") else {}
    kind = f"{operation.name}_name" if tool.name == "manage_names" and "_" not in operation.name else operation.name
    return Item(kind, [request], [arguments.reason] if arguments.reason else [])


def run_batch(call: Call, sent: Sequence[Mapping[str, Any]], *, keep_going: bool) -> BatchResult:
    items, refused = {}, {}
    for index, each in enumerate(sent):
        try:
            items[index] = parse_item(call, each)
        except CatalogueError as error:
            refused[index] = _failure(index, error, keep_going)
    reasons = dict.fromkeys(reason for item in items.values() for reason in item.reasons)
    call.reason = call.reason or "; ".join(reasons)[: limits.TEXT_CHARACTERS] or None

    def run_all(editor: Editor) -> BatchResult:
        runner, failures, done = runner_for(call, editor), dict(refused), {}
        for index, item in items.items():
            runner.progress(index, len(sent))
            try:
                (done[index],) = runner.run(index, item).results
            except CatalogueError as error:
                failures[index] = _failure(index, error, keep_going)
        runner.pass_on_warnings(done.values(), _WARNINGS_REPEATED)
        messages = [result.pop("message") for result in done.values()]
        counts = Counter(request["operation"] for index in done for request in items[index].requests)
        tally = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        summary = " ".join(messages) if len(messages) <= 3 else f"Ran {tally}, starting with: {messages[0]}"
        summary = f"{summary} {counted(len(failures), 'item')} failed.".lstrip() if failures else summary
        results = [result for _, result in sorted((done | failures).items())]
        return {"succeeded": len(done), "failed": len(failures), "results": results, "message": summary}

    return call.write(run_all)


def _failure(index: int, error: CatalogueError, keep_going: bool) -> dict[str, Any]:
    """Returns the failed item's answer, or fails the whole batch with it."""
    error.message, error.details["index"] = f"Item {index}: {error.message}", index
    if not keep_going:
        raise error from None
    return error.envelope()
