"""The checks that rest on the built-in taxonomy, and on reading shops' titles."""

import pytest

from tests.support.client import CURATE, SPECIES
from tests.support.databases import ANUBIAS, APPROVED, OSCAR, SHRIMP
from tests.support.marks import on_ours

PLANT = {"species_type": "Plant", "program_class": "Rosette Plants"}


def found(agent, check, **options):
    return {each["names"][-1]: each for each in agent.ok(CURATE, "audit", checks=[check], **options)["results"]}


def accept(agent, *checks):
    accepted = agent.ok(CURATE, "accept", checks=list(checks), min_certainty="medium")
    assert accepted["skipped_suggestions"] == []
    return accepted


@on_ours
def test_classes_and_types_come_from_the_lineage_not_the_majority(agent):
    for name in ("Tropheus moorii", "Tropheus duboisi", "Cambarellus diminutus"):
        agent.create(name, program_class="Characins")
    agent.create("Symphysodon discus")
    agent.create("Kali tawa", common_names=["Kali Tawa Special"])
    agent.create("Etheostoma caeruleum", program_class="Native")
    certainties = {name: each["certainty"] for name, each in found(agent, "class_outlier").items()}
    assert certainties == {"Symphysodon discus": "high", "Tropheus moorii": "medium", "Tropheus duboisi": "medium"}
    accept(agent, "class_outlier", "wrong_type")
    assert agent.found(program_class="Characins") == [] and agent.found(program_class="Other") == [
        "Cambarellus diminutus"
    ]


@on_ours
def test_a_merge_keeps_the_accepted_name_and_is_never_high_on_the_taxonomys_word(agent):
    agent.create("Botia macracantha", common_names=["Clown Loach", "Tiger Botia"])
    agent.create("Chromobotia macracanthus")
    agent.create("Ameca splendens", common_names=["Splendid"])
    agent.create("Betta splendens", common_names=["Splendid"])
    pairs = found(agent, "duplicate_species", min_certainty="low")
    assert set(pairs) == {"Botia macracantha", "Xiphophorus helleri"}
    assert (pairs["Botia macracantha"]["names"][0], pairs["Botia macracantha"]["certainty"]) == (
        "Chromobotia macracanthus",
        "medium",
    )


@on_ours
def test_a_cares_population_is_not_sunk_into_a_wider_species(agent):
    agent.create("Neocaridina heteropoda", "Invert", "Shrimp", is_cares_species=True)
    for check in ("duplicate_species", "outdated_name"):
        suggestion = found(agent, check)["Neocaridina heteropoda"]
        assert "fix" not in suggestion and "CARES" in str(suggestion["reasons"])
    accept(agent, "duplicate_species", "outdated_name")
    assert agent.get(SHRIMP)["is_cares_species"] is False


def test_trade_names_become_what_their_titles_say_and_it_all_undoes(agent, db):
    agent.create("Leptochilus pteropus", **PLANT)
    agent.create("Java fern", **PLANT, common_names=["Java Fern", "Java Fern Trident on Driftwood"])
    agent.create("Dwarf baby", **PLANT, common_names=["Dwarf Baby Tears Vitro Culture"])
    agent.create("Nymphaea doctor", **PLANT, common_names=["Nymphaea Doctor Ann T. Lee | Blue Tropical Water Lily"])
    agent.create("Gift card", **PLANT, common_names=["Gift Card"])
    titles = ["Bucephalandra Teal Lady", "Bucephalandra Teal Lady Pot", "Bucephalandra Teal Giant"]
    teal = agent.create("Bucephalandra teal", **PLANT, common_names=titles)["group_id"]
    name_id = agent.name_id(teal, "common", titles[2])
    db.insert("submissions", common_name_id=name_id, species_common_name=titles[2], approved_on=APPROVED)
    before = db.state()
    change = accept(agent, "not_a_binomial", "not_an_organism", "outdated_name", "shop_listing", "class_outlier")
    assert agent.found(species_type="Plant") == [
        *("Anubias barteri", "Bucephalandra 'Teal Giant'", "Bucephalandra 'Teal Lady'", "Hemianthus callitrichoides"),
        *("Microsorum pteropus", "Nymphaea 'Doctor Ann T. Lee'"),
    ]
    assert agent.names("Java Fern", "scientific") == ["Leptochilus pteropus", "Microsorum pteropus"]
    assert agent.get("Bucephalandra 'Teal Giant'")["submission_count"] == 1
    assert agent.get("Dwarf Baby Tears")["program_class"] == "Stem Plants"
    agent.undo(change)
    assert db.state() == before


