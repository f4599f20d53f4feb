"""`sync`, against a loopback server with constructed bodies, and with recordings where they are present."""

import asyncio
import json
import logging
import os
import socket
import socketserver
import threading
import time
from itertools import pairwise

import pytest
from mcp import McpError

from species_mcp import limits
from species_mcp.cli import main
from tests.benchmarks.data import MISSING, SHARED
from tests.conftest import TOKEN
from tests.support.client import CURATE, SPECIES, connect
from tests.support.databases import BRONZE, KRIB, OSCAR, PANDA, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on, on_ours, on_portal
from tests.support.services import Reply, gbif_match, red_list, worms_record

RECORDINGS = SHARED / "authorities" / "responses"


def tally(report):
    return [report[key] for key in ("checked", "updated", "not_found", "failed", "remaining")]


def suggestions(agent, check):
    return agent.ok(CURATE, "audit", checks=[check], min_certainty="low")["results"]


def test_iucn_updates_are_one_change_and_every_attempt_is_logged(agent, authorities):
    authorities.answer = red_list({"Corydoras panda": "LR/nt", "Lobotes ocellatus": "LC", "Danio rerio": None})
    before = agent.get(PANDA)
    report = agent.ok(CURATE, "sync", source="iucn", group_ids=[PANDA, OSCAR, ZEBRA, KRIB])
    assert tally(report) == [4, 2, 2, 0, 0] and {each.headers["Authorization"] for each in authorities.requests} == {
        TOKEN
    }
    panda = agent.get(PANDA)
    assert [panda[f"iucn_{field}"] for field in ("redlist_category", "population_trend", "taxon_id")] == [
        "NT",
        "Decreasing",
        100,
    ]
    assert panda["iucn_redlist_url"] == "https://example.org/species/0" and panda["iucn_last_synced_at"].endswith("Z")
    details = {each["group_id"]: each["error_message"] for each in agent.read("species://iucn/sync-log")}
    assert "LR/nt" in details[PANDA] and "Lobotes" in details[OSCAR] and "regional" in details[ZEBRA]
    assert (
        agent.read("species://iucn/statistics")["with_iucn_data"] == 3
        and len(agent.read("species://iucn/missing")) == 8
    )
    assert [each["group_id"] for each in agent.read("species://iucn/by-category/nt")] == [PANDA]
    certainties = {each["group_ids"][0]: each["certainty"] for each in suggestions(agent, "missing_iucn")}
    assert (certainties[ZEBRA], certainties[BRONZE], PANDA in certainties) == ("low", "medium", False)
    assert len(agent.ok(CURATE, "history")["results"]) == 1
    agent.undo(report)
    assert agent.get(PANDA) == before and agent.get(OSCAR)["iucn_redlist_category"] is None


@on_ours
def test_another_species_status_is_never_borrowed(agent, db, authorities):
    for name in ("Corydoras aeneus", "Danio albolineatus pulcher", "Lobotes ocellatus"):
        db.insert("species_scientific_name", group_id=PANDA, scientific_name=name)
    authorities.answer = red_list(
        {"Corydoras aeneus": "LC", "Danio albolineatus pulcher": "LC", "Danio rerio": "nt", "Lobotes ocellatus": "EN"}
    )
    assert tally(agent.ok(CURATE, "sync", source="iucn", group_ids=[PANDA, ZEBRA]))[:3] == [2, 0, 2]


@on_ours
def test_it_resumes_with_the_unchecked_and_then_the_stalest(agent, db, authorities):
    authorities.answer = red_list({})
    agent.create("Ancistrus sp. L144")
    for group_id, at in ((PANDA, "2020-02-01 00:00:00"), (BRONZE, "2019-02-01T00:00:00.000Z")):
        db.sql("UPDATE species_name_group SET iucn_last_synced_at = ? WHERE group_id = ?", at, group_id)
    preview = agent.ok(CURATE, "sync", source="iucn", preview=True)
    assert [each["group_id"] for each in preview["results"]] == [
        *range(3, 12),
        BRONZE,
        PANDA,
    ] and not authorities.requests
    assert [tally(agent.ok(CURATE, "sync", source="iucn", limit=6))[::4] for _ in range(3)] == [[6, 5], [5, 0], [0, 0]]
    assert agent.ok(CURATE, "sync", source="iucn", stale_days=0, preview=True)["checked"] == 11


