"""Hobby groups and former genera as `taxon`, and the species that a club lacks."""

from urllib.parse import quote

import pytest

from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import PANDA, ZEBRA

CICHLIDS = ["Labidochromis caeruleus", "Aulonocara jacobfreibergi", "Neolamprologus multifasciatus"]


@pytest.fixture
def db(new_club):
    return new_club("ours")


def explore(agent, taxon, **filters):
    results = agent.ok(NAMES, "explore", taxon=taxon, limit=100, **filters)["results"]
    return {each["accepted_name"]: each for each in results}


def points_of_new(agent, name):
    return agent.get(agent.ok(SPECIES, "create", scientific_name=name)["group_id"])["base_points"]


def broken_rules(agent):
    return agent.ok(CURATE, "audit", checks=["breaks_rule"])["results"]


def test_a_group_is_a_taxon_under_any_spelling(agent, db):
    db.add_species(CICHLIDS, program_class="Cichlids - Old World")
    db.add_species(["Hoplisoma sterbai", "Laubuka laubuca", "Hyphessobrycon amandae"])
    expected = {
        "Mbuna": CICHLIDS[:1],
        "malawi cichlid": sorted(CICHLIDS[:2]),
        "Shell-Dwellers": CICHLIDS[2:],
        "mouthbrooders": sorted(CICHLIDS[:2]),
        "West African cichlids": ["Pelvicachromis pulcher"],
        "cories": ["Corydoras aeneus", "Corydoras panda", "Hoplisoma sterbai"],
        "Corydoras": ["Corydoras aeneus", "Corydoras panda", "Hoplisoma sterbai"],
        "Hoplisoma": ["Corydoras panda", "Hoplisoma sterbai"],
        "Characidae": ["Hyphessobrycon amandae"],
        "danios": ["Danio rerio", "Laubuka laubuca"],
        "Danio": ["Danio rerio"],
    }
    assert {taxon: agent.found(taxon=taxon) for taxon in expected} == expected
    assert agent.found(genus="Corydoras") == ["Corydoras aeneus", "Corydoras panda"]
    assert "Did you mean mbuna?" in agent.refused("NOT_FOUND", SPECIES, "search", taxon="mbunna")["error"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_narrowest_rule_wins_under_whichever_name(agent, order):
    rules = [("Cichlidae", 5), ("Malawi cichlids", 10), ("mbuna", 15), ("Corydoras", 20), ("Osteogaster", 25)]
    for taxon, points in rules[::order]:
        agent.ok(CURATE, "set_rule", taxon=taxon, base_points=points)
    assert [points_of_new(agent, name) for name in CICHLIDS] == [15, 10, 5]
    assert [agent.get(name)["base_points"] for name in ("Corydoras panda", "Corydoras aeneus")] == [20, 25]
    results = agent.ok(
        NAMES, "resolve", names=["Corydoras sterbai", "Hoplisoma sterbai", "Sterba's cory"], details=True
    )
    assert [each["reference"]["base_points"] for each in results["results"]] == [20] * 3
    assert points_of_new(agent, "Hoplisoma sterbai") == 20 and not broken_rules(agent)


def test_a_rule_for_empty_fields_stays_one(agent):
    agent.ok(CURATE, "set_rule", taxon="livebearers", base_points=20, only_empty=True)
    agent.ok(CURATE, "set_rule", taxon="Poeciliidae", is_cares_species=True)
    assert [agent.get(name)["base_points"] for name in ("Poecilia velifera", "Poecilia latipinna")] == [10, 20]
    assert not broken_rules(agent) and points_of_new(agent, "Limia vittata") == 20
    agent.ok(CURATE, "set_rule", taxon="livebearers", base_points=20)
    assert agent.get("Poecilia velifera")["base_points"] == 20


def test_a_lists_groups_become_rules_and_its_exceptions_break_none(agent):
    rows = ["All Mbuna,10", "Goodeids,15", "Corydoras (all except those listed),20", "All tetras not listed,25"]
    agent.ok(SPECIES, "import", content="\n".join(["Species,Points", *rows, "Corydoras aeneus,5"]))
    names = [CICHLIDS[0], "Ameca splendens", "Hoplisoma sterbai", "Paracheirodon innesi"]
    assert [points_of_new(agent, name) for name in names] == [10, 15, 20, 25]
    assert [agent.get(name)["base_points"] for name in (PANDA, "Corydoras aeneus")] == [20, 5]
    assert not broken_rules(agent)


def test_explore_says_what_the_club_lacks_and_has_not_bred(agent):
    agent.ok(CURATE, "set_rule", taxon="Astronotus", base_points=20, only_empty=True)
    lacking = explore(agent, "Astronotus", listed=False)
    assert "Astronotus ocellatus" not in lacking
    assert (lacking["Astronotus crassipinnis"]["group_id"], lacking["Astronotus crassipinnis"]["base_points"]) == (
        None,
        20,
    )
    corys = explore(agent, "corys", listed=True)
    assert {name: each["canonical_name"] for name, each in corys.items()} == {
        "Hoplisoma panda": "Corydoras panda",
        "Osteogaster aenea": "Corydoras aeneus",
    }
    bred = {name for name, each in corys.items() if each["breeder_count"]}
    assert bred and explore(agent, "corys", listed=True, bred=False).keys() == corys.keys() - bred
    kept, all_known = explore(agent, "Danio", in_hobby=True), explore(agent, "Danio")
    assert kept["Danio rerio"]["group_id"] == ZEBRA and kept.keys() < all_known.keys()


def test_a_taxon_is_described_by_any_of_its_names(agent):
    first, second = (agent.read(f"species://taxa/{quote(name)}") for name in ("panda cory", "Hoplisoma panda"))
    assert first == second and (first["accepted_name"], first["group_id"]) == ("Hoplisoma panda", PANDA)
    assert "Corydoras panda" in first["former_names"] and "corys" in first["groups"]
    assert "Callichthyidae" in first["lineage"] and "Panda Catfish" in first["common_names"]
    assert "mbuna" in [each["name"] for each in agent.read("species://taxa")]


def test_a_rule_for_a_species_that_the_taxonomy_lacks_reaches_its_reference(agent):
    agent.ok(SPECIES, "import", content="Species,Points\nHypancistrus fictivus,20", as_rules=True)
    (found,) = agent.ok(NAMES, "resolve", names=["Hypancistrus fictivus"])["results"]
    assert found["reference"]["base_points"] == points_of_new(agent, "Hypancistrus fictivus") == 20


def test_a_named_exception_needs_a_row_of_its_own(agent):
    content = "Species,Points\nRasboras,10\nAll Corydoras except C. panda,20\nAll Discus,15"
    assert "'C. panda' has no row" in agent.refused("VALIDATION_ERROR", SPECIES, "import", content=content)["error"]
    agent.ok(SPECIES, "import", content=f"{content}\nCorydoras panda,15\nBetta splendens,5")
    assert [agent.get(name)["base_points"] for name in (PANDA, "Corydoras aeneus")] == [15, 20]
    assert [points_of_new(agent, name) for name in ("Symphysodon discus", "Boraras brigittae")] == [15, 10]
    assert agent.get("Betta splendens")["program_class"] == "Anabantoids"


def test_a_species_with_two_entries_is_bred_if_either_is(agent, db):
    db.add_species(["Hoplisoma panda"])
    assert "Hoplisoma panda" not in explore(agent, "corys", listed=True, bred=False)
