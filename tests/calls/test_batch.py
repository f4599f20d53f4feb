"""Many writes as one change, and the limit on bulk writes."""

import json

import pytest

from species_mcp.calls.rate_limit import RateLimit
from species_mcp.errors import RateLimited
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import OSCAR, PANDA, ZEBRA
from tests.support.marks import on_ours, on_unbound_portal

CREATE = {
    "operation": "create",
    "canonical_genus": "Melanotaenia",
    "canonical_species_name": "praecox",
    "species_type": "Fish",
    "program_class": "Rainbowfish",
}
ITEMS = [
    {"tool": CURATE, "operation": "define_class", "species_type": "Fish", "program_class": "Rainbowfish"},
    CREATE,
    {"tool": NAMES, "operation": "add_common_name", "species": "Melanotaenia praecox", "common_name": "Oscar"},
]


def test_items_see_each_other_and_undo_as_one(agent, db):
    before = db.state()
    batch = agent.ok(SPECIES, "batch", items=json.dumps(ITEMS))
    assert (batch["succeeded"], batch["failed"]) == (3, 0)
    assert (
        batch["results"][1]["group_id"]
        == batch["results"][2]["group_id"]
        == agent.get("Melanotaenia praecox")["group_id"]
    )
    assert "Astronotus ocellatus" in batch["results"][2]["warnings"][0]
    agent.undo(batch)
    assert db.state() == before


def test_a_previewed_batch_gives_no_id_that_it_would_create(agent):
    results = agent.ok(SPECIES, "batch", items=ITEMS, preview=True)["results"]
    assert [results[1]["group_id"], results[2]["group_id"], results[2]["common_name_id"]] == [None] * 3


def test_one_failure_stops_all_and_says_where(agent, db):
    before = db.state(journal=True)
    refusal = agent.refused("DUPLICATE", SPECIES, "batch", items=[*ITEMS, CREATE])
    assert refusal["details"]["index"] == 3 and db.state(journal=True) == before


def test_continue_on_error_drops_all_of_a_failed_item(agent):
    items = [
        {"operation": "add", "group_id": OSCAR, "common_name": "Half", "scientific_name": "Lobotes ocellatus"},
        {"operation": "add", "group_id": "many"},
        {"operation": "add", "group_id": PANDA, "common_name": "Half", "reason": "Shop name"},
    ]
    batch = agent.ok(NAMES, "batch", items=items, continue_on_error=True)
    assert [result.get("error_code") for result in batch["results"]] == ["DUPLICATE", "VALIDATION_ERROR", None]
    assert (batch["succeeded"], batch["failed"], agent.found(query="half")) == (1, 2, ["Corydoras panda"])
    assert agent.ok(CURATE, "history", group_id=OSCAR)["results"] == []
    assert agent.ok(CURATE, "history")["results"][0]["reason"] == "Shop name"


@on_ours
@pytest.mark.parametrize(
    ("item", "field"),
    [
        ({"operation": "search"}, "operation"),
        ({"operation": "batch", "items": [CREATE]}, "operation"),
        ({"operation": "merge"}, "operation"),
        ({"tool": "manage_everything", "operation": "add"}, "tool"),
        ({"operation": "delete", "group_id": ZEBRA, "dry_run": True}, "preview"),
    ],
)
def test_only_real_writes_can_be_items(agent, item, field):
    assert agent.faulty_fields(SPECIES, "batch", items=[item]) == [field]


@on_ours
def test_a_batch_gives_one_result_per_item_and_reports_progress(agent):
    items = [{"operation": "add", "group_id": OSCAR, "common_name": f"Name {n}"} for n in range(1001)]
    assert agent.faulty_fields(NAMES, "batch", items=items) == ["items"]
    reports = []

    async def on_progress(done, total, message):
        reports.append((done, total))

    spread = [item | {"group_id": 1 + n % 11} for n, item in enumerate(items[:1000])]
    result = agent.run("call_tool_mcp", NAMES, {"operation": "batch", "items": spread}, progress_handler=on_progress)
    assert len(result.structuredContent["results"]) == 1000 and reports[0] == (0, 1000)


def test_several_changes_can_be_undone_in_one_batch(agent):
    changes = [agent.ok(SPECIES, "update", group_id=PANDA, base_points=points)["change_id"] for points in (15, 20)]
    agent.ok(CURATE, "batch", items=[{"operation": "undo", "change_id": each} for each in reversed(changes)])
    assert agent.get(PANDA)["base_points"] == 10


@on_ours
def test_only_bulk_writes_are_rate_limited(db):
    with connect(db, bulk_per_minute=2) as agent:
        agent.ok(SPECIES, "batch", items=ITEMS)
        agent.ok(SPECIES, "set_base_points", species_type="Plant", base_points=5)
        refusal = agent.refused("RATE_LIMITED", SPECIES, "set_base_points", species_type="Plant", base_points=10)
        assert 1 <= refusal["details"]["retry_after"] <= 60
        agent.ok(SPECIES, "set_base_points", group_ids=[PANDA, OSCAR], base_points=20)


def test_the_limit_is_per_client_and_lifts_after_a_minute():
    now = [0.0]
    limit = RateLimit(1, clock=lambda: now[0])
    limit.admit("one")
    limit.admit("another")
    now[0] = 45.0
    with pytest.raises(RateLimited) as refusal:
        limit.admit("one")
    assert refusal.value.details == {"retry_after": 15}
    now[0] = 60.0
    limit.admit("one")


@on_unbound_portal
def test_the_items_warnings_show_at_the_top(agent):
    items = [{"operation": "update", "group_id": group_id, "base_points": 7} for group_id in range(1, 8)]
    warnings = agent.ok(SPECIES, "batch", items=items)["warnings"]
    assert "Corydoras panda" in warnings[0] and warnings[-1].startswith("2 more")