@on_ours
def test_a_species_renamed_and_merged_in_one_change_keeps_its_rows(agent):
    agent.ok(SPECIES, "update", group_id=OSCAR, base_points=5)
    rename = {
        "operation": "rename",
        "group_id": OSCAR,
        "new_canonical_genus": "Aus",
        "new_canonical_species_name": "bus",
    }
    items = [rename | {"preserve_old_as_synonym": False}, rename | {"new_canonical_species_name": "cus"}]
    agent.ok(CURATE, "batch", items=items)
    assert found(agent, "orphaned_rows") == {} and agent.ok(CURATE, "history", group_id=OSCAR)["total_count"] == 2


@on_ours
@pytest.mark.parametrize(
    ("title", "certainty", "names"),
    [
        ("Anubias Barteri Mini Vitro Culture [Small Cup]", "high", ["Anubias Barteri Mini"]),
        ("Broad Anubias on Driftwood - Large", "high", []),
        ("Anubias Barteri (Dwarf Anubias)", "high", ["Dwarf Anubias"]),
        ("Anubias Barteri Wavy | Green Easy Plant", "medium", ["Anubias Barteri Wavy"]),
        ("Frog's Cup", "medium", ["Frog's"]),
        ("Green Sea Mat", None, ["Green Sea Mat"]),
        ("Broad Anubias (Cameroon)", None, ["Broad Anubias (Cameroon)"]),
    ],
)
def test_shop_titles_give_the_names_inside_them(agent, db, title, certainty, names):
    for name in ("Broad Anubias", title):
        db.insert("species_common_name", group_id=ANUBIAS, common_name=name)
    assert found(agent, "shop_listing").get("Anubias barteri", {}).get("certainty") == certainty
    accept(agent, "shop_listing")
    assert agent.names(ANUBIAS, "common") == ["Broad Anubias", *names]


@on_ours
def test_an_audit_says_what_to_do_about_everything_at_once(agent):
    hints = " ".join(agent.ok(CURATE, "audit", limit=1)["hints"])
    assert "set_rule" in hints and "sync" in hints and "min_certainty=medium" in hints


def test_a_species_in_the_clubs_own_class_is_not_sent_to_the_built_in_one_of_its_genus(agent):
    agent.ok(CURATE, "define_class", species_type="Plant", program_class="Group 2")
    kept, moved = (
        agent.create(name, "Plant", program_class)["group_id"]
        for name, program_class in (("Cryptocoryne parva", "Group 2"), ("Cryptocoryne usteriana", "Stem Plants"))
    )
    flagged = [each["group_ids"] for each in agent.ok(CURATE, "audit", checks=["class_outlier"])["results"]]
    assert [moved] in flagged and [kept] not in flagged


def test_a_merge_that_changes_points_is_named_in_the_answer(agent):
    agent.create("Rocio octofasciata", base_points=15)
    agent.create("Cichlasoma octofasciatum", base_points=20)
    accepted = agent.ok(CURATE, "accept", checks=["outdated_name"], min_certainty="medium", taxon="Cichlidae")
    assert "1 merge" in accepted["message"] and "merges_that_differ" in accepted["warnings"][0]
    assert ["15 would stay, 20 would go" in each for each in accepted["merges_that_differ"]] == [True]
