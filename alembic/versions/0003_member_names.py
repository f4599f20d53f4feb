"""The member's name on an imported submission. A portal's own table is left alone."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    if op.get_bind().scalar(sa.text("SELECT count(*) FROM mcp_marker WHERE name = 'created_by_species_mcp'")):
        op.add_column("submissions", sa.Column("member_name", sa.Text))
