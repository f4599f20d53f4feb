"""The home folder, and any folder above it, is the data folder only when it is named."""

import json

import pytest

from species_mcp import CatalogueError, open_catalogue
from species_mcp.cli import main
from tests.support.client import NAMES, connect
from tests.support.marks import on_ours

pytestmark = on_ours


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "home/lists").mkdir(parents=True)
    (path := tmp_path / "home/lists/sheet.csv").write_text("Name\nDanio rerio\n")
    return path


@pytest.mark.parametrize("start", ["home", ".", "/"])
def test_no_door_opens_it_unless_it_is_named(db, sheet, monkeypatch, capsys, start):
    monkeypatch.chdir(start)
    with connect(db, read_only=True) as agent:
        assert "--data-dir" in agent.refused("FORBIDDEN", NAMES, "reconcile", path=str(sheet))["error"]
    with open_catalogue(db.location) as catalogue, pytest.raises(CatalogueError, match="data_dir"):
        catalogue.names.reconcile(path=sheet)
    call = ["call", NAMES, "reconcile", f"path={sheet}", "--db", db.location]
    assert main(call) == 1 and json.loads(capsys.readouterr().out)["error_code"] == "FORBIDDEN"
    assert main([*call, "--data-dir", "."]) == 0 and json.loads(capsys.readouterr().out)["summary"]["matched"] == 1


def test_a_home_folder_that_is_a_link_is_closed_on_both_sides(db, sheet, tmp_path, monkeypatch):
    (tmp_path / "users").mkdir()
    (tmp_path / "users/me").symlink_to(sheet.parent)
    monkeypatch.setenv("HOME", str(tmp_path / "users/me"))
    for start in ("users", "users/me", "home"):
        monkeypatch.chdir(tmp_path / start)
        with open_catalogue(db.location) as catalogue, pytest.raises(CatalogueError, match="no data folder"):
            catalogue.names.reconcile(path=sheet)


def test_a_folder_below_it_needs_no_naming(db, sheet, monkeypatch):
    monkeypatch.chdir(sheet.parent)
    with open_catalogue(db.location) as catalogue:
        assert catalogue.names.reconcile(path="sheet.csv")["summary"]["matched"] == 1


def test_a_file_named_to_a_command_may_lie_in_it(db, sheet, tmp_path, monkeypatch):
    monkeypatch.chdir("home")
    for command, name in (("export", "all.csv"), ("reconcile", "all.csv"), ("import", "all.csv"), ("backup", "a.db")):
        assert main([command, name, "--db", db.location]) == 0
    assert "Danio rerio" in (tmp_path / "home/all.csv").read_text()
