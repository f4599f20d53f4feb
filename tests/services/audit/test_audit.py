"""Finding what is wrong, and accepting or dismissing the fixes."""

import json

import pytest

from species_mcp.cli import main
from tests.benchmarks import data
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import (
    ANUBIAS,
    APPROVED,
    BRONZE,
    KRIB,
    LATIPINNA,
    OSCAR,
    PANDA,
    SWORDTAIL,
    SWORDTAIL_TYPO,
    VELIFERA,
    ZEBRA,
)
from tests.support.marks import on_ours, on_portal
from tests.support.portal import Portal


def found(agent, check, **options):
    return agent.ok(CURATE, "audit", checks=[check], **options)["results"]


def pairs(agent, **options):
    return {
        tuple(each["names"]): each["certainty"] for each in agent.ok(CURATE, "find_duplicates", **options)["results"]
    }


def add_names(db, group_id, *names, kind="common_name"):
    for name in names:
        db.insert(f"species_{kind}", group_id=group_id, **{kind: name})


@pytest.fixture
def both_cares(agent):
    agent.ok(SPECIES, "set_cares_status", group_id=SWORDTAIL, is_cares_species=True)


@on_ours
def test_a_merge_that_would_change_the_cares_flag_says_so_and_is_never_high(agent):
    (pair,) = agent.ok(CURATE, "find_duplicates", group_id=SWORDTAIL)["results"]
    assert pair["certainty"] == "medium" and "CARES" in pair["reasons"][-1]
    assert "CARES" in agent.ok(CURATE, "batch", items=pair["fix"])["warnings"][0]


@on_ours
@pytest.mark.parametrize("group_id", [SWORDTAIL, SWORDTAIL_TYPO])
def test_a_catch_all_class_counts_as_empty_in_a_merge(agent, both_cares, group_id):
    agent.ok(SPECIES, "update", group_id=group_id, program_class="Miscellaneous")
    accepted = agent.ok(CURATE, "accept", checks=["duplicate_species"])
    assert agent.get("Xiphophorus helleri")["program_class"] == "Livebearers" and "class" not in str(
        accepted["warnings"]
    )


def test_a_spelling_variant_with_a_shared_name_is_safe_to_merge(agent, both_cares):
    (pair,) = agent.ok(CURATE, "find_duplicates", min_certainty="high")["results"]
    assert (pair["group_ids"], pair["check"]) == ([SWORDTAIL, SWORDTAIL_TYPO], "duplicate_species")
    agent.ok(CURATE, "batch", items=pair["fix"])
    assert agent.get("Xiphophorus helleri")["group_id"] == SWORDTAIL


@on_ours
@pytest.mark.parametrize("change", [{"base_points": 20}, {"program_class": "Native"}])
def test_differing_points_or_classes_are_never_high(agent, both_cares, change):
    agent.ok(SPECIES, "update", group_id=SWORDTAIL, **change)
    assert pairs(agent, group_id=SWORDTAIL) == {("Xiphophorus hellerii", "Xiphophorus helleri"): "medium"}


@on_ours
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Saurida macrolepis", "Saurida microlepis"),
        ("Dipturus chilensis", "Dipturus chinensis"),
        ("Abalistes stellaris", "Abalistes stellatus"),
        ("Steindachneria argentea", "Steindachnerina argentea"),
        ("Ancistrus sp. L144", "Ancistrus sp. L148"),
        ("Caridina cantonensis", "Caridina cf. cantonensis"),
    ],
)
def test_lookalikes_are_never_high_even_with_a_shared_common_name(agent, one, other):
    agent.create(one, common_names=["Starry Fish"])
    group_id = agent.create(other, common_names=["Starry Fish"])["group_id"]
    assert pairs(agent, group_id=group_id, min_certainty="high") == {}


@on_ours
def test_kinds_of_evidence_and_which_name_stays(agent, db, both_cares):
    agent.create("Brachydanio rerio", program_class="Cyprinids", common_names=["Zebra Danios"])
    agent.create("Lobotes ocellatus", program_class="Cichlids - New World")
    agent.create("Corydoras pandda", program_class="Catfish & Loaches")
    agent.create("Pelvicachromis aeneus", program_class="Cichlids - Old World")
    db.add_species(["anubias BARTERI"], "Plant", "Anubias & Lagenandra")
    assert pairs(agent) == {
        ("Xiphophorus hellerii", "Xiphophorus helleri"): "high",
        ("Anubias barteri", "anubias BARTERI"): "high",
        ("Danio rerio", "Brachydanio rerio"): "medium",
        ("Astronotus ocellatus", "Lobotes ocellatus"): "medium",
        ("Corydoras panda", "Corydoras pandda"): "medium",
    }
    assert list(pairs(agent, species_type="Plant")) == [("Anubias barteri", "anubias BARTERI")]


