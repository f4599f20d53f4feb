"""The stdio transport, and a read-only server."""

import json
import signal
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from species_mcp.operations.registry import TOOLS
from species_mcp.protocol.messages import readable
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import OSCAR
from tests.support.marks import on, on_portal
from tests.support.processes import StdioServer, request


@on_portal
def test_every_line_is_answered(db):
    template = request(NAMES, "add", group_id=OSCAR, common_name="HERE").encode()
    with StdioServer("--db", db) as server:
        for value in (rb'"a\ud800"', b'"\xff"', b"[" * 100_000 + b"]" * 100_000, b'{"a":' * 300 + b"1" + b"}" * 300):
            server.write(template.replace(b'"HERE"', value))
            assert server.receive()["result"]["structuredContent"]["details"]["errors"][0]["field"] == "common_name"
        server.write(request(SPECIES, "get", group_id=7).encode().replace(b"7", b"7" * 10_000))
        assert "out of range" in server.receive()["result"]["structuredContent"]["error"]
        for line, request_id, code in ((b"{", None, -32700), (b"[" * 100_000, None, -32700), (b'{"id": 5}', 5, -32600)):
            server.write(line)
            refusal = server.receive()
            assert (refusal["id"], refusal["error"]["code"]) == (request_id, code)
        assert len(server.ok(SPECIES, "get", group_id=OSCAR)["species"]["common_names"]) == 1


@settings(max_examples=100)
@given(
    st.recursive(
        st.text('a"\\[]{}7é') | st.integers(-(10**30), 10**30),
        lambda inner: st.lists(inner) | st.dictionaries(st.text('k["'), inner),
    )
)
def test_mending_a_message_leaves_the_rest_of_it_alone(value):
    assert json.loads(readable(json.dumps([value, "\udc00"]).encode())) == [value, "\ufffe"]


@on_portal
@pytest.mark.parametrize("ending", ["signal", "end of input"])
def test_it_finishes_its_calls_logs_each_and_stops(db, ending):
    with StdioServer("--db", db, stderr=subprocess.PIPE) as server:
        for method, params in (
            ("prompts/get", {"name": "research_species", "arguments": {"species": "Private"}}),
            ("x", {"a": "Private"}),
        ):
            server.send(method, params)
            assert "error" in server.receive()
        with closing(db.connect()) as portal:
            portal.execute("BEGIN IMMEDIATE")
            server.begin(NAMES, "add", group_id=OSCAR, common_name="Private")
            server.ok(SPECIES, "get", group_id=OSCAR)
            server.process.send_signal(signal.SIGTERM) if ending == "signal" else server.process.stdin.close()
            time.sleep(0.2)
        assert server.receive()["result"]["structuredContent"]["change_id"] == 1 and server.process.wait(30) == 0
        log = server.process.stderr.read().decode()
    calls = [
        (line["operation"], line["outcome"], line.get("change_id"))
        for line in map(json.loads, log.splitlines())
        if line["event"] == "call"
    ]
    assert calls == [("get", "ok", None), ("add", "ok", 1)] and "Private" not in log


@on("portal", "ours", "postgres")
def test_a_read_only_server_offers_and_does_only_reading(db, tmp_path):
    def contents():
        return db.state(journal=True) if db.is_postgres else Path(db.location).read_bytes()

    before = contents()
    with connect(db, read_only=True) as agent:
        for tool in agent.run("list_tools"):
            offered = tool.inputSchema["properties"]["operation"]["enum"]
            assert tool.annotations.readOnlyHint and not tool.annotations.destructiveHint
            for name, operation in TOOLS[tool.name].operations.items():
                assert (name in offered) is not operation.writes
                if operation.writes:
                    agent.refused("FORBIDDEN", tool.name, name, **operation.example)
        agent.refused("FORBIDDEN", SPECIES, "export", path="all.csv")
        assert agent.ok(CURATE, "audit")["results"] and agent.ok(SPECIES, "export", format="json")["rows"] == 11
        assert (
            agent.ok(SPECIES, "get", species="Oscar", include="insights") and not agent.ok(CURATE, "history")["results"]
        )
        for resource in agent.run("list_resources"):
            assert agent.run("read_resource", resource.uri)
    assert contents() == before and not list(tmp_path.glob("*.bak"))
