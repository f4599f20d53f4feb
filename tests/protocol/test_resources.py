"""Resources, templates, completions and `view`."""

import json
import re

import pytest
from mcp import McpError
from mcp.types import ResourceTemplateReference

from tests.support.client import SPECIES
from tests.support.databases import BRONZE, KRIB, OSCAR, PANDA, SHRIMP, SWORDTAIL, SWORDTAIL_TYPO, ZEBRA, made_up_names
from tests.support.marks import on_ours


def test_lists_of_species(agent):
    def ids(path):
        return [row["group_id"] for row in agent.read(f"species://groups/{path}")]

    assert len(ids("list")) == 11 and ids("cares") == [SWORDTAIL_TYPO] and ids("by-type/invert") == [SHRIMP]
    assert ids("by-class/Catfish%20%26%20Loaches") == [BRONZE, PANDA] and ids("by-class/Cichlids") == [OSCAR, KRIB]
    assert ids("by-class/Marine") == []


def test_single_species_and_names(agent):
    assert agent.read(f"species://groups/{OSCAR}") == agent.get(OSCAR)
    for kind in ("common", "scientific"):
        names = agent.read(f"species://{kind}-names/by-group/{OSCAR}")
        assert names == agent.get(OSCAR)[f"{kind}_names"]
        name = agent.read(f"species://{kind}-names/{names[0][f'{kind}_name_id']}")
        assert name.items() >= (names[0] | {"group_id": OSCAR, "canonical_genus": "Astronotus"}).items()


def test_statistics(agent):
    figures = agent.read("species://statistics")
    assert figures["by_type"] == {"Fish": 9, "Plant": 1, "Invert": 1, "Coral": 0}
    counts = ("total_species", "cares_species", "with_base_points", "without_base_points")
    assert [figures[name] for name in counts] == [11, 1, 8, 3] and figures["by_class"]["Livebearers"] == 4
    bred = [(each["group_id"], each["breeder_count"]) for each in figures["most_breeders"]]
    assert bred == [(PANDA, 3), (SWORDTAIL_TYPO, 2), (SWORDTAIL, 1)]
    assert figures["recently_added"][0] == {"group_id": ZEBRA, "canonical_name": "Danio rerio"}


@on_ours
def test_a_cut_array_says_where_it_goes_on(agent, db):
    db.add_species(made_up_names(5000))
    rows, more = (json.loads(item.text) for item in agent.run("read_resource", "species://groups/list"))
    assert len(rows) == 5000 and more == {"total_count": 5011, "next_uri": "species://groups/list?offset=5000"}
    (rest,) = agent.run("read_resource", more["next_uri"])
    assert len(json.loads(rest.text)) == 11 and rest.mimeType == "application/json"
    assert agent.read("species://groups/list?limit=2&offset=3") == rows[3:5]


@on_ours
@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("groups/999", -32002),
        ("groups/abc", -32002),
        ("groups/by-type/Bird", -32002),
        ("groups/by-class/Banana", -32002),
        ("common-names/999", -32002),
        ("scientific-names/by-group/999", -32002),
        ("nothing", -32002),
        ("groups/list?limit=0", -32602),
        ("groups/list?x=1", -32602),
    ],
)
def test_errors_have_the_protocols_codes(agent, path, code):
    with pytest.raises(McpError) as error:
        agent.read(f"species://{path}")
    assert error.value.error.code == code


@on_ours
def test_view_pages_the_same_data(agent):
    page = agent.ok(SPECIES, "view", uri="species://groups/by-class/Catfish & Loaches", limit=1)
    assert page["data"] == agent.read("species://groups/by-class/Catfish%20&%20Loaches")[:1]
    assert (page["total_count"], page["next_offset"]) == (2, 1)
    assert agent.ok(SPECIES, "view", uri="species://classes")["data"]["Coral"] == ["Hard", "Soft"]
    assert agent.refused("NOT_FOUND", SPECIES, "view", uri="statistic")["details"]["suggestions"] == [
        "species://statistics"
    ]


@on_ours
def test_every_template_is_listed_and_completes_to_a_readable_uri(agent):
    templates = [template.uriTemplate for template in agent.run("list_resource_templates")]
    assert {"species://groups/{group_id}", "species://groups/by-class/{class}"} <= set(templates)
    for template in templates:
        (argument,) = re.findall(r"\{(\w+)\}", template)
        reference = ResourceTemplateReference(type="ref/resource", uri=template)
        values = agent.run("complete", reference, {"name": argument, "value": ""}).values
        if argument == "member":
            assert values == [], "Completions are open to every caller, so they name no member."
            continue
        value = values[0]
        assert agent.read(template.replace(f"{{{argument}}}", value)) is not None
    for resource in agent.run("list_resources"):
        assert agent.read(resource.uri) is not None


@on_ours
@pytest.mark.parametrize(
    ("argument", "typed", "expected"),
    [
        ("class", "cich", ["Cichlids - New World", "Cichlids - Old World"]),
        ("type", "p", ["Plant"]),
        ("group_id", "1", ["1", "10", "11"]),
        ("group_id", "oscar", [str(OSCAR)]),
        ("unknown", "", []),
    ],
)
def test_completions(agent, argument, typed, expected):
    reference = ResourceTemplateReference(type="ref/resource", uri="species://groups/{group_id}")
    assert agent.run("complete", reference, {"name": argument, "value": typed}).values == expected
