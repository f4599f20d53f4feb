"""What the audit reads from an entry's other names, and what it shows without a fix."""

import pytest

from tests.services.audit.test_taxonomy_checks import PLANT, accept, found
from tests.support.client import CURATE
from tests.support.databases import APPROVED
from tests.support.marks import on_ours

pytestmark = on_ours


def common_names(db, species):
    rows = db.sql("SELECT common_name FROM species_common_name WHERE group_id = ?", species["group_id"])
    return {row[0] for row in rows}


def test_a_misplaced_name_moves_and_shared_names_stay(agent, db):
    dempsey = agent.create("Rocio octofasciata", common_names=["Jack Dempsey", "Jaguar Cichlid"])
    jaguar = agent.create("Parachromis managuensis", common_names=["Aztec Cichlid"])
    agent.create("Chromobotia macracanthus", common_names=["Clown Loach", "Tiger Loach"])
    agent.create("Poecilia mexicana", common_names=["Shortfin Molly", "Black Molly"])
    (suggestion,) = found(agent, "misplaced_name").values()
    assert suggestion["certainty"] == "medium"
    accept(agent, "misplaced_name")
    assert common_names(db, dempsey) == {"Jack Dempsey"}
    assert common_names(db, jaguar) == {"Aztec Cichlid", "Jaguar Cichlid"}


@pytest.mark.parametrize(
    ("name", "other", "fields"),
    [
        ("Astyanax fasciatus", "Astyanax fasciatus mexicanus", {}),
        ("Ludwigia natans", "Ludwigia Natans Super Red", PLANT),
    ],
)
def test_a_contradicted_rename_has_no_fix(agent, name, other, fields):
    agent.create(name, common_names=[other], **fields)
    suggestion = found(agent, "outdated_name")[name]
    assert "fix" not in suggestion and other in suggestion["reasons"][-1]


def test_several_cultivars_are_not_named_after_the_known_one(agent):
    agent.create(
        "Bucephalandra dark", **PLANT, common_names=["Bucephalandra Dark Blue", "Bucephalandra Dark Skeleton King"]
    )
    accept(agent, "not_a_binomial")
    assert set(agent.found(genus="Bucephalandra")) == {
        "Bucephalandra 'Dark Blue'",
        "Bucephalandra 'Dark Skeleton King'",
    }


def test_an_unplaced_fish_and_a_lone_habitat_are_shown_without_a_fix(agent):
    agent.create("Kali tawa")
    agent.create("Cichla kelberi", program_class="Native")
    agent.create("Lepomis humilis", program_class="Native")
    for epithet in ("borellii", "agassizii", "cacatuoides", "macmasteri", "hongsloi"):
        agent.create(f"Apistogramma {epithet}", program_class="Cichlids - New World")
    outliers = found(agent, "class_outlier")
    assert "fix" not in found(agent, "unknown_name")["Kali tawa"]
    assert "fix" not in outliers["Cichla kelberi"] and "Lepomis humilis" not in outliers


def test_two_real_epithets_are_no_slip(agent):
    agent.create("Systomus fasciatus")
    agent.create("Systomus fasciolatus")
    pairs = found(agent, "duplicate_species", min_certainty="low").values()
    assert [each["certainty"] for each in pairs if "Systomus fasciatus" in each["names"]] == ["low"]


def test_a_submitted_mixture_counts_for_its_genus(agent, db):
    pack = agent.create("Assorted cryptocoryne", **PLANT, common_names=["Assorted Cryptocoryne Pack"])
    name_id = agent.name_id(pack["group_id"], "common", "Assorted Cryptocoryne Pack")
    db.insert("submissions", common_name_id=name_id, approved_on=APPROVED)
    accept(agent, "not_an_organism")
    assert agent.found(genus="Cryptocoryne") == ["Cryptocoryne sp."]
    assert common_names(db, pack) == {"Cryptocoryne"}


def test_joined_names_are_parted(agent, db):
    titles = ["Blue corydorasNatterer's Cory", "Assorted Blue Cory", "Blue and Grey Cory"]
    cory = agent.create("Hoplisoma nattereri", common_names=titles)
    accept(agent, "shop_listing")
    assert common_names(db, cory) == {"Blue corydoras", "Natterer's Cory", "Blue Cory", "Blue and Grey Cory"}


def test_a_merge_leaves_no_repeat_for_a_second_round(agent, db):
    kept = agent.create("Pundamilia nyererei", common_names=["Pundamilia nyererei"])
    agent.create("Haplochromis nyererei", common_names=["Nyerere's Hap"])
    accepted = accept(agent, "outdated_name")
    assert common_names(db, kept) == {"Nyerere's Hap"}
    assert accepted["applied_by_check"]["scientific_as_common"] == 1
    assert "scientific_as_common" not in agent.ok(CURATE, "audit")["high_certainty"]
