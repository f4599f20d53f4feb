"""Opening, refusing and migrating databases."""

import subprocess
import sys

import pytest
from alembic.script import ScriptDirectory

from species_mcp.errors import DatabaseError
from species_mcp.store.database import open_database
from species_mcp.store.revisions import REVISIONS, scripts_folder
from tests.conftest import ROOT
from tests.support.client import CURATE, connect
from tests.support.databases import Db
from tests.support.marks import on

DEFINITIONS = "SELECT name, sql FROM sqlite_master WHERE tbl_name NOT LIKE 'mcp!_%' ESCAPE '!' ORDER BY 1"


def alembic(db, *words):
    command = [sys.executable, "-m", "alembic", "-x", f"db={db}", *words]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_a_missing_database_is_created_empty_in_wal_mode(tmp_path):
    db = Db(tmp_path / "new folder" / "100% #1?.db")
    with connect(db) as agent:
        assert agent.found() == []
    assert db.value("PRAGMA journal_mode") == "wal" and not list(tmp_path.rglob("*.bak"))


@on("portal", "standard", "older")
def test_an_existing_file_gains_only_our_tables_after_one_backup(db, tmp_path):
    rows, definitions = db.state(), db.sql(DEFINITIONS)
    for _ in range(2):
        open_database(db.location).close()
    (backup,) = tmp_path.glob("club.db.*.bak")
    assert Db(backup).state() == rows and backup.stat().st_mode & 0o777 == 0o600
    assert db.sql(DEFINITIONS) == definitions and db.value("PRAGMA journal_mode") == "delete"
    assert {table: found for table, found in db.state().items() if not table.startswith("mcp_")} == rows


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (["CREATE TABLE recipes (name)"], "not a species database"),
        (["CREATE TABLE species_name_group (group_id)"], "lacks canonical_genus"),
        (["CREATE TABLE mcp_alembic_version AS SELECT '9999' AS version_num"], "newer release"),
        ([], "not a SQLite database"),
    ],
)
def test_a_file_that_is_not_ours_to_use_is_refused_untouched(tmp_path, statements, cause):
    path = tmp_path / "other.db"
    path.write_bytes(b"" if statements else b"Dear committee, " * 100)
    for statement in statements:
        Db(path).sql(statement)
    before = path.read_bytes()
    with pytest.raises(DatabaseError, match=cause):
        open_database(str(path))
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("location", "cause"), [("mysql://host/db", "SQLite file's path"), (".", "cannot be opened")])
def test_a_location_that_is_no_database_is_refused(location, cause):
    with pytest.raises(DatabaseError, match=cause):
        open_database(location)


@pytest.mark.parametrize("layout", ["new", "portal", "postgres"])
def test_two_servers_starting_at_once_both_come_up(request, new_club, tmp_path, layout):
    db = new_club("portal") if layout == "portal" else tmp_path / "new.db"
    db = request.getfixturevalue("postgres").url() if layout == "postgres" else db
    # Each imports everything first, so that the two really meet at the database.
    script = """import sys, species_mcp.store.upgrades, species_mcp.store.database as opening
print(flush=True); input(); opening.open_database(sys.argv[1])"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", script, str(db)], **pipes) as one,
        subprocess.Popen([sys.executable, "-c", script, str(db)], **pipes) as other,
    ):
        for process in (one, other):
            process.stdout.readline()
        for process in (one, other):
            print(file=process.stdin, flush=True)
    assert (one.returncode, other.returncode) == (0, 0)
    assert len(list(tmp_path.glob("*.bak"))) == (layout == "portal")


def test_the_listed_revisions_are_the_scripts():
    scripts = ScriptDirectory(str(scripts_folder()))
    assert tuple(script.revision for script in scripts.walk_revisions())[::-1] == REVISIONS


def test_alembic_builds_from_the_checkout_what_the_models_describe(tmp_path):
    db = Db(tmp_path / "by-hand.db")
    assert alembic(db, "upgrade", "head").returncode == 0
    assert db.value("SELECT version_num FROM mcp_alembic_version") == REVISIONS[-1]
    assert "No new upgrade operations" in alembic(db, "check").stdout


def test_an_upgrade_gives_a_checklists_names_todays_keys(tmp_path):
    db = Db(tmp_path / "released.db")
    assert alembic(db, "upgrade", "0005").returncode == 0
    db.insert("mcp_reference_source", label="Flora", kind="checklist", state="visible", loaded_at="2026-01-01")
    rows = [
        ("Aus bus × Aus cus", "aus bus aus cus", "Aus × dus", "aus dus"),
        ("Aus o'eus", "aus o'eus", "Aus bus × cus", "aus bus cus"),
    ]
    for name, key, accepted, accepted_key in rows:
        names = {"name": name, "name_key": key, "accepted_name": accepted, "accepted_key": accepted_key}
        db.insert("mcp_reference_name", source_id=1, status="synonym", **names)
    db.add_species(["Aus bus × cus"], "Plant", "Stem Plants")
    with connect(db) as agent:
        assert (
            agent.ok(CURATE, "audit", checks=["outdated_name"])["results"][0]["fix"][0]["new_canonical_species_name"]
            == "× dus"
        )
    keys = db.sql("SELECT name_key, accepted_key FROM mcp_reference_name")
    assert keys == [("aus bus x cus", "aus dus"), ("aus oeus", "aus bus x cus")]


def test_alembic_refuses_what_the_server_refuses(tmp_path):
    db = Db(tmp_path / "recipes.db")
    db.sql("CREATE TABLE recipes (name)")
    assert "not a species database" in alembic(db, "upgrade", "head").stdout and db.tables() == ["recipes"]


def test_the_default_database_gets_the_starter_catalogue_once():
    with connect(None) as agent:
        figures = agent.read("species://statistics")
        assert figures["total_species"] >= 240 and all(figures["by_type"].values())
        assert figures["without_base_points"] == 0 and agent.get("Neon Tetra")["iucn_redlist_category"] is None
        (loading,) = agent.ok(CURATE, "history")["results"]
        assert "model-compiled" in loading["summary"]
        agent.undo(loading)
    with connect(None) as agent:
        assert agent.found() == []
