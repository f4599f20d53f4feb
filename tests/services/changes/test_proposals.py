"""A proposal waits, and approving it applies what was shown and nothing else."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from species_mcp import limits
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import BRONZE, KRIB, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on, on_ours, on_portal, on_unbound_portal
from tests.support.processes import http_servers

MERGE = {"canonical_group_id": SWORDTAIL, "defunct_group_id": SWORDTAIL_TYPO}
RECORDS = "Member,Species,Date,Points\nAda Q,Danio rerio,2024-03-14,5\nAda Q,Danio rerio,2024-03-14,5\n"


def points(*group_ids, to=20):
    return [{"operation": "update", "group_id": each, "base_points": to} for each in group_ids]


def catalogue(db):
    return {table: rows for table, rows in db.state().items() if not table.startswith("mcp_proposal")}


def approve(agent, proposal, **options):
    return agent.ok(CURATE, "decide", proposal_id=proposal["proposal_id"], approve=True, **options)


def fields(changes):
    return [tuple(change[key] for key in ("item", "canonical_name", "field", "old", "new")) for change in changes]


def test_it_waits_over_a_restart_and_applies_only_what_still_stands(db):
    with connect(db) as agent:
        before = catalogue(db)
        proposal = agent.ok(SPECIES, "batch", items=points(PANDA, BRONZE, OSCAR), propose=True, reason="Hard")
    assert "change_id" not in proposal and proposal["item_count"] == 3 and catalogue(db) == before
    assert fields(proposal["changes"])[0] == (0, "Corydoras panda", "base_points", 10, 20)
    db.sql("UPDATE species_name_group SET base_points = 15 WHERE group_id = ?", BRONZE)
    before = catalogue(db)
    with connect(db) as agent:
        assert [each["title"] for each in agent.read("species://proposals")] == ["Hard"]
        reviewed = agent.ok(CURATE, "review", proposal_id=1)
        assert fields(reviewed["changes"]) == fields(proposal["changes"])
        assert [each["state"] for each in reviewed["changes"]] == ["waiting", "stale", "waiting"]
        assert reviewed["why_stale"] == {"1": "Corydoras aeneus: “Points” was 5 when this was proposed, and is 15 now."}
        assert agent.ok(CURATE, "review", proposal_id=1, limit=1, offset=1)["next_offset"] == 2
        assert approve(agent, proposal, preview=True)["stale"] == [1] and catalogue(db) == before
        decided = approve(agent, proposal, skip=[2], reason="Carried")
        assert (decided["applied"], decided["stale"], decided["skipped"]) == (1, [1], [2])
        assert [agent.get(each)["base_points"] for each in (PANDA, BRONZE, OSCAR)] == [20, 15, 15]
        (change,) = agent.ok(CURATE, "history")["results"]
        assert (change["proposed_by"], change["approved_by"], change["reason"]) == ("tests", "tests", "Hard; Carried")
        (applied,) = agent.ok(CURATE, "review", status="applied")["results"]
        assert applied["applied_as_change"] == decided["change_id"] and agent.read("species://proposals") == []
        agent.refused("CONFLICT", CURATE, "decide", proposal_id=1, approve=False)
        agent.undo(decided)
    assert catalogue(db) == before


@on_ours
def test_a_rejection_changes_nothing_and_is_final(agent, db):
    before, proposal = catalogue(db), agent.ok(CURATE, "merge", **MERGE, propose=True)
    assert agent.faulty_fields(CURATE, "decide", proposal_id=1, approve=False, skip=[0]) == ["skip"]
    assert agent.faulty_fields(CURATE, "decide", proposal_id=1, approve=True, skip=[1]) == ["skip"]
    agent.refused("NOT_FOUND", CURATE, "decide", proposal_id=2, approve=True)
    assert "change_id" not in agent.ok(CURATE, "decide", proposal_id=1, approve=False, reason="Two species")
    agent.refused("CONFLICT", CURATE, "decide", proposal_id=proposal["proposal_id"], approve=True)
    assert agent.ok(CURATE, "review", status="rejected")["results"][0]["verdict"] == "Two species"
    assert catalogue(db) == before


@on_ours
def test_what_would_fail_or_change_nothing_is_not_stored(agent):
    agent.refused("NOT_FOUND", SPECIES, "batch", items=points(PANDA, 99), propose=True)
    assert agent.ok(SPECIES, "batch", items=points(PANDA, to=10), propose=True)["proposal_id"] is None
    assert agent.ok(SPECIES, "batch", items=points(PANDA), propose=True, preview=True)["preview"]
    assert agent.faulty_fields(SPECIES, "batch", items=[points(PANDA)[0] | {"propose": True}]) == ["propose"]
    undo = {"operation": "undo", "change_id": 1}
    assert agent.faulty_fields(CURATE, "batch", items=[undo], propose=True) == ["operation"]
    assert agent.read("species://proposals") == [] and agent.get(PANDA)["base_points"] == 10


@on_ours
def test_an_item_that_stands_on_a_skipped_one_is_stale_but_a_skipped_rename_holds_nothing_up(agent):
    items = [
        {"operation": "create", "scientific_name": "Betta rubra"},
        {"tool": NAMES, "operation": "add", "species": "Betta rubra", "common_name": "Toba"},
        {"tool": CURATE, "operation": "rename", "group_id": ZEBRA, "new_canonical_genus": "Brachydanio"},
        *points(ZEBRA),
    ]
    decided = approve(agent, agent.ok(SPECIES, "batch", items=items, propose=True), skip=[0, 2])
    assert decided["stale"] == [1] and "Betta rubra" in decided["why_stale"]["1"]
    assert agent.get("Danio rerio")["base_points"] == 20


@on("ours", "postgres")
def test_a_new_species_may_get_another_id_but_an_id_may_not_get_another_species(agent, db):
    items = [{"operation": "create", "scientific_name": "Betta rubra"}, *points(KRIB)]
    proposal = agent.ok(SPECIES, "batch", items=items, propose=True)
    assert proposal["changes"][0]["group_id"] is None
    agent.create("Betta picta")
    db.sql(
        "UPDATE species_name_group SET canonical_genus = 'Badis', canonical_species_name = 'badis' WHERE group_id = ?",
        KRIB,
    )
    assert approve(agent, proposal)["stale"] == [1] and agent.get("Betta rubra")


@on_unbound_portal
def test_force_and_the_rows_at_stake_are_shown_and_one_more_of_them_makes_it_stale(agent, db):
    items = [{"operation": "delete", "group_id": PANDA, "force": True}, {"tool": CURATE, "operation": "merge", **MERGE}]
    proposal = agent.ok(SPECIES, "batch", items=items, propose=True)
    deleting, merging = ([each for each in proposal["changes"] if each["item"] == number] for number in (0, 1))
    assert all(each["force"] for each in deleting) and deleting[0]["rows"]["submissions"] == {"unlinked": 4}
    assert "force" not in merging[0] and merging[0]["rows"]["submissions"] == {"moved": 3}
    db.insert("submissions", member_id=4, common_name_id=agent.name_id(PANDA, "common", "Panda Cory"))
    assert approve(agent, proposal)["stale"] == [0] and agent.get(PANDA)
    assert agent.ok(CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)["submissions_moved"] == 3


@on_ours
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_merge_can_be_swapped_while_its_two_entries_are_as_shown(agent, is_edited):
    proposal = agent.ok(CURATE, "merge", **MERGE, propose=True)
    (card,) = agent.ok(CURATE, "cards", proposal_id=1)["results"]
    assert [(side["base_points"], side["times_bred"]) for side in card["pair"]] == [(None, 1), (5, 2)]
    if is_edited:
        agent.ok(SPECIES, "batch", items=points(SWORDTAIL))
    assert approve(agent, proposal, swap=[0])["stale"] == [0] * is_edited
    assert agent.found(genus="Xiphophorus") == ["Xiphophorus helleri", "Xiphophorus hellerii"][: 1 + is_edited]


def test_the_items_of_accept_are_its_suggestions(agent):
    keys = [each["key"] for each in agent.ok(CURATE, "audit")["results"] if "fix" in each]
    proposal = agent.ok(CURATE, "accept", keys=keys, propose=True)
    cards = agent.ok(CURATE, "cards", proposal_id=1)["results"]
    assert proposal["item_count"] == proposal["applied"] > 1 and all(card["reasons"] for card in cards)
    assert approve(agent, proposal)["stale"] == []
    assert not {each["key"] for each in agent.ok(CURATE, "audit")["results"]} & set(keys)


@on_ours
def test_a_suggestion_is_accepted_by_its_cards_id_only_while_it_is_as_shown(agent):
    def card():
        return agent.ok(CURATE, "cards", checks=["duplicate_species"])["results"][0]

    shown = card()
    agent.ok(SPECIES, "batch", items=points(SWORDTAIL))
    agent.refused("NOT_FOUND", CURATE, "accept", keys=[shown["id"]])
    assert agent.ok(CURATE, "accept", keep_other=[card()["id"]])["applied"] == 1


def test_the_items_of_an_import_are_its_rows_and_the_file_may_go(agent, tmp_path):
    rows = [
        "Species,Class,Points",
        "Betta rubra,Tier A,20",
        "Danio rerio,,10",
        "Betta picta,Tier A,15",
        "Goodeidae,,15",
    ]
    (tmp_path / "list.csv").write_text("\n".join([*rows, "Oscar,,15"]))
    proposal = agent.ok(SPECIES, "import", path="list.csv", own_classes=True, propose=True)
    (tmp_path / "list.csv").unlink()
    assert proposal["item_count"] == 5 and (1, "Danio rerio", "base_points", 5, 10) in fields(proposal["changes"])
    assert approve(agent, proposal, skip=[0])["stale"] == []
    assert agent.found(program_class="Tier A") == ["Betta picta"] and agent.get(ZEBRA)["base_points"] == 10
    assert agent.read("species://rules") == [{"taxon": "Goodeidae", "base_points": 15}]


@on_ours
@pytest.mark.parametrize(("mode", "own"), [("add_only", 20), ("upsert", 5)])
def test_a_proposed_list_gives_the_narrowest_rule_and_a_species_own_row_the_last_word(agent, mode, own):
    agent.ok(SPECIES, "import", content="Apistogramma borellii\nApistogramma agassizii\nCleithracara maronii")
    rows = 'Species,Points\nCichlidae,10\n"Apistogramma, all",20\nApistogramma agassizii,5'
    proposal = agent.ok(SPECIES, "import", content=rows, mode=mode, propose=True)
    assert approve(agent, proposal)["stale"] == []
    for name, value in {"Apistogramma borellii": 20, "Apistogramma agassizii": own, "Cleithracara maronii": 10}.items():
        assert [each["new"] for each in proposal["changes"] if each["canonical_name"] == name] == [value]
        assert agent.get(name)["base_points"] == value


@on_ours
def test_a_proposed_insight_is_shown_whole_and_does_not_replace_newer_research(agent, db):
    def submit(low, **options):
        value = {"min": low, "max": 25, "unit": "°C", "note": "Cooler in winter"}
        insight = {"claim_type": "temperature", "claim_value": value, "confidence": 1, "methodology": "extraction"}
        source = {"url": "https://example.org/a", "title": "A", "accessed_date": "2026-01-06"}
        return agent.ok(
            CURATE, "submit_insights", group_id=PANDA, insights=[insight | {"sources": [source]}], **options
        )

    submit(18)
    proposal = submit(19, propose=True)
    (change,) = proposal["changes"]
    assert change["old"].startswith("18") and change["new"].endswith("Cooler in winter – from https://example.org/a")
    submit(20)
    assert approve(agent, proposal)["stale"] == [0]


@on_ours
def test_proposed_records_name_no_member_and_are_not_stored_twice(agent, db):
    first, second = (agent.ok(SPECIES, "import", kind="submissions", content=RECORDS, propose=True) for _ in range(2))
    assert "Ada" not in str([first, agent.ok(CURATE, "cards", proposal_id=1)])
    assert (approve(agent, first)["stale"], approve(agent, second)["stale"]) == ([], [0, 1])
    assert db.value("SELECT count(*) FROM submissions WHERE member_name = 'Ada Q'") == 2


@on_ours
def test_a_proposal_has_a_limit_and_counts_as_a_bulk_write(db, monkeypatch):
    monkeypatch.setattr(limits, "PROPOSAL_ITEMS", 1)
    with connect(db, bulk_per_minute=2) as agent:
        assert agent.faulty_fields(SPECIES, "batch", items=points(PANDA, OSCAR), propose=True) == ["propose"]
        agent.ok(SPECIES, "update", group_id=PANDA, base_points=5, propose=True)
        agent.refused("RATE_LIMITED", SPECIES, "update", group_id=OSCAR, base_points=5, propose=True)


@on_portal
def test_under_propose_only_a_write_is_a_proposal_or_forbidden(db, tmp_path):
    with connect(db, propose_only=True, data_dir=tmp_path) as agent:
        before = catalogue(db)
        assert agent.ok(SPECIES, "update", group_id=PANDA, base_points=5, propose=False)["proposal_id"] == 1
        assert agent.ok(CURATE, "queue_research", group_id=PANDA)["changes"][0]["rows"]
        for forbidden in (
            {"operation": "decide", "proposal_id": 1, "approve": True},
            {"operation": "undo", "change_id": 1},
            {"operation": "sync", "source": "gbif"},
            {"operation": "claim_research"},
            {"operation": "load_checklist", "source": "x", "remove": True},
        ):
            agent.refused("FORBIDDEN", CURATE, "batch", items=[forbidden])
            assert forbidden["operation"] not in agent.ok(CURATE, "help")["operations"]
            agent.refused("FORBIDDEN", CURATE, forbidden.pop("operation"), **forbidden)
        agent.refused("FORBIDDEN", SPECIES, "export", path="list.html")
        agent.refused("FORBIDDEN", NAMES, "reconcile", content="Oscar", output_path="out.csv")
        assert not agent.ok(CURATE, "cards", proposal_id=1)["may_decide"] and catalogue(db) == before


@on("postgres")
def test_replicas_share_proposals_and_only_one_of_them_decides(db, tmp_path):
    tokens = {"SPECIES_MCP_TOKEN": "chair:one", "SPECIES_MCP_PROPOSE_TOKEN": "helper:two"}
    insight = {
        "claim_type": "diet",
        "claim_value": {"text": "Worms"},
        "confidence": 1,
        "methodology": "model_inference",
    }
    with http_servers(db, tmp_path, count=2, **tokens) as servers, ThreadPoolExecutor() as pool:
        proposal = servers[0].ok(CURATE, "submit_insights", token="two", group_id=PANDA, insights=[insight])
        assert proposal["changes"][-1]["new"] == "Worms"
        decision = {"proposal_id": proposal["proposal_id"], "approve": True}
        assert servers[1].call(CURATE, "decide", token="two", **decision)["error_code"] == "FORBIDDEN"
        answers = pool.map(lambda server: server.call(CURATE, "decide", token="one", **decision), servers)
        assert sorted(each.get("error_code", "") for each in answers) == ["", "CONFLICT"]
        (change,) = servers[1].ok(CURATE, "history", token="two")["results"]
    assert (change["proposed_by"], change["approved_by"]) == ("helper", "chair")
    assert db.sql("SELECT researcher FROM mcp_insight") == [("helper",)]


@on_ours
def test_an_item_for_the_entry_that_a_swap_took_away_says_so(agent):
    proposal = agent.ok(
        CURATE,
        "batch",
        items=[{"operation": "merge", **MERGE}, *({"tool": SPECIES, **each} for each in points(SWORDTAIL))],
        propose=True,
    )
    assert "the other way round" in approve(agent, proposal, swap=[0])["why_stale"]["1"]
