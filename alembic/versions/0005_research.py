"""Insights, the research queue, its leases, and the log of attempts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=nullable) for name in names]


def numbers(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, ID, nullable=False) for name in names]


def species() -> sa.ForeignKey:
    return sa.ForeignKey("species_name_group.group_id", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "mcp_insight",
        sa.Column("insight_id", ID, primary_key=True),
        sa.Column("group_id", ID, species(), nullable=False, index=True),
        *texts("claim_type", "claim_value", "methodology", "sources", "researcher", "created_at"),
        sa.Column("confidence", sa.Double, nullable=False),
        *numbers("research_version"),
        *texts("run_id", "superseded_at", nullable=True),
        sa.Index("ix_mcp_insight_current", "superseded_at", "claim_type"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mcp_research",
        sa.Column("id", ID, primary_key=True),
        sa.Column("group_id", ID, species(), nullable=False, unique=True),
        *texts("state"),
        *numbers("urgency", "failures", "research_version", "field_count"),
        *texts("researched_at", "researcher", nullable=True),
        sa.Column("mean_confidence", sa.Double),
        sa.Index("ix_mcp_research_turn", "state", "urgency", "failures", "id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mcp_research_lease",
        sa.Column("group_id", ID, primary_key=True, autoincrement=False),
        *texts("researcher", "expires_at"),
    )
    op.create_table(
        "mcp_research_attempt",
        sa.Column("id", ID, primary_key=True),
        *numbers("group_id", "fields_filled", "tokens"),
        *texts("at", "day", "researcher"),
        sa.Column("cost", sa.Double, nullable=False),
        *texts("run_id", "error", nullable=True),
        sa.Index("ix_mcp_research_attempt_run", "day", "run_id", "fields_filled", "tokens", "cost"),
    )
