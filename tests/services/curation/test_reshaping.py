"""Taking species apart again: unmerge and split."""

from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import APPROVED, BRONZE, LATIPINNA, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO, VELIFERA
from tests.support.marks import on_every_layout, on_ours, on_portal


def merge(keep, drop):
    return {"operation": "merge", "canonical_group_id": keep, "defunct_group_id": drop}


@on_every_layout
def test_one_merge_of_a_batch_comes_back_whole(agent, db):
    before = [agent.get(each) for each in (SWORDTAIL, SWORDTAIL_TYPO)]
    agent.ok(CURATE, "batch", items=[merge(SWORDTAIL, SWORDTAIL_TYPO), merge(VELIFERA, LATIPINNA)])
    merged = db.state()
    back = agent.ok(CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)
    assert (back["submissions_moved"], back["not_restored"]) == (3, [])
    assert [agent.get(each) for each in (SWORDTAIL, SWORDTAIL_TYPO)] == before
    agent.refused("NOT_FOUND", SPECIES, "get", group_id=LATIPINNA)
    agent.refused("NOT_FOUND", CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)
    agent.undo(back)
    assert db.state() == merged
    assert agent.ok(CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)["submissions_moved"] == 3


@on_portal
def test_a_week_later_names_were_cleaned_points_changed_and_more_was_bred(agent, db):
    agent.ok(CURATE, "batch", items=[merge(SWORDTAIL, SWORDTAIL_TYPO)])
    red = agent.name_id(SWORDTAIL, "common", "Red Swordtail")
    db.insert("submissions", common_name_id=red, member_id=3, approved_on=APPROVED)
    agent.ok(
        NAMES, "delete", scientific_name_id=agent.name_id(SWORDTAIL, "scientific", "Xiphophorus helleri"), force=True
    )
    agent.ok(SPECIES, "update", group_id=SWORDTAIL, base_points=20)
    agent.ok(NAMES, "add", group_id=SWORDTAIL, common_name="Added since")
    back = agent.ok(CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)
    kept, restored = (
        agent.ok(SPECIES, "get", group_id=SWORDTAIL, include=["submissions"])["species"],
        agent.get(SWORDTAIL_TYPO),
    )
    assert (kept["base_points"], kept["is_cares_species"], kept["iucn_redlist_category"]) == (20, False, None)
    assert [each["submission_id"] for each in kept["submissions"]] == [5, 11] and "Added since" in str(kept)
    assert (restored["base_points"], restored["submission_count"]) == (5, 3) and agent.names(
        SWORDTAIL_TYPO, "scientific"
    ) == ["Xiphophorus helleri"]
    assert {each["table"] for each in back["not_restored"]} == {"species_name_group", "species_scientific_name"}


@on_ours
def test_the_first_of_a_chain_of_merges(agent):
    before = agent.get(SWORDTAIL_TYPO)
    agent.ok(CURATE, "batch", items=[merge(SWORDTAIL, SWORDTAIL_TYPO)])
    agent.ok(CURATE, "merge", canonical_group_id=VELIFERA, defunct_group_id=SWORDTAIL)
    assert agent.ok(CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)["survivor_group_id"] == VELIFERA
    assert agent.get(SWORDTAIL_TYPO) == before and agent.get(VELIFERA)["submission_count"] == 1


@on_ours
def test_unmerge_refuses_a_taken_name_and_an_unmarked_item(agent, db):
    agent.ok(CURATE, "batch", items=[merge(PANDA, BRONZE), merge(VELIFERA, LATIPINNA)])
    agent.create("Corydoras aeneus")
    assert "name" in agent.refused("CONFLICT", CURATE, "unmerge", defunct_group_id=BRONZE)["error"]
    db.sql("UPDATE mcp_change_step SET step = json_remove(step, '$[10]', '$[9]', '$[8]', '$[7]', '$[6]', '$[5]')")
    assert "split" in agent.refused("CONFLICT", CURATE, "unmerge", defunct_group_id=LATIPINNA)["error"]


def test_an_older_clash_of_names_does_not_let_unmerge_make_a_new_one(agent, db):
    db.insert("species_common_name", group_id=PANDA, common_name="panda  cory")
    agent.ok(CURATE, "batch", items=[merge(PANDA, BRONZE)])
    agent.create("Corydoras aeneus")
    agent.refused("CONFLICT", CURATE, "unmerge", defunct_group_id=BRONZE)


def test_a_split_takes_only_the_submissions_that_are_named(agent, db):
    before, texts = db.state(), db.sql("SELECT species_common_name, points FROM submissions ORDER BY id")
    names = [agent.name_id(PANDA, "common", "Panda Cory")]
    split = agent.ok(
        CURATE,
        "split",
        group_id=PANDA,
        scientific_name="Corydoras panda 'Longfin'",
        common_name_ids=names,
        submission_ids=[2, 3],
    )
    strain = agent.get(split["to_group_id"])
    assert (strain["submission_count"], strain["parent_group_id"], agent.get(PANDA)["submission_count"]) == (
        2,
        PANDA,
        2,
    )
    assert agent.names(strain["group_id"], "common") == ["Panda Cory"]
    assert db.sql("SELECT species_common_name, points FROM submissions ORDER BY id") == texts
    agent.undo(split)
    assert db.state() == before


@on_ours
def test_a_split_takes_nothing_of_another_species(agent):
    own = agent.name_id(PANDA, "scientific", "Corydoras panda")
    for field, ids in {
        "submission_ids": [5],
        "common_name_ids": [agent.name_id(OSCAR, "common", "Oscar")],
        "scientific_name_ids": [own],
    }.items():
        assert agent.faulty_fields(CURATE, "split", group_id=PANDA, to_group_id=BRONZE, **{field: ids}) == [field]
    assert agent.faulty_fields(CURATE, "split", group_id=PANDA, to_group_id=PANDA, submission_ids=[1]) == [
        "to_group_id"
    ]
    agent.refused("DUPLICATE", CURATE, "split", group_id=PANDA, scientific_name="Danio rerio")
