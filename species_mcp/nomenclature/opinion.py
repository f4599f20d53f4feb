"""What an outside source holds a name to mean."""

from typing import NamedTuple

_PLANT_KINGDOMS = ("plant", "chromista", "viridiplantae")
_ANIMAL_KINGDOMS = ("animal", "metazoa")


class Opinion(NamedTuple):
    source: str
    dated: str
    # A name that has been used for more than one species has several of these, or one that is not certain.
    accepted: tuple[str, ...]
    is_certain: bool
    kingdom: str | None = None
    family: str | None = None


def fits_kingdom(kingdom: str | None, species_type: str | None) -> bool:
    """True if a kingdom suits a species type, or either is unknown. A plant and an animal may share a name."""
    fitting = _PLANT_KINGDOMS if species_type == "Plant" else _ANIMAL_KINGDOMS
    return not (kingdom and species_type) or kingdom.lower().startswith(fitting)
