"""Arguments as clients really send them."""

import json

import pytest

from tests.support.client import SPECIES
from tests.support.databases import BRONZE, IMAGE, PANDA, ZEBRA
from tests.support.marks import on_ours

pytestmark = on_ours


def test_strings_are_read_as_meant(agent):
    agent.ok(
        SPECIES,
        " UPDATE ",
        group_ids=f"{PANDA}, {BRONZE}",
        base_points="20.0",
        is_cares_species="True",
        image_links=json.dumps([IMAGE]),
        external_references="https://example.org/a,b",
        species_type="",
        program_class=None,
    )
    species = agent.get(BRONZE)
    assert (species["base_points"], species["is_cares_species"]) == (20, True)
    assert (species["image_links"], species["external_references"]) == ([IMAGE], ["https://example.org/a,b"])
    assert agent.ok(SPECIES, "update", group_ids=PANDA, base_points=5.0, is_cares_species=0)["updated_count"] == 1


@pytest.mark.parametrize("bad", [True, 2.5, "2.5", "1e3", -1, 0, 2**63, [1], {"id": 1}, "one"])
def test_what_is_no_id(agent, bad):
    assert agent.faulty_fields(SPECIES, "get", group_id=bad) == ["group_id"]


def test_every_problem_is_reported_at_once(agent):
    bad = {"base_points": 0, "program_class": "Banana", "image_links": "[oops", "is_cares_species": 2, "colour": "red"}
    missing = ["canonical_genus", "canonical_species_name"]
    assert agent.faulty_fields(SPECIES, "create", species_type="Fish", **bad) == sorted([*bad, *missing])


@pytest.mark.parametrize(
    ("operation", "arguments", "advice"),
    [
        ("serch", {}, "did you mean 'search'"),
        ("merge_species_groups", {}, "'merge' of curate_taxonomy"),
        ("", {}, "is required"),
        (7, {}, "one of search"),
        ("search", {"qurey": "x"}, "did you mean 'query'"),
        ("search", {"species_type": "Fsh"}, "did you mean 'Fish'"),
        ("search", {"common_name": "Oscar"}, "manage_names add"),
        ("delete", {"group_id": ZEBRA, "dryrun": True}, "did you mean 'dry_run'"),
        ("delete", {"group_id": ZEBRA, "dry_run": "perhaps"}, "neither true nor false"),
        ("update", {"group_id": ZEBRA, "group_ids": [PANDA], "base_points": 5}, "cannot go with group_id"),
        ("update", {"group_id": ZEBRA, "image_links": []}, "at least one of base_points"),
    ],
)
def test_a_refusal_says_what_to_do(agent, operation, arguments, advice):
    assert advice in agent.refused("VALIDATION_ERROR", SPECIES, operation, **arguments)["error"]


def test_another_operations_argument_is_ignored_on_a_read(agent):
    assert "base_points" in agent.ok(SPECIES, "get", group_id=PANDA, base_points=20)["warnings"][0]


def test_another_operations_argument_is_refused_on_a_write_unless_it_is_nothing(agent):
    assert agent.faulty_fields(SPECIES, "delete", group_id=ZEBRA, query="zebra") == ["query"]
    agent.ok(SPECIES, "delete", group_id=ZEBRA, query="", count_only=False, offset=0, group_ids=[], limit="0")
