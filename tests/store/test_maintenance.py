"""`backup`, `restore` and `check`, and moving between engines."""

import shlex
from pathlib import Path

import pytest

from species_mcp.cli import main
from species_mcp.store.database import engine_for
from species_mcp.store.revisions import REVISIONS
from species_mcp.store.upgrades import upgrade
from tests.support.client import CURATE, SPECIES, connect
from tests.support.databases import BRONZE, OSCAR, PANDA, ZEBRA, Db
from tests.support.marks import on, on_ours, on_portal

INSIGHT = {"claim_type": "diet", "claim_value": {"text": "Worms"}, "confidence": 0.7, "methodology": "model_inference"}


@pytest.fixture
def run(capsys):
    def command(*words, status=0):
        assert main(list(map(str, words))) == status
        return "".join(capsys.readouterr())

    return command


def damage(path, start=8192):
    with Path(str(path)).open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 20_000)


@on("ours", "postgres")
def test_a_restore_under_a_running_server_keeps_what_it_replaces(agent, db, run, tmp_path):
    agent.ok(SPECIES, "update", group_id=OSCAR, base_points=20)
    run("backup", "monday.db", "--db", db)
    monday = db.state(journal=True)
    assert (tmp_path / "monday.db").stat().st_mode & 0o777 == 0o600 and not list(tmp_path.glob(".*"))
    later = agent.create("Betta rubra")
    run("restore", "monday.db", "--db", db)
    assert db.state(journal=True) == monday and not agent.found(genus="Betta")
    assert agent.create("Betta picta")["group_id"] > later["group_id"]
    (kept,) = tmp_path.glob("*.bak")
    with connect(kept, read_only=True) as before:
        assert before.found(genus="Betta") == ["Betta rubra"]
    assert "--force" in run("backup", "monday.db", "--db", db, status=1) and "sound" in run("check", "--db", db)


@on_ours
def test_a_catalogue_moves_to_postgresql_whole(agent, db, run, postgres):
    agent.ok(CURATE, "submit_insights", group_id=BRONZE, insights=[INSIGHT])
    merged = agent.ok(CURATE, "merge", canonical_group_id=PANDA, defunct_group_id=BRONZE)
    deleted = agent.ok(SPECIES, "delete", group_id=ZEBRA)
    target = Db(postgres.url())
    run("restore", db, "--db", target)
    assert target.state(journal=True) == db.state(journal=True)
    with connect(target) as moved:
        assert moved.create("Betta rubra")["group_id"] == ZEBRA + 1
        moved.undo(deleted)
        moved.undo(merged)
        assert moved.read(f"species://insights/{BRONZE}")[0]["confidence"] == 0.7


@on_portal
def test_a_portals_file_is_backed_up_untouched_and_never_restored(db, new_club, run):
    before = Path(db.location).read_bytes()
    run("backup", "portal.db", "--db", db)
    assert Db("portal.db").state() == db.state() and "1 row of species_common_name" in run("check", "--db", db)
    ours = new_club("ours")
    for backup, target in ((ours, db), ("portal.db", ours), ("portal.db", db)):
        assert "members" in run("restore", backup, "--db", target, status=1)
    assert "itself" in run("backup", db, "--db", db, "--force", status=1) and Path(db.location).read_bytes() == before


@on_ours
@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_backup_is_refused_and_a_damaged_database_set_aside(agent, db, run, tmp_path, start):
    before = db.state(journal=True)
    for name in ("good.db", "bad.db"):
        run("backup", name, "--db", db)
    damage("bad.db", start)
    assert "damaged" in run("restore", "bad.db", "--db", db, status=1) and db.state(journal=True) == before
    assert "damaged" in run("check", "--db", "bad.db", status=1)
    assert "damaged" in run("backup", "good.db", "--db", "bad.db", "--force", status=1)
    run("restore", "good.db", "--db", "bad.db")
    assert Db("bad.db").state(journal=True) == before and len(list(tmp_path.glob("bad.db.*.bak"))) == 1


