"""What an operation takes and gives, read off its declaration."""

from types import NoneType, UnionType
from typing import Any, NotRequired, TypedDict, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

from species_mcp.operations.arguments import Arguments, Parameter, about
from species_mcp.operations.call import Call
from species_mcp.operations.kinds import Name
from species_mcp.operations.parsing import find_operation
from species_mcp.operations.table import CURATE, NAMES, SPECIES, TOOLS, Operation

_TYPE_NAMES: dict[Any, str] = {int: "integer", float: "number", str: "string", bool: "boolean", dict: "object"}


class Help(Arguments):
    topic: Name | None = about("An operation")


class HelpResult(TypedDict, total=False):
    tool: str
    operations: dict[str, str]
    operation: str
    aliases: list[str]
    description: str
    writes: bool
    arguments: dict[str, str]
    needs: list[str]
    result: dict[str, Any]
    example: dict[str, Any]


@SPECIES.operation("help", "an operation's arguments, result and example", {"topic": "search"})
@NAMES.operation("help", "an operation's arguments, result and example", {"topic": "add"})
@CURATE.operation("help", "an operation's arguments, result and example", {"topic": "merge"})
def show_help(call: Call, arguments: Help) -> HelpResult:
    """Without `topic` it lists this tool's operations."""
    tool = TOOLS[call.tool]
    if arguments.topic is None:
        return {
            "tool": tool.name,
            "operations": {each.name: each.summary for each in tool.offered(may_write=call.may_write)},
        }
    owner = next((each for each in (tool, *TOOLS.values()) if arguments.topic.lower() in each.by_any_name), tool)
    return describe(find_operation(owner, arguments.topic, "topic"))


def describe(operation: Operation) -> HelpResult:
    result = shape_of(operation.result)
    return {
        "tool": operation.tool,
        "operation": operation.name,
        "aliases": list(operation.aliases),
        "description": f"{operation.summary[0].upper()}{operation.summary[1:]}. {operation.details}",
        "writes": operation.writes,
        "arguments": {name: _explain(parameter) for name, parameter in operation.parameters.items()},
        "needs": [f"at least one of {', '.join(group)}" for group in operation.arguments.at_least_one],
        "result": result | ({"change_id?": "integer"} if operation.writes else {}),
        "example": {"operation": operation.name, **operation.example},
    }


def _explain(parameter: Parameter) -> str:
    described = parameter.description and not parameter.description.startswith("Default")
    default = (
        str(parameter.default).lower() if parameter.default not in (None, False) or parameter.default is True else ""
    )
    parts = [
        "Required" if parameter.required else "",
        parameter.description if described else "",
        parameter.kind.expected[0].upper() + parameter.kind.expected[1:],
        f"Default {default}" if default else "",
    ]
    return ". ".join(filter(None, parts)) + "."


def shape_of(annotation: Any, variable: Any = Any) -> Any:
    """A result type as JSON: a type's name, a list of one shape, or an object whose optional keys end in "?"."""
    origin, parameters = get_origin(annotation) or annotation, get_args(annotation)
    if isinstance(annotation, TypeVar):
        return shape_of(variable)
    if origin is NotRequired:
        return shape_of(parameters[0], variable)
    if is_typeddict(origin):
        bound = [*parameters, *(each for base in getattr(origin, "__orig_bases__", ()) for each in get_args(base))]
        return {
            name + "?" * (name in origin.__optional_keys__): shape_of(hint, bound[0] if bound else Any)
            for name, hint in get_type_hints(origin).items()
        }
    if origin in (Union, UnionType):
        shape = shape_of(next(each for each in parameters if each is not NoneType), variable)
        return f"{shape} or null" if isinstance(shape, str) else shape
    if origin is list:
        return [shape_of(parameters[0], variable)]
    return _TYPE_NAMES.get(origin, "any")
