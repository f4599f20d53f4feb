"""docs/operations.md, from the table. Run `python -m species_mcp.operations.manual > docs/operations.md`."""

import json
from collections.abc import Iterator
from typing import Any

from species_mcp.calls.descriptions import describe, is_of_a_proposal
from species_mcp.calls.operation import Operation
from species_mcp.operations import TOOLS
from species_mcp.operations.views import VIEWS
from species_mcp.settings import Rights

_INTRODUCTION = """# Operation reference

Generated from the operation table by `python -m species_mcp.operations.manual > docs/operations.md`.
[Calls and changes](conventions.md) has the rules that all operations share. Every write also takes `preview` and
`reason`, and a write that is marked so [`propose`](conventions.md#proposals). Every list takes `limit` and `offset`,
and so does the preview of a change. A result field that ends in `?` is not always there. The examples run on the
starter catalogue, given any file or earlier step that they name."""
_SHARED_ARGUMENTS = ("preview", "reason", "propose", "limit", "offset")
_KINDS = {Rights.READ: "Read", Rights.PROPOSE: "Write, which may be proposed", Rights.WRITE: "Write"}
_ON_EVERY_TOOL = ("batch", "help")


def manual_page() -> str:
    sections = [_INTRODUCTION]
    for tool in TOOLS.values():
        sections += [f"## {tool.name}", tool.description]
        sections += [
            part for name, each in tool.operations.items() if name not in _ON_EVERY_TOOL for part in _entry(each)
        ]
    sections += [
        "## On every tool",
        *(part for name in _ON_EVERY_TOOL for part in _entry(TOOLS["manage_species"].operations[name])),
    ]
    rows = [f"| `{view.uri}` | {view.description}{' (array)' if view.is_list else ''} |" for view in VIEWS]
    sections += ["## Resources", "\n".join(["| URI | Holds |", "|---|---|", *rows])]
    return "\n\n".join(sections) + "\n"


def _entry(operation: Operation[Any]) -> Iterator[str]:
    described = describe(operation)
    yield f"### {operation.name}"
    aliases = "".join(f" Also accepted as `{alias}`." for alias in operation.aliases)
    yield f"{_KINDS[operation.needs]}. {described['description']}{aliases}"
    rows = [f"| `{name}` | {text} |" for name, text in described["arguments"].items() if name not in _SHARED_ARGUMENTS]
    if rows:
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])
    if described["needs"]:
        yield f"Needs {'; and '.join(described['needs'])}."
    own = {
        name: shape for name, shape in described["result"].items() if not (operation.writes and is_of_a_proposal(name))
    }
    yield f"Returns {_fields(own)}."
    yield f"```json\n{json.dumps(described['example'], ensure_ascii=False)}\n```"


def _fields(shape: dict[str, Any]) -> str:
    def nested(value: Any) -> str:
        if isinstance(value, list):
            return f" [{nested(value[0]).strip()}]"
        return f" {{{_fields(value)}}}" if isinstance(value, dict) else ""

    return ", ".join(f"`{name}`{nested(value)}" for name, value in shape.items())


if __name__ == "__main__":
    print(manual_page(), end="")
