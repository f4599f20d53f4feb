"""Which items of a proposal can still be applied, and what `review` says of each."""

import json

import pytest

from tests.services.changes.test_proposals import MERGE, approve, points
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import BRONZE, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on, on_ours, on_portal
from tests.support.portal import Portal

RULES = [
    {"operation": "set_rule", "taxon": "Corydoras", "base_points": 20},
    {"operation": "set_rule", "taxon": "Corydoras panda", "base_points": 5},
]


def states(agent, proposal):
    changes = agent.ok(CURATE, "review", proposal_id=proposal["proposal_id"])["changes"]
    return list({each["item"]: each["state"] for each in changes}.values())


@pytest.mark.parametrize("own_points", [5, 10])
def test_an_exception_is_applied_without_its_rule(agent, db, own_points):
    db.sql("UPDATE species_name_group SET base_points = ? WHERE group_id = ?", own_points, PANDA)
    proposal = agent.ok(CURATE, "batch", items=RULES, propose=True)
    decided = approve(agent, proposal, skip=[0])
    assert not decided["stale"] and [agent.get(each)["base_points"] for each in (PANDA, BRONZE)] == [5, 5]
    reviewed = agent.ok(CURATE, "review", proposal_id=1)["changes"]
    happened = [(each["old"], each["new"]) for each in reviewed if each["item"] == 1 and each["group_id"]]
    assert happened == [(10, 5)] * (own_points == 10) and states(agent, proposal) == ["skipped", "applied"]
    undone = agent.undo(decided)
    assert states(agent, proposal) == ["skipped", "undone"]
    assert agent.undo(undone) and states(agent, proposal) == ["skipped", "applied"]


@on_ours
def test_a_skipped_item_does_not_excuse_a_value_that_someone_else_changed(agent, db):
    proposal = agent.ok(CURATE, "batch", items=RULES, propose=True)
    db.sql("UPDATE species_name_group SET base_points = 15 WHERE group_id = ?", PANDA)
    decided = approve(agent, proposal, skip=[0])
    assert (decided["status"], decided["stale"], "change_id" in decided) == ("open", [1], False)
    assert "was 10" in decided["why_stale"]["1"] and states(agent, proposal) == ["stale", "stale"]
    agent.ok(CURATE, "decide", proposal_id=1, approve=False)
    assert states(agent, proposal) == ["rejected", "rejected"]


@on_ours
def test_what_was_skipped_is_not_done_by_a_later_item_that_did_not_show_it(agent):
    proposal = agent.ok(CURATE, "batch", items=[{"tool": SPECIES, **points(PANDA)[0]}, RULES[0]], propose=True)
    assert "would also go from 10 to 20" in approve(agent, proposal, skip=[0])["why_stale"]["1"]


@on_ours
def test_a_merge_is_applied_without_an_earlier_merge_or_rename_of_its_survivor(agent):
    for each in (BRONZE, ZEBRA):
        agent.ok(NAMES, "add", group_id=each, common_name="Shared")
        agent.ok(SPECIES, "update", group_id=each, is_cares_species=True)
    merges = [{"operation": "merge", "canonical_group_id": OSCAR, "defunct_group_id": each} for each in (BRONZE, ZEBRA)]
    rename = {"operation": "rename", "group_id": OSCAR, "new_canonical_genus": "Cichla"}
    proposal = agent.ok(CURATE, "batch", items=[rename, *merges], propose=True)
    decided = approve(agent, proposal, skip=[0, 1])
    assert not decided["stale"] and agent.get("Danio rerio")["is_cares_species"]
    assert any("becomes a CARES species" in warning for warning in decided["warnings"])


@on_portal
@pytest.mark.parametrize("swap", [[], [0]])
@pytest.mark.parametrize("group_id", [SWORDTAIL, SWORDTAIL_TYPO])
def test_a_merge_goes_stale_by_what_was_shown_of_either_entry(agent, db, group_id, swap):
    agent.ok(SPECIES, "update", group_ids=[SWORDTAIL, SWORDTAIL_TYPO], base_points=10)
    proposal = agent.ok(CURATE, "merge", **MERGE, propose=True)
    db.insert("iucn_sync_log", group_id=group_id, status="success")
    assert not approve(agent, proposal, swap=swap, preview=True)["stale"]
    db.sql("UPDATE species_name_group SET base_points = 15 WHERE group_id = ?", group_id)
    assert "“Points” was 10" in approve(agent, proposal, swap=swap)["why_stale"]["0"]
    db.sql("UPDATE species_name_group SET base_points = 10 WHERE group_id = ?", group_id)
    Portal(db).award(5, group_id)
    assert bool(approve(agent, proposal, swap=swap)["stale"]) == bool(swap or group_id == SWORDTAIL_TYPO)