@on_portal
@pytest.mark.parametrize(
    "reply",
    [
        Reply(500),
        Reply(404, b"<html>"),
        Reply(200, b"<html>"),
        Reply(200, {}),
        Reply(204),
        Reply(302, None, [("Location", "/x")]),
        Reply(delay=2),
    ],
    ids=["500", "html 404", "html 200", "other shape", "204", "redirect", "time-out"],
)
def test_an_outage_is_no_miss_and_erases_nothing(db, authorities, reply):
    fine = red_list({"Corydoras panda": "NT"})
    authorities.answer = lambda request: reply if "helleri" in str(request.query) else fine(request)
    with connect(db, sync_timeout=1.5) as agent:
        before = agent.get(SWORDTAIL_TYPO)
        assert tally(agent.ok(CURATE, "sync", source="iucn", group_ids=[PANDA, SWORDTAIL_TYPO])) == [2, 1, 0, 1, 1]
        assert agent.get(SWORDTAIL_TYPO) == before
    assert db.sql("SELECT status FROM iucn_sync_log ORDER BY id")[1:] == [("success",), ("api_error",)]
    assert len(authorities.requests) <= 6


@on_ours
def test_a_service_that_is_down_is_soon_left_alone(agent, authorities):
    assert "SPECIES_MCP_GBIF_URL" in agent.refused("UPSTREAM_ERROR", CURATE, "sync", source="gbif")["error"]
    assert len(authorities.requests) == 15
    assert agent.ok(CURATE, "sync", source="gbif", preview=True)["results"][0]["group_id"] == 6


