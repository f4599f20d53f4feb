"""Finding the operation that a client asked for, and checking its arguments, with every problem reported at once."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from species_mcp.calls.arguments import Arguments, Journalled
from species_mcp.calls.kinds import BOOLEAN, choice
from species_mcp.calls.operation import Operation, Tool, Tools
from species_mcp.errors import Invalid, Problem, quoted
from species_mcp.nomenclature.text import did_you_mean, nearest
from species_mcp.services.context import Remarks

_MOST_PROBLEMS = 50


def find_tool(tools: Tools, name: object) -> Tool:
    if isinstance(name, str) and name in tools:
        return tools[name]
    kind = choice(list(tools))
    try:
        return tools[kind.read(name)]
    except ValueError as error:
        raise Invalid.field("tool", f"{quoted(name)} {error}", kind.expected) from None


def find_operation(tools: Tools, tool: Tool, name: object, field: str = "operation") -> Operation[Any]:
    key = name.strip().lower() if isinstance(name, str) else ""
    if key in tool.by_any_name:
        return tool.by_any_name[key]
    expected = f"one of {', '.join(tool.operations)}"
    if name in (None, ""):
        raise Invalid.field(field, "is required", expected)
    everywhere = {alias: operation for each in (*tools.values(), tool) for alias, operation in each.by_any_name.items()}
    guess = everywhere.get(key) or everywhere.get(nearest(key, everywhere) or "")
    issue = f"{quoted(name)} is not an operation of {tool.name}"
    if guess is None:
        raise Invalid.field(field, issue, expected)
    place = "" if guess.tool == tool.name else f" of {guess.tool}"
    raise Invalid.field(
        field, f"{issue} (did you mean {guess.name!r}{place}?)", expected, tool=guess.tool, operation=guess.name
    )


def parse_arguments(tools: Tools, operation: Operation[Any], sent: Mapping[str, Any], remarks: Remarks) -> Arguments:
    given = {name: value for name, value in sent.items() if value is not None and value != "" and name != "operation"}
    problems = _dry_run_as_preview(given)
    if issubclass(operation.arguments, Journalled) and _is_blank(given.get("limit")):
        given.pop("limit", None)
    for name in [name for name in given if name not in operation.parameters][:_MOST_PROBLEMS]:
        problems += _unexpected_argument(tools, operation, name, given[name], remarks)
    own = {name: value for name, value in given.items() if name in operation.parameters}
    # An argument that was misspelt is not missing as well.
    misspelt = {nearest(name, operation.parameters) for name in list(given.keys() - own.keys())[:_MOST_PROBLEMS]}
    combinations = list(_combination_problems(operation, own, misspelt))
    try:
        arguments = operation.arguments.model_validate(own)
    except ValidationError as error:
        problems += [_problem(operation, found) for found in error.errors(include_url=False)]
    else:
        problems += _paging_without_a_preview(arguments)
    problems += [each for each in combinations if all(each["field"] != other["field"] for other in problems)]
    if problems:
        raise Invalid.of(problems)
    return arguments


def _paging_without_a_preview(arguments: Arguments) -> list[Problem]:
    """Refuses `limit` and `offset` on a real write, since the caller may expect them to limit the write."""
    if not isinstance(arguments, Journalled) or arguments.preview:
        return []
    given = ["limit"] * ("limit" in arguments.model_fields_set) + ["offset"] * bool(arguments.offset)
    issue = "only pages through the changes of a preview, and never narrows a write"
    return [Problem(field=name, issue=issue, expected=f"preview=true, or no {name}") for name in given]


def _dry_run_as_preview(given: dict[str, Any]) -> list[Problem]:
    """Turns a true `dry_run` into `preview`, even if the caller also sent `preview: false`."""
    if "dry_run" in given:
        value = given.pop("dry_run")
        try:
            if BOOLEAN.read(value):
                given["preview"] = True
        except ValueError as error:
            return [Problem(field="dry_run", issue=f"{quoted(value)} {error}", expected=BOOLEAN.expected)]
    return []


def _is_blank(value: object) -> bool:
    return not value or (isinstance(value, str) and value.strip().lower() in ("", "false", "0", "[]", "{}"))


def _unexpected_argument(
    tools: Tools, operation: Operation[Any], name: str, value: object, remarks: Remarks
) -> list[Problem]:
    """Returns the problem with an argument that the operation does not take, unless it can safely be ignored."""
    siblings = [other.name for other in tools[operation.tool].operations.values() if name in other.parameters]
    if siblings and _is_blank(value):
        return []
    if siblings and not operation.writes:
        remarks.warnings.append(f"Ignored {name}: {operation.name} does not take it.")
        return []
    issue = f"is not an argument of {operation.name}"
    elsewhere = [
        f"{tool.name} {other.name}"
        for tool in tools.values()
        for other in tool.operations.values()
        if name in other.parameters
    ]
    if name in operation.redirects:
        issue += f" ({operation.redirects[name]})"
    elif siblings or elsewhere:
        issue += f" but of {', '.join((siblings or elsewhere)[:4])}"
    else:
        issue += did_you_mean(name, [*operation.parameters, *(["dry_run"] if operation.writes else [])])
    return [Problem(field=quoted(name).strip("'"), issue=issue, expected=f"only {', '.join(operation.parameters)}")]


def _combination_problems(
    operation: Operation[Any], own: Mapping[str, Any], misspelt: set[str | None]
) -> Iterator[Problem]:
    present = {name for name, value in own.items() if value not in ([], "[]")}
    for group in operation.arguments.at_least_one:
        if present.isdisjoint(group) and misspelt.isdisjoint(group):
            empty = next((name for name in group if name in own), None)
            issue = "is an empty list, which counts as not given" if empty else "is missing"
            yield Problem(field=empty or group[0], issue=issue, expected=f"at least one of {', '.join(group)}")
    for group in operation.arguments.at_most_one:
        if len(both := [name for name in group if name in present]) > 1:
            yield Problem(field=both[1], issue=f"cannot go with {both[0]}", expected=f"only one of {', '.join(group)}")


def _problem(operation: Operation[Any], error: Mapping[str, Any]) -> Problem:
    name = error["loc"][0]
    issue = "is required" if error["type"] == "missing" else f"{quoted(error['input'])} {error['ctx']['error']}"
    return Problem(field=name, issue=issue, expected=operation.parameters[name].kind.expected)
