"""The older server's tool names work as operations, with that server's arguments."""

import re

import pytest

from species_mcp.operations import TOOLS, older
from tests.conftest import ROOT
from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import BRONZE, IMAGE, OSCAR, PANDA, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on, on_bound, on_portal
from tests.support.services import red_list


def recommend(db, group_id, name):
    genus, epithet = name.split()
    db.insert(
        "iucn_canonical_recommendations",
        group_id=group_id,
        suggested_canonical_genus=genus,
        suggested_canonical_species=epithet,
    )
    return db.value("SELECT max(id) FROM iucn_canonical_recommendations")


def test_the_switchers_table_names_every_one_and_only_what_works():
    section = (ROOT / "docs/portal.md").read_text("utf-8").split("## Switching from")[1]
    listed = set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", section, re.M))))
    assert (
        {each.name for each in older.OPERATIONS}
        <= listed
        <= {name for tool in TOOLS.values() for name in tool.by_any_name}
    )


def test_synonyms_are_pairs_of_names_known_by_the_common_ones_id(agent):
    added = agent.ok(NAMES, "add_species_synonym", group_id=ZEBRA, common_name="Zebra", scientific_name="Danio rerio")
    name_id = added["common_name_id"]
    agent.ok(
        NAMES, "update_species_synonym", name_id=name_id, common_name="Zebrafish", scientific_name="Brachydanio rerio"
    )
    assert agent.names(ZEBRA, "scientific") == ["Danio rerio", "Brachydanio rerio"]
    (found,) = agent.ok(SPECIES, "list_common_names_by_text", common_name="zebrafish", limit=5)["results"]
    deleted = agent.ok(NAMES, "delete_species_synonym", name_id=found["common_name_id"])
    assert agent.names(ZEBRA, "common") == ["Zebra Danio"]
    agent.undo(deleted)
    assert agent.ok(NAMES, "delete_common_name_by_id", common_name_id=name_id)["group_id"] == ZEBRA


@pytest.mark.parametrize("kind", ["common", "scientific"])
def test_the_newer_tools_take_either_kind_of_name(agent, kind):
    before = agent.names(ZEBRA, kind)
    name_id = agent.ok(NAMES, "add_species_name", group_id=ZEBRA, kind=kind, name="Danio franki")[f"{kind}_name_id"]
    agent.ok(SPECIES, "update_species_name", kind=kind, name_id=name_id, name="Danio frankei")
    (found,) = agent.ok(NAMES, "find_names_by_text", text="danio FRANKEI", limit=5)["results"]
    assert (found[f"{kind}_name_id"], found[f"{kind}_name"], found["group_id"]) == (name_id, "Danio frankei", ZEBRA)
    for asked in ("common", "scientific"):
        assert agent.ok(NAMES, "find_names_by_text", text="Danio frankei", kind=asked)["total_count"] == (asked == kind)
    for operation, arguments in (
        ("remove_species_name", {"name_id": name_id}),
        ("bulk_remove_names", {"name_ids": [name_id]}),
        ("bulk_remove_names", {"text": "danio frankei"}),
    ):
        removed = agent.ok(NAMES, operation, kind=kind, **arguments)
        assert agent.names(ZEBRA, kind) == before
        agent.undo(removed)
        assert set(agent.names(ZEBRA, kind)) == {*before, "Danio frankei"}


@on("bound")
def test_a_fault_names_the_argument_that_was_sent(agent):
    assert agent.faulty_fields(NAMES, "add_species_name", group_id=ZEBRA, name="Zebra") == ["kind"]
    assert agent.faulty_fields(NAMES, "add_species_name", group_id=ZEBRA, kind="scientific", name="?") == ["name"]
    assert agent.faulty_fields(NAMES, "update_species_name", kind="common", name_id=1) == ["name"]
    assert agent.faulty_fields(NAMES, "find_names_by_text", kind="common") == ["text"]
    assert agent.faulty_fields(NAMES, "bulk_delete_common_names") == ["common_name"]
    both = {"common_name": "Oscar", "common_name_ids": [1]}
    assert agent.faulty_fields(NAMES, "bulk_delete_common_names", **both) == ["common_name_ids"]


@on("bound")
def test_the_examples_of_the_tools_for_names_run_alone_and_in_a_batch(agent):
    for operation in (each for each in older.OPERATIONS if "name" in each.name or "synonym" in each.name):
        example = agent.ok(NAMES, "help", topic=operation.name)["example"]
        if operation.writes:
            assert agent.ok(NAMES, "batch", items=[example], preview=True)["succeeded"] == 1
        else:
            assert agent.ok(NAMES, example.pop("operation"), **example)["results"][0]["group_id"] == OSCAR