@on_ours
def test_a_missing_or_refused_token_says_what_to_do_and_never_shows(db, authorities, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    authorities.answer = lambda request: Reply(401, {"error": f"Unauthorized {TOKEN}"})
    for token in (TOKEN, f"{TOKEN}\nX", ""):
        monkeypatch.setenv("IUCN_API_TOKEN", token)
        with connect(db) as agent:
            refusal = agent.refused("UPSTREAM_ERROR", CURATE, "sync", source="iucn")
        assert "IUCN_API_TOKEN" in refusal["error"] and TOKEN not in f"{refusal}{caplog.text}{db.state()}"
    assert len(authorities.requests) == 1


@on_ours
def test_retry_after_and_the_pause_are_honoured(db, authorities):
    replies = [
        Reply(429, None, [("Retry-After", "1")]),
        *[gbif_match("Aus bus")] * 2,
        Reply(429, None, [("Retry-After", "900")]),
    ]
    authorities.answer = lambda request: replies.pop(0)
    with connect(db, sync_pace=1) as agent:
        report = agent.ok(CURATE, "sync", source="gbif")
    gaps = [later.at - earlier.at for earlier, later in pairwise(authorities.requests)]
    assert (tally(report), report["retry_after"]) == ([3, 2, 0, 1, 9], 900) and gaps[0] >= 1 and min(gaps) >= 0.1


@on_portal
def test_no_lock_is_held_across_a_request(agent, db, authorities):
    answer = red_list({"Corydoras panda": "NT", "Corydoras aeneus": "LC"})

    def rename_meanwhile(request):
        db.sql("UPDATE species_name_group SET canonical_species_name = 'schultzei' WHERE group_id = ?", BRONZE)
        return answer(request)

    authorities.answer = rename_meanwhile
    assert "renamed" in agent.ok(CURATE, "sync", source="iucn", limit=2)["warnings"][0]
    assert [agent.get(each)["iucn_redlist_category"] for each in (PANDA, BRONZE)] == ["NT", None]


@on_ours
def test_a_cancelled_sync_keeps_what_it_had_and_asks_no_more(agent, authorities):
    authorities.answer = lambda request: (
        gbif_match("Aus bus") if len(authorities.requests) < 3 else Reply(503, None, [("Retry-After", "1")])
    )
    reported = []

    async def cancel_while_it_waits():
        async def note(done, total, message):
            reported.append(total)

        request_id = agent.client.session._request_id
        call = asyncio.create_task(
            agent.client.call_tool_mcp(CURATE, {"operation": "sync", "source": "gbif"}, progress_handler=note)
        )
        while len(authorities.requests) < 3:
            await asyncio.sleep(0.01)
        await agent.client.cancel(request_id)
        with pytest.raises(McpError, match="cancelled"):
            await call

    agent.portal.call(cancel_while_it_waits)
    time.sleep(1.3)
    assert len(authorities.requests) == 3 and reported[0] == 11
    assert agent.ok(CURATE, "sync", source="gbif", preview=True)["checked"] == 9


@on("ours", "postgres")
def test_gbif_only_records_names(agent, authorities):
    # A name that GBIF lacks is reported only if the taxonomy lacks it too.
    fish = agent.create("Danio fictus")["group_id"]
    plant = agent.create("Anubias ficta", "Plant", "Anubias & Lagenandra")["group_id"]
    answers = {
        "Corydoras panda": gbif_match("Corydoras panda", "Hoplisoma panda"),
        "Danio fictus": gbif_match("Danio", kind="HIGHERRANK", rank="GENUS"),
        "Pelvicachromis pulcher": gbif_match("Pelvicachromis pulchra", kind="VARIANT"),
        "Anubias ficta": {"diagnostics": {"matchType": "NONE", "confidence": 100}},
    }
    authorities.answer = lambda request: answers[request.query["scientificName"][0]]
    names = agent.found()
    for _ in range(2):
        report = agent.ok(CURATE, "sync", source="gbif", group_ids=[PANDA, fish, KRIB, plant])
    assert tally(report) == [4, 2, 2, 0, 0] and "change_id" not in report and agent.found() == names
    assert {each.query["kingdom"][0] for each in authorities.requests} == {"Animalia", "Plantae"}
    assert all(each.query["checklistKey"] and "Authorization" not in each.headers for each in authorities.requests)
    for odd in ({}, {"usage": {"rank": "SPECIES"}}):
        answers["Corydoras panda"] = {"diagnostics": {"matchType": "EXACT"}, **odd}
        agent.refused("UPSTREAM_ERROR", CURATE, "sync", source="gbif", group_id=PANDA)
    (outdated,) = (each for each in suggestions(agent, "outdated_name") if "GBIF" in str(each["reasons"]))
    assert outdated["group_ids"] == [PANDA]
    assert outdated["certainty"] == "medium" and "GBIF (checked 20" in outdated["reasons"][0]
    unknown = {each["group_ids"][0]: "fix" in each for each in suggestions(agent, "unknown_name")}
    assert unknown == {KRIB: True, plant: False, fish: False}


@on_ours
@pytest.mark.parametrize("drops_misses", [False, True])
def test_worms_answers_are_never_paired_with_the_wrong_names(agent, authorities, drops_misses):
    records = {
        "Astronotus ocellatus": [
            worms_record("Astronotus ocellatus", "Aus bus", kingdom="Plantae"),
            worms_record("Astronotus ocellatus"),
        ],
        "Danio rerio": [worms_record("Danio (Danio) rerio", "Brachydanio rerio")],
    }

    def answer(request):
        found = [records.get(name) for name in request.query["scientificnames[]"]]
        return Reply(204) if not any(found) else [each for each in found if each or not drops_misses]

    authorities.answer = answer
    assert tally(agent.ok(CURATE, "sync", source="worms", group_ids=[PANDA, OSCAR, ZEBRA])) == [3, 2, 1, 0, 0]
    assert len(authorities.requests) == (4 if drops_misses else 1) and authorities.requests[0].query["marine_only"] == [
        "false"
    ]
    outdated = suggestions(agent, "outdated_name")
    assert [each["names"] for each in outdated if "WoRMS" in str(each["reasons"])] == [["Danio rerio"]]
    assert not suggestions(agent, "unknown_name")


@on_ours
def test_a_gbif_tie_is_doubt_and_an_infraspecific_name_is_a_match(agent, authorities):
    def answer(request):
        (name,) = request.query["scientificName"]
        if " var. " in name:
            return gbif_match(name.replace(" var.", ""), rank="INFRASPECIFIC_NAME")
        found = gbif_match(name.split()[0], kind="HIGHERRANK", rank="GENUS")
        if request.query.get("verbose") == ["true"]:
            found["diagnostics"]["alternatives"] = [
                gbif_match("Corydoras panda"),
                gbif_match("Corydoras panda", "Aus bus"),
            ]
        return found

    authorities.answer = answer
    nana = agent.create("Anubias barteri var. nana", "Plant", "Anubias & Lagenandra")["group_id"]
    results = agent.ok(CURATE, "sync", source="gbif", group_ids=[PANDA, BRONZE, nana])["results"]
    assert [(each["status"], each.get("detail")) for each in results] == [
        ("updated", "doubtful"),
        ("not_found", None),
        ("updated", None),
    ]


@on_ours
def test_a_worms_batch_that_times_out_is_split_and_a_trinomial_needs_no_rank_word(db, authorities):
    def answer(request):
        names = request.query["scientificnames[]"]
        return Reply(body=[[worms_record(name.replace(" var.", ""))] for name in names], delay=len(names) > 6)

    authorities.answer = answer
    with connect(db, sync_timeout=0.3) as agent:
        agent.create("Anubias barteri var. nana", "Plant", "Anubias & Lagenandra")
        assert tally(agent.ok(CURATE, "sync", source="worms")) == [12, 12, 0, 0, 0]
    assert [len(each.query["scientificnames[]"]) for each in authorities.requests] == [12, 6, 6]


@on_ours
def test_iucn_must_answer_for_the_species_asked_and_its_version_is_kept(agent, authorities):
    listed = red_list({"Corydoras panda": "NT", "Corydoras aeneus": "LC", "Danio rerio": "EN"})

    def answer(request):
        body = listed(request)
        if request.query.get("species_name") == ["aeneus"]:
            body["taxon"]["scientific_name"] = "Corydoras venezuelanus"
        return body | {"sis_taxon_id": 7} if request.path.endswith("assessment/4") else body

    authorities.answer = answer
    report = agent.ok(CURATE, "sync", source="iucn", group_ids=[PANDA, BRONZE, ZEBRA])
    assert tally(report)[:4] == [3, 1, 1, 1] and "venezuelanus" in report["results"][1]["detail"]
    assert [agent.get(each)["iucn_redlist_category"] for each in (PANDA, BRONZE, ZEBRA)] == ["NT", None, None]
    assert (
        agent.get(PANDA)["iucn_redlist_version"]
        == agent.read("species://iucn/statistics")["red_list_version"]
        == "2026-2"
    )


@on_ours
def test_through_a_tool_it_stops_in_time_and_can_go_on(agent, authorities, monkeypatch):
    monkeypatch.setattr(limits, "SYNC_CALL_SECONDS", 0.5)
    monkeypatch.setattr(limits, "SYNC_GRACE_SECONDS", 0.5)
    authorities.answer = lambda request: Reply(body=gbif_match(request.query["scientificName"][0]), delay=0.2)
    report = agent.ok(CURATE, "sync", source="gbif")
    assert 0 < report["checked"] <= 3 and report["remaining"] == 11 - report["updated"]
    for source in ("gbif", "worms"):
        authorities.requests, authorities.answer = [], lambda request: Reply(delay=3)
        assert "in time" in agent.refused("UPSTREAM_ERROR", CURATE, "sync", source=source)["error"]
        assert len(authorities.requests) == 1


@on_ours
def test_a_socks_proxy_is_used_and_one_of_another_kind_is_named(db, authorities, monkeypatch):
    """The proxy is our own, and leads every name to the stand-in."""

    class Proxy(socketserver.StreamRequestHandler):
        def handle(self):
            for answer in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
                self.request.recv(1024)
                self.wfile.write(answer)
            with socket.create_connection(("127.0.0.1", int(authorities.url.rpartition(":")[2]))) as onward:
                onward.sendall(self.request.recv(65_536))
                self.wfile.write(b"".join(iter(lambda: onward.recv(65_536), b"")))

    authorities.answer = lambda request: gbif_match("Corydoras panda")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as proxy, connect(db, gbif_url="http://gbif.invalid") as agent:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5h://127.0.0.1:{proxy.server_address[1]}")
        assert agent.ok(CURATE, "sync", source="gbif", group_id=PANDA)["updated"] == 1
        monkeypatch.setenv("ALL_PROXY", f"socks4://127.0.0.1:{proxy.server_address[1]}")
        assert "ALL_PROXY" in agent.refused("UPSTREAM_ERROR", CURATE, "sync", source="gbif")["error"]


@on_ours
def test_the_command_goes_through_the_whole_catalogue(db, authorities, capsys):
    db.add_species([f"Aus b{a}{b}us" for a in "abcdef" for b in "abcde"])
    authorities.answer = red_list({"Danio rerio": "LC"})
    assert main(["sync", "iucn", "--db", str(db)]) == 0
    assert "Checked 41 species with IUCN: 1 updated" in capsys.readouterr().out


@on_ours
@pytest.mark.skipif(not RECORDINGS.is_dir(), reason=MISSING)
@pytest.mark.parametrize(
    ("name", "files", "expected"),
    [
        ("Canis lupus", "iucn/taxon_regional_listed_first iucn/assessment_global", "updated LC"),
        ("Brugmansia versicolor", "iucn/taxon_older_shape_with_synonym iucn/assessment_null_trend", "updated"),
        ("Arenophryne rotunda", "iucn/taxon_no_latest", "not_found no current global"),
        ("Aus bus", "iucn/taxon_404", "not_found"),
        ("Felis leo", "gbif/v2_synonym_colxr", "updated synonym (Panthera leo)"),
        ("Calopteryx splendens", "gbif/v2_exact_colxr", "updated"),
        ("Aus bus", "gbif/v2_higherrank_colxr", "not_found"),
        ("Aus bus", "gbif/v2_none", "not_found"),
        ("Aus bus", "gbif/v2_ambiguous", "updated doubtful"),
        ("Coryphaena immaculata", "worms/match_names_synonym", "updated synonym (Coryphaena hippurus)"),
        ("Aus bus", "worms/by_name_204", "not_found"),
    ],
)
def test_recorded_answers_are_read(agent, authorities, name, files, expected):
    recorded = [json.loads((RECORDINGS / f"{file}.json").read_text()) for file in files.split()]
    authorities.answer = lambda request: (
        Reply(*map(recorded.pop(0).get, ("status", "body"))) if recorded else Reply(404)
    )
    agent.create(name)
    (result,) = agent.ok(CURATE, "sync", source=files.partition("/")[0], species=name)["results"]
    status, _, detail = expected.partition(" ")
    assert result["status"] == status and detail in str(result) and not recorded
    assert agent.ok(SPECIES, "get", species=name)["species"]["canonical_genus"] == name.split()[0]
