"""Renaming, merging, linking submissions and defining classes."""

import pytest

from tests.support.client import CURATE, SPECIES
from tests.support.databases import (
    ANUBIAS,
    BRONZE,
    IMAGE,
    KRIB,
    LINK,
    OSCAR,
    PANDA,
    SHRIMP,
    SWORDTAIL,
    SWORDTAIL_TYPO,
    VELIFERA,
    ZEBRA,
)
from tests.support.marks import on, on_every_layout, on_portal, on_unbound_portal

PAIR = {"canonical_group_id": SWORDTAIL, "defunct_group_id": SWORDTAIL_TYPO}


@on_portal
def test_rename_keeps_the_old_name_and_warns_of_genus_awards(agent):
    renamed = agent.ok(CURATE, "rename", species="Corydoras panda", new_canonical_genus="hoplisoma")
    assert (renamed["old_canonical_name"], renamed["new_canonical_name"]) == ("Corydoras panda", "Hoplisoma panda")
    assert renamed["synonym_created"] and "specialty awards" in renamed["warnings"][0]
    assert agent.names(PANDA, "scientific") == ["Corydoras panda", "Hoplisoma panda"]
    assert "warnings" not in agent.ok(CURATE, "rename", group_id=BRONZE, new_canonical_genus="Osteogaster")


def test_without_the_synonym_submissions_follow_to_the_new_name(agent):
    renamed = agent.ok(CURATE, "rename", group_id=PANDA, new_canonical_genus="Hoplisoma", preserve_old_as_synonym=False)
    assert not renamed["synonym_created"]
    assert (agent.names(PANDA, "scientific"), agent.get(PANDA)["submission_count"]) == (["Hoplisoma panda"], 4)


def test_rename_to_its_own_synonym_or_other_capitals_adds_no_name(agent):
    agent.ok(CURATE, "rename", group_id=OSCAR, new_canonical_genus="Lobotes")
    assert agent.names(OSCAR, "scientific") == ["Astronotus ocellatus", "Lobotes ocellatus"]
    group_id = agent.create("Ancistrus sp. l144")["group_id"]
    assert not agent.ok(CURATE, "rename", group_id=group_id, new_canonical_species_name="sp. L144")["synonym_created"]
    assert agent.names(group_id, "scientific") == ["Ancistrus sp. L144"]
    assert "change_id" not in agent.ok(CURATE, "rename", group_id=group_id, new_canonical_genus="Ancistrus")


def test_rename_to_another_species_points_to_merge(agent):
    refusal = agent.refused(
        "DUPLICATE", CURATE, "rename", group_id=SWORDTAIL_TYPO, new_canonical_species_name="HELLERII"
    )
    assert refusal["details"]["group_id"] == SWORDTAIL and "merge" in refusal["error"]


@on_every_layout
def test_merge_moves_names_submissions_links_and_fields(agent, db):
    orphans = db.orphans()
    agent.ok(SPECIES, "update", group_id=SWORDTAIL, image_links=["https://example.org/first.jpg"])
    merged = agent.ok(CURATE, "merge", **PAIR)
    counts = ("common_names_moved", "scientific_names_moved", "submissions_updated", "members_credited_twice")
    assert [merged[name] for name in counts] == [1, 1, 3, 1]
    assert merged["preview_data"] == {
        "canonical_name": "Xiphophorus hellerii",
        "defunct_name": "Xiphophorus helleri",
        "common_names_to_move": ["Red Swordtail"],
        "scientific_names_to_move": ["Xiphophorus helleri"],
        "affected_members": 3,
    }
    species = agent.get("Xiphophorus helleri")
    fields = (
        "group_id",
        "base_points",
        "is_cares_species",
        "iucn_redlist_category",
        "iucn_taxon_id",
        "submission_count",
    )
    assert [species[field] for field in fields] == [SWORDTAIL, 5, True, "LC", 77, 4]
    assert (species["image_links"], species["external_references"]) == (
        ["https://example.org/first.jpg", IMAGE],
        [LINK],
    )
    assert agent.names(SWORDTAIL, "common") == ["Green Swordtail", "Swordtail", "Red Swordtail"]
    assert db.orphans() == orphans


