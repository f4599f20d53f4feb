"""Storing a programme: its faults, its account, and who may read what comes of it."""

import json

import pytest
from fastmcp.client.transports import StreamableHttpTransport
from mcp import McpError

from species_mcp import CatalogueError, open_catalogue
from tests.services.awards.conftest import on_both_engines
from tests.services.changes.test_staleness import back_to_format_0009
from tests.support.client import CURATE, SPECIES, connect, connect_to
from tests.support.databases import Db
from tests.support.marks import on_portal
from tests.support.processes import http_servers

MEMBERS_URIS = ("species://standings", "species://standings/Ann", "species://waiting-records")


def level(*needs):
    return {"levels": [{"name": "One", "needs": list(needs)}]}


@pytest.mark.parametrize(
    ("keys", "field", "issue"),
    [
        ({"name": None}, "name", "is missing"),
        ({"year_start": 9}, "year_start", "did you mean 'year_starts'"),
        ({"year_starts": 13}, "year_starts", "out of range"),
        ({"credit_again": "yearly"}, "credit_again", "is unknown"),
        ({"species_types": []}, "species_types", "is unknown"),
        ({"bonuses": "five"}, "bonuses", "is not a list"),
        ({"bonuses": [{"name": "A", "when": "cares"}]}, "bonuses[0]", "has no amount"),
        ({"bonuses": [{"name": "A", "when": "Spawned", "add": 1}]}, "bonuses[0].when", "a record's date"),
        ({"awards": [{"name": name, "needs": [{"points": 1}]} for name in "Aa"]}, "awards[1].name", "used twice"),
        (level({"\ud800": 1}), "levels[0].needs[0].\\ud800", "is no key here"),
        (level({"any": [{"any": [{"points": 1}]}]}), "levels[0].needs[0].any", "holds another any"),
        (level(), "levels[0].needs", "is empty"),
        (level({"points": 5, "species": 1}), "levels[0].needs[0]", "has both points and species"),
        (level({"points": True}), "levels[0].needs[0].points", "not a whole number"),
        (level({"awards": 1, "taxon": "corys"}), "levels[0].needs[0].taxon", "cannot go with awards"),
        (level({"any": [{"species": 1, "taxon": "Apistograma"}]}), "levels[0].needs[0].any[0].taxon", "Apistogramma"),
        (level({"species": 1, "program_class": "Kilifish"}), "levels[0].needs[0].program_class", "Killifish"),
        (
            level({"species": 1, "species_type": "Plant"}) | {"species_types": "Fish"},
            "levels[0].needs[0].species_type",
            "among",
        ),
    ],
)
def test_a_fault_names_its_key(tmp_path, keys, field, issue):
    with open_catalogue(tmp_path / "own.db") as club, pytest.raises(CatalogueError) as refusal:
        club.taxonomy.set_program(program={"name": "Breeders", **keys})
    (problem,) = refusal.value.details["errors"]
    assert problem["field"] == f"program.{field}" and issue in problem["issue"]


def test_values_are_read_as_meant_and_a_misspelt_column_is_pointed_out(society):
    society.record("Ann,Danio rerio,2025-01-10,yes", header="Member,Species,Date,Article")
    bonus = {"name": "Article", "when": "Articel", "add": "5", "add_times": None}
    answer = society.taxonomy.set_program(
        program=json.dumps({"name": " A ", "credit_per": "Variety", "bonuses": [bonus]})
    )
    assert "did you mean 'Article'" in answer["warnings"][0]
    assert society.view("programs") == [
        {"name": "A", "credit_per": "variety", "bonuses": [{"name": "Article", "when": "Articel", "add": 5}]}
    ]


@on_both_engines
def test_a_programme_is_previewed_proposed_undone_and_reported_like_any_write(society):
    taxonomy, raised = society.taxonomy, {"name": "Breeders", **level({"points": 30})}
    society.program(**level({"points": 25}))
    assert "change_id" not in society.program(**level({"points": 25}))
    (shown,) = taxonomy.set_program(program=raised, preview=True)["changes"]
    assert [shown[key] for key in ("about", "old", "new")] == [
        "Programme Breeders, level One",
        "25 points",
        "30 points",
    ]
    first, second = (taxonomy.set_program(program=raised | more, propose=True) for more in ({}, {"year_starts": 9}))
    change = taxonomy.decide(proposal_id=first["proposal_id"], approve=True)
    assert taxonomy.history(change_id=change["change_id"])["changes"] == [shown | {"item": 0}]
    assert taxonomy.decide(proposal_id=second["proposal_id"], approve=True)["stale"] == [0]
    report = society.species.export(kind="changes", proposal_id=first["proposal_id"], format="markdown")["content"]
    assert "**Programme Breeders, level One:** needs 30 points (was 25 points)." in report
    removal = taxonomy.set_program(program={"name": "breeders"}, remove=True)
    assert society.view("programs") == []
    for each in (removal, change):
        taxonomy.undo(change_id=each["change_id"])
    assert society.view("programs") == [{"name": "Breeders", **level({"points": 25})}]


