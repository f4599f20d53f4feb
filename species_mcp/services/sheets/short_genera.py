"""Spells out a genus that a list shortens after its first mention, as in "P. wingei"."""

from itertools import islice

from species_mcp.taxonomy.built_in import Taxonomy

_GENERA_REMEMBERED = 20


class GeneraAbove:
    """Remembers the genera of a list's names, which it must be given from top to bottom."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._above: dict[str, None] = {}

    def spelt_out(self, name: str) -> str:
        """Replaces a shortened genus with the nearest one above it in which the taxonomy knows that species."""
        genus, _, rest = name.partition(" ")
        if not genus.endswith("."):
            self._above.pop(genus, None)
            self._above[genus] = None
            return name
        for whole in islice(reversed(self._above), _GENERA_REMEMBERED):
            found = self._taxonomy.identify(f"{whole} {rest}") if whole.startswith(genus[:-1]) else None
            if found and found.is_sure and found.match_kind in ("accepted", "former"):
                return f"{whole} {rest}"
        return name
