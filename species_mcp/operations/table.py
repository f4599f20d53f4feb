"""An operation is declared once, here. Schemas, dispatch, help, batch, the command line and the docs derive from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict, TypeVar, Unpack, get_type_hints

from species_mcp.operations.arguments import Arguments, Parameter, Writing, parameters_of
from species_mcp.operations.call import Call
from species_mcp.services.catalogue import Catalogue, Editor

Result = Mapping[str, Any]
H = TypeVar("H", bound=Callable[..., Result])


class Traits(TypedDict, total=False):
    aliases: Sequence[str]
    # Counts against the limit on bulk writes.
    bulk: Callable[[Any], bool]
    # Gives one result per input, however long that makes the answer.
    never_cut: bool
    # Stores its `program_class`, which must therefore exist.
    needs_known_class: bool
    goes_online: bool
    # A read that may take seconds.
    slow: bool
    # What to say of an argument that callers are apt to try here.
    redirects: Mapping[str, str]


@dataclass(frozen=True)
class Operation:
    tool: str
    name: str
    summary: str
    example: Mapping[str, Any]
    handler: Callable[..., Result]
    run: Callable[[Call, Any], Result]
    arguments: type[Arguments]
    result: Any
    # True if the handler takes an Editor, so that a batch can run it among others.
    batchable: bool
    aliases: Sequence[str] = ()
    bulk: Callable[[Any], bool] = lambda arguments: False
    never_cut: bool = False
    needs_known_class: bool = False
    goes_online: bool = False
    slow: bool = False
    redirects: Mapping[str, str] = field(default_factory=dict)

    @property
    def writes(self) -> bool:
        return issubclass(self.arguments, Writing)

    @property
    def parameters(self) -> dict[str, Parameter]:
        return parameters_of(self.arguments)

    @property
    def details(self) -> str:
        return " ".join((self.handler.__doc__ or "").split())


class Tool:
    def __init__(self, name: str, title: str, description: str) -> None:
        self.name = name
        self.title = title
        self.description = description
        self.operations: dict[str, Operation] = {}
        self.by_any_name: dict[str, Operation] = {}

    def offered(self, *, may_write: bool) -> list[Operation]:
        return [operation for operation in self.operations.values() if may_write or not operation.writes]

    def operation(
        self, name: str, summary: str, example: Mapping[str, Any], **traits: Unpack[Traits]
    ) -> Callable[[H], H]:
        """Declare an operation. Its handler's annotations say the rest.

        The first parameter is a `Catalogue` for a read, an `Editor` for a write that is one unit of work, or a
        `Call` for anything that opens its own transactions. The second is the argument model. The docstring is
        what `help` says beyond the summary.
        """

        def declare(handler: H) -> H:
            context, arguments, result = get_type_hints(handler).values()
            run = _runner(handler, context)
            declared = Operation(
                self.name, name, summary, example, handler, run, arguments, result, context is Editor, **traits
            )
            self.operations[name] = declared
            self.by_any_name |= dict.fromkeys([name, *declared.aliases], declared)
            return handler

        return declare


def _runner(handler: Callable[..., Result], context: type) -> Callable[[Call, Any], Result]:
    def read(call: Call, arguments: Arguments) -> Result:
        with call.reading() as catalogue:
            return handler(catalogue, arguments)

    def write(call: Call, arguments: Arguments) -> Result:
        return call.write(lambda editor: handler(editor, arguments))

    runners: dict[type, Callable[[Call, Any], Result]] = {Catalogue: read, Editor: write, Call: handler}
    return runners[context]


SPECIES = Tool("manage_species", "Species", "Search, read, change, import and export the catalogue's species.")
NAMES = Tool("manage_names", "Names", "Resolve typed names to species; list, add, correct, move and delete names.")
CURATE = Tool(
    "curate_taxonomy", "Taxonomy", "Rename and merge species, find and fix faults, check sources, research, and undo."
)
TOOLS = {tool.name: tool for tool in (SPECIES, NAMES, CURATE)}


def always(arguments: Arguments) -> bool:
    return True
