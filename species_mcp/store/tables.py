"""The models of the catalogue's tables and of the server's own `mcp_` tables.

Times are ISO text on both engines, so that what undo writes back is exactly what was read.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import CheckConstraint, Column, Integer, Table, Text, UniqueConstraint
from sqlmodel import Field, SQLModel

from species_mcp.store.model import (
    ID,
    NEVER_REUSE_IDS,
    Model,
    flag_column,
    foreign_key,
    id_column,
    integer_column,
    text_column,
)
from species_mcp.store.research_tables import FieldCount, Insight, ResearchAttempt, ResearchLease
from species_mcp.store.source_tables import ReferenceName, ReferenceSource, SyncAttempt
from species_mcp.store.values import as_text, is_set

SPECIES_TYPES = ("Fish", "Plant", "Invert", "Coral")
# A species' fields other than its id and its links. CARES is a programme for fish at risk, whose species earn a bonus.
PLAIN_FIELDS = (
    *("canonical_genus", "canonical_species_name", "species_type", "program_class", "base_points"),
    *("is_cares_species", "iucn_redlist_category", "iucn_population_trend", "iucn_taxon_id", "iucn_last_synced_at"),
)
# The fields that decide what breeding a species earns.
WORTH = ("program_class", "base_points", "is_cares_species")
IUCN_CATEGORIES = ("EX", "EW", "CR", "EN", "VU", "NT", "LC", "DD", "NE")
IUCN_TRENDS = ("Increasing", "Decreasing", "Stable", "Unknown")


class Species(Model, table=True):
    __tablename__ = "species_name_group"
    __table_args__ = (
        UniqueConstraint("canonical_genus", "canonical_species_name"),
        CheckConstraint(f"iucn_redlist_category IN {IUCN_CATEGORIES}"),
        CheckConstraint(f"iucn_population_trend IN {IUCN_TRENDS}"),
        NEVER_REUSE_IDS,
    )

    group_id: int = id_column()
    program_class: str = text_column()
    canonical_genus: str = text_column()
    canonical_species_name: str = text_column()
    species_type: str | None = text_column(optional=True)
    base_points: int | None = integer_column(optional=True)
    is_cares_species: int | None = Field(sa_column=Column(Integer, server_default="0"))
    iucn_redlist_category: str | None = text_column(optional=True)
    iucn_population_trend: str | None = text_column(optional=True)
    iucn_taxon_id: int | None = integer_column(optional=True)
    iucn_last_synced_at: str | None = text_column(optional=True)
    external_references: str | None = text_column(optional=True)
    image_links: str | None = text_column(optional=True)

    @property
    def name(self) -> str:
        """The canonical name: the one scientific name that the species goes by."""
        return f"{as_text(self.canonical_genus)} {as_text(self.canonical_species_name)}"

    def plain_fields(self) -> dict[str, Any]:
        """Returns the id and the `PLAIN_FIELDS`, as callers see them."""
        fields = {field: getattr(self, field) for field in ("group_id", *PLAIN_FIELDS)}
        return fields | {"is_cares_species": is_set(self.is_cares_species)}


class StoredName(Model):
    """A common or a scientific name. Its properties let one piece of code serve both tables."""

    group_id: int

    @property
    def kind(self) -> "NameKind":
        return COMMON if isinstance(self, CommonName) else SCIENTIFIC

    @property
    def name_id(self) -> int:
        return int(getattr(self, self.kind.id))

    @property
    def text(self) -> str:
        return as_text(getattr(self, self.kind.text))

    def shown(self) -> dict[str, Any]:
        return {self.kind.id: self.name_id, self.kind.text: self.text}


class CommonName(StoredName, table=True):
    __tablename__ = "species_common_name"
    __table_args__ = (UniqueConstraint("group_id", "common_name"), NEVER_REUSE_IDS)

    common_name_id: int = id_column()
    group_id: int = foreign_key("species_name_group.group_id", index=False)
    common_name: str = text_column()


class ScientificName(StoredName, table=True):
    __tablename__ = "species_scientific_name"
    __table_args__ = (UniqueConstraint("group_id", "scientific_name"), NEVER_REUSE_IDS)

    scientific_name_id: int = id_column()
    group_id: int = foreign_key("species_name_group.group_id", index=False)
    scientific_name: str = text_column()


class Submission(Model, table=True):
    __tablename__ = "submissions"
    __table_args__ = NEVER_REUSE_IDS

    id: int = id_column()
    member_id: int | None = integer_column(optional=True)
    program: str | None = text_column(optional=True)
    species_type: str | None = text_column(optional=True)
    species_class: str | None = text_column(optional=True)
    species_common_name: str | None = text_column(optional=True)
    species_latin_name: str | None = text_column(optional=True)
    common_name_id: int | None = foreign_key("species_common_name.common_name_id", "SET NULL")
    scientific_name_id: int | None = foreign_key("species_scientific_name.scientific_name_id", "SET NULL")
    submitted_on: str | None = text_column(optional=True)
    approved_on: str | None = text_column(optional=True)
    points: int | None = integer_column(optional=True)
    member_name: str | None = text_column(optional=True)
    withdrawn_on: str | None = text_column(optional=True)
    # Its species' status when it was stored or linked.
    was_cares_species: int | None = integer_column(optional=True)
    # The cells of its row that hold no field of ours, as a JSON object.
    other_columns: str | None = text_column(optional=True)

    def typed(self, kind: "NameKind") -> str:
        """Returns the name as the member typed it."""
        return as_text(self.species_common_name if kind is COMMON else self.species_latin_name)


class Change(Model, table=True):
    __tablename__ = "mcp_change"
    __table_args__ = NEVER_REUSE_IDS

    change_id: int = id_column()
    at: str = text_column()
    actor: str = text_column()
    operation: str = text_column()
    reason: str | None = text_column(optional=True)
    summary: str = text_column()
    undone: int = flag_column()
    # What was already wrong with the rows that it touched, as a JSON list: undo may bring that back.
    flaws: str = text_column()
    # In formats 0006 to 0009, the submissions that moved with a name, as a JSON list. Later steps hold their own.
    carried_submissions: str | None = text_column(optional=True)
    # Set once the steps have been deleted, after which the change cannot be undone.
    pruned: int = flag_column()
    # For an approved proposal. The actor is then whoever approved it.
    proposal_id: int | None = integer_column(optional=True)
    proposed_by: str | None = text_column(optional=True)


class ChangeStep(Model, table=True):
    __tablename__ = "mcp_change_step"

    step_id: int = id_column()
    change_id: int = integer_column(index=True)
    step: str = text_column()


class ChangedSpecies(Model, table=True):
    """A species that a change touched. It has no foreign key, because a species' history outlives it."""

    __tablename__ = "mcp_changed_species"

    change_id: int = Field(sa_column=Column(ID, primary_key=True))
    group_id: int = Field(sa_column=Column(ID, primary_key=True, index=True))
    # The species as the change left it, or as it was when the change deleted it. See `identity`.
    canonical_name: str | None = text_column(optional=True)
    traits: str | None = text_column(optional=True)
    id_was_reused: int = flag_column()


