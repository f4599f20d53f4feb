"""What undo needs to know a species and a submission again, and the mark of a pruned change."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

# The older changes did not record their species, so today's are taken to be the ones that they meant.
NOTE_THE_SPECIES = """UPDATE mcp_changed_species SET (canonical_name, traits) = (
    SELECT canonical_genus || ' ' || canonical_species_name,
        coalesce(species_type, '') || '|' || coalesce(program_class, '') || '|'
            || coalesce(CAST(base_points AS TEXT), '')
    FROM species_name_group WHERE species_name_group.group_id = mcp_changed_species.group_id)"""


def flag(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, nullable=False, server_default="0")


def upgrade() -> None:
    op.add_column("mcp_change", sa.Column("carried_submissions", sa.Text))
    op.add_column("mcp_change", flag("pruned"))
    op.add_column("mcp_changed_species", sa.Column("canonical_name", sa.Text))
    op.add_column("mcp_changed_species", sa.Column("traits", sa.Text))
    op.add_column("mcp_changed_species", flag("id_was_reused"))
    op.execute(NOTE_THE_SPECIES)
