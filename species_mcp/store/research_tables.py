"""The tables that hold research on species: its findings, its queue and its attempts."""

from sqlalchemy import Column, ForeignKey, Index, Text
from sqlmodel import Field

from species_mcp.store.model import (
    ID,
    NEVER_REUSE_IDS,
    Model,
    float_column,
    foreign_key,
    id_column,
    integer_column,
    text_column,
)


class Insight(Model, table=True):
    __tablename__ = "mcp_insight"
    __table_args__ = (Index("ix_mcp_insight_current", "superseded_at", "claim_type"), NEVER_REUSE_IDS)

    insight_id: int = id_column()
    group_id: int = foreign_key("species_name_group.group_id")
    claim_type: str = text_column()
    # This and `sources` are JSON.
    claim_value: str = text_column()
    confidence: float = float_column()
    methodology: str = text_column()
    sources: str = text_column()
    researcher: str = text_column()
    run_id: str | None = text_column(optional=True)
    research_version: int = integer_column()
    created_at: str = text_column()
    superseded_at: str | None = text_column(optional=True)


class FieldCount(Model, table=True):
    """The number of current insights for one field. Only triggers on the insights write it."""

    __tablename__ = "mcp_field_count"

    claim_type: str = Field(sa_column=Column(Text, primary_key=True))
    insights: int = integer_column()


class Research(Model, table=True):
    """A species' place in the research queue, and the totals of its current insights."""

    __tablename__ = "mcp_research"
    __table_args__ = (Index("ix_mcp_research_turn", "state", "urgency", "failures", "id"), NEVER_REUSE_IDS)

    id: int = id_column()
    group_id: int = Field(
        sa_column=Column(ID, ForeignKey("species_name_group.group_id", ondelete="CASCADE"), nullable=False, unique=True)
    )
    state: str = text_column()
    # The priority, negated, so that one ascending index gives the order of the queue.
    urgency: int = integer_column()
    failures: int = integer_column()
    research_version: int = integer_column()
    researched_at: str | None = text_column(optional=True)
    researcher: str | None = text_column(optional=True)
    field_count: int = integer_column()
    mean_confidence: float | None = float_column(optional=True)


class ResearchLease(Model, table=True):
    """A researcher's temporary claim on a species. It is not journalled, so a foreign key could block an undo."""

    __tablename__ = "mcp_research_lease"

    group_id: int = Field(sa_column=Column(ID, primary_key=True, autoincrement=False))
    researcher: str = text_column()
    expires_at: str = text_column()


class ResearchAttempt(Model, table=True):
    __tablename__ = "mcp_research_attempt"
    __table_args__ = (Index("ix_mcp_research_attempt_run", "day", "run_id", "fields_filled", "tokens", "cost"),)

    id: int = id_column()
    group_id: int = integer_column()
    at: str = text_column()
    day: str = text_column()
    researcher: str = text_column()
    run_id: str | None = text_column(optional=True)
    fields_filled: int = integer_column()
    tokens: int = integer_column()
    cost: float = float_column()
    error: str | None = text_column(optional=True)
