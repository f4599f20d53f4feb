"""The declaration of an operation, from which schemas, dispatch, help, batch, commands and docs all derive."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar, get_type_hints

from species_mcp.calls.arguments import Arguments, CatalogueWrite, Parameter, Writing, parameters_of
from species_mcp.services.context import Editor
from species_mcp.settings import Rights

R_co = TypeVar("R_co", covariant=True)
R = TypeVar("R")


@dataclass(frozen=True)
class Operation(Generic[R_co]):
    name: str
    summary: str
    example: Mapping[str, Any]
    handler: Callable[[Any, Any], R_co]
    # The types of the handler's two parameters and of its result.
    context: type
    arguments: type[Arguments]
    result: Any
    tool: str = ""
    aliases: Sequence[str] = ()
    # Says whether these arguments make a bulk write, which is rate limited and always worked out on a copy.
    bulk: Callable[[Any], bool] = lambda arguments: False
    # The answer is never shortened, however long it is.
    never_cut: bool = False
    # `results` has an item for each input, so only the lists inside those items can be shortened.
    cuts_inside_results: bool = False
    # The operation stores its `program_class`, which must therefore exist.
    needs_known_class: bool = False
    goes_online: bool = False
    # The operation is a read that may take seconds.
    slow: bool = False
    # Its line stands in the schema's `operation` property, since clients cut a long description of a tool.
    described_in_schema: bool = False
    # Advice for the refusal of each wrong argument that callers often try here.
    redirects: Mapping[str, str] = field(default_factory=dict)

    @property
    def writes(self) -> bool:
        return issubclass(self.arguments, Writing)

    @property
    def needs(self) -> Rights:
        if issubclass(self.arguments, CatalogueWrite):
            return Rights.PROPOSE
        return Rights.WRITE if self.writes else Rights.READ

    @property
    def batchable(self) -> bool:
        return self.context is Editor

    @property
    def parameters(self) -> dict[str, Parameter]:
        return parameters_of(self.arguments)

    @property
    def description(self) -> str:
        return " ".join([f"{self.summary[0].upper()}{self.summary[1:]}.", *(self.handler.__doc__ or "").split()])

    def with_example(self, **example: Any) -> Self:
        return replace(self, example=example)


def operation(
    name: str, summary: str, example: Mapping[str, Any], **traits: Any
) -> Callable[[Callable[[Any, Any], R]], Operation[R]]:
    """Declares an operation. Its handler's annotations say the rest.

    The first parameter is a `Reader` for a read, an `Editor` for a write that is one unit of work, or a `Call` for
    anything that opens its own transactions. The second is the argument model. The docstring is what `help` says
    beyond the summary. `traits` sets the optional fields of `Operation`.
    """

    def declare(handler: Callable[[Any, Any], R]) -> Operation[R]:
        context, arguments, result = get_type_hints(handler).values()
        return Operation(name, summary, example, handler, context, arguments, result, **traits)

    return declare


def always(arguments: Arguments) -> bool:
    return True


class Tool:
    def __init__(
        self,
        name: str,
        title: str,
        description: str,
        *operations: Operation[Any],
        unlisted: Sequence[Operation[Any]] = (),
        app_uri: str = "",
    ) -> None:
        """Groups operations as a tool. `unlisted` ones are not advertised, and `app_uri` names its MCP App."""
        self.name, self.title, self.description, self.app_uri = name, title, description, app_uri
        self.operations = {each.name: replace(each, tool=name) for each in operations}
        self.by_any_name = {alias: each for each in self.operations.values() for alias in (each.name, *each.aliases)}
        self.by_any_name |= {each.name: replace(each, tool=name) for each in unlisted}

    def offered(self, rights: Rights) -> list[Operation[Any]]:
        return [each for each in self.operations.values() if each.needs <= rights]


Tools = Mapping[str, Tool]
