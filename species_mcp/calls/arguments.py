"""The base classes of operations' argument models, and the list of a model's parameters."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, Field

from species_mcp import limits
from species_mcp.calls.kinds import Flag, Id, Kind, Limit, Name, Offset, Text
from species_mcp.services.catalogue.lookup import identify
from species_mcp.services.context import Reader
from species_mcp.services.results import Window
from species_mcp.store.tables import Species

Groups = tuple[tuple[str, ...], ...]


def about(description: str, default: Any = None) -> Any:
    """Declares an argument with a description. The text goes into the tool's schema, so keep it short."""
    return Field(default=default, description=description)


def rare(description: str, default: Any = None) -> Any:
    """Declares an argument that only `help` explains, since the tool's schema has little room."""
    return Field(default=default, description=description, json_schema_extra={"rare": True})


class Arguments(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    # Of each group, a caller must give at least one, or at most one.
    at_least_one: ClassVar[Groups] = ()
    at_most_one: ClassVar[Groups] = ()

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) not in (None, [])}


class Writing(Arguments):
    preview: Flag = about("Try a write, store nothing", False)
    reason: Text | None = about("Why, for the history")

    @property
    def needs_index(self) -> bool:
        """Says whether the name index must be brought up to date before this write."""
        return True


class Paged(Arguments):
    limit: Limit = about("Default 100", limits.DEFAULT_PAGE)
    offset: Offset = 0

    @property
    def window(self) -> Window:
        return Window(self.limit, self.offset)


class Journalled(Paged, Writing):
    """A write that makes one change. `limit` and `offset` page through the changes of its preview."""


class CatalogueWrite(Journalled):
    """A write that may instead wait for approval."""

    propose: Flag = about("Keep a write for approval", False)


class InTaxon(Arguments):
    taxon: Name | None = about("A genus with those split from it, a higher taxon or a hobby group (mbuna)")


class MaybeSpecies(Arguments):
    group_id: Id | None = about("A species' id")
    species: Name | None = about("An exact name, instead of group_id")

    def find(self, reader: Reader, *, canonical_only: bool = False) -> Species:
        return identify(reader, self.group_id, self.species, canonical_only=canonical_only)

    def chosen_id(self, reader: Reader) -> int | None:
        return self.find(reader).group_id if self.group_id or self.species else None


class OneSpecies(MaybeSpecies):
    at_least_one: ClassVar[Groups] = (("group_id", "species"),)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    required: bool
    default: Any
    description: str | None
    is_rare: bool


@cache
def parameters_of(model: type[Arguments]) -> dict[str, Parameter]:
    """Lists a model's arguments, with the required ones first and those of every write or list last."""
    common = (*Paged.model_fields, *CatalogueWrite.model_fields)
    fields = sorted(model.model_fields.items(), key=lambda item: (not item[1].is_required(), item[0] in common))
    return {
        name: Parameter(
            name,
            _kind_in([*field.metadata, field.annotation]),
            field.is_required(),
            None if field.is_required() else field.default,
            field.description,
            field.json_schema_extra is not None,
        )
        for name, field in fields
    }


def _kind_in(candidates: list[Any]) -> Kind:
    for candidate in candidates:
        if isinstance(candidate, Kind):
            return candidate
        candidates.extend(get_args(candidate))
    raise TypeError("Every argument must be annotated with a Kind.")
