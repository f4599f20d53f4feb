"""`species-mcp call`, `config` and `serve`."""

import json
from pathlib import Path

import pytest

from species_mcp.cli import main
from tests.support.client import CURATE, SPECIES, connect_over_stdio
from tests.support.databases import IMAGE, Db
from tests.support.marks import on_ours

pytestmark = on_ours


def run(capsys, *words):
    status = main(list(map(str, words)))
    return status, json.loads(capsys.readouterr().out)


def test_call_prints_json_and_records_who_called(db, capsys):
    words = ["call", SPECIES, "update", "species=Oscar", "--db", db, "base_points=20", f'image_links=["{IMAGE}?a=b"]']
    assert run(capsys, *words)[0] == 0
    status, answer = run(capsys, "call", CURATE, "history", "--db", db)
    assert status == 0 and answer["results"][0]["actor"].startswith("cli")


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ([SPECIES, "get", "group_id=999"], "NOT_FOUND"),
        (["manage_fish", "get"], "VALIDATION_ERROR"),
        ([SPECIES, "get", "999"], "VALIDATION_ERROR"),
        ([SPECIES, "get", "group_id=1", "group_id=2"], "VALIDATION_ERROR"),
        ([SPECIES, "search", "--data-dir", "missing"], "VALIDATION_ERROR"),
    ],
)
def test_a_failed_call_prints_the_envelope_and_exits_1(db, capsys, words, code):
    status, answer = run(capsys, "call", *words, "--db", db)
    assert (status, answer["error_code"]) == (1, code)


def test_the_environment_configures_it(db, capsys, monkeypatch):
    monkeypatch.setenv("SPECIES_MCP_DB", str(db))
    assert run(capsys, "call", SPECIES, "search")[1]["total_count"] == 11
    monkeypatch.setenv("SPECIES_MCP_BULK_PER_MINUTE", "lots")
    assert "SPECIES_MCP_BULK_PER_MINUTE" in run(capsys, "call", SPECIES, "search")[1]["error"]


def test_the_printed_configuration_starts_the_server_from_anywhere(db, capsys):
    server = run(capsys, "config", "cursor", "--db", Path(db.location).name)[1]["mcpServers"]["species"]
    with connect_over_stdio(command=[server["command"], *server["args"]], cwd="/") as agent:
        assert agent.found(query="oscar") == ["Astronotus ocellatus"]


def test_a_database_url_stays_out_of_the_arguments(db, capsys):
    url = "postgresql://club:secret@localhost/species"
    server = run(capsys, "config", "claude-code", "--db", url)[1]["mcpServers"]["species"]
    assert server["env"] == {"SPECIES_MCP_DB": url} and "secret" not in str(server["args"])


def test_serve_refuses_a_foreign_file_in_one_line(db, capsys, tmp_path):
    Db(tmp_path / "recipes.db").sql("CREATE TABLE recipes (name)")
    assert main(["serve", "--db", "recipes.db"]) == 1
    printed = capsys.readouterr()
    assert printed.out == "" and "not a species database" in printed.err and printed.err.count("\n") == 1
