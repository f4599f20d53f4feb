"""Creating, reading, changing and deleting species."""

from unittest.mock import ANY

import pytest

from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import (
    APPROVED,
    BRONZE,
    IMAGE,
    LATIPINNA,
    LINK,
    OSCAR,
    PANDA,
    SHRIMP,
    SWORDTAIL,
    SWORDTAIL_TYPO,
    VELIFERA,
)
from tests.support.marks import on_every_layout, on_ours, on_unbound, on_unbound_portal

BETTA = {"canonical_genus": "Betta", "species_type": "Fish", "program_class": "Anabantoids"}


@on_every_layout
def test_get_gives_the_same_fields_in_every_layout(agent):
    species = agent.get(SWORDTAIL_TYPO)
    assert [name["common_name"] for name in species.pop("common_names")] == ["swordtail", "Red Swordtail"]
    assert [name["scientific_name"] for name in species.pop("scientific_names")] == ["Xiphophorus helleri"]
    assert species.pop("is_cares_species") is True
    assert species == {
        "group_id": SWORDTAIL_TYPO,
        "canonical_genus": "Xiphophorus",
        "canonical_species_name": "helleri",
        "species_type": "Fish",
        "program_class": "Livebearers",
        "base_points": 5,
        "family": "Poeciliidae",
        "order": "Cyprinodontiformes",
        "preferred_common_name": "Green Swordtail",
        "accepted_name": "Xiphophorus hellerii",
        "iucn_redlist_category": "LC",
        "iucn_population_trend": None,
        "iucn_taxon_id": 77,
        "iucn_last_synced_at": None,
        "external_references": [LINK],
        "image_links": [IMAGE],
        "images": [ANY],
        "submission_count": 3,
        "breeder_count": 2,
    }


def test_a_submission_counts_once_and_shows_no_member(agent):
    species = agent.ok(SPECIES, "get", group_id=PANDA, include="submissions")["species"]
    assert (species["submission_count"], species["breeder_count"]) == (4, 3)
    assert species["submissions"][0] == {
        "submission_id": 1,
        "submitted_on": "2025-03-01 09:00:00",
        "approved_on": APPROVED,
        "species_common_name": "Panda Cory",
        "species_latin_name": "Corydoras panda",
    }


def test_any_exact_name_stands_in_for_an_id(agent):
    assert {agent.get(name)["group_id"] for name in ("astronotus  OCELLATUS", "Lobotes ocellatus", "oscar")} == {OSCAR}


def test_a_canonical_name_wins_over_another_species_variant(agent):
    agent.ok(NAMES, "add", group_id=BRONZE, scientific_name="Corydoras panda")
    assert agent.get("Corydoras panda")["group_id"] == PANDA


def test_a_shared_name_is_refused_with_its_candidates(agent):
    refusal = agent.refused("VALIDATION_ERROR", SPECIES, "update", species="Sailfin Molly", base_points=20)
    assert [each["group_id"] for each in refusal["details"]["candidates"]] == [VELIFERA, LATIPINNA]


def test_a_misspelt_name_is_not_found_but_suggested(agent):
    refusal = agent.refused("NOT_FOUND", SPECIES, "update", species="Corydoras pandda", base_points=20)
    assert refusal["details"]["suggestions"][0] == {"group_id": PANDA, "canonical_name": "Corydoras panda"}


def test_an_id_and_a_name_must_agree(agent):
    assert agent.faulty_fields(SPECIES, "get", group_id=PANDA, species="Oscar") == ["species"]
    assert agent.ok(SPECIES, "get", group_id=LATIPINNA, species="Sailfin Molly")["species"]["group_id"] == LATIPINNA