class Proposal(Model, table=True):
    __tablename__ = "mcp_proposal"
    __table_args__ = NEVER_REUSE_IDS

    proposal_id: int = id_column()
    at: str = text_column()
    proposed_by: str = text_column()
    operation: str = text_column()
    summary: str = text_column()
    status: str = text_column()
    reason: str | None = text_column(optional=True)
    decided_at: str | None = text_column(optional=True)
    decided_by: str | None = text_column(optional=True)
    # The reason that was given for the decision.
    verdict: str | None = text_column(optional=True)
    item_count: int = integer_column()
    # The rows that its import refused, as JSON.
    problems: str | None = text_column(optional=True)
    # The items that approving it left out, as JSON. Each number has why that item was stale, or null if it was skipped.
    left_out: str | None = text_column(optional=True)


class ProposalItem(Model, table=True):
    """One write of a proposal. Items run in the order of their ids."""

    __tablename__ = "mcp_proposal_item"

    id: int = id_column()
    proposal_id: int = integer_column(index=True)
    # What to run and what that was shown to do, as JSON.
    item: str = text_column()


class MergedSpecies(Model, table=True):
    __tablename__ = "mcp_merged_species"
    __table_args__ = NEVER_REUSE_IDS

    id: int = id_column()
    defunct_group_id: int = integer_column(index=True)
    group_id: int = foreign_key("species_name_group.group_id")


class ProgramClass(Model, table=True):
    """A class that a club added, or a built-in one that it removed."""

    __tablename__ = "mcp_class"
    __table_args__ = (UniqueConstraint("species_type", "program_class"), NEVER_REUSE_IDS)

    id: int = id_column()
    species_type: str = text_column()
    program_class: str = text_column()
    removed: int = flag_column()


class Rule(Model, table=True):
    """A club's ruling on the class, points or CARES status of a taxon, class or type, which need not be listed."""

    __tablename__ = "mcp_rule"
    __table_args__ = NEVER_REUSE_IDS

    id: int = id_column()
    taxon: str | None = text_column(optional=True)
    for_class: str | None = text_column(optional=True)
    species_type: str | None = text_column(optional=True)
    program_class: str | None = text_column(optional=True)
    base_points: int | None = integer_column(optional=True)
    is_cares_species: int | None = integer_column(optional=True)
    # The fields that the rule fills where they are empty and never replaces, separated by spaces.
    only_empty: str | None = text_column(optional=True)


