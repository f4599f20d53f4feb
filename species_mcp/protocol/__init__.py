"""Tools, resources and prompts over MCP. The only code that knows FastMCP."""

# First, so that FastMCP is imported quietly.
from species_mcp.protocol import hooks as hooks