@on_every_layout
def test_create_stores_tidy_text_links_and_the_canonical_variant(agent):
    created = agent.create(
        "betta  SPLENDENS",
        program_class="anabantoids",
        base_points=5,
        is_cares_species=True,
        image_links=[IMAGE, IMAGE],
        common_names=[" Siamese\u00a0 Fighter ", "siamese fighter", "Pla\u0301 Kat"],
    )
    species = agent.get(created["group_id"])
    assert (species["canonical_genus"], species["canonical_species_name"]) == ("Betta", "splendens")
    assert (species["program_class"], species["is_cares_species"], species["image_links"]) == (
        "Anabantoids",
        True,
        [IMAGE],
    )
    assert agent.names(created["group_id"], "common") == ["Siamese Fighter", "Plá Kat"]
    assert agent.names(created["group_id"], "scientific") == ["Betta splendens"]


@on_ours
@pytest.mark.parametrize("epithet", ["sp. L144", 'sp. "Abacaxis"', "cf. cantonensis", "barteri var. nana", "× helleri"])
def test_informal_epithets_are_species(agent, epithet):
    assert agent.get(agent.create(f"Ancistrus {epithet}")["group_id"])["canonical_species_name"] == epithet


def test_a_pair_is_unique_whatever_its_case_or_spacing(agent):
    held = agent.create("Betta sp. Mahachai")["group_id"]
    refusal = agent.refused("DUPLICATE", SPECIES, "create", **BETTA, canonical_species_name="SP.mahachai")
    assert refusal["details"]["group_id"] == held


@on_ours
@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("canonical_genus", "Betta splendens"),
        ("canonical_genus", "B3tta"),
        ("canonical_species_name", "Betta splendens"),
        ("canonical_species_name", "123"),
        ("canonical_species_name", "splendens; DROP TABLE x"),
        ("program_class", "Stem Plants"),
        ("image_links", ["https://"]),
        ("image_links", ["https://example.org/a b"]),
        ("image_links", ["http://[::1"]),
        ("common_names", ["Fighter", " "]),
    ],
)
def test_create_refuses_malformed_fields(agent, field, value):
    assert agent.faulty_fields(SPECIES, "create", **BETTA | {"canonical_species_name": "x", field: value}) == [field]


@on_unbound_portal
def test_create_warns_of_a_synonym_a_near_duplicate_and_odd_points(agent):
    assert "synonym of Astronotus ocellatus" in agent.create("Lobotes ocellatus")["warnings"][0]
    assert "Pelvicachromis pulcher" in agent.create("Pelvicachromis pulchar")["warnings"][0]
    assert "edit form" in agent.create("Betta imbellis", base_points=12)["warnings"][0]
    assert "warnings" not in agent.create("Hoplisoma sterbai", base_points=10)


@on_every_layout
def test_update_reports_only_what_changed(agent):
    update = {"group_id": SWORDTAIL_TYPO, "base_points": 5, "iucn_population_trend": "stable"}
    changed = agent.ok(SPECIES, "update", **update, add_external_references=["https://example.org/b", LINK])
    assert (changed["updated_fields"], changed["updated_count"]) == (
        ["iucn_population_trend", "external_references"],
        1,
    )
    assert agent.get(SWORDTAIL_TYPO)["external_references"] == [LINK, "https://example.org/b"]
    again = agent.ok(SPECIES, "update", **update)
    assert again["updated_count"] == 0 and "change_id" not in again


@on_every_layout
def test_only_clear_empties_a_field(agent):
    agent.ok(SPECIES, "update", group_id=SWORDTAIL_TYPO, image_links=[], base_points=10)
    assert agent.get(SWORDTAIL_TYPO)["image_links"] == [IMAGE]
    agent.ok(SPECIES, "update", group_id=SWORDTAIL_TYPO, clear=["image_links", "base_points", "iucn_taxon_id"])
    species = agent.get(SWORDTAIL_TYPO)
    assert (species["image_links"], species["base_points"], species["iucn_taxon_id"]) == ([], None, None)
    assert agent.faulty_fields(SPECIES, "update", group_id=PANDA, clear="base_points", base_points=5) == ["clear"]


def test_update_takes_several_ids_all_or_nothing(agent):
    agent.refused("NOT_FOUND", SPECIES, "update", group_ids=[PANDA, 999], base_points=20)
    assert agent.ok(SPECIES, "update", group_ids=[PANDA, BRONZE, PANDA], base_points=10)["updated_count"] == 1
    assert agent.faulty_fields(SPECIES, "update", group_ids=[], base_points=10) == ["group_ids"]


