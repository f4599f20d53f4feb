"""A process that is stopped while it writes a copy leaves no hidden file for long."""

import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from species_mcp import open_catalogue
from species_mcp.cli import main
from species_mcp.files.paths import written_whole
from tests.support.client import SPECIES
from tests.support.databases import Db
from tests.support.marks import on_ours, on_portal

# The real command, which waits for a line just before it gives a finished file its name.
PAUSING = """import sys
from species_mcp.cli import main
sys.addaudithook(lambda event, details: event == "os.rename" and ".partial" in details[0] and input("paused\\n"))
sys.exit(main())"""


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))


@contextmanager
def paused(*words):
    command = [sys.executable, "-c", PAUSING, *map(str, words)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "paused\n"
            yield process
        finally:
            process.kill()


def hidden(folder):
    return sorted(folder.rglob(".*"))


@on_portal
def test_the_first_starts_backup_is_removed_by_the_next_start_that_may_write(db, tmp_path):
    with paused("serve", "--db", db):
        pass
    left = hidden(tmp_path)
    (copy,) = (each for each in left if each.suffix == ".partial")
    assert Db(copy).state() == db.state() and copy.stat().st_mode & 0o777 == 0o600
    open_catalogue(db.location, read_only=True).close()
    assert hidden(tmp_path) == left
    open_catalogue(db.location).close()
    assert hidden(tmp_path) == [] and len(list(tmp_path.glob("*.bak"))) == 1


@on_portal
def test_sigterm_removes_it_at_once(db, tmp_path):
    with paused("serve", "--db", db) as process:
        process.send_signal(signal.SIGTERM)
        process.communicate("\n")
    assert process.returncode == 143 and hidden(tmp_path) == []


@on_ours
@pytest.mark.parametrize("words", [("backup", "new.db"), ("restore", "good.db"), ("export", "lists/all.csv")])
def test_what_a_killed_command_left_is_removed_by_the_next_start(db, tmp_path, words):
    assert main(["backup", "good.db", "--db", db.location]) == 0
    (tmp_path / "lists").mkdir()
    with paused(*words, "--db", db):
        pass
    assert hidden(tmp_path)
    assert main(["call", SPECIES, "search", "--db", db.location, "--data-dir", "lists"]) == 0
    assert hidden(tmp_path) == []


@on_ours
def test_in_another_folder_the_next_backup_removes_it_and_nothing_else(db, tmp_path):
    (tmp_path / "nightly").mkdir()
    (mine := tmp_path / "nightly/.species-mcp-notes.lock").touch()
    with paused("backup", "nightly/monday.db", "--db", db):
        pass
    assert main(["backup", "nightly/tuesday.db", "--db", db.location]) == 0 and hidden(tmp_path) == [mine]


@on_portal
def test_a_backup_that_is_still_being_written_stays(db, tmp_path):
    before = db.state()
    with paused("backup", "monday.db", "--db", db) as process:
        written = hidden(tmp_path)
        open_catalogue(db.location).close()
        assert hidden(tmp_path) == written
        process.communicate("\n\n")
    assert process.returncode == 0 and Db("monday.db").state() == before and hidden(tmp_path) == []


def test_threads_that_write_into_one_folder_leave_each_other_alone(tmp_path):
    def write(number):
        with written_whole(tmp_path / f"{number}.txt") as file:
            file.write(b"%d" % number)
        return int((tmp_path / f"{number}.txt").read_text())

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(write, range(200))) == list(range(200))
    assert hidden(tmp_path) == []
