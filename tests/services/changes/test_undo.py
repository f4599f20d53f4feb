"""History, preview and undo."""

import re

import pytest

from species_mcp.cli import main
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import BRONZE, KRIB, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on_every_layout, on_ours, on_portal, on_unbound, on_unbound_portal
from tests.support.portal import Portal

PAIR = {"canonical_group_id": SWORDTAIL, "defunct_group_id": SWORDTAIL_TYPO}


def blocked(agent, change):
    return agent.refused("CONFLICT", CURATE, "undo", change_id=change["change_id"])["details"]


@on_every_layout
def test_undo_restores_every_row_after_a_restart(db):
    before = db.state()
    with connect(db) as agent:
        merged = agent.ok(CURATE, "merge", **PAIR)
        deleted = agent.ok(SPECIES, "delete", group_id=BRONZE if db.is_bound else PANDA, force=True)
    with connect(db) as agent:
        agent.undo(merged)
        agent.undo(deleted)
    assert {table: rows for table, rows in db.state().items() if table in before} == before


def test_an_undo_can_be_undone_and_a_change_is_undone_once(agent):
    def undone_flags():
        return [change["undone"] for change in agent.ok(CURATE, "history")["results"]]

    change = agent.ok(SPECIES, "update", group_id=PANDA, base_points=20)
    undo = agent.undo(change)
    assert blocked(agent, change)["undone"] and undone_flags() == [False, True]
    agent.undo(undo)
    assert (agent.get(PANDA)["base_points"], undone_flags()) == (20, [False, True, False])
    agent.refused("NOT_FOUND", CURATE, "undo", change_id=999)


def test_undo_compares_only_the_columns_that_changed(agent, db):
    points = agent.ok(SPECIES, "update", group_id=PANDA, base_points=20)
    db.sql("UPDATE species_name_group SET is_cares_species = 1 WHERE group_id = ?", PANDA)
    agent.undo(points)
    assert (agent.get(PANDA)["base_points"], agent.get(PANDA)["is_cares_species"]) == (10, True)


def test_a_refusal_names_every_changed_row_and_the_later_changes(agent):
    items = [{"operation": "update", "group_id": each, "base_points": 20} for each in (PANDA, BRONZE, OSCAR)]
    first = agent.ok(SPECIES, "batch", items=items)
    later = agent.ok(SPECIES, "update", group_ids=[PANDA, OSCAR], base_points=5)
    details = blocked(agent, first)
    assert sorted(row["key"]["group_id"] for row in details["rows"]) == [PANDA, OSCAR]
    assert details["later_changes"] == [later["change_id"]]
    assert agent.get(BRONZE)["base_points"] == 20


def test_something_new_that_depends_on_a_row_blocks_its_removal(agent, db):
    created = agent.create("Betta splendens")
    db.insert(
        "submissions", member_id=5, scientific_name_id=agent.name_id("Betta splendens", "scientific", "Betta splendens")
    )
    (row,) = blocked(agent, created)["rows"]
    assert (row["table"], row["key"]) == ("submissions", {"id": 11})


def test_undo_never_restores_a_row_whose_parent_has_gone(agent):
    name = agent.ok(NAMES, "delete", scientific_name_id=agent.name_id(OSCAR, "scientific", "Lobotes ocellatus"))
    agent.ok(SPECIES, "delete", group_id=OSCAR)
    assert blocked(agent, name)["rows"][0]["table"] in ("species_name_group", "species_scientific_name")


@pytest.mark.parametrize("newer", ["Danio sp. Burma", "Danio sp. BURMA"])
def test_undo_never_doubles_a_species(agent, newer):
    deleted = agent.ok(SPECIES, "delete", group_id=agent.create("Danio sp. Burma")["group_id"])
    agent.create(newer)
    assert blocked(agent, deleted)["rows"][0]["table"] == "species_name_group"


def test_undo_never_doubles_a_name_unless_it_was_doubled_before(agent, db):
    deleted = agent.ok(NAMES, "delete", common_name_id=agent.name_id(PANDA, "common", "Panda Catfish"))
    agent.ok(NAMES, "add", group_id=PANDA, common_name="panda catfish")
    assert blocked(agent, deleted)["rows"][0]["table"] == "species_common_name"
    db.insert("species_common_name", group_id=OSCAR, common_name="OSCAR")
    agent.undo(agent.ok(NAMES, "delete", common_name_id=agent.name_id(OSCAR, "common", "OSCAR")))
    assert agent.names(OSCAR, "common") == ["Oscar", "OSCAR"]