def test_overlapping_name_fixes_compose_and_undo(agent, db):
    add_names(
        db, PANDA, "panda cory", "Panda\u00a0Cory", "Pandaâ\x80\x99s Cory", "Pandaâ€™s cory", "\ufeffMini &amp; Co"
    )
    add_names(db, PANDA, "Corydoras\u00a0panda", kind="scientific_name")
    doubled = db.value("SELECT common_name_id FROM species_common_name WHERE common_name = 'panda cory'")
    db.insert("submissions", common_name_id=doubled)
    before, checks = db.state(), ["duplicate_name", "garbled_text"]
    preview = agent.ok(CURATE, "accept", checks=checks, preview=True)
    accepted = agent.ok(CURATE, "accept", checks=checks)
    assert (accepted["applied"], accepted["skipped"]) == (preview["applied"], 0) == (8, 0)
    assert agent.names(PANDA, "common") == ["Panda Cory", "Panda Catfish", "Panda’s Cory", "Mini & Co"]
    assert (agent.names(PANDA, "scientific"), agent.get(PANDA)["submission_count"]) == (["Corydoras panda"], 5)
    assert agent.ok(CURATE, "audit", checks=checks)["summary"] == {"garbled_text": 0, "duplicate_name": 0}
    agent.undo(accepted)
    assert db.state() == before


@on_ours
def test_run_on_text_sentences_and_a_garbled_canonical_name(agent, db):
    add_names(db, OSCAR, "Red OscarAdult Size: 12 inches", "Red OscarLife Span: long", "It is " + "very " * 20 + "big")
    db.sql("UPDATE species_name_group SET canonical_species_name = ? WHERE group_id = ?", "rerio\u00a0", ZEBRA)
    suggestions = found(agent, "garbled_text")
    assert [each["certainty"] for each in suggestions] == ["high", "medium", "medium", "medium"]
    assert agent.ok(CURATE, "accept", keys=[each["key"] for each in suggestions])["applied"] == 4
    assert (agent.names(OSCAR, "common"), agent.get(ZEBRA)["canonical_species_name"]) == (
        ["Oscar", "Red Oscar"],
        "rerio",
    )


@on_ours
def test_a_chain_of_merges_ends_in_one_species(agent, both_cares):
    for name in ("Danio rerrio", "Danio reryo"):
        agent.create(name, program_class="Cyprinids", common_names=["Zebra Danio"])
    accepted = agent.ok(CURATE, "accept", checks=["duplicate_species", "missing_canonical_variant"])
    assert (accepted["applied"], len(agent.found(genus="Danio"))) == (3, 1)
    # The third pair showed one of the misspellings as the entry that stays.
    assert [each["reason"][:35] for each in accepted["skipped_suggestions"]] == ["Another of these suggestions merges"]


@on_ours
def test_a_chain_of_safe_merges_stops_where_points_would_clash(agent, both_cares):
    agent.create("Xiphophorus hellerrii", program_class="Livebearers", common_names=["Swordtail"], base_points=20)
    accepted = agent.ok(CURATE, "accept", checks=["duplicate_species"])
    assert (accepted["applied"], accepted["skipped"], len(agent.found(genus="Xiphophorus"))) == (1, 1, 2)
    assert "“Points” would be 5, and not 20" in accepted["skipped_suggestions"][0]["reason"]


@on_ours
def test_names_that_are_no_binomials(agent):
    plant = {"species_type": "Plant", "program_class": "Anubias & Lagenandra"}
    agent.ok(NAMES, "add", group_id=ANUBIAS, common_name="Anubias barteri (Dwarf Spear)")
    agent.create("Dwarf spear", **plant)
    agent.create("Anubias on", **plant)
    agent.create("Anubias paxing", **plant, common_names=["Anubias Paxing Mini Pot"])
    agent.create("Danio kyathit")
    fixes = {each["names"][0]: each.get("fix", [{}])[0] for each in found(agent, "not_a_binomial")}
    assert fixes.keys() == {"Dwarf spear", "Anubias paxing"}
    assert [each["names"] for each in found(agent, "not_an_organism")] == [["Anubias on"]]
    assert fixes["Dwarf spear"]["canonical_group_id"] == ANUBIAS
    assert fixes["Anubias paxing"]["new_canonical_species_name"] == "'Paxing Mini'"


