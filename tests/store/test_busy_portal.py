"""A write beside a portal that writes to the same file while the write is being worked out."""

from contextlib import closing

import pytest

from species_mcp import CatalogueError, limits, open_catalogue
from species_mcp.store import journal, rehearsal
from species_mcp.store.database import Database
from species_mcp.store.private_copy import PrivateCopy
from species_mcp.store.sqlite import SqliteEngine
from tests.support.databases import BRONZE, OSCAR, SWORDTAIL, SWORDTAIL_TYPO, TO_SPECIES, ZEBRA
from tests.support.marks import on_portal, on_unbound_portal
from tests.support.portal import Portal

PAIR = {"canonical_group_id": SWORDTAIL, "defunct_group_id": SWORDTAIL_TYPO}
MERGE_AND_TIDY = [
    {"operation": "merge", **PAIR},
    {"operation": "remove_orphans", "table": "species_common_name"},
    {"tool": "manage_species", "operation": "create", "scientific_name": "Betta rubra"},
]


@pytest.fixture(params=["delete", "wal"])
def catalogue(request, db, monkeypatch):
    monkeypatch.setattr(Database, "is_ready_for", lambda database, operation: False)
    db.sql(f"PRAGMA journal_mode = {request.param}")
    with open_catalogue(db.location) as opened:
        yield opened


def after_each_rehearsal(monkeypatch, activity):
    """Returns the list of the rehearsals so far, which `activity` is given too."""
    runs, record = [], journal.record

    def record_and_let_the_portal_write(work, author):
        runs.append(work)
        activity(runs)
        return record(work, author)

    monkeypatch.setattr(journal, "record", record_and_let_the_portal_write)
    return runs


def just_before_the_lock(monkeypatch, activity):
    begin_write = SqliteEngine.begin_write
    monkeypatch.setattr(SqliteEngine, "begin_write", lambda engine, link: activity() or begin_write(engine, link))


def unrelated_activity(db):
    with Portal(db).transaction() as connection:
        connection.execute("UPDATE members SET display_name = display_name || '!'")
    Portal(db).award(5, BRONZE)
    db.insert("species_collection", member_id=1, group_id=OSCAR)
    db.insert("iucn_sync_log", group_id=ZEBRA, status="success")


@on_portal
def test_a_write_is_stored_once_however_often_the_portal_writes_other_rows(catalogue, db, monkeypatch):
    runs = after_each_rehearsal(monkeypatch, lambda runs: unrelated_activity(db))
    just_before_the_lock(monkeypatch, lambda: unrelated_activity(db))
    assert catalogue.taxonomy.batch(items=MERGE_AND_TIDY)["change_id"] == 1 and len(runs) == 1
    assert catalogue.species.get(group_id=BRONZE)["species"]["submission_count"] == 2


RELATED = {
    "a submission": lambda db: Portal(db).award(5, SWORDTAIL_TYPO),
    "a collection entry": lambda db: db.insert("species_collection", member_id=5, group_id=SWORDTAIL_TYPO),
    "a name": lambda db: db.insert("species_common_name", group_id=SWORDTAIL_TYPO, common_name="Added"),
    "a table": lambda db: (
        db.sql(f"CREATE TABLE wish (species INTEGER {TO_SPECIES})") or db.insert("wish", species=SWORDTAIL_TYPO)
    ),
}


@on_portal
@pytest.mark.parametrize("what", RELATED)
def test_a_row_that_comes_at_the_last_moment_moves_with_the_merge(catalogue, db, monkeypatch, what):
    # As with a large catalogue, only the look-ups are compared under the lock.
    monkeypatch.setattr(rehearsal, "_QUICK_BYTES", 0)
    orphans, waiting = db.orphans(), [RELATED[what]]
    runs = after_each_rehearsal(monkeypatch, lambda runs: unrelated_activity(db))
    just_before_the_lock(monkeypatch, lambda: waiting and waiting.pop()(db) and None)
    catalogue.taxonomy.merge(**PAIR)
    assert len(runs) == 2 and db.orphans() == orphans
    assert catalogue.species.get(group_id=SWORDTAIL)["species"]["submission_count"] == 4 + (what == "a submission")


