"""The complete table. Importing a module of handlers is what declares its operations."""

from importlib import import_module

from species_mcp.operations.table import TOOLS

# In the order in which each tool lists them.
for _module in ("species", "transfer", "views", "names", "taxonomy", "auditing", "upkeep", "research", "batch", "help"):
    import_module(f"species_mcp.operations.{_module}")

__all__ = ["TOOLS"]
