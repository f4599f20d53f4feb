"""Keeps a species catalogue: an MCP server, a command line, and this library. See docs/command-line.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from species_mcp.errors import CatalogueError

if TYPE_CHECKING:
    from species_mcp.library import Catalogue, open_catalogue
    from species_mcp.nomenclature.name import Name
    from species_mcp.nomenclature.parser import parse as parse_name

__version__ = "0.2.0"
__all__ = ["Catalogue", "CatalogueError", "Name", "open_catalogue", "parse_name"]

_EXPORTS = {
    "Catalogue": ("library", "Catalogue"),
    "open_catalogue": ("library", "open_catalogue"),
    "Name": ("nomenclature.name", "Name"),
    "parse_name": ("nomenclature.parser", "parse"),
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `species-mcp --help` does not wait for SQLModel."""
    if name not in _EXPORTS:
        raise AttributeError(name)
    module, attribute = _EXPORTS[name]
    return getattr(import_module(f"species_mcp.{module}"), attribute)
