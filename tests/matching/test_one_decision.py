"""All operations agree on what a name means, and none is sure of a guess. The checklists are constructed."""

import random

import pytest

from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import PANDA, ZEBRA, build_club
from tests.support.files import delimited

CHECKLIST = [
    ["Name", "Accepted name", "Family"],
    ["Fictiva compressa", "Astronotus ocellatus", ""],
    ["Danio rerio", "Brachydanio rerio", ""],
    ["Poecilia latipinnis", "", ""],
    ["Corydoras aeneus", "Corydoras schultzei", ""],
]
LATIN_NAMES = [
    *(row[0] for row in CHECKLIST[1:]),
    *("Brachydanio rerio", "Corydoras schultzei", "Hoplisoma panda", "Brochis panda", "Lobotes ocellatus"),
    *("Pelvicachromis pulcher", "Pelvicachromis taeniatus", "Poecilia velifera", "Xiphophorus helleri"),
]


def load_checklist(agent, folder, rows):
    (folder / "checklist.csv").write_text(delimited(rows))
    agent.ok(CURATE, "load_checklist", path="checklist.csv", source="A checklist")


def resolve(agent, name):
    return agent.ok(NAMES, "resolve", names=[name])["results"][0]


def import_records(agent, names):
    """Imports one record for each pair of a scientific and a common name."""
    rows = [[f"Member {number}", *pair, "2024-03-14"] for number, pair in enumerate(names)]
    content = delimited([["Member", "Scientific name", "Common name", "Date"], *rows])
    agent.ok(SPECIES, "import", kind="submissions", content=content)


def credited(db):
    """Maps each typed scientific name to the species that some record of it counts for, or to None."""
    links = "submissions LEFT JOIN species_scientific_name USING (scientific_name_id)"
    return dict(map(tuple, db.sql(f"SELECT species_latin_name, max(group_id) FROM {links} GROUP BY 1")))


@pytest.fixture
def db(tmp_path):
    db = build_club(tmp_path / "decision.db", "ours")
    db.sql("DELETE FROM submissions")
    return db


@pytest.fixture
def club(db, tmp_path):
    with connect(db, data_dir=tmp_path, bulk_per_minute=1000) as agent:
        yield agent


@pytest.mark.parametrize("family", ["Leuciscidae", "Fictividae"])
def test_a_checklists_family_serves_get_taxon_and_rules(club, tmp_path, family):
    load_checklist(club, tmp_path, [CHECKLIST[0], ["Danio rerio", "", family]])
    assert club.get(ZEBRA)["family"] == family
    assert club.found(taxon=family) == ["Danio rerio"] and club.found(taxon="Danionidae") == []
    assert club.ok(CURATE, "set_rule", taxon=family, base_points=20)["updated_count"] == 1
    assert club.get(ZEBRA)["base_points"] == 20


def test_a_guess_is_never_sure(club):
    inferred_moves = ["Devario rerio", "Hemigrammus axelrodi"]
    two_slips = ["Tropheus dabaisi", "Nannostomus beckfurdti"]
    shared_words = ["Red Flame Lyretail Angelfish", "Giant Bronze Veil Cory"]
    denials = ["Oscar mix", "Danio rerio crossed", "not Danio rerio", "Kribensis hybrid", "Betta splendens mix"]
    for name in (*inferred_moves, *two_slips, *shared_words, *denials):
        result = resolve(club, name)
        assert "matched" not in (result["status"], result.get("reference", {}).get("status")), result
        assert "not_listed" not in result, result


def test_a_species_that_the_club_lacks_is_not_listed_and_offers_no_other(club):
    for name, species in {"Poecilia sphenops": "Poecilia sphenops", "Sterba's cory": "Hoplisoma sterbai"}.items():
        result = resolve(club, name)
        assert (result["not_listed"], result["candidates"], result["reference"]["accepted_name"]) == (True, [], species)


def test_two_names_that_disagree_credit_nobody(club, db):
    disagreeing = [("Danio rerio", "Oscar"), ("Danio rerio", "Cardinal tetra"), ("Tropheus duboisi", "Oscar")]
    import_records(club, [*disagreeing, ("Corydoras panda", "Panda Cory")])
    assert credited(db) == {"Danio rerio": None, "Tropheus duboisi": None, "Corydoras panda": PANDA}
    assert club.ok(CURATE, "accept", checks=["unlinked_submission"])["applied"] == 0
    content = delimited([["Scientific name", "Common name"], *disagreeing])
    assert club.ok(NAMES, "reconcile", content=content)["summary"]["matched"] == 0


def variations(name, chance):
    genus, epithet = name.split()
    slip = chance.randrange(1, len(epithet))
    others = [
        f"{genus} {epithet[:slip]}{epithet[slip + 1 :]}",
        f"{genus} {epithet[:slip]}{chance.choice('aeiou')}{epithet[slip:]}",
        f"{genus} cf. {epithet}",
        f"{genus[0]}. {epithet}",
        f"{name} (Gill, 1858)",
        f"{name} {chance.choice(['mix', 'crossed'])}",
    ]
    return [name, *chance.sample(others, 2)]


def updated_by_import(agent, name):
    """Returns the species that a row with this name would give points to."""
    content = delimited([["Scientific name", "Points"], [name, 20]])
    answer = agent.call(SPECIES, "import", content=content)
    if not answer.get("change_id"):
        return None
    updated = agent.ok(SPECIES, "search")["results"] if answer["updated"] else []
    agent.undo(answer)
    return next((each["group_id"] for each in updated if each["base_points"] == 20), None)


@pytest.mark.parametrize("has_checklist", [False, True])
def test_all_operations_agree_on_which_species_a_name_means(club, db, tmp_path, has_checklist):
    if has_checklist:
        load_checklist(club, tmp_path, CHECKLIST)
    chance = random.Random(has_checklist)
    names = sorted({each for name in LATIN_NAMES for each in variations(name, chance)})
    expected = {name: resolve(club, name).get("group_id") for name in names}
    assert None in expected.values() and len(set(expected.values())) > 5

    reconciled = club.ok(NAMES, "reconcile", content=delimited([["Scientific name"], *zip(names)]))["results"]
    assert {each["input"]: each.get("group_id") for each in reconciled} == expected
    import_records(club, [(name, "") for name in names])
    assert credited(db) == expected
    db.sql("UPDATE submissions SET scientific_name_id = NULL, common_name_id = NULL")
    club.ok(CURATE, "accept", checks=["unlinked_submission"])
    assert credited(db) == expected
    assert {name: updated_by_import(club, name) for name in names} == expected


def test_a_checklist_does_not_part_an_entry_from_its_name_with_another_ending(club, db, tmp_path):
    db.add_species(["Trichogaster lalius"])
    load_checklist(club, tmp_path, [CHECKLIST[0], ["Colisa lalia", "Trichogaster lalia", ""]])
    for name in ("Trichogaster lalia", "Colisa lalia"):
        assert resolve(club, name).get("canonical_name") == "Trichogaster lalius"


def test_two_species_in_a_row_are_neither(club):
    for name in ("Danio rerio Danio kyathit", "Danio kyathit Danio rerio", "Poecilia wingei Poecilia velifera"):
        assert (found := resolve(club, name))["status"] != "matched" and not found.get("not_listed"), name
    pleco = club.create("Hypancistrus zebra")["group_id"]
    assert [resolve(club, name)["group_id"] for name in ("Danio rerio Zebra danio", "Hypancistrus zebra")] == [
        ZEBRA,
        pleco,
    ]