@on_bound
def test_the_newer_tools_leave_the_flagged_name_alone(agent, db):
    (found,) = agent.ok(NAMES, "find_names_by_text", text="Danio rerio", kind="scientific")["results"]
    name_id, before = found["scientific_name_id"], db.state()
    for operation, arguments in (
        ("update_species_name", {"name_id": name_id, "name": "Danio frankei"}),
        ("remove_species_name", {"name_id": name_id}),
        ("bulk_remove_names", {"text": "Danio rerio"}),
    ):
        refusal = agent.refused("VALIDATION_ERROR", NAMES, operation, kind="scientific", force=True, **arguments)
        assert "rename" in refusal["error"] and db.state() == before


def test_a_bulk_delete_takes_all_or_none(agent, db):
    before = db.state()
    assert (
        agent.refused("VALIDATION_ERROR", NAMES, "bulk_delete_common_names", common_name="sailfin molly")["details"][
            "requires"
        ]
        == "force"
    )
    assert (
        agent.ok(NAMES, "bulk_delete_common_names", common_name="Sailfin Molly", force=True, preview=True)[
            "deleted_count"
        ]
        == 2
    )
    agent.refused("NOT_FOUND", NAMES, "bulk_delete_common_names", common_name_ids=[2, 999], force=True)
    assert db.state() == before
    agent.ok(NAMES, "bulk_delete_common_names", common_name="Sailfin Molly", force=True)
    assert agent.found(query="sailfin") == []


@on("ours", "portal")
def test_the_red_list_tools(agent, db, authorities):
    def named(operation, **arguments):
        return [each["group_id"] for each in agent.ok(CURATE, operation, **arguments)["results"]]

    authorities.answer = red_list({"Corydoras panda": "NT", "Astronotus ocellatus": "LC"})
    assert agent.ok(CURATE, "sync_iucn_data", group_ids=[PANDA, OSCAR, BRONZE])["updated"] == 2
    assert named("get_iucn_sync_log", limit=2) == [OSCAR, BRONZE] and named("get_iucn_sync_log", group_id=PANDA) == [
        PANDA
    ]
    assert agent.ok(SPECIES, "get_iucn_sync_stats")["attempts"]["not_found"] >= 1
    assert ZEBRA in named("get_species_missing_iucn") and PANDA not in named("get_species_missing_iucn")
    assert PANDA not in named("get_species_needing_resync") and PANDA in named("get_species_needing_resync", days_old=0)
    assert PANDA in named("sync_iucn_data", days_old=0, preview=True)
    agent.ok(SPECIES, "update", group_id=ZEBRA, iucn_redlist_category="LC")
    assert ZEBRA not in named("sync_iucn_data", sync_missing=True, preview=True)


@on_portal
def test_recommendations_are_listed_accepted_and_rejected(agent, db):
    db.sql("ALTER TABLE iucn_canonical_recommendations ADD reviewed_by INTEGER")
    panda, zebra = recommend(db, PANDA, "Hoplisoma panda"), recommend(db, ZEBRA, "Brachydanio rerio")
    (listed,) = agent.ok(CURATE, "get_canonical_recommendations", group_id=PANDA, status="pending")["results"]
    assert (listed["recommendation_id"], listed["suggested_name"]) == (panda, "Hoplisoma panda")
    assert agent.faulty_fields(CURATE, "accept_canonical_recommendation", recommendation_id=panda, reviewed_by=99) == [
        "reviewed_by"
    ]
    agent.ok(CURATE, "accept_canonical_recommendation", recommendation_id=panda, reviewed_by=1)
    agent.ok(CURATE, "reject_canonical_recommendation", recommendation_id=zebra, reviewed_by=2)
    agent.refused("CONFLICT", CURATE, "accept_canonical_recommendation", recommendation_id=zebra)
    assert db.sql("SELECT status, reviewed_by FROM iucn_canonical_recommendations WHERE id >= ?", panda) == [
        ("accepted", 1),
        ("rejected", 2),
    ]
    assert agent.found(query="panda") == ["Hoplisoma panda"] and agent.found(query="zebra") == ["Danio rerio"]


@on_portal
def test_a_rename_to_the_recommended_name_accepts_it_and_undo_reopens_it(agent, db):
    status = f"SELECT status FROM iucn_canonical_recommendations WHERE id = {recommend(db, PANDA, 'Hoplisoma panda')}"
    agent.ok(CURATE, "rename", group_id=PANDA, new_canonical_genus="Brochis")
    assert db.value(status) == "pending"
    renamed = agent.ok(CURATE, "rename", group_id=PANDA, new_canonical_genus="Hoplisoma")
    assert db.value(status) == "accepted"
    agent.undo(renamed)
    assert db.value(status) == "pending"


@on("ours", "portal")
def test_get_gives_each_images_credits(agent, db):
    (image,) = agent.get(SWORDTAIL_TYPO)["images"]
    stored = (
        db.sql("SELECT attribution, license FROM species_images") if "species_images" in db.tables() else [(None, None)]
    )
    assert image["url"] == IMAGE and (image["attribution"], image["license"]) in stored and image["title"] is None