@on_ours
def test_check_finds_a_missing_table_and_a_copy_drops_no_foreign_one(db, run):
    run("backup", "good.db", "--db", db)
    Path("used.db-wal").touch()
    assert "journal" in run("backup", "used.db", "--db", db, status=1)
    db.sql("CREATE TABLE minutes (text)")
    assert "minutes" in run("restore", db, "--db", "new.db", status=1)
    db.sql("DROP TABLE mcp_dismissal")
    assert "mcp_dismissal lacks" in run("check", "--db", db, status=1)
    run("restore", "good.db", "--db", db)
    assert db.state() == Db("good.db").state()


@pytest.mark.parametrize("revision", REVISIONS[:-1])
def test_an_older_format_restores_and_opens_whole(run, tmp_path, revision):
    engine = engine_for("old.db")
    engine.create_if_missing()
    upgrade(engine, revision)
    engine.close()
    Db("old.db").add_species(["Danio rerio"])
    run("restore", "old.db", "--db", "new.db")
    for name in ("new.db", "old.db"):
        with connect(name) as agent:
            agent.undo(agent.ok(CURATE, "rename", species="Danio rerio", new_canonical_genus="Brachydanio"))
    assert len(list(tmp_path.glob("old.db.*.bak"))) == 1 and Db("old.db").state() == Db("new.db").state()


@on_ours
def test_a_refused_restore_touches_nothing_and_litestreams_tables_are_no_reason(db, run, tmp_path):
    db.sql("CREATE TABLE _litestream_seq (id INTEGER PRIMARY KEY, seq INTEGER)")
    for name in ("good.db", "foreign.db", "bad.db"):
        run("backup", name, "--db", db)
    Db("foreign.db").sql("CREATE TABLE minutes (text)")
    damage("bad.db")
    files = {path: path.read_bytes() for path in tmp_path.glob("*.db")}
    for backup, target in (("foreign.db", "bad.db"), ("foreign.db", "new.db"), ("good.db", "foreign.db")):
        assert "minutes" in run("restore", backup, "--db", target, status=1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if not path.name.startswith("club.db-")} == files
    run("restore", "good.db", "--db", db)


@on_portal
@pytest.mark.parametrize("was_served", [False, True])
def test_a_damaged_file_that_may_be_a_portals_is_not_replaced(db, new_club, run, was_served):
    if was_served:
        run("call", SPECIES, "search", "--db", db)
    with Path(db.location).open("r+b") as file:
        file.write(b"\xff" * (10**6 if was_served else 200))
    before = Path(db.location).read_bytes()
    assert (
        "portal" in run("restore", new_club("ours"), "--db", db, status=1) and Path(db.location).read_bytes() == before
    )


@on_ours
@pytest.mark.parametrize("as_variable", [False, True])
def test_every_command_keeps_to_read_only_and_to_the_data_folder(db, run, tmp_path, monkeypatch, as_variable):
    run("backup", "good.db", "--db", db)
    Path("list.csv").write_text("Latin name,Class\nLimia tridens,Livebearers")
    Path("inside").mkdir()
    commands = [("restore", "good.db"), ("import", "list.csv"), ("export", "out.csv")]
    before = db.state(journal=True), set(tmp_path.rglob("*"))
    for flags, variable, refused, word in (
        (["--read-only"], "READ_ONLY", [*commands, ("audit", "--accept"), ("sync", "gbif")], "write"),
        (["--data-dir", "inside"], "DATA_DIR", [*commands, ("backup", "out.db")], "outside the data folder"),
    ):
        with monkeypatch.context() as patch:
            if as_variable:
                patch.setenv(f"SPECIES_MCP_{variable}", flags[1] if flags[1:] else "1")
            for command in refused:
                assert word in run(*command, "--db", db, *([] if as_variable else flags), status=1)
    assert (db.state(journal=True), set(tmp_path.rglob("*"))) == before


def test_the_printed_undo_command_works_from_anywhere(db, run, tmp_path, monkeypatch):
    before = db.state()
    Path("list.csv").write_text("Latin name,Class\nLimia tridens,Livebearers")
    location = db.location.replace("club@", "club:secret@") if db.is_postgres else Path(db.location).name
    command = run("import", "list.csv", "--db", location).rpartition("To undo it: species-mcp ")[2]
    monkeypatch.chdir(tmp_path.parent)
    assert "secret" not in command and run(*shlex.split(command))
    assert {table: rows for table, rows in db.state().items() if table in before} == before
