"""The FastMCP object, for `fastmcp run` and `fastmcp dev`. The environment configures it."""

from species_mcp.operations.dispatch import Dispatcher
from species_mcp.protocol.app import build_server
from species_mcp.settings import load_settings

mcp = build_server(Dispatcher(load_settings()))