class StoredProgram(Model, table=True):
    """An award programme, as the JSON document that `set_program` takes."""

    __tablename__ = "mcp_program"
    __table_args__ = NEVER_REUSE_IDS

    id: int = id_column()
    name_key: str = Field(sa_column=Column(Text, nullable=False, unique=True))
    document: str = text_column()


class PreferredName(Model, table=True):
    __tablename__ = "mcp_preferred_name"
    __table_args__ = NEVER_REUSE_IDS

    id: int = id_column()
    group_id: int = foreign_key("species_name_group.group_id")
    common_name_id: int = foreign_key("species_common_name.common_name_id")


class Dismissal(Model, table=True):
    __tablename__ = "mcp_dismissal"
    __table_args__ = NEVER_REUSE_IDS

    id: int = id_column()
    suggestion_key: str = Field(sa_column=Column(Text, nullable=False, unique=True))


class ReplacedName(Model, table=True):
    """A canonical name that a curator replaced. The audit never suggests it again, whatever a source says."""

    __tablename__ = "mcp_replaced_name"
    __table_args__ = NEVER_REUSE_IDS

    id: int = id_column()
    group_id: int = foreign_key("species_name_group.group_id")
    name: str = text_column()


class Marker(Model, table=True):
    """A fact about the database itself."""

    __tablename__ = "mcp_marker"

    name: str = Field(sa_column=Column(Text, primary_key=True))


def table_of(model: type[Model]) -> Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]


SPECIES = table_of(Species)
COMMON_NAMES = table_of(CommonName)
SCIENTIFIC_NAMES = table_of(ScientificName)
SUBMISSIONS = table_of(Submission)
CHANGES = table_of(Change)
CHANGE_STEPS = table_of(ChangeStep)
CHANGED_SPECIES = table_of(ChangedSpecies)
CLASSES = table_of(ProgramClass)
RULES = table_of(Rule)
PROGRAMS = table_of(StoredProgram)
PREFERRED_NAMES = table_of(PreferredName)
MERGED_SPECIES = table_of(MergedSpecies)
DISMISSALS = table_of(Dismissal)
REPLACED_NAMES = table_of(ReplacedName)
REFERENCE_NAMES = table_of(ReferenceName)
INSIGHTS = table_of(Insight)
FIELD_COUNTS = table_of(FieldCount)

CATALOGUE_TABLES = (SPECIES.name, COMMON_NAMES.name, SCIENTIFIC_NAMES.name)
# Writing these is no change to the catalogue, so it is not journalled and never undone.
_BOOKKEEPING = (
    ChangeStep,
    ChangedSpecies,
    Proposal,
    ProposalItem,
    ReferenceSource,
    ReferenceName,
    SyncAttempt,
    ResearchLease,
    ResearchAttempt,
    Marker,
)
BOOKKEEPING_TABLES = frozenset(table_of(model).name for model in _BOOKKEEPING)
OWN_PREFIX = "mcp_"
# A portal keeps each kind of link in a table of its own: the field, and that table with its column of URLs.
LINK_TABLES = {
    "external_references": ("species_external_references", "reference_url"),
    "image_links": ("species_images", "image_url"),
}
# A portal's names for two of a species' fields.
PORTAL_COLUMNS = {"iucn_taxon_id": "iucn_redlist_id", "iucn_last_synced_at": "iucn_last_updated"}
# The columns that a portal's bound layout adds to submissions and to scientific names.
SPECIES_ID, CANONICAL_FLAG = "species_id", "is_canonical"
# These columns of submissions exist only in a database of our own.
WAS_CARES, OTHER_COLUMNS = "was_cares_species", "other_columns"
REGISTRATIONS = "cares_registration"
VERSION_TABLE = "mcp_alembic_version"
CREATED_BY_US = "created_by_species_mcp"


@dataclass(frozen=True, eq=False)
class NameKind:
    """One of the two name tables, with the names of its columns."""

    label: str
    model: type[StoredName]
    table: Table
    text: str
    id: str

    def new(self, group_id: int, text: str) -> StoredName:
        return self.model(group_id=group_id, **{self.text: text})

    @property
    def other(self) -> "NameKind":
        return SCIENTIFIC if self is COMMON else COMMON


COMMON = NameKind("common", CommonName, COMMON_NAMES, "common_name", "common_name_id")
SCIENTIFIC = NameKind("scientific", ScientificName, SCIENTIFIC_NAMES, "scientific_name", "scientific_name_id")
NAME_KINDS = (COMMON, SCIENTIFIC)
