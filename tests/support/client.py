"""A real MCP client, behind a synchronous face."""

import json
import sys
from contextlib import ExitStack, contextmanager

from anyio.from_thread import start_blocking_portal
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from mcp.types import Implementation

from species_mcp.library import Catalogue
from species_mcp.protocol.app import build_server
from species_mcp.settings import Settings

SPECIES, NAMES, CURATE = "manage_species", "manage_names", "curate_taxonomy"
COMMAND = [sys.executable, "-m", "species_mcp"]


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def run(self, method, *arguments, **options):
        return self.portal.call(lambda: getattr(self.client, method)(*arguments, **options))

    def call(self, tool, operation, /, **arguments):
        result = self.run("call_tool_mcp", tool, {"operation": operation, **arguments})
        body = result.structuredContent
        assert json.loads(result.content[0].text) == body
        assert result.isError is not body["success"]
        assert body.get("error_code") != "INTERNAL_ERROR", body
        return body

    def ok(self, tool, operation, /, **arguments):
        body = self.call(tool, operation, **arguments)
        assert body["success"], body
        return body

    def refused(self, code, tool, operation, /, **arguments):
        body = self.call(tool, operation, **arguments)
        assert body.get("error_code") == code, body
        return body

    def faulty_fields(self, tool, operation, /, **arguments):
        errors = self.refused("VALIDATION_ERROR", tool, operation, **arguments)["details"]["errors"]
        return sorted(error["field"] for error in errors)

    def get(self, species):
        key = "group_id" if isinstance(species, int) else "species"
        return self.ok(SPECIES, "get", **{key: species})["species"]

    def names(self, species, kind):
        return [name[f"{kind}_name"] for name in self.get(species)[f"{kind}_names"]]

    def name_id(self, species, kind, text):
        return next(n[f"{kind}_name_id"] for n in self.get(species)[f"{kind}_names"] if n[f"{kind}_name"] == text)

    def found(self, **filters):
        results = self.ok(SPECIES, "search", **filters)["results"]
        return [f"{row['canonical_genus']} {row['canonical_species_name']}" for row in results]

    def create(self, name, species_type="Fish", program_class="Miscellaneous", **fields):
        genus, epithet = name.split(" ", 1)
        fields |= {"species_type": species_type, "program_class": program_class}
        return self.ok(SPECIES, "create", canonical_genus=genus, canonical_species_name=epithet, **fields)

    def undo(self, change):
        return self.ok(CURATE, "undo", change_id=change["change_id"])

    def read(self, uri):
        return json.loads(self.run("read_resource", uri)[0].text)


@contextmanager
def connect_to(transport, **options):
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        client = Client(transport, client_info=Implementation(name="tests", version="1"), **options)
        stack.enter_context(portal.wrap_async_context_manager(client))
        yield Agent(portal, client)


def connect(db, **settings):
    """A server in this process. Never call two at once: FastMCP has one lock, which two event loops cannot share."""
    return connect_to(build_server(Catalogue(Settings(db=db and str(db), **settings))))


def connect_over_stdio(*arguments, command=None, env=None, cwd=None):
    program, *words = map(str, [*(command or [*COMMAND, "serve"]), *arguments])
    return connect_to(
        StdioTransport(program, words, env=env, cwd=cwd and str(cwd), keep_alive=False, log_file=sys.__stderr__)
    )
