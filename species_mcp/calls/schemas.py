"""Each tool's flat input schema: plain types only, since clients reject unions, references and null defaults."""

from collections.abc import Iterable, Sequence
from typing import Any

from species_mcp.calls.arguments import CatalogueWrite, Paged, Parameter
from species_mcp.calls.operation import Operation

# Said once for all operations, in the properties' own descriptions.
_IMPLIED = {*CatalogueWrite.model_fields, *Paged.model_fields, "species"}


def guide(operations: Iterable[Operation[Any]], *, in_schema: bool = False) -> str:
    """Writes a line on each operation that the tool's description covers, or on each that its schema does."""
    covered = (each for each in operations if each.described_in_schema == in_schema)
    return "\n".join(f"{each.name}({_signature(each)}): {each.summary}" for each in covered)


def input_schema(operations: Sequence[Operation[Any]]) -> dict[str, Any]:
    names = [operation.name for operation in operations]
    choice = {"type": "string", "enum": names, "description": guide(operations, in_schema=True)}
    properties: dict[str, dict[str, Any]] = {"operation": choice}
    for operation in operations:
        for parameter in _advertised(operation):
            advertised = properties.setdefault(parameter.name, dict(parameter.kind.schema))
            if "enum" in advertised and "enum" in parameter.kind.schema:
                advertised["enum"] = list(dict.fromkeys([*advertised["enum"], *parameter.kind.schema["enum"]]))
            else:
                advertised.pop("enum", None)
            if parameter.description:
                advertised.setdefault("description", parameter.description)
    return {"type": "object", "properties": properties, "required": ["operation"]}


def _advertised(operation: Operation[Any]) -> list[Parameter]:
    return [parameter for parameter in operation.parameters.values() if not parameter.is_rare]


def _signature(operation: Operation[Any]) -> str:
    shown = [parameter for parameter in _advertised(operation) if parameter.name not in _IMPLIED]
    return ",".join(f"{parameter.name}*" if parameter.required else parameter.name for parameter in shown)
