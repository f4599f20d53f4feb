"""Streamable HTTP, against real server processes."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from fastmcp.client.transports import StreamableHttpTransport

from species_mcp import limits
from species_mcp.cli import main
from species_mcp.protocol.access import Access
from species_mcp.settings import Settings
from tests.support.client import CURATE, NAMES, SPECIES, connect_to
from tests.support.databases import OSCAR, PANDA, ZEBRA, made_up_names
from tests.support.marks import on, on_portal
from tests.support.processes import answer_in, http_servers, request

TOKENS = {"SPECIES_MCP_TOKEN": "chair:secret-one, clerk:secret-two", "SPECIES_MCP_READ_TOKEN": "secret-three"}
GET = request(SPECIES, "get", group_id=OSCAR)


@on_portal
def test_only_the_right_callers_get_in_and_the_journal_names_them(db, tmp_path):
    with http_servers(db, tmp_path, **TOKENS, SPECIES_MCP_ALLOWED_HOSTS="club.example.org") as (server,):
        assert server.http.get("/health").json() == {"status": "ok"}
        assert [server.post(GET, token).status_code for token in (None, "wrong", "chair:secret-one", "secret-on")] == [
            401
        ] * 4
        for header, value, status in [
            ("Origin", "https://example.org", 403),
            ("Origin", "null", 403),
            ("Origin", "http://127.0.0.1.example.org", 403),
            ("Host", "example.org", 403),
            ("Origin", "http://localhost:6274", 200),
            ("Host", "club.example.org", 200),
        ]:
            assert server.post(GET, "secret-one", **{header: value}).status_code == status, value
        huge = b" " * (limits.HTTP_BODY_BYTES + 1)
        assert [server.post(body, "secret-one").status_code for body in (huge, iter([huge]), b"{")] == [413, 413, 400]

        update = {"group_id": OSCAR, "base_points": 20}
        assert server.call(SPECIES, "update", token="secret-three", **update)["error_code"] == "FORBIDDEN"
        assert "update" not in server.ok(SPECIES, "help", token="secret-three")["operations"]
        assert "no data folder" in server.call(SPECIES, "export", token="secret-one", path="all.csv")["error"]
        broken = server.post(request(NAMES, "add", group_id=OSCAR, common_name="\ud800"), "secret-one")
        assert answer_in(broken)["error_code"] == "VALIDATION_ERROR"
        transport = StreamableHttpTransport(f"{server.url}/mcp", headers={"Authorization": "Bearer secret-two"})
        with connect_to(transport) as agent:
            agent.ok(SPECIES, "update", **update)
            assert agent.read("species://changes")[0]["actor"] == "clerk"
    lines = [json.loads(line) for line in server.log.read_text().splitlines() if line.startswith("{")]
    updates = [(line["actor"], line["outcome"]) for line in lines if line.get("operation") == "update"]
    assert updates == [("read-token", "FORBIDDEN"), ("clerk", "ok")] and "secret" not in server.log.read_text()


@on_portal
def test_sigterm_lets_a_write_finish_and_answer(db, tmp_path):
    with http_servers(db, tmp_path) as (server,), ThreadPoolExecutor() as pool:
        with closing(db.connect()) as portal:
            portal.execute("BEGIN IMMEDIATE")
            waiting = pool.submit(server.ok, SPECIES, "update", group_id=OSCAR, base_points=20)
            server.ok(SPECIES, "get", group_id=OSCAR)
            time.sleep(0.5)
            server.process.send_signal(signal.SIGTERM)
            time.sleep(0.7)
        assert waiting.result()["change_id"] == 1 and server.process.wait(30) == 0
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize(
    ("host", "token", "cause"), [("0.0.0.0", "", "no token"), ("::1", "a:,b", "empty"), ("::1", "a:x,b:x", "twice")]
)
def test_an_unsafe_start_is_refused_before_anything_is_touched(tmp_path, home, capsys, monkeypatch, host, token, cause):
    monkeypatch.setenv("SPECIES_MCP_TOKEN", token)
    assert main(["serve", "--db", "new.db", "--transport", "http", "--host", host]) == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())
    assert not home.exists()


def test_without_a_token_only_loopback_is_a_host():
    hosts = ["localhost:8000", "[::1]:8000", "192.0.2.1:8000", "example.org", "localhost@example.org", "", "["]
    assert list(map(Access(Settings()).allows_host, hosts)) == [True, True] + [False] * 5
    assert list(map(Access(Settings(token="x")).allows_host, hosts)) == [True] * 3 + [False] * 4


@on("postgres")
def test_two_replicas_on_one_postgresql_act_as_one(db, tmp_path):
    db.add_species(made_up_names(30))
    with http_servers(db, tmp_path, count=2) as (one, other), ThreadPoolExecutor(8) as pool:
        for turn, (writer, reader) in enumerate([(one, other), (other, one)] * 3):
            assert not reader.ok(SPECIES, "search", query=f"nickname {turn}")["results"]
            added = writer.ok(NAMES, "add", group_id=PANDA, common_name=f"Nickname {turn}")
            assert reader.ok(SPECIES, "search", query=f"nickname {turn}")["total_count"] == 1
        other.ok(CURATE, "undo", change_id=added["change_id"])
        assert one.call(CURATE, "undo", change_id=added["change_id"])["error_code"] == "CONFLICT"
        assert not one.ok(SPECIES, "search", query="nickname 5")["results"]

        def create(server, epithet):
            fields = {"canonical_genus": "Aus", "species_type": "Fish", "program_class": "Native"}
            return server.call(SPECIES, "create", canonical_species_name=epithet, **fields).get("error_code", "created")

        assert sorted(pool.map(create, [one, other] * 2, ["sp. L1", "sp. l1", "sp.L1", "SP. L1"])) == [
            "DUPLICATE"
        ] * 3 + ["created"]
        one.ok(CURATE, "queue_research", group_id=ZEBRA)
        claims = pool.map(lambda server: server.ok(CURATE, "claim_research", limit=2)["results"], [one, other] * 8)
        claimed = [each["group_id"] for some in claims for each in some]
        assert len(set(claimed)) == 32 and ZEBRA in claimed


@on_portal
def test_a_body_that_cannot_be_read_gets_400_and_a_json_rpc_error(db, tmp_path):
    template = request(SPECIES, "search", query="HERE").encode()
    nested = {depth: template.replace(b'"HERE"', b"[" * depth + b"]" * depth) for depth in (150, 300, 100_000)}
    bodies = [
        b"[" * 100_000,
        b'{"a":' * 100_000,
        nested[100_000],
        b"\xff",
        b"",
        nested[300],
        b"[]",
        b'{"id": "\\ud800"}',
    ]
    with http_servers(db, tmp_path) as (server,):
        answers = [(each.status_code, each.json()["error"]["code"]) for each in map(server.post, bodies)]
        assert answers == [(400, -32700)] * 5 + [(400, -32600)] * 3
        assert server.post(template.replace(b'"HERE"', b"9" * 5_000)).status_code == 400
        assert answer_in(server.post(nested[150]))["error_code"] == "VALIDATION_ERROR"
