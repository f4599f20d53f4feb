"""The standard layout and our own `mcp_` tables.

Times are ISO text on both engines, so that what undo writes back is exactly what was read.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)
from sqlmodel import Field, SQLModel

from species_mcp.store.values import as_text, is_set

ID = BigInteger().with_variant(Integer(), "sqlite")
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}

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


def _id() -> Any:
    return Field(sa_column=Column(ID, primary_key=True))


def _text(*, optional: bool = False, index: bool = False) -> Any:
    return Field(sa_column=Column(Text, nullable=optional, index=index))


def _number(*, optional: bool = False, index: bool = False) -> Any:
    return Field(sa_column=Column(ID, nullable=optional, index=index))


def _fraction(*, optional: bool = False) -> Any:
    return Field(sa_column=Column(Double, nullable=optional))


def _flag() -> Any:
    return Field(sa_column=Column(Integer, nullable=False, server_default="0"))


def _foreign_key(target: str, on_delete: str = "CASCADE", *, index: bool = True) -> Any:
    return Field(
        sa_column=Column(ID, ForeignKey(target, ondelete=on_delete), nullable=on_delete == "SET NULL", index=index)
    )


class Model(SQLModel):
    # Stored rows are never validated, so building a validator for each table would only slow the start.
    model_config = {"defer_build": True}


class Species(Model, table=True):
    __tablename__ = "species_name_group"
    __table_args__ = (
        UniqueConstraint("canonical_genus", "canonical_species_name"),
        CheckConstraint(f"iucn_redlist_category IN {IUCN_CATEGORIES}"),
        CheckConstraint(f"iucn_population_trend IN {IUCN_TRENDS}"),
        NEVER_REUSE_IDS,
    )

    group_id: int = _id()
    program_class: str = _text()
    canonical_genus: str = _text()
    canonical_species_name: str = _text()
    species_type: str | None = _text(optional=True)
    base_points: int | None = _number(optional=True)
    is_cares_species: int | None = Field(sa_column=Column(Integer, server_default="0"))
    iucn_redlist_category: str | None = _text(optional=True)
    iucn_population_trend: str | None = _text(optional=True)
    iucn_taxon_id: int | None = _number(optional=True)
    iucn_last_synced_at: str | None = _text(optional=True)
    external_references: str | None = _text(optional=True)
    image_links: str | None = _text(optional=True)

    @property
    def name(self) -> str:
        """Its canonical name: the one scientific name that it goes by."""
        return f"{as_text(self.canonical_genus)} {as_text(self.canonical_species_name)}"

    def plain_fields(self) -> dict[str, Any]:
        """Its id and the `PLAIN_FIELDS`, as callers see them."""
        fields = {field: getattr(self, field) for field in ("group_id", *PLAIN_FIELDS)}
        return fields | {"is_cares_species": is_set(self.is_cares_species)}


class StoredName(Model):
    """The two name tables have the same shape, so one piece of code serves both through these properties."""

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

    common_name_id: int = _id()
    group_id: int = _foreign_key("species_name_group.group_id", index=False)
    common_name: str = _text()


class ScientificName(StoredName, table=True):
    __tablename__ = "species_scientific_name"
    __table_args__ = (UniqueConstraint("group_id", "scientific_name"), NEVER_REUSE_IDS)

    scientific_name_id: int = _id()
    group_id: int = _foreign_key("species_name_group.group_id", index=False)
    scientific_name: str = _text()


class Submission(Model, table=True):
    __tablename__ = "submissions"
    __table_args__ = NEVER_REUSE_IDS

    id: int = _id()
    member_id: int | None = _number(optional=True)
    program: str | None = _text(optional=True)
    species_type: str | None = _text(optional=True)
    species_class: str | None = _text(optional=True)
    species_common_name: str | None = _text(optional=True)
    species_latin_name: str | None = _text(optional=True)
    common_name_id: int | None = _foreign_key("species_common_name.common_name_id", "SET NULL")
    scientific_name_id: int | None = _foreign_key("species_scientific_name.scientific_name_id", "SET NULL")
    submitted_on: str | None = _text(optional=True)
    approved_on: str | None = _text(optional=True)
    points: int | None = _number(optional=True)
    member_name: str | None = _text(optional=True)
    withdrawn_on: str | None = _text(optional=True)

    def typed(self, kind: "NameKind") -> str:
        """The name as the member typed it."""
        return as_text(self.species_common_name if kind is COMMON else self.species_latin_name)


class Change(Model, table=True):
    __tablename__ = "mcp_change"
    __table_args__ = NEVER_REUSE_IDS

    change_id: int = _id()
    at: str = _text()
    actor: str = _text()
    operation: str = _text()
    reason: str | None = _text(optional=True)
    summary: str = _text()
    undone: int = _flag()
    # What was already wrong with the rows that it touched, as a JSON list: undo may bring that back.
    flaws: str = _text()
    # In formats 0006 to 0009, the submissions that moved with a name, as a JSON list. Later steps hold their own.
    carried_submissions: str | None = _text(optional=True)
    # Set once the steps have been deleted, after which the change cannot be undone.
    pruned: int = _flag()
    # For an approved proposal. The actor is then whoever approved it.
    proposal_id: int | None = _number(optional=True)
    proposed_by: str | None = _text(optional=True)


class ChangeStep(Model, table=True):
    __tablename__ = "mcp_change_step"

    step_id: int = _id()
    change_id: int = _number(index=True)
    step: str = _text()


class ChangedSpecies(Model, table=True):
    """Has no foreign key, because a species' history outlives it."""

    __tablename__ = "mcp_changed_species"

    change_id: int = Field(sa_column=Column(ID, primary_key=True))
    group_id: int = Field(sa_column=Column(ID, primary_key=True, index=True))
    # The species as the change left it, or as it was when the change deleted it. See `identity`.
    canonical_name: str | None = _text(optional=True)
    traits: str | None = _text(optional=True)
    id_was_reused: int = _flag()


