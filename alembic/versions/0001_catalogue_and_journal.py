"""The journal and its companions, and the standard layout where there is no catalogue yet."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def species_id(*, index: bool) -> sa.Column[int]:
    reference = sa.ForeignKey("species_name_group.group_id", ondelete="CASCADE")
    return sa.Column("group_id", ID, reference, nullable=False, index=index)


def upgrade() -> None:
    markers = op.create_table("mcp_marker", sa.Column("name", sa.Text, primary_key=True))
    if not sa.inspect(op.get_bind()).has_table("species_name_group"):
        create_standard_layout()
        op.bulk_insert(markers, [{"name": "created_by_species_mcp"}])
    create_journal()
    op.create_table(
        "mcp_merged_species",
        sa.Column("id", ID, primary_key=True),
        sa.Column("defunct_group_id", ID, nullable=False, index=True),
        species_id(index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mcp_class",
        sa.Column("id", ID, primary_key=True),
        sa.Column("species_type", sa.Text, nullable=False),
        sa.Column("program_class", sa.Text, nullable=False),
        sa.Column("removed", sa.Integer, nullable=False, server_default="0"),
        sa.UniqueConstraint("species_type", "program_class"),
        sqlite_autoincrement=True,
    )


def create_standard_layout() -> None:
    op.create_table(
        "species_name_group",
        sa.Column("group_id", ID, primary_key=True),
        sa.Column("program_class", sa.Text, nullable=False),
        sa.Column("canonical_genus", sa.Text, nullable=False),
        sa.Column("canonical_species_name", sa.Text, nullable=False),
        sa.Column("species_type", sa.Text),
        sa.Column("base_points", ID),
        sa.Column("is_cares_species", sa.Integer, server_default="0"),
        sa.Column("iucn_redlist_category", sa.Text),
        sa.Column("iucn_population_trend", sa.Text),
        sa.Column("iucn_taxon_id", ID),
        sa.Column("iucn_last_synced_at", sa.Text),
        sa.Column("external_references", sa.Text),
        sa.Column("image_links", sa.Text),
        sa.UniqueConstraint("canonical_genus", "canonical_species_name"),
        sa.CheckConstraint("iucn_redlist_category IN ('EX', 'EW', 'CR', 'EN', 'VU', 'NT', 'LC', 'DD', 'NE')"),
        sa.CheckConstraint("iucn_population_trend IN ('Increasing', 'Decreasing', 'Stable', 'Unknown')"),
        sqlite_autoincrement=True,
    )
    kinds = ("common_name", "scientific_name")
    for kind in kinds:
        op.create_table(
            f"species_{kind}",
            sa.Column(f"{kind}_id", ID, primary_key=True),
            species_id(index=False),
            sa.Column(kind, sa.Text, nullable=False),
            sa.UniqueConstraint("group_id", kind),
            sqlite_autoincrement=True,
        )
    op.create_table(
        "submissions",
        sa.Column("id", ID, primary_key=True),
        sa.Column("member_id", ID),
        sa.Column("program", sa.Text),
        sa.Column("species_type", sa.Text),
        sa.Column("species_class", sa.Text),
        sa.Column("species_common_name", sa.Text),
        sa.Column("species_latin_name", sa.Text),
        *(
            sa.Column(f"{kind}_id", ID, sa.ForeignKey(f"species_{kind}.{kind}_id", ondelete="SET NULL"), index=True)
            for kind in kinds
        ),
        sa.Column("submitted_on", sa.Text),
        sa.Column("approved_on", sa.Text),
        sa.Column("points", ID),
        sqlite_autoincrement=True,
    )


def create_journal() -> None:
    op.create_table(
        "mcp_change",
        sa.Column("change_id", ID, primary_key=True),
        sa.Column("at", sa.Text, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("operation", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("undone", sa.Integer, nullable=False, server_default="0"),
        sa.Column("flaws", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mcp_change_step",
        sa.Column("step_id", ID, primary_key=True),
        sa.Column("change_id", ID, nullable=False, index=True),
        sa.Column("step", sa.Text, nullable=False),
    )
    op.create_table(
        "mcp_changed_species",
        sa.Column("change_id", ID, primary_key=True),
        sa.Column("group_id", ID, primary_key=True, index=True),
    )