@pytest.mark.parametrize(
    ("named", "afterwards"),
    [("Cichlids - Old World", "Africans"), ("Cichlids", ["Cichlids", "Africans"]), ("Cyprinids", "Cyprinids")],
)
def test_a_programme_follows_a_renamed_class(society, named, afterwards):
    society.program(**level({"species": 1, "program_class": named}))
    society.record("Ann,Tropheus moorii,2025-01-10")
    before = society.column("level")
    society.taxonomy.define_class(species_type="Fish", program_class="Cichlids - Old World", rename_to="Africans")
    assert society.view("programs")[0]["levels"][0]["needs"][0]["program_class"] == afterwards
    assert society.column("level") == before


def test_a_class_that_a_programme_names_cannot_be_removed(society):
    society.program(**level({"species": 1, "program_class": "Killifish"}))
    with pytest.raises(CatalogueError, match="The programme Breeders names Killifish"):
        society.taxonomy.define_class(species_type="Fish", program_class="Killifish", remove=True)


@pytest.mark.parametrize("propose", [False, True])
def test_programmes_travel_with_a_json_export(society, tmp_path, propose):
    society.taxonomy.set_program(program=society.taxonomy.help(topic="set_program")["example"]["program"])
    society.species.export(path="all.json")
    with open_catalogue(tmp_path / "other.db", data_dir=tmp_path) as other:
        report = other.species.import_(path="all.json", propose=propose)
        if propose:
            assert other.taxonomy.decide(proposal_id=report["proposal_id"], approve=True)["stale"] == []
        assert (report["rules"], report["unused_columns"]) == (1, [])
        assert other.species.view(uri="species://programs")["data"] == society.view("programs")


@on_both_engines
def test_an_upgrade_gives_records_their_species_cares_status(society):
    society.record("Ann,Ameca splendens,2025-01-10", "Ben,Danio rerio,2025-01-10", "Cy,Striped one,2025-01-10")
    society.catalogue.close()
    back_to_format_0009(db := Db(society.catalogue.settings.db))
    open_catalogue(db.location).close()
    assert db.sql("SELECT was_cares_species FROM submissions ORDER BY id") == [(1,), (0,), (None,)]


def assert_sees_no_members(agent):
    assert not {str(each.uri) for each in agent.run("list_resources")} & set(MEMBERS_URIS)
    agent.refused("FORBIDDEN", SPECIES, "export", kind="standings", format="markdown")
    for uri in MEMBERS_URIS:
        agent.refused("FORBIDDEN", SPECIES, "view", uri=uri)
        with pytest.raises(McpError, match=r"full rights|portal"):
            agent.read(uri)


@pytest.mark.parametrize("setting", ["read_only", "propose_only"])
def test_standings_and_their_files_need_full_rights(society, tmp_path, setting):
    society.record("Ann,Danio rerio,2025-01-10")
    paths = {f"{since}.{ending}": since for ending in ("csv", "xlsx", "html", "md") for since in (None, "2025-01-01")}
    for path, since in paths.items():
        society.species.export(kind="standings", path=path, since=since)
    with connect(tmp_path / "own.db", data_dir=tmp_path, **{setting: True}) as agent:
        assert_sees_no_members(agent)
        assert agent.read("species://programs") == []
        for path in paths:
            agent.refused("FORBIDDEN", "manage_names", "reconcile", path=path)


def test_over_http_standings_need_a_token_that_may_write(society, tmp_path):
    def client(server, token=None):
        return connect_to(StreamableHttpTransport(f"{server.url}/mcp", token and {"Authorization": f"Bearer {token}"}))

    society.record("Ann,Danio rerio,2025-01-10")
    with http_servers(tmp_path / "own.db", tmp_path) as (server,), client(server) as agent:
        assert_sees_no_members(agent)
    tokens = {"SPECIES_MCP_TOKEN": "secret-one", "SPECIES_MCP_READ_TOKEN": "secret-two"}
    with http_servers(tmp_path / "own.db", tmp_path, **tokens) as (server,):
        with client(server, "secret-two") as agent:
            assert_sees_no_members(agent)
        with client(server, "secret-one") as agent:
            assert agent.read("species://standings")[0]["member"] == "Ann"


@on_portal
def test_a_portal_keeps_its_own_standings(agent):
    agent.refused("FORBIDDEN", CURATE, "set_program", program={"name": "Breeders"})
    agent.refused("FORBIDDEN", SPECIES, "view", uri="species://programs")
    assert_sees_no_members(agent)
