"""The stdio transport, and a read-only server."""

import json
import signal
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from species_mcp.operations import TOOLS
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import OSCAR
from tests.support.marks import on, on_portal
from tests.support.processes import StdioServer, request


@on_portal
def test_every_line_is_answered(db):
    template = request(NAMES, "add", group_id=OSCAR, common_name="HERE").encode()
    with StdioServer("--db", db) as server:
        spoilt = [template.replace(b'"HERE"', value) for value in (rb'"a\ud800"', b'"\xff"')]
        too_deep = template.replace(b'"HERE"', b"[" * 100_000 + b"]" * 100_000)
        refusals = [(line, json.loads(template)["id"], -32600) for line in spoilt]
        refusals += [(b"{", None, -32700), (too_deep, None, -32700), (b'{"id": 5}', 5, -32600)]
        refusals += [(b"[" * 100_000, None, -32700), (template.replace(b'"HERE"', b"[" * 300 + b"]" * 300), 1, -32600)]
        for line, request_id, code in refusals:
            server.write(line)
            refusal = server.receive()
            assert (refusal["id"], refusal["error"]["code"]) == (request_id, code)
        assert len(server.ok(SPECIES, "get", group_id=OSCAR)["species"]["common_names"]) == 1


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
