"""Describing an operation's arguments and result for `help`, from its declaration."""

from types import NoneType, UnionType
from typing import Any, NotRequired, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

from species_mcp.calls.arguments import Parameter
from species_mcp.calls.operation import Operation
from species_mcp.services.results import Result, Written
from species_mcp.settings import Rights

_TYPE_NAMES: dict[Any, str] = {int: "integer", float: "number", str: "string", bool: "boolean", dict: "object"}


class HelpResult(Result, total=False):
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


def describe(operation: Operation[Any]) -> HelpResult:
    result = shape_of(operation.result)
    if operation.needs == Rights.WRITE:
        result = {name: shape for name, shape in result.items() if not is_of_a_proposal(name)}
    if operation.writes:
        result["change_id?"] = "integer"
    elif "preview" in operation.parameters:
        result["preview?"] = "boolean"
    return {
        "tool": operation.tool,
        "operation": operation.name,
        "aliases": list(operation.aliases),
        "description": operation.description,
        "writes": operation.writes,
        "arguments": {name: explain(parameter) for name, parameter in operation.parameters.items()},
        "needs": [f"at least one of {', '.join(group)}" for group in operation.arguments.at_least_one],
        "result": result,
        "example": {"operation": operation.name, **operation.example},
    }


def is_of_a_proposal(field: str) -> bool:
    """Says whether a field of a result's shape is there only when the write is proposed."""
    return field.endswith("?") and field[:-1] in Written.__optional_keys__ - Result.__optional_keys__


def explain(parameter: Parameter) -> str:
    described = parameter.description and not parameter.description.startswith("Default")
    parts = [
        "Required" if parameter.required else "",
        parameter.description if described else "",
        parameter.kind.expected[0].upper() + parameter.kind.expected[1:],
        f"Default {str(parameter.default).lower()}" if parameter.default else "",
    ]
    return ". ".join(filter(None, parts)) + "."


def shape_of(annotation: Any, variable: Any = Any) -> Any:
    """Describes a result type as JSON: a type's name, a list of one shape, or an object with optional "keys?"."""
    origin, parameters = get_origin(annotation) or annotation, get_args(annotation)
    if isinstance(annotation, TypeVar):
        return shape_of(variable)
    if origin is NotRequired:
        return shape_of(parameters[0], variable)
    if is_typeddict(origin):
        bound = [*parameters, *(each for base in getattr(origin, "__orig_bases__", ()) for each in get_args(base))]
        return {
            f"{name}?" if name in origin.__optional_keys__ else name: shape_of(hint, bound[0] if bound else Any)
            for name, hint in get_type_hints(origin).items()
            if name not in Result.__annotations__ or name in origin.__required_keys__
        }
    if origin in (Union, UnionType):
        shape = shape_of(next(each for each in parameters if each is not NoneType), variable)
        return f"{shape} or null" if isinstance(shape, str) else shape
    if origin is list:
        return [shape_of(parameters[0], variable)]
    return _TYPE_NAMES.get(origin, "any")