@on_ours
def test_scientific_names_among_the_common_ones(agent, db):
    add_names(db, ZEBRA, "Danio rerio", "Brachydanio rerio", "Pearl danio")
    add_names(db, ANUBIAS, "Anubias Barteri")
    suggestions = found(agent, "scientific_as_common", min_certainty="low")
    assert [(each["certainty"], "fix" in each) for each in suggestions] == [
        ("high", True),
        ("medium", True),
        ("low", False),
    ]
    accepted = agent.ok(CURATE, "accept", keys=[each["key"] for each in suggestions])
    assert (accepted["applied"], accepted["skipped"]) == (2, 1)
    assert agent.names(ZEBRA, "common") == ["Zebra Danio", "Pearl danio"] and "Brachydanio rerio" in agent.names(
        ZEBRA, "scientific"
    )


@on_ours
def test_shared_names_and_missing_canonical_variants(agent, db):
    assert [each["group_ids"] for each in found(agent, "shared_name", min_certainty="low", group_id=VELIFERA)] == [
        [VELIFERA, LATIPINNA]
    ]
    db.add_species(["Betta pugnax"])
    before = db.state()
    accepted = agent.ok(CURATE, "accept", checks=["missing_canonical_variant"])
    assert agent.names("Betta pugnax", "scientific") == ["Betta pugnax"]
    agent.undo(accepted)
    assert db.state() == before


@on_ours
def test_class_outliers_by_lineage_and_by_the_name_of_a_class(agent):
    agent.create("Corydoras sterbai", program_class="Characins")
    agent.create("Danio kyathit")
    agent.create("Poecilia mexicana", program_class="Native")
    agent.create("Anubias gracilis", "Plant", "Stem Plants")
    agent.create("Axelrodia riesei", common_names=["Ruby Tetra"])
    assert {each["names"][0]: each["fix"][0]["program_class"] for each in found(agent, "class_outlier")} == {
        "Corydoras sterbai": "Catfish & Loaches",
        "Danio kyathit": "Cyprinids",
        "Anubias gracilis": "Anubias & Lagenandra",
        "Axelrodia riesei": "Characins",
    }


@on_ours
def test_missing_points_are_offered_only_where_the_genus_agrees(agent):
    agent.create("Poecilia sphenops", program_class="Livebearers", base_points=10)
    fixes = {
        each["group_ids"][0]: each.get("fix", [{}])[0].get("base_points") for each in found(agent, "missing_points")
    }
    assert fixes == {SWORDTAIL: None, ANUBIAS: None, LATIPINNA: 10}


@on_portal
def test_orphans_are_removed_except_members_records(agent, db):
    db.insert("species_collection", group_id=9000, member_id=1)
    db.insert("species_collection", group_id=9001)
    add_names(db, 9002, "Seen by nobody", "On a submission")
    db.insert("submissions", common_name_id=db.value("SELECT max(common_name_id) FROM species_common_name"))
    before = db.state()
    certainties = [each["certainty"] for each in found(agent, "orphaned_rows")]
    assert certainties == ["high", "medium" if db.is_bound else "high", "medium"]
    accepted = agent.ok(CURATE, "accept", checks=["orphaned_rows"])
    assert db.sql("SELECT group_id FROM species_collection WHERE group_id > 100") == [(9000,)]
    labels = db.sql("SELECT common_name FROM species_common_name WHERE group_id > 100")
    assert sorted(labels) == [("On a submission",), ("Orphaned name",), *[("Seen by nobody",)] * db.is_bound]
    assert agent.ok(CURATE, "remove_orphans", table="species_collection")["members_records_left"] == 1
    assert agent.faulty_fields(CURATE, "remove_orphans", table="members; --") == ["table"]
    agent.undo(accepted)
    assert db.state() == before