class Proposal(Model, table=True):
    __tablename__ = "mcp_proposal"
    __table_args__ = NEVER_REUSE_IDS

    proposal_id: int = _id()
    at: str = _text()
    proposed_by: str = _text()
    operation: str = _text()
    summary: str = _text()
    status: str = _text()
    reason: str | None = _text(optional=True)
    decided_at: str | None = _text(optional=True)
    decided_by: str | None = _text(optional=True)
    # The reason that was given for the decision.
    verdict: str | None = _text(optional=True)
    item_count: int = _number()
    # The rows that its import refused, as JSON.
    problems: str | None = _text(optional=True)
    # The items that approving it left out, as JSON. Each number has why that item was stale, or null if it was skipped.
    left_out: str | None = _text(optional=True)


class ProposalItem(Model, table=True):
    """Items run in the order of their ids."""

    __tablename__ = "mcp_proposal_item"

    id: int = _id()
    proposal_id: int = _number(index=True)
    # What to run and what that was shown to do, as JSON.
    item: str = _text()


class MergedSpecies(Model, table=True):
    __tablename__ = "mcp_merged_species"
    __table_args__ = NEVER_REUSE_IDS

    id: int = _id()
    defunct_group_id: int = _number(index=True)
    group_id: int = _foreign_key("species_name_group.group_id")


class ProgramClass(Model, table=True):
    """A class that a club added, or a built-in one that it removed."""

    __tablename__ = "mcp_class"
    __table_args__ = (UniqueConstraint("species_type", "program_class"), NEVER_REUSE_IDS)

    id: int = _id()
    species_type: str = _text()
    program_class: str = _text()
    removed: int = _flag()


class Rule(Model, table=True):
    """What a club gives a taxon, a class or a type. A species' rule goes by its name, so it may come first."""

    __tablename__ = "mcp_rule"
    __table_args__ = NEVER_REUSE_IDS

    id: int = _id()
    taxon: str | None = _text(optional=True)
    for_class: str | None = _text(optional=True)
    species_type: str | None = _text(optional=True)
    program_class: str | None = _text(optional=True)
    base_points: int | None = _number(optional=True)
    is_cares_species: int | None = _number(optional=True)


class PreferredName(Model, table=True):
    __tablename__ = "mcp_preferred_name"
    __table_args__ = NEVER_REUSE_IDS

    id: int = _id()
    group_id: int = _foreign_key("species_name_group.group_id")
    common_name_id: int = _foreign_key("species_common_name.common_name_id")


class Dismissal(Model, table=True):
    __tablename__ = "mcp_dismissal"
    __table_args__ = NEVER_REUSE_IDS

    id: int = _id()
    suggestion_key: str = Field(sa_column=Column(Text, nullable=False, unique=True))