@on_unbound_portal
def test_a_name_that_the_portal_takes_meanwhile_is_not_doubled(catalogue, db, monkeypatch):
    renaming = (
        "UPDATE species_name_group SET canonical_genus = 'BETTA', canonical_species_name = 'rubra' WHERE rowid = ?"
    )
    after_each_rehearsal(monkeypatch, lambda runs: db.sql(renaming, ZEBRA))
    with pytest.raises(CatalogueError) as refusal:
        catalogue.species.create(scientific_name="Betta rubra")
    assert refusal.value.code == "DUPLICATE"


@on_unbound_portal
def test_a_write_whose_rows_keep_changing_gives_up_and_never_works_under_the_lock(catalogue, db, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.05)
    runs = after_each_rehearsal(monkeypatch, lambda runs: Portal(db).award(5, SWORDTAIL_TYPO))
    with pytest.raises(CatalogueError) as refusal:
        catalogue.taxonomy.merge(**PAIR)
    assert (refusal.value.code, refusal.value.details["retryable"]) == ("DATABASE_ERROR", True)
    assert len(runs) >= 3 and all(each.transaction.rehearsal for each in runs)
    assert catalogue.taxonomy.history()["total_count"] == 0


@on_unbound_portal
def test_nothing_of_members_is_copied_that_does_not_refer_to_a_species(catalogue, db, monkeypatch):
    db.sql("CREATE TABLE photo (submission_id REFERENCES submissions, member_id REFERENCES members, image)")
    copied, fill = [], PrivateCopy._fill
    monkeypatch.setattr(PrivateCopy, "_fill", lambda copy, *what: copied.append(what) or fill(copy, *what))
    catalogue.taxonomy.audit()
    catalogue.taxonomy.undo(change_id=catalogue.taxonomy.merge(**PAIR)["change_id"])
    assert "photo" not in dict(copied) and dict(copied).get("members", ["id"]) == ["id"]
    catalogue.species.search(query="cory")
    copied.clear()
    db.insert("members", display_name="New")
    assert catalogue.species.search(query="cory")["total_count"] == 2 and not copied


TRIGGERS = """
CREATE TABLE to_index (group_id INTEGER PRIMARY KEY REFERENCES species_name_group);
CREATE TRIGGER added AFTER INSERT ON species_common_name
    BEGIN INSERT OR IGNORE INTO to_index VALUES (new.group_id); END;
CREATE TRIGGER edited AFTER UPDATE ON species_name_group
    BEGIN INSERT OR IGNORE INTO to_index VALUES (new.group_id); END;
ALTER TABLE species_name_group ADD created_at;
CREATE TRIGGER dated AFTER INSERT ON species_name_group
    BEGIN UPDATE species_name_group SET created_at = random() WHERE group_id = new.group_id; END;
CREATE VIRTUAL TABLE words USING fts5 (name);
CREATE TRIGGER worded AFTER INSERT ON species_common_name BEGIN INSERT INTO words VALUES (new.common_name); END;
"""


@on_portal
def test_a_portals_triggers_neither_refuse_a_write_nor_block_its_undo(catalogue, db):
    with closing(db.connect()) as connection:
        connection.executescript(TRIGGERS)
    before = db.state()
    changes = [
        catalogue.species.create(scientific_name="Betta rubra", common_names=["Red Betta", "Aceh Betta"]),
        catalogue.species.update(species="Betta rubra", base_points=10),
        catalogue.species.delete(group_id=ZEBRA),
    ]
    assert db.sql("SELECT * FROM to_index") == [(changes[0]["group_id"],)]
    assert db.sql("SELECT * FROM words") == [("Red Betta",), ("Aceh Betta",)]
    for change in reversed(changes):
        catalogue.taxonomy.undo(change_id=change["change_id"])
    assert all(rows == before[table] for table, rows in db.state().items() if table.startswith("species_"))


@on_unbound_portal
def test_a_tables_own_conflict_clause_drops_no_row_unseen(catalogue, db):
    db.sql(f"CREATE TABLE wish (member_id, species {TO_SPECIES}, UNIQUE (member_id, species) ON CONFLICT REPLACE)")
    for group_id in (SWORDTAIL, SWORDTAIL_TYPO):
        db.insert("wish", member_id=1, species=group_id)
    with pytest.raises(CatalogueError) as refusal:
        catalogue.taxonomy.merge(**PAIR)
    assert refusal.value.details["blocked_by"] == {"wish": 1}