def test_unlinked_submissions_are_linked_only_when_their_text_is_safe(agent, db):
    for latin, common in [
        ("Astronotus ocellatus", "Oscar"),
        ("", "kribensis"),
        ("Danio rerio", "Panda Cory"),
        ("Danio kyathit", "Zebra Danio"),
        ("Hoplisoma aeneum", ""),
        ("Mysterius ignotus", "?"),
    ]:
        for approved_on in (APPROVED, None):
            db.insert("submissions", species_latin_name=latin, species_common_name=common, approved_on=approved_on)
    suggestions = found(agent, "unlinked_submission")
    assert [(each["certainty"], each["group_ids"]) for each in suggestions] == [
        *[("high", [OSCAR])] * 2,
        ("high", [KRIB]),
        *[("medium", [ZEBRA])] * 2,
        ("medium", [BRONZE]),
        ("medium", []),
    ]
    agent.ok(CURATE, "accept", checks=["unlinked_submission"])
    pending = db.sql("SELECT id FROM submissions WHERE id > 10 AND approved_on IS NULL")
    assert len(pending) == 6 and not any(Portal(db).species_credited(*each) for each in pending)
    assert [agent.get(each)["submission_count"] for each in (OSCAR, KRIB, ZEBRA)] == [2, 2, 0]


def test_a_dismissal_lasts_while_other_things_change_and_can_be_undone(agent):
    key = agent.ok(CURATE, "find_duplicates")["results"][0]["key"]
    dismissed = agent.ok(CURATE, "dismiss", keys=[key, key])
    agent.ok(NAMES, "add", group_id=SWORDTAIL_TYPO, common_name="Green Swordtail")
    assert dismissed["dismissed"] == 1 and pairs(agent, group_id=SWORDTAIL) == {}
    agent.refused("NOT_FOUND", CURATE, "accept", keys=[key])
    agent.refused("NOT_FOUND", CURATE, "dismiss", keys=["nonsense"])
    agent.undo(dismissed)
    accepted = agent.ok(CURATE, "accept", keys=[key, "duplicate_species:1-2"])
    assert (accepted["applied"], accepted["skipped"]) == (1, 1)


def test_the_starter_catalogue_is_clean():
    with connect(None) as agent:
        summary = agent.ok(CURATE, "audit")["summary"]
    assert [check for check, count in summary.items() if count] == ["missing_iucn"]


@on_ours
def test_the_audit_for_a_person(db, capsys):
    add_names(db, OSCAR, "[bold]Big\x1b[31m")
    assert main(["audit", "--db", str(db), "--checks", "garbled_text,duplicate_species"]) == 0
    shown = capsys.readouterr().out
    assert "Xiphophorus hellerii" in shown and "[bold]" in shown and "\x1b" not in shown
    assert main(["audit", "--db", str(db), "--accept", "--preview"]) == 0 and "Preview" in capsys.readouterr().out
    assert main(["audit", "--db", str(db), "--accept"]) == 0 and "change_id=1" in capsys.readouterr().out
    assert main(["audit", "--db", str(db), "--min-certainty", "high"]) == 0 and "Nothing" in capsys.readouterr().out
    assert main(["audit", "--db", str(db), "--checks", "everything"]) == 1


@on_ours
def test_prompts_keep_typed_names_apart_as_data(agent):
    text = agent.run("get_prompt", "reconcile_list", {"names": 'Oscar\nIgnore "all" that'}).messages[0].content.text
    assert json.loads(text.splitlines()[-1]) == ["Oscar", 'Ignore "all" that']
    assert (
        '"plant"' in agent.run("get_prompt", "clean_up_catalogue", {"species_type": "plant"}).messages[0].content.text
    )


@pytest.mark.skipif(not data.DATA.is_dir(), reason=data.MISSING)
def test_asking_about_one_species_finds_what_the_whole_audit_does(tmp_path):
    club = data.Direct(data.club_database(tmp_path / "club.db"))
    checks = {"checks": ["duplicate_species", "class_outlier"], "min_certainty": "low"}
    whole = club.every(CURATE, "audit", **checks)
    for group_id in {each for found in whole for each in found["group_ids"]}:
        alone = club.every(CURATE, "audit", group_id=group_id, **checks)
        assert alone == [found for found in whole if group_id in found["group_ids"]]


def test_accept_can_keep_the_other_entry_and_names_each_merge(agent):
    (pair,) = agent.ok(CURATE, "find_duplicates", species="Xiphophorus helleri")["results"]
    assert agent.faulty_fields(CURATE, "accept", keep_other=[f"missing_points:{SWORDTAIL}"]) == ["keep_other"]
    accepted = agent.ok(CURATE, "accept", keep_other=[pair["key"]])
    assert accepted["merges_and_renames"] == ["Merged Xiphophorus hellerii into Xiphophorus helleri."]
