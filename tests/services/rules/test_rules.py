"""A club's rules, its preferred names and its varieties."""

from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import BRONZE, KRIB, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on_ours, on_portal, on_unbound


def set_rule(agent, **rule):
    return agent.ok(CURATE, "set_rule", **rule)


def test_the_narrowest_rule_wins_is_remembered_and_explains_itself(agent, db):
    before = db.state()
    changes = [
        set_rule(agent, taxon="Panda Cory", base_points=20),
        set_rule(agent, taxon="callichthyidae", base_points=15),
    ]
    assert changes[1]["updated_species"] == [
        {
            "group_id": BRONZE,
            "canonical_name": "Corydoras aeneus",
            "old": {"base_points": 5},
            "new": {"base_points": 15},
        }
    ]
    assert agent.get(PANDA)["rules"] == {"base_points": {"value": 20, "from": "the rule for Corydoras panda"}}
    assert agent.ok(NAMES, "resolve", names=["sterbai cory"])["results"][0]["reference"]["base_points"] == 15
    changes.append(agent.ok(SPECIES, "create", scientific_name="Hoplisoma sterbai"))
    changes.append(agent.ok(CURATE, "split", group_id=PANDA, scientific_name="Corydoras panda 'Longfin'"))
    assert [agent.get(name)["base_points"] for name in ("Hoplisoma sterbai", "Corydoras panda 'Longfin'")] == [15, 20]
    changes.append(set_rule(agent, taxon="Callichthyidae", remove=True))
    assert (
        agent.read("species://rules") == [{"taxon": "Corydoras panda", "base_points": 20}]
        and agent.get(BRONZE)["base_points"] == 15
    )
    for change in reversed(changes):
        agent.undo(change)
    assert db.state() == before


@on_portal
def test_what_the_portal_changes_breaks_the_rule(agent, db):
    assert set_rule(agent, for_class="cichlids", base_points=15, only_empty=True)["updated_count"] == 0
    db.sql("UPDATE species_name_group SET base_points = NULL WHERE group_id = ?", OSCAR)
    found = agent.ok(CURATE, "audit", checks=["breaks_rule"])["results"]
    assert [(each["group_ids"], each["certainty"]) for each in found] == [([OSCAR], "high")]
    agent.ok(CURATE, "accept", checks=["breaks_rule"])
    assert [agent.get(each)["base_points"] for each in (OSCAR, KRIB)] == [15, 10]


@on_ours
def test_a_rule_that_is_unclear_is_refused(agent):
    assert (
        agent.refused("NOT_FOUND", CURATE, "set_rule", taxon="Apistograma", base_points=5)["details"]["suggestions"][0]
        == "Apistogramma"
    )
    assert (
        len(
            agent.refused("VALIDATION_ERROR", CURATE, "set_rule", taxon="Vandellia", base_points=5)["details"][
                "suggestions"
            ]
        )
        == 2
    )
    assert set_rule(agent, taxon="Vandellia", species_type="Fish", base_points=5)["rule"]["species_type"] == "Fish"
    assert agent.faulty_fields(CURATE, "set_rule", taxon="Danio", program_class="Shrimp") == ["program_class"]
    assert agent.faulty_fields(CURATE, "set_rule", for_class="Banana", base_points=5) == ["for_class"]
    assert agent.faulty_fields(CURATE, "set_rule", taxon="Danio", base_points=5, remove=True) == ["remove"]
    agent.refused("NOT_FOUND", CURATE, "set_rule", taxon="Danio", remove=True)
    set_rule(agent, for_class="Native", program_class="Marine")
    assert agent.faulty_fields(CURATE, "set_rule", for_class="Marine", program_class="Native") == ["program_class"]


@on_ours
def test_rules_follow_a_rename_a_merge_and_a_class(agent):
    set_rule(agent, taxon="Xiphophorus helleri", base_points=20, is_cares_species=True)
    set_rule(agent, taxon="Xiphophorus hellerii", base_points=10)
    set_rule(agent, taxon="Danio rerio", program_class="Native")
    set_rule(agent, for_class="Native", base_points=15)
    merged = agent.ok(CURATE, "merge", canonical_species="Xiphophorus hellerii", defunct_species="Xiphophorus helleri")
    agent.ok(CURATE, "rename", group_id=ZEBRA, new_canonical_species_name="frankei", preserve_old_as_synonym=False)
    agent.ok(CURATE, "define_class", species_type="Fish", program_class="Native", rename_to="Local")
    assert "keeps its base_points" in str(merged["warnings"]) and agent.read("species://rules") == [
        {"taxon": "Xiphophorus hellerii", "base_points": 10, "is_cares_species": True},
        {"taxon": "Danio frankei", "program_class": "Local"},
        {"for_class": "Local", "species_type": "Fish", "base_points": 15},
    ]
    assert agent.get(ZEBRA)["program_class"] == "Local" and "Native" not in agent.read("species://classes")["Fish"]
    assert agent.faulty_fields(CURATE, "merge", canonical_species="Oscar", defunct_group_id=KRIB) == ["species"]