def test_a_new_type_needs_a_class_of_that_type(agent):
    assert agent.faulty_fields(SPECIES, "update", group_id=PANDA, species_type="Plant") == ["program_class"]
    agent.ok(SPECIES, "update", group_id=PANDA, species_type="Plant", program_class="Stem Plants")
    assert agent.found(species_type="Plant") == ["Anubias barteri", "Corydoras panda"]


@on_ours
def test_update_points_to_rename(agent):
    refusal = agent.refused("VALIDATION_ERROR", SPECIES, "update", group_id=PANDA, canonical_genus="Hoplisoma")
    assert "rename" in refusal["error"]


@on_unbound
def test_delete_needs_force_for_approved_submissions_which_keep_their_text_and_points(agent, db):
    details = agent.refused("VALIDATION_ERROR", SPECIES, "delete", group_id=PANDA)["details"]
    assert (details["requires"], details["approved_submissions"]) == ("force", 4)
    deleted = agent.ok(SPECIES, "delete", group_id=PANDA, force=True)
    assert deleted["deleted_synonyms_count"] == 3 and "4 submissions" in deleted["warning"]
    query = "SELECT common_name_id, scientific_name_id, points FROM submissions WHERE species_latin_name = ?"
    assert db.sql(query, "Corydoras panda") == [(None, None, 10)] * 4


@on_unbound
def test_pending_submissions_do_not_need_force(agent):
    assert "1 submission " in agent.ok(SPECIES, "delete", species="Pelvicachromis pulcher")["warning"]


def test_delete_and_rename_take_only_the_canonical_name(agent):
    assert agent.faulty_fields(SPECIES, "delete", species="Lobotes ocellatus") == ["species"]
    assert agent.faulty_fields(CURATE, "rename", species="Oscar", new_canonical_genus="Cichla") == ["species"]


@on_unbound_portal
def test_members_records_block_a_delete(agent):
    refusal = agent.refused("CONFLICT", SPECIES, "delete", group_id=SWORDTAIL_TYPO, force=True)
    assert refusal["details"]["blocked_by"] == {"species_collection": 1, "cares_article": 1}
    assert "merge" in refusal["error"]


def test_point_filters_narrow_each_other(agent):
    result = agent.ok(SPECIES, "set_base_points", base_points=15, program_class="livebearers", has_base_points=False)
    assert result["updated_species"] == [
        {"group_id": LATIPINNA, "canonical_name": "Poecilia latipinna", "old_points": None, "new_points": 15},
        {"group_id": SWORDTAIL, "canonical_name": "Xiphophorus hellerii", "old_points": None, "new_points": 15},
    ]
    assert "warnings" not in result
    narrowed = agent.ok(SPECIES, "set_base_points", base_points=20, group_ids=[PANDA, SHRIMP], species_type="Invert")
    assert [each["group_id"] for each in narrowed["updated_species"]] == [SHRIMP]
    assert agent.ok(SPECIES, "set_base_points", base_points=20, species="Oscar")["updated_count"] == 1


def test_a_filter_warns_of_the_points_it_overwrote(agent):
    result = agent.ok(SPECIES, "set_base_points", base_points=10, program_class="Livebearers")
    assert (result["matched_count"], result["updated_count"]) == (4, 3)
    assert "overwrites the points of 1 species" in result["warnings"][0]


def test_cares_status_for_one_or_many(agent):
    one = agent.ok(SPECIES, "toggle_cares_status", species="Oscar", is_cares_species=True)
    assert (one["group_id"], one["canonical_name"], one["is_cares_species"]) == (OSCAR, "Astronotus ocellatus", True)
    many = agent.ok(SPECIES, "set_cares_status", group_ids=[OSCAR, PANDA, SWORDTAIL_TYPO], is_cares_species=False)
    assert many["updated_count"] == 2 and agent.found(is_cares_species=True) == []
