"""What a client is told about the server, and the hooks into FastMCP."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing

import pytest
from mcp import McpError

from species_mcp.library import Catalogue
from species_mcp.protocol.app import build_server
from species_mcp.settings import Settings
from tests.conftest import ROOT
from tests.support.client import CURATE, NAMES, SPECIES, connect_over_stdio, connect_to
from tests.support.databases import OSCAR
from tests.support.marks import on_ours, on_portal

SNAPSHOT = ROOT / "tests" / "tools.json"


def advertised(agent):
    return [tool.model_dump(exclude_none=True, by_alias=True) for tool in agent.run("list_tools")]


@on_ours
def test_the_schemas_are_the_reviewed_ones(agent):
    """After a deliberate change, run with UPDATE_SNAPSHOT=1 and read the difference."""
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(json.dumps(advertised(agent), indent=1) + "\n")
    assert advertised(agent) == json.loads(SNAPSHOT.read_text())


@on_ours
def test_the_schemas_are_small_and_portable(agent):
    tools = advertised(agent)
    text = json.dumps(tools, separators=(",", ":"))
    assert len(text) < 16_000 and not re.search(r'"(anyOf|oneOf|allOf|\$ref|default|additionalProperties)"', text)
    assert [tool["name"] for tool in tools] == [SPECIES, NAMES, CURATE]
    for tool in tools:
        assert tool["inputSchema"]["required"] == ["operation"] and "outputSchema" not in tool
        assert len(tool["description"]) <= 2048
        assert tool["annotations"]["destructiveHint"] and not tool["annotations"]["readOnlyHint"]


@on_ours
def test_the_greeting_has_instructions_and_promises_no_tasks(agent):
    greeting = agent.client.initialize_result
    assert "preview" in greeting.instructions and len(greeting.instructions) <= 2048
    assert greeting.capabilities.tasks is None and greeting.capabilities.completions is not None


@on_ours
def test_no_task_runner_is_started(db):
    server = build_server(Catalogue(Settings(db=str(db))))
    with connect_to(server) as agent:
        assert agent.found(query="oscar") and server.docket is None


def test_importing_the_server_is_silent_and_touches_nothing(tmp_path, home):
    script = "import sys, species_mcp.server; assert 'alembic' not in sys.modules"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (imported.returncode, imported.stdout, imported.stderr) == (0, "", "") and not list(tmp_path.iterdir())
    assert not home.exists()


@on_ours
def test_fastmcp_can_run_the_server_file(db):
    command = [sys.executable, "-c", "from fastmcp.cli import app; app()", "run", ROOT / "species_mcp" / "server.py"]
    with connect_over_stdio("--no-banner", command=command, env={"SPECIES_MCP_DB": str(db)}) as agent:
        assert agent.found(query="oscar") == ["Astronotus ocellatus"]


@on_portal
def test_a_cancelled_batch_stores_nothing(agent, db):
    items = [{"operation": "add", "group_id": OSCAR, "common_name": "Never stored"}]

    async def cancel_while_it_waits_for_the_lock():
        request_id = agent.client.session._request_id
        call = asyncio.create_task(agent.client.call_tool_mcp(NAMES, {"operation": "batch", "items": items}))
        await asyncio.sleep(0.2)
        await agent.client.cancel(request_id)
        with pytest.raises(McpError, match="cancelled"):
            await call

    with closing(db.connect()) as portal:
        portal.execute("BEGIN IMMEDIATE")
        agent.portal.call(cancel_while_it_waits_for_the_lock)
    time.sleep(0.2)
    agent.ok(SPECIES, "update", group_id=OSCAR, base_points=5)
    assert agent.names(OSCAR, "common") == ["Oscar"]


@on_ours
def test_an_unexpected_failure_shows_no_traceback(agent, monkeypatch):
    monkeypatch.setattr("species_mcp.operations.species.species_detail", None)
    result = agent.run("call_tool_mcp", SPECIES, {"operation": "get", "group_id": OSCAR})
    assert result.isError and result.structuredContent["error_code"] == "INTERNAL_ERROR"
    assert "NoneType" not in result.content[0].text
