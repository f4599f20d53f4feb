"""An MCP server that keeps a species catalogue."""

__version__ = "0.1.0"
