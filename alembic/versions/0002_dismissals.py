"""Suggestions that a curator has dismissed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "mcp_dismissal",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("suggestion_key", sa.Text, nullable=False, unique=True),
        sqlite_autoincrement=True,
    )