def test_a_merge_of_species_that_differ_only_in_case_can_be_undone(agent, db):
    db.add_species(["danio RERIO"])
    before = db.state()
    agent.undo(
        agent.ok(CURATE, "merge", canonical_group_id=ZEBRA, defunct_group_id=agent.get("danio RERIO")["group_id"])
    )
    assert db.state() == before


@on_portal
def test_undo_refuses_when_a_table_has_lost_a_column(agent, db):
    deleted = agent.ok(SPECIES, "update", group_id=SWORDTAIL_TYPO, clear=["image_links"])
    db.sql("ALTER TABLE species_images DROP COLUMN license")
    assert blocked(agent, deleted)["rows"][0]["table"] == "species_images"


def test_a_preview_stores_nothing_and_its_new_ids_are_null(agent, db):
    before = db.state(journal=True)
    created = agent.create("Betta splendens", dry_run=True, preview=False)
    added = agent.ok(NAMES, "add", group_id=OSCAR, common_name="Velvet Cichlid", preview="true")
    assert (created["preview"], created["group_id"], created["change_id"]) == (True, None, None)
    assert (added["group_id"], added["common_name_id"]) == (OSCAR, None)
    assert db.state(journal=True) == before


def test_history_lists_who_changed_what_and_why(agent):
    agent.ok(SPECIES, "update", group_id=PANDA, base_points=20, reason="Committee vote")
    agent.ok(SPECIES, "delete", group_id=ZEBRA)
    newest, oldest = agent.ok(CURATE, "history")["results"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", oldest.pop("at"))
    assert oldest == {
        "change_id": 1,
        "actor": "tests",
        "operation": "update",
        "reason": "Committee vote",
        "summary": "Updated base_points of Corydoras panda.",
        "undone": False,
    }
    (deletion,) = agent.ok(CURATE, "history", group_id=ZEBRA)["results"]
    assert deletion.pop("changes") == agent.ok(CURATE, "history", change_id=2)["changes"]
    assert [deletion] == [newest] == agent.read("species://changes")[:1]
    assert agent.ok(CURATE, "history", species="Panda Cory")["total_count"] == 1
    assert [agent.ok(CURATE, "history", since=day)["total_count"] for day in ("2020-01-01", "2999-01-01")] == [2, 0]
    assert agent.faulty_fields(CURATE, "history", since="last week") == ["since"]


def test_one_change_shows_its_old_and_new_values(agent):
    change_id = agent.ok(SPECIES, "update", group_ids=[PANDA, BRONZE], base_points=20)["change_id"]
    first = agent.ok(CURATE, "history", change_id=change_id, limit=1)
    assert first["truncated"] and first["results"][0]["rows"] == [
        {
            "table": "species_name_group",
            "action": "update",
            "key": {"group_id": PANDA},
            "old": {"base_points": 10},
            "new": {"base_points": 20},
        }
    ]
    (row,) = agent.ok(CURATE, "history", change_id=change_id, offset=1)["results"][0]["rows"]
    assert row["key"] == {"group_id": BRONZE}


def test_one_change_is_shown_by_species_name(agent):
    def shown(change, **paging):
        history = agent.ok(CURATE, "history", change_id=change["change_id"], **paging)
        return [(each["canonical_name"], each["field"], each["old"], each["new"]) for each in history["changes"]]

    renamed = agent.ok(CURATE, "rename", group_id=ZEBRA, new_canonical_genus="Brachydanio")
    merged = agent.ok(CURATE, "merge", **PAIR)
    agent.ok(SPECIES, "delete", group_id=ZEBRA)
    assert shown(renamed) == [
        ("Brachydanio rerio", "canonical_name", "Danio rerio", "Brachydanio rerio"),
        ("Brachydanio rerio", "scientific_name", None, "Brachydanio rerio"),
    ]
    assert shown(renamed, offset=1, limit=1) == shown(renamed)[1:]
    for expected in [
        ("Xiphophorus helleri", "canonical_name", "Xiphophorus helleri", None),
        ("Xiphophorus helleri", "common_name", "Red Swordtail", None),
        ("Xiphophorus hellerii", "common_name", None, "Red Swordtail"),
        ("Xiphophorus hellerii", "is_cares_species", False, True),
        ("Xiphophorus hellerii", "iucn_taxon_id", None, 77),
    ]:
        assert expected in shown(merged)


@on_ours
def test_paging_through_a_large_change_misses_nothing_when_answers_are_cut(agent):
    names = [f"{number} {'long name ' * 25}".strip() for number in range(150)]
    change_id, seen, offset = agent.create("Betta rubra", common_names=names)["change_id"], [], 0
    while offset is not None:
        page = agent.ok(CURATE, "history", change_id=change_id, offset=offset)
        seen, offset = seen + page["changes"], page.get("next_offset")
        assert len(str(page)) < 32_000
    assert [each["new"] for each in seen if each["field"] == "common_name"] == names


def test_a_pruned_change_stays_in_the_history_and_cannot_be_undone(agent, db, capsys):
    old, new = (agent.ok(SPECIES, "update", group_id=each, base_points=20) for each in (PANDA, OSCAR))
    db.sql("UPDATE mcp_change SET at = '2020-01-01T00:00:00.000Z' WHERE change_id = ?", old["change_id"])
    words = ["prune", "--db", db.location, "--before"]
    assert main([*words, "soon"]) == main([*words, "2999-01-01", "--read-only"]) == 1
    assert main([*words, "2999-01-01", "--preview"]) == main([*words, "2021-01-01"]) == 0
    assert "Would prune 2 changes" in capsys.readouterr().out and db.value("SELECT count(*) FROM mcp_change_step") == 1
    assert blocked(agent, old)["pruned"] and agent.undo(new)
    assert agent.ok(CURATE, "history", group_id=PANDA)["results"][0]["pruned"]


@on_unbound_portal
def test_history_only_counts_members_records(agent):
    change = agent.ok(CURATE, "history", change_id=agent.ok(CURATE, "merge", **PAIR)["change_id"])["results"][0]
    assert change["row_counts"]["species_collection"] == 1 and change["row_counts"]["submissions"] == 2
    assert {row["table"] for row in change["rows"]}.isdisjoint({"submissions", "species_collection", "cares_article"})


@on_unbound
def test_undo_never_splits_a_newer_submission_between_two_species(agent, db):
    merged = agent.ok(CURATE, "merge", **PAIR)
    moved, kept = (
        agent.name_id(SWORDTAIL, "common", "Red Swordtail"),
        agent.name_id(SWORDTAIL, "scientific", "Xiphophorus hellerii"),
    )
    db.insert("submissions", member_id=5, common_name_id=moved, scientific_name_id=kept)
    agent.undo(merged)
    assert Portal(db).species_credited(11) == {SWORDTAIL}


@on_unbound
def test_a_submission_that_was_split_before_a_merge_is_split_again(agent, db):
    moved, kept = (
        agent.name_id(SWORDTAIL_TYPO, "common", "Red Swordtail"),
        agent.name_id(SWORDTAIL, "scientific", "Xiphophorus hellerii"),
    )
    db.insert("submissions", member_id=5, common_name_id=moved, scientific_name_id=kept)
    before = db.state()
    agent.undo(agent.ok(CURATE, "merge", **PAIR))
    assert db.state() == before


@on_unbound
def test_undo_never_credits_a_species_that_a_name_has_since_moved_to(agent):
    linked = agent.ok(CURATE, "link_submissions", submission_ids=[2], group_id=OSCAR)
    agent.ok(NAMES, "update", common_name_id=agent.name_id(PANDA, "common", "Panda Cory"), to_group_id=KRIB, force=True)
    assert "moved to another species" in blocked(agent, linked)["rows"][0]["issue"]


@on_unbound
def test_undo_never_makes_a_name_out_of_two_renames(agent):
    first = agent.ok(CURATE, "rename", group_id=ZEBRA, new_canonical_species_name="frankei")
    agent.ok(CURATE, "rename", group_id=ZEBRA, new_canonical_genus="Brachydanio")
    assert "Brachydanio rerio" in blocked(agent, first)["rows"][0]["issue"]
