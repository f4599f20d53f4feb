"""Reference names are keyed like every other name. That changes the keys of hybrid formulas and of names with marks."""

import sqlalchemy as sa
from alembic import op

from species_mcp.nomenclature.parser import key_of

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    connection = op.get_bind()
    for key, name in (("name_key", "name"), ("accepted_key", "accepted_name")):
        # The key of two plain words is those words, as it always was.
        is_unusual = f"{name} LIKE '% % %' OR {name} LIKE '%''%' OR lower({name}) != {key}"
        rows = connection.execute(sa.text(f"SELECT id, {name}, {key} FROM mcp_reference_name WHERE {is_unusual}")).all()
        if changed := [{"id": row_id, "key": key_of(text)} for row_id, text, old in rows if key_of(text) != old]:
            connection.execute(sa.text(f"UPDATE mcp_reference_name SET {key} = :key WHERE id = :id"), changed)
