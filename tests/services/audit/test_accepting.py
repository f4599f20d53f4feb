"""Suggestions that overlap: each does what it showed, or is skipped with the reason."""

import pytest

from tests.support.client import CURATE, SPECIES
from tests.support.marks import on, on_ours

BARBS = ("Barbus tetrazona", "Puntius tetrazona")


def add(agent, *names, **fields):
    return [agent.create(name, program_class="Cyprinids", **fields)["group_id"] for name in names]


def suggested(agent, check, **arguments):
    return agent.ok(CURATE, "audit", checks=[check], min_certainty="low", **arguments)["results"]


@on("ours", "bound")
def test_two_renames_to_one_name_do_not_become_a_merge(agent):
    ids = add(agent, *BARBS)
    alone = [each for group_id in ids for each in suggested(agent, "outdated_name", group_id=group_id)]
    assert [each["fix"][0]["operation"] for each in alone] == ["rename", "rename"]
    accepted = agent.ok(CURATE, "accept", keys=[each["key"] for each in alone])
    assert [each["key"] for each in accepted["skipped_suggestions"]] == [alone[1]["key"]]
    assert agent.found(query="tetrazona") == ["Puntigrus tetrazona", "Puntius tetrazona"]


@on_ours
def test_the_whole_audit_offers_the_second_of_them_as_a_merge(agent):
    first, second = add(agent, *BARBS)
    found = [each for each in suggested(agent, "outdated_name") if first in each["group_ids"]]
    assert [(each["group_ids"], each["fix"][0]["operation"]) for each in found] == [
        ([first], "rename"),
        ([first, second], "merge"),
    ]
    assert agent.ok(CURATE, "accept", keys=[each["key"] for each in found])["skipped"] == 0
    assert agent.found(query="tetrazona") == ["Puntigrus tetrazona"]


@on_ours
@pytest.mark.parametrize("is_turned", [False, True])
def test_an_entry_goes_into_one_survivor_and_a_chain_into_one_that_was_shown(agent, is_turned):
    keep, middle, last = add(agent, "Puntigrus tetrazona", *BARBS)
    keys = {frozenset(each["group_ids"]): each for each in suggested(agent, "duplicate_species")}
    inner = keys[frozenset((middle, last))]
    stays, goes = inner["group_ids"]
    outer = keys[frozenset((keep, goes if is_turned else stays))]
    accepted = agent.ok(CURATE, "accept", keys=[outer["key"], inner["key"]])
    assert [each["key"] for each in accepted["skipped_suggestions"]] == [inner["key"]] * is_turned
    assert len(agent.found(query="tetrazona")) == 1 + is_turned and agent.get(keep)


@on_ours
def test_a_chain_that_the_audit_does_not_show_whole_is_cut_at_the_later_merge(agent):
    keep, *others = add(agent, "Puntigrus tetrazona", *BARBS)
    keys = {frozenset(each["group_ids"]): each for each in suggested(agent, "duplicate_species")}
    inner = keys[frozenset(others)]
    stays, goes = inner["group_ids"]
    agent.ok(CURATE, "dismiss", keys=[keys[frozenset((keep, goes))]["key"]])
    accepted = agent.ok(CURATE, "accept", keys=[inner["key"], keys[frozenset((keep, stays))]["key"]])
    assert "would stay by one" in accepted["skipped_suggestions"][0]["reason"] and agent.get(stays)


@on_ours
def test_a_dismissed_pair_is_hidden_under_every_check_until_it_is_restored(agent):
    ids = add(agent, "Puntigrus tetrazona", "Puntius tetrazona")

    def offered(**arguments):
        found = agent.ok(CURATE, "audit", group_id=ids[1], **arguments)["results"]
        return {each["check"]: each["key"] for each in found if each["group_ids"] == ids}

    keys = offered()
    assert keys.keys() == {"duplicate_species", "outdated_name"} and offered(dismissed=True) == {}
    agent.ok(CURATE, "dismiss", keys=[keys["outdated_name"]])
    assert offered() == {} and offered(dismissed=True) == keys
    agent.refused("NOT_FOUND", CURATE, "accept", keys=[keys["duplicate_species"]])
    assert agent.ok(CURATE, "dismiss", keys=[keys["duplicate_species"]], remove=True)["restored"] == 1
    assert offered() == keys


@on_ours
def test_the_next_audit_sees_a_write_in_between(agent, db):
    (group_id,) = add(agent, "Puntius tetrazona")
    assert suggested(agent, "outdated_name", group_id=group_id)
    db.sql("UPDATE species_name_group SET canonical_genus = 'Puntigrus' WHERE group_id = ?", group_id)
    assert not suggested(agent, "outdated_name", group_id=group_id)
    agent.ok(SPECIES, "update", group_id=group_id, program_class="Characins")
    assert suggested(agent, "class_outlier", group_id=group_id)