@on_ours
def test_a_swapped_merge_is_reviewed_as_it_happened(agent):
    approve(agent, agent.ok(CURATE, "merge", **MERGE, propose=True), swap=[0])
    changes = agent.ok(CURATE, "review", proposal_id=1)["changes"]
    assert [each["group_id"] for each in changes if each["field"] == "merged_into"] == [SWORDTAIL]


@on_ours
def test_a_proposed_import_keeps_the_rows_that_it_refused(agent):
    content = "Latin name,Points\nDanio rerio,15\nCorydoras panda,lots"
    proposal = agent.ok(SPECIES, "import", content=content, continue_on_error=True, propose=True)
    assert agent.ok(CURATE, "review", proposal_id=1)["problems"] == proposal["problems"] != []


@on("ours", "postgres")
def test_a_read_only_server_finds_stale_items_or_says_that_it_cannot(agent, db):
    proposal = agent.ok(SPECIES, "batch", items=points(PANDA, BRONZE), propose=True)
    agent.ok(SPECIES, "update", group_id=PANDA, base_points=5)
    before = db.state(journal=True)
    with connect(db, read_only=True) as reader:
        assert states(reader, proposal) == ["waiting" if db.is_postgres else "stale", "waiting"]
        assert ("warnings" in reader.ok(CURATE, "review", proposal_id=1)) == db.is_postgres
    assert db.state(journal=True) == before


def back_to_format_0009(db):
    """Its items had a seal, and listed neither the values that a merge leaves nor the submissions that it moves."""
    for row_id, text in db.sql("SELECT id, item FROM mcp_proposal_item"):
        item = json.loads(text) | {"seal": "0123456789abcdef"}
        rows = item["changes"][0].pop("rows", {}) | {"iucn_sync_log": {"changed": 1}}
        item["changes"] = [
            {key: each[key] for key in ("group_id", "canonical_name", "field", "old", "new", "item")}
            for each in item["changes"]
            if each["old"] != each["new"] and "submissions" not in each
        ]
        item["changes"][0]["rows"] = rows
        db.sql("UPDATE mcp_proposal_item SET item = ? WHERE id = ?", json.dumps(item), row_id)
    for column in ("problems", "left_out"):
        db.sql(f"ALTER TABLE mcp_proposal DROP COLUMN {column}")
    db.sql("ALTER TABLE mcp_rule DROP COLUMN only_empty")
    db.sql("DROP TABLE mcp_program")
    for column in ("was_cares_species", "other_columns"):
        if db.value("SELECT count(*) FROM mcp_marker WHERE name = 'created_by_species_mcp'"):
            db.sql(f"ALTER TABLE submissions DROP COLUMN {column}")
    db.sql("UPDATE mcp_alembic_version SET version_num = '0009'")


@on("ours", "bound", "postgres")
def test_proposals_of_format_0009_can_be_decided_and_reviewed(db):
    with connect(db) as agent:
        approve(agent, decided := agent.ok(SPECIES, "batch", items=points(PANDA, BRONZE), propose=True), skip=[0])
        sound = agent.ok(CURATE, "merge", **MERGE, propose=True)
        outdated = agent.ok(CURATE, "merge", canonical_group_id=OSCAR, defunct_group_id=ZEBRA, propose=True)
        agent.ok(SPECIES, "update", group_id=OSCAR, base_points=20)
    back_to_format_0009(db)
    with connect(db) as agent:
        assert [states(agent, each) for each in (decided, sound, outdated)] == [
            ["skipped", "applied"],
            ["waiting"],
            ["stale"],
        ]
        assert approve(agent, sound, swap=[0])["applied"] == 1
