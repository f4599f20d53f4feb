"""Answers that tell an agent what it needs next, and never send it on a useless call."""

import pytest

from tests.support.client import CURATE, SPECIES
from tests.support.databases import PANDA, SWORDTAIL, SWORDTAIL_TYPO


@pytest.fixture
def db(new_club):
    return new_club("bound")


def test_search_gives_the_name_that_members_know_and_warns_of_a_field_that_most_lack(agent):
    assert agent.ok(SPECIES, "search", query="panda")["results"][0]["preferred_common_name"] == "Panda Cory"
    assert "10 of 11 species have no IUCN" in agent.ok(SPECIES, "search", iucn_category="EN")["warnings"][0]
    assert "warnings" not in agent.ok(SPECIES, "search", iucn_category="LC", is_cares_species=True)


def test_an_accept_that_applies_nothing_says_what_would(agent):
    asked = {"checks": ["outdated_name"], "taxon": "Corydoras"}
    assert "medium this applies 2 suggestions" in agent.ok(CURATE, "accept", **asked)["hints"][0]
    assert agent.ok(CURATE, "accept", **asked, min_certainty="medium")["applied"] == 2
    assert "hints" not in agent.ok(CURATE, "accept", **asked)


def test_an_audits_hints_stay_within_its_scope_and_name_only_fixes(agent, db):
    assert "taxon='corys'" in agent.ok(CURATE, "audit", taxon="corys", checks=["outdated_name"])["hints"][0]
    assert "checks=" not in str(agent.ok(CURATE, "audit", group_id=PANDA)["hints"])
    db.add_species(["Kali tawa"])
    unplaced = agent.ok(CURATE, "audit", checks=["unknown_name"], taxon="Kali")
    assert unplaced["results"] and "hints" not in unplaced


def test_a_species_unmerged_by_name_follows_new_rules_and_is_not_suggested_again(agent):
    agent.ok(CURATE, "merge", canonical_group_id=SWORDTAIL_TYPO, defunct_group_id=SWORDTAIL)
    agent.ok(CURATE, "set_rule", taxon="Xiphophorus", base_points=15)
    refusal = agent.refused("NOT_FOUND", CURATE, "unmerge", defunct_species="Xiphophorus helerii")
    assert "Did you mean Xiphophorus hellerii?" in refusal["error"]
    unmerged = agent.ok(CURATE, "unmerge", defunct_species="xiphophorus hellerii")
    assert agent.get(unmerged["group_id"])["base_points"] == 15
    assert not agent.ok(CURATE, "find_duplicates")["results"]
    agent.undo(unmerged)
    assert agent.found(genus="Xiphophorus") == ["Xiphophorus helleri"]


def test_an_unmerged_species_follows_its_renamed_class(agent):
    agent.ok(CURATE, "merge", canonical_group_id=SWORDTAIL, defunct_group_id=SWORDTAIL_TYPO)
    for old, new in (("Livebearers", "Guppies"), ("Guppies", "Poeciliids")):
        agent.ok(CURATE, "define_class", species_type="Fish", program_class=old, rename_to=new)
    agent.ok(CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)
    assert agent.get(SWORDTAIL_TYPO)["program_class"] == "Poeciliids"
