"""The `species-mcp` command."""

from species_mcp.cli.grammar import main

__all__ = ["main"]
