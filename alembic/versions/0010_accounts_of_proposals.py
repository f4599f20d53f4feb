"""A proposal keeps the rows that its import refused and the items that were left out, and its items lose their seals.

From now on an item is stale if its listed changes no longer hold, so each merge gains the values that stay. A rule
remembers the fields that it only fills where they are empty. Award programmes get a table, and the breeding records of
a database of our own keep their other columns and their species' CARES status.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
WORTH = ("program_class", "base_points", "is_cares_species")
# What a change may do although an item of format 0009 does not list it.
UNSHOWN = ["submissions", "research", "preferred_common_name", "merged_into", "only_empty"]
ITEMS_OF_A_STEP = 7


def upgraded(item: dict[str, Any]) -> dict[str, Any]:
    del item["seal"]
    changes = [each for each in item["changes"] if each["field"] != "insight"]
    rows = item["changes"][0].get("rows", {}) if changes else {}
    for change in changes:
        change.pop("rows", None)
    listed = {(each["group_id"], each["field"]) for each in changes}
    for side in item.get("pair", ()):
        subject = {"group_id": side["group_id"], "canonical_name": side["canonical_name"], "item": item["number"]}
        stays = (field for field in WORTH if (side["group_id"], field) not in listed)
        changes += [subject | {"field": field, "old": side[field], "new": side[field]} for field in stays]
        for change in (each for each in changes if each["field"] == "merged_into"):
            change["other_group_id"] = item["pair"][0]["group_id"]
    if rows := {table: verbs for table, verbs in rows.items() if {"log", "logs"}.isdisjoint(table.split("_"))}:
        changes[0]["rows"] = rows
    return item | {"changes": changes, "unshown": UNSHOWN}


def add_awards() -> None:
    op.create_table(
        "mcp_program",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name_key", sa.Text, nullable=False, unique=True),
        sa.Column("document", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    if op.get_bind().scalar(sa.text("SELECT count(*) FROM mcp_marker WHERE name = 'created_by_species_mcp'")):
        op.add_column("submissions", sa.Column("was_cares_species", ID))
        op.add_column("submissions", sa.Column("other_columns", sa.Text))
        op.execute(
            """UPDATE submissions SET was_cares_species = (
                SELECT coalesce(is_cares_species, 0) FROM species_name_group WHERE group_id = coalesce(
                    (SELECT group_id FROM species_scientific_name
                        WHERE scientific_name_id = submissions.scientific_name_id),
                    (SELECT group_id FROM species_common_name WHERE common_name_id = submissions.common_name_id)))"""
        )


def upgrade() -> None:
    add_awards()
    op.add_column("mcp_rule", sa.Column("only_empty", sa.Text))
    op.add_column("mcp_proposal", sa.Column("problems", sa.Text))
    op.add_column("mcp_proposal", sa.Column("left_out", sa.Text))
    connection, changing = op.get_bind(), dict[int, set[int]]()
    items = connection.execute(sa.text("SELECT id, proposal_id, item FROM mcp_proposal_item")).fetchall()
    for row_id, proposal_id, text in items:
        item = upgraded(json.loads(text))
        changing.setdefault(proposal_id, set()).update([item["number"]] if item["changes"] else [])
        rewrite = sa.text("UPDATE mcp_proposal_item SET item = :item WHERE id = :id")
        connection.execute(rewrite, {"item": json.dumps(item), "id": row_id})
    # The journal shows which items of an approved proposal were applied. It cannot show why the others were not.
    approved = "SELECT proposal_id, change_id, pruned FROM mcp_proposal LEFT JOIN mcp_change USING (proposal_id)"
    for proposal_id, change_id, pruned in connection.execute(
        sa.text(f"{approved} WHERE status = 'applied'")
    ).fetchall():
        steps = connection.execute(sa.text("SELECT step FROM mcp_change_step WHERE change_id = :id"), {"id": change_id})
        applied = {number for (step,) in steps for number in json.loads(step)[ITEMS_OF_A_STEP]}
        left_out = json.dumps({} if pruned else dict.fromkeys(sorted(changing[proposal_id] - applied)))
        note = sa.text("UPDATE mcp_proposal SET left_out = :left_out WHERE proposal_id = :id")
        connection.execute(note, {"left_out": left_out, "id": proposal_id})
