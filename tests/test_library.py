"""The library: the same operations as the tools, typed, and safe to share between threads."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from species_mcp import CatalogueError, open_catalogue
from species_mcp.operations import TOOLS
from species_mcp.services.catalogue.lookup import species_by_id
from species_mcp.services.catalogue.search import Filters, select_species
from species_mcp.store import database
from species_mcp.store.journal import Author
from species_mcp.store.tables import CommonName
from tests.conftest import ROOT
from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import OSCAR, SWORDTAIL, SWORDTAIL_TYPO
from tests.support.marks import on, on_ours

PARTS = {SPECIES: "species", NAMES: "names", CURATE: "taxonomy"}


@pytest.fixture
def catalogue(db, tmp_path):
    with open_catalogue(db.location, data_dir=tmp_path, actor="Awards chair") as opened:
        yield opened


@on_ours
def test_every_operation_has_a_method(catalogue):
    for tool, part in PARTS.items():
        methods = {name.rstrip("_"): getattr(getattr(catalogue, part), name) for name in dir(getattr(catalogue, part))}
        assert {name: methods[name].__name__ for name in TOOLS[tool].operations} == {
            name: name for name in TOOLS[tool].operations
        }


def test_it_answers_as_the_tools_do_and_its_changes_undo(catalogue, agent, db):
    assert catalogue.species.get(group_id=OSCAR) == agent.ok(SPECIES, "get", group_id=OSCAR)
    before = db.state()
    change = catalogue.taxonomy.merge(canonical_group_id=SWORDTAIL, defunct_group_id=SWORDTAIL_TYPO)
    with pytest.raises(CatalogueError) as refusal:
        catalogue.species.get(group_id=SWORDTAIL_TYPO)
    assert (refusal.value.code, refusal.value.details["merged_into"]) == ("NOT_FOUND", SWORDTAIL)
    assert agent.ok(CURATE, "history")["results"][0]["actor"] == "Awards chair"
    catalogue.taxonomy.undo(change_id=change["change_id"])
    assert db.state() == before


@on_ours
def test_it_takes_paths_and_can_be_read_only(catalogue, db, tmp_path):
    assert catalogue.species.export(path=tmp_path / "all.csv")["rows"] == 11
    assert catalogue.species.import_(path=tmp_path / "all.csv")["unchanged"] == 11
    with open_catalogue(db.location, read_only=True) as reader, pytest.raises(CatalogueError) as refusal:
        reader.species.delete(group_id=OSCAR)
    assert refusal.value.code == "FORBIDDEN"


def test_the_manuals_program_runs_without_fastmcp_and_type_checks(tmp_path):
    program = re.search(r"```python\n(.*?)```", (ROOT / "docs/command-line.md").read_text("utf-8"), re.S)[1]
    run = [sys.executable, "-c", f"{program}\nimport sys\nassert 'fastmcp' not in sys.modules"]
    assert "Danio rerio" in subprocess.run(run, capture_output=True, text=True, check=True).stdout
    mistakes = ["catalogue.taxonomy.undo(change=1)", 'catalogue.names.resolve(names=["x"])["result"]']
    (tmp_path / "program.py").write_text("\n".join([program, *mistakes]))
    checked = subprocess.run([sys.executable, "-m", "mypy", tmp_path / "program.py"], cwd=ROOT, capture_output=True)
    assert re.findall(rb"error: .*\[(.*)\]", checked.stdout) == [b"call-arg", b"misc"]


@on("portal", "postgres")
@pytest.mark.parametrize("seconds_under_the_lock", [0, 60])
def test_a_read_neither_waits_for_a_write_nor_sees_it(catalogue, monkeypatch, seconds_under_the_lock):
    monkeypatch.setattr(database, "_DIRECT_SECONDS", seconds_under_the_lock)
    monkeypatch.setattr(database.Database, "is_ready_for", lambda database, operation: True)

    def seen():
        names = [name["common_name"] for name in catalogue.species.get(group_id=OSCAR)["species"]["common_names"]]
        return "Velvet Cichlid" in names, catalogue.species.search(query="velvet")["total_count"]

    def add_name(editor):
        editor.db.add(CommonName(group_id=OSCAR, common_name="Velvet Cichlid"))
        assert len(select_species(editor, Filters(query="velvet"))) == 1
        with ThreadPoolExecutor() as threads:
            assert threads.submit(seen).result(30) == (False, 0)
        return {"message": "Added."}

    assert seen() == (False, 0)
    catalogue.open().write(add_name, Author("tests", "add", None))
    assert seen() == (True, 1)


@on("ours", "postgres")
def test_a_long_read_keeps_one_snapshot_while_others_write_and_read(catalogue):
    def view(reader):
        return species_by_id(reader, OSCAR).base_points, len(select_species(reader, Filters(query="velvet")))

    with catalogue.open().reading() as reader, ThreadPoolExecutor() as threads:
        before = view(reader)
        threads.submit(catalogue.species.update, group_id=OSCAR, base_points=77).result(30)
        threads.submit(catalogue.names.add, group_id=OSCAR, common_name="Velvet Cichlid").result(30)
        assert threads.submit(catalogue.species.search, query="velvet").result(30)["results"][0]["base_points"] == 77
        assert view(reader) == before != (77, 1)