def test_merge_reports_differing_values_and_keeps_the_survivors(agent):
    merged = agent.ok(CURATE, "merge", canonical_group_id=OSCAR, defunct_group_id=KRIB)
    assert merged["differences"] == [
        {"field": "program_class", "kept": "Cichlids - New World", "dropped": "Cichlids - Old World"},
        {"field": "base_points", "kept": 15, "dropped": 10},
    ]
    assert agent.get(OSCAR)["base_points"] == 15


def test_a_merged_id_leads_to_the_last_survivor(agent):
    agent.ok(CURATE, "merge", **PAIR)
    last = agent.ok(CURATE, "merge", canonical_group_id=VELIFERA, defunct_group_id=SWORDTAIL)
    assert agent.refused("NOT_FOUND", SPECIES, "get", group_id=SWORDTAIL_TYPO)["details"]["merged_into"] == VELIFERA
    agent.undo(last)
    assert agent.refused("NOT_FOUND", SPECIES, "get", group_id=SWORDTAIL_TYPO)["details"]["merged_into"] == SWORDTAIL


def test_merge_across_types_needs_force(agent):
    pair = {"canonical_group_id": SHRIMP, "defunct_group_id": ANUBIAS}
    assert agent.refused("VALIDATION_ERROR", CURATE, "merge", **pair)["details"]["requires"] == "force"
    agent.ok(CURATE, "merge", **pair, force=True)
    assert agent.faulty_fields(CURATE, "merge", canonical_group_id=1, defunct_group_id=1) == ["defunct_group_id"]


def test_the_defunct_name_becomes_a_synonym_even_if_it_was_no_variant(agent, db):
    db.add_species(["Brachydanio rerio"])
    agent.ok(CURATE, "merge", canonical_group_id=ZEBRA, defunct_group_id=agent.get("Brachydanio rerio")["group_id"])
    assert agent.names(ZEBRA, "scientific") == ["Danio rerio", "Brachydanio rerio"]


@on_portal
def test_a_unique_key_drops_the_defunct_row_but_never_a_members(agent, db):
    db.sql("CREATE UNIQUE INDEX one_article ON cares_article (member_id, species_group_id)")
    db.insert("cares_article", species_group_id=SWORDTAIL, member_id=2)
    assert agent.refused("CONFLICT", CURATE, "merge", **PAIR)["details"]["blocked_by"] == {"cares_article": 1}
    db.sql("DELETE FROM cares_article WHERE species_group_id = ?", SWORDTAIL)
    assert agent.ok(CURATE, "merge", **PAIR)["rows_dropped"] == 1
    assert db.sql("SELECT id, group_id FROM iucn_canonical_recommendations") == [(1, SWORDTAIL)]


@on_portal
def test_an_image_that_both_have_keeps_the_attribution_of_either(agent, db):
    agent.ok(SPECIES, "update", group_id=SWORDTAIL, image_links=[IMAGE])
    agent.ok(CURATE, "merge", **PAIR)
    assert db.sql("SELECT group_id, attribution, license FROM species_images") == [(SWORDTAIL, "A club", "CC0")]


def test_linked_submissions_count_for_that_species_alone(agent, db):
    history = "SELECT species_common_name, species_latin_name, points FROM submissions ORDER BY id"
    before = db.sql(history)
    linked = agent.ok(CURATE, "link_submissions", submission_ids=[1, 10], species="Oscar")
    assert (linked["linked"], agent.get(OSCAR)["submission_count"], agent.get(PANDA)["submission_count"]) == (2, 2, 3)
    assert db.sql(history) == before
    assert agent.ok(CURATE, "history", group_id=PANDA)["results"][0]["change_id"] == linked["change_id"]
    assert agent.ok(CURATE, "link_submissions", submission_ids=[10], group_id=OSCAR)["already_linked"] == 1
    assert "Plant" in agent.ok(CURATE, "link_submissions", submission_ids=[10], group_id=ANUBIAS)["warnings"][0]
    agent.refused("NOT_FOUND", CURATE, "link_submissions", submission_ids=[1, 999], group_id=OSCAR)


