"""Reference names from checklists and authorities, attempts to ask those, and names that curators replaced."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def texts(*names: str, nullable: bool = False, index: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=nullable, index=index) for name in names]


def upgrade() -> None:
    species = sa.ForeignKey("species_name_group.group_id", ondelete="CASCADE")
    op.create_table(
        "mcp_replaced_name",
        sa.Column("id", ID, primary_key=True),
        sa.Column("group_id", ID, species, nullable=False, index=True),
        *texts("name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mcp_reference_source",
        sa.Column("source_id", ID, primary_key=True),
        *texts("label", "kind", "state", "loaded_at"),
        *texts("published", nullable=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mcp_reference_name",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, nullable=False, index=True),
        *texts("name_key", index=True),
        *texts("name", "status"),
        *texts("accepted_key", nullable=True, index=True),
        *texts("accepted_name", "kingdom", "family", "checked_at", nullable=True),
    )
    op.create_table(
        "mcp_sync_attempt",
        sa.Column("id", ID, primary_key=True),
        sa.Column("group_id", ID, nullable=False, index=True),
        *texts("source", "name", "at", "status"),
        *texts("category", "url", "detail", nullable=True),
    )
