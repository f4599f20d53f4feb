"""Tables that the portal adds later are found through their foreign keys, even while the server runs."""

import pytest

from tests.support.client import CURATE, SPECIES
from tests.support.databases import BRONZE, PANDA, SWORDTAIL, SWORDTAIL_TYPO, TO_SPECIES, ZEBRA
from tests.support.marks import on_portal

pytestmark = on_portal


def merge(agent):
    return agent.ok(CURATE, "merge", canonical_group_id=PANDA, defunct_group_id=ZEBRA)


@pytest.mark.parametrize(
    "definition",
    [
        f"(id INTEGER PRIMARY KEY, species INTEGER {TO_SPECIES} ON DELETE CASCADE, payload)",
        "(species INTEGER REFERENCES SPECIES_NAME_GROUP ON DELETE CASCADE, payload)",
        f"(species INTEGER {TO_SPECIES} ON DELETE CASCADE, payload, PRIMARY KEY (species, payload)) WITHOUT ROWID",
        f"(id TEXT PRIMARY KEY DEFAULT 'a', species INTEGER {TO_SPECIES} ON DELETE CASCADE, payload, twice AS (2))",
    ],
)
def test_rows_follow_a_merge_and_a_delete_and_come_back(agent, db, definition):
    agent.get(ZEBRA)
    db.sql(f'CREATE TABLE "odd ""name"" %s" {definition}')
    db.sql('INSERT INTO "odd ""name"" %s" (species, payload) VALUES (?, ?)', ZEBRA, b"\x00\xff")
    rows = 'SELECT species, payload FROM "odd ""name"" %s"'
    merged = merge(agent)
    assert db.sql(rows) == [(PANDA, b"\x00\xff")]
    agent.undo(merged)
    deleted = agent.ok(SPECIES, "delete", group_id=ZEBRA)
    assert db.sql(rows) == []
    agent.undo(deleted)
    assert db.sql(rows) == [(ZEBRA, b"\x00\xff")]


@pytest.mark.parametrize(("action", "left"), [("SET NULL", None), ("SET DEFAULT", BRONZE)])
def test_a_delete_follows_the_declared_action(agent, db, action, left):
    db.sql(f"CREATE TABLE wish (member_id, species INTEGER DEFAULT {BRONZE} {TO_SPECIES} ON DELETE {action})")
    db.insert("wish", member_id=1, species=ZEBRA)
    answer = agent.call(SPECIES, "delete", group_id=ZEBRA)
    assert answer.get("error_code") == ("CONFLICT" if db.is_bound else None)
    assert db.sql("SELECT * FROM wish") == [(1, ZEBRA if db.is_bound else left)]


@pytest.mark.parametrize("clause", ["", "ON DELETE RESTRICT", "ON DELETE SET NULL NOT NULL"])
def test_a_row_that_cannot_follow_blocks_a_delete(agent, db, clause):
    db.sql(f"CREATE TABLE award (species INTEGER {TO_SPECIES} {clause})")
    db.insert("award", species=ZEBRA)
    assert agent.refused("CONFLICT", SPECIES, "delete", group_id=ZEBRA)["details"]["blocked_by"] == {"award": 1}


def test_cascades_reach_grandchildren_and_stop_at_a_members_record(agent, db):
    db.sql(f"CREATE TABLE topic (id INTEGER PRIMARY KEY, species {TO_SPECIES} ON DELETE CASCADE)")
    db.sql("CREATE TABLE post (topic REFERENCES topic ON DELETE CASCADE, member_id)")
    db.insert("topic", id=1, species=ZEBRA)
    db.insert("post", topic=1, member_id=3)
    assert agent.refused("CONFLICT", SPECIES, "delete", group_id=ZEBRA)["details"]["blocked_by"] == {"post": 1}
    db.sql("UPDATE post SET member_id = NULL")
    before = db.state()
    deleted = agent.ok(SPECIES, "delete", group_id=ZEBRA)
    assert db.sql("SELECT * FROM post") == []
    agent.undo(deleted)
    assert db.state() == before


def test_a_replace_clause_cannot_drop_a_row_unseen(agent, db):
    db.sql(f"CREATE TABLE sheet (id INTEGER PRIMARY KEY, species INTEGER {TO_SPECIES} UNIQUE ON CONFLICT REPLACE)")
    db.sql("INSERT INTO sheet VALUES (1, ?), (2, ?)", PANDA, ZEBRA)
    before = db.state()
    merged = merge(agent)
    assert merged["rows_dropped"] == 1 and db.sql("SELECT * FROM sheet") == [(1, PANDA)]
    agent.undo(merged)
    assert db.state() == before


def test_rows_that_refer_to_a_name_follow_it_when_it_folds(agent, db):
    db.sql("CREATE TABLE label (name_id INTEGER REFERENCES species_common_name)")
    db.insert("label", name_id=agent.name_id(SWORDTAIL_TYPO, "common", "swordtail"))
    agent.ok(CURATE, "merge", canonical_group_id=SWORDTAIL, defunct_group_id=SWORDTAIL_TYPO)
    assert db.value("SELECT name_id FROM label") == agent.name_id(SWORDTAIL, "common", "Swordtail")


def test_rows_that_refer_to_the_canonical_name_follow_a_rename(agent, db):
    target = "species_name_group (canonical_genus, canonical_species_name)"
    db.sql(f"CREATE TABLE tank (genus, epithet, FOREIGN KEY (genus, epithet) REFERENCES {target})")
    db.insert("tank", genus="Danio", epithet="rerio")
    renamed = agent.ok(CURATE, "rename", group_id=ZEBRA, new_canonical_genus="Brachydanio")
    assert db.sql("SELECT * FROM tank") == [("Brachydanio", "rerio")]
    agent.undo(renamed)
    assert db.sql("SELECT * FROM tank") == [("Danio", "rerio")]


def test_a_species_that_vanishes_under_our_tables_breaks_nothing(agent, db):
    merged = merge(agent)
    db.sql("DELETE FROM species_name_group WHERE group_id = ?", PANDA)
    assert "merged_into" not in agent.refused("NOT_FOUND", SPECIES, "get", group_id=ZEBRA)["details"]
    assert agent.ok(CURATE, "history", group_id=PANDA)["total_count"] == 1
    assert PANDA not in [each["group_id"] for each in agent.read("species://statistics")["most_breeders"]]
    agent.undo(merged)
    assert agent.names(ZEBRA, "common") == ["Zebra Danio"]