def test_a_defined_class_can_be_used_and_removed_once_empty(agent):
    rainbowfish = {"species_type": "Fish", "program_class": "Rainbowfish"}
    assert "Rainbowfish" in agent.ok(CURATE, "define_class", **rainbowfish)["classes"]
    assert "change_id" not in agent.ok(CURATE, "define_class", species_type="Fish", program_class="RAINBOWFISH")
    created = agent.create("Melanotaenia boesemani", program_class="rainbowfish")
    assert (
        agent.refused("CONFLICT", CURATE, "define_class", **rainbowfish, remove=True)["details"]["species_count"] == 1
    )
    agent.undo(created)
    assert "Rainbowfish" not in agent.ok(CURATE, "define_class", **rainbowfish, remove=True)["classes"]
    agent.refused("NOT_FOUND", CURATE, "define_class", **rainbowfish, remove=True)


def test_a_built_in_class_can_be_removed_and_brought_back(agent):
    soft = {"species_type": "Coral", "program_class": "soft"}
    assert agent.ok(CURATE, "define_class", **soft, remove=True)["classes"] == ["Hard"]
    assert agent.ok(CURATE, "define_class", **soft)["classes"] == ["Hard", "Soft"]


@on("ours", "portal")
def test_only_a_portals_database_warns_of_its_forms(agent, db):
    defined = agent.ok(CURATE, "define_class", species_type="Fish", program_class="Rainbowfish")
    assert ("warnings" in defined) == ("members" in db.tables())


@on_portal
def test_the_portals_spellings_and_classes_in_use_are_valid(agent, db):
    db.add_species(["Nymphaea lotus"], "Plant", "Water Lilles")
    db.add_species(["Carassius auratus"], "Fish", "Goldfish")
    agent.create("Nymphaea rubra", "Plant", "water lilles")
    agent.create("Carassius carassius", "Fish", "goldfish")
    assert agent.found(program_class="Water Lilies") == ["Nymphaea lotus", "Nymphaea rubra"]
    assert agent.get("Nymphaea rubra")["program_class"] == "Water Lilies"
    assert agent.read("species://statistics")["by_class"]["Water Lilies"] == 2
    assert "Water Lilles" not in agent.read("species://classes")["Plant"]


@on_portal
def test_differing_credits_of_one_image_are_reported_and_never_mixed(agent, db):
    db.insert("species_images", group_id=SWORDTAIL, image_url=IMAGE, attribution="Another club")
    (difference,) = agent.ok(CURATE, "merge", **PAIR)["differences"]
    assert difference == {"field": f"attribution of {IMAGE}", "kept": "Another club", "dropped": "A club"}
    assert db.sql("SELECT attribution, license FROM species_images") == [("Another club", None)]


@on_unbound_portal
def test_a_merge_warns_of_a_member_who_will_have_two_collection_entries(agent, db):
    db.sql("DROP TABLE species_collection")
    db.sql("CREATE TABLE species_collection (member_id, removed_date, group_id REFERENCES species_name_group)")
    for member, removed in ((1, None), (2, "2025-01-01")):
        db.insert("species_collection", member_id=member, group_id=SWORDTAIL)
        db.insert("species_collection", member_id=member, group_id=SWORDTAIL_TYPO, removed_date=removed)
    merged = agent.ok(CURATE, "merge", canonical_group_id=SWORDTAIL, defunct_group_id=SWORDTAIL_TYPO)
    assert [each for each in merged["warnings"] if "collection" in each] == [
        "1 member had both in their collection, and will see Xiphophorus hellerii there twice."
    ]


@on_portal
@pytest.mark.parametrize(("epithet", "status"), [("guentheri", "rejected"), ("hellerii", "accepted")])
def test_a_merge_leaves_no_recommendation_of_the_other_entry_pending(agent, db, epithet, status):
    db.sql("DELETE FROM iucn_canonical_recommendations WHERE group_id = ?", SWORDTAIL)
    db.sql("UPDATE iucn_canonical_recommendations SET suggested_canonical_species = ?", epithet)
    before = db.state()
    merged = agent.ok(CURATE, "merge", canonical_group_id=SWORDTAIL, defunct_group_id=SWORDTAIL_TYPO)
    assert db.sql("SELECT group_id, status FROM iucn_canonical_recommendations") == [(SWORDTAIL, status)]
    assert agent.undo(merged) and db.state() == before
