"""The FastMCP object, for `fastmcp run` and `fastmcp dev`. The environment configures it."""

from species_mcp.library import Catalogue
from species_mcp.protocol.app import build_server
from species_mcp.settings import load_settings

mcp = build_server(Catalogue(load_settings()))