@on_ours
def test_rules_and_preferred_names_travel_in_the_json_export(agent, tmp_path):
    agent.ok(CURATE, "define_class", species_type="Fish", program_class="Gold")
    set_rule(agent, taxon="Goodeidae", program_class="Gold")
    set_rule(agent, species_type="Plant", base_points=5, is_cares_species=False)
    agent.ok(NAMES, "add", group_id=PANDA, common_name="Panda Catfish", preferred=True)
    rules, exported = agent.read("species://rules"), agent.ok(SPECIES, "export", format="json")
    with connect(tmp_path / "other.db") as other:
        report = other.ok(SPECIES, "import", content=exported["content"])
        assert (report["created"], report["rules"], other.read("species://rules")) == (exported["rows"], 2, rules)
        assert other.get("Corydoras panda")["preferred_common_name"] == "Panda Catfish"
        assert other.ok(SPECIES, "create", scientific_name="Ameca splendens")["program_class"] == "Gold"


def test_the_preferred_name_is_the_clubs_else_the_taxonomys_else_its_own_best(agent):
    agent.create("Inventus novus", common_names=["Albino Newt", "Inventus novus", "Fancy Long Newt Pot", "Little Newt"])
    assert [agent.get(each)["preferred_common_name"] for each in (SWORDTAIL, "Inventus novus")] == [
        "Green Swordtail",
        "Little Newt",
    ]
    agent.ok(NAMES, "update", common_name_id=agent.name_id(SWORDTAIL_TYPO, "common", "Red Swordtail"), preferred=True)
    agent.ok(CURATE, "merge", canonical_group_id=SWORDTAIL, defunct_group_id=SWORDTAIL_TYPO)
    (sword,) = agent.ok(NAMES, "resolve", names=["swordtails"], details=True)["results"]
    assert [sword[field] for field in ("preferred_common_name", "base_points", "breeder_count")] == [
        "Red Swordtail",
        5,
        2,
    ]
    assert "Red Swordtail" in agent.ok(SPECIES, "export", format="markdown")["content"]
    agent.ok(
        NAMES,
        "update",
        common_name_id=agent.name_id(SWORDTAIL, "common", "Red Swordtail"),
        to_group_id=OSCAR,
        force=True,
    )
    assert [agent.get(each)["preferred_common_name"] for each in (SWORDTAIL, OSCAR)] == ["Green Swordtail", "Oscar"]


@on_unbound
def test_only_a_portals_file_is_warned_of_labels_and_forms(agent, db):
    added = agent.ok(NAMES, "add", group_id=OSCAR, common_name="Albino Oscar")
    warnings = added.get("warnings", []) + agent.ok(SPECIES, "update", group_id=OSCAR, base_points=12).get(
        "warnings", []
    )
    if db.is_postgres or db.sql("SELECT 1 FROM mcp_marker"):
        assert warnings == []
    else:
        assert "'Albino Oscar' instead of 'Oscar'" in warnings[0] and "edit form" in warnings[1]


@on_ours
def test_varieties_know_their_species_and_follow_it(agent):
    strain = agent.create("Danio rerio 'Leopard'")["group_id"]
    assert "parent_group_id" not in agent.get(agent.create("Danio cf. rerio")["group_id"])
    assert (
        "Danio rerio 'Leopard'"
        in agent.ok(CURATE, "rename", group_id=ZEBRA, new_canonical_genus="Novodanio")["warnings"][0]
    )
    assert agent.get(strain)["parent_group_id"] == ZEBRA
    assert set_rule(agent, taxon="Novodanio rerio", base_points=20)["updated_count"] == 2
    agent.ok(CURATE, "accept", checks=["outdated_name"], taxon="Danio", min_certainty="medium")
    assert agent.get(strain)["canonical_genus"] == "Novodanio"


def test_a_built_in_class_can_be_respelt(agent):
    before = agent.found(program_class="Catfish & Loaches")
    renaming = {"program_class": "Catfish & Loaches", "rename_to": "Catfish and Loaches"}
    assert "Catfish and Loaches" in agent.ok(CURATE, "define_class", species_type="Fish", **renaming)["classes"]
    agent.ok(SPECIES, "create", scientific_name="Pangio kuhlii")
    assert {agent.get(name)["program_class"] for name in (*before, "Pangio kuhlii")} == {"Catfish and Loaches"}