class ReplacedName(Model, table=True):
    """A canonical name that a curator replaced. The audit never suggests it again, whatever a source says."""

    __tablename__ = "mcp_replaced_name"
    __table_args__ = NEVER_REUSE_IDS

    id: int = _id()
    group_id: int = _foreign_key("species_name_group.group_id")
    name: str = _text()


class ReferenceSource(Model, table=True):
    __tablename__ = "mcp_reference_source"
    __table_args__ = NEVER_REUSE_IDS

    source_id: int = _id()
    label: str = _text()
    kind: str = _text()
    # Only a source that is `visible` is read; the others are `loading` or `retired`.
    state: str = _text()
    published: str | None = _text(optional=True)
    loaded_at: str = _text()


class ReferenceName(Model, table=True):
    __tablename__ = "mcp_reference_name"

    id: int = _id()
    source_id: int = _number(index=True)
    name_key: str = _text(index=True)
    name: str = _text()
    status: str = _text()
    accepted_key: str | None = _text(optional=True, index=True)
    accepted_name: str | None = _text(optional=True)
    kingdom: str | None = _text(optional=True)
    family: str | None = _text(optional=True)
    checked_at: str | None = _text(optional=True)


class SyncAttempt(Model, table=True):
    """It has no foreign key, so that a look-up never keeps a species from being deleted, or blocks an undo."""

    __tablename__ = "mcp_sync_attempt"

    id: int = _id()
    source: str = _text()
    group_id: int = _number(index=True)
    name: str = _text()
    at: str = _text()
    status: str = _text()
    category: str | None = _text(optional=True)
    url: str | None = _text(optional=True)
    detail: str | None = _text(optional=True)
    version: str | None = _text(optional=True)


class Insight(Model, table=True):
    __tablename__ = "mcp_insight"
    __table_args__ = (Index("ix_mcp_insight_current", "superseded_at", "claim_type"), NEVER_REUSE_IDS)

    insight_id: int = _id()
    group_id: int = _foreign_key("species_name_group.group_id")
    claim_type: str = _text()
    # This and `sources` are JSON.
    claim_value: str = _text()
    confidence: float = _fraction()
    methodology: str = _text()
    sources: str = _text()
    researcher: str = _text()
    run_id: str | None = _text(optional=True)
    research_version: int = _number()
    created_at: str = _text()
    superseded_at: str | None = _text(optional=True)


class FieldCount(Model, table=True):
    """How many current insights each field has. Triggers on the insights keep it, and nothing else writes it."""

    __tablename__ = "mcp_field_count"

    claim_type: str = Field(sa_column=Column(Text, primary_key=True))
    insights: int = _number()


class Research(Model, table=True):
    """Where a species stands: in the queue, and in what its current insights add up to."""

    __tablename__ = "mcp_research"
    __table_args__ = (Index("ix_mcp_research_turn", "state", "urgency", "failures", "id"), NEVER_REUSE_IDS)

    id: int = _id()
    group_id: int = Field(
        sa_column=Column(ID, ForeignKey("species_name_group.group_id", ondelete="CASCADE"), nullable=False, unique=True)
    )
    state: str = _text()
    # The priority, negated, so that one ascending index gives the order of the queue.
    urgency: int = _number()
    failures: int = _number()
    research_version: int = _number()
    researched_at: str | None = _text(optional=True)
    researcher: str | None = _text(optional=True)
    field_count: int = _number()
    mean_confidence: float | None = _fraction(optional=True)


class ResearchLease(Model, table=True):
    """Leases and attempts are not journalled, so they have no foreign key, which could block an undo."""

    __tablename__ = "mcp_research_lease"

    group_id: int = Field(sa_column=Column(ID, primary_key=True, autoincrement=False))
    researcher: str = _text()
    expires_at: str = _text()


class ResearchAttempt(Model, table=True):
    __tablename__ = "mcp_research_attempt"
    __table_args__ = (Index("ix_mcp_research_attempt_run", "day", "run_id", "fields_filled", "tokens", "cost"),)

    id: int = _id()
    group_id: int = _number()
    at: str = _text()
    day: str = _text()
    researcher: str = _text()
    run_id: str | None = _text(optional=True)
    fields_filled: int = _number()
    tokens: int = _number()
    cost: float = _fraction()
    error: str | None = _text(optional=True)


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
