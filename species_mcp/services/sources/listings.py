"""What an outside source says of one name."""

from typing import Literal, NamedTuple

# `ambiguous` is a synonym in part only, `doubtful` is neither accepted nor placed, and `misspelt` is a service's guess.
Status = Literal["accepted", "synonym", "ambiguous", "misapplied", "doubtful", "misspelt", "unknown"]

_ACCEPTED = ("", "accepted", "valid", "accepted name", "current", "alternate representation")


class Listing(NamedTuple):
    """One name's status and accepted name in an outside source. The names are without their authors."""

    name: str
    status: Status
    accepted_name: str | None = None
    kingdom: str | None = None
    family: str | None = None


def kingdom_of(species_type: str | None) -> str | None:
    return species_type and ("Plantae" if species_type == "Plant" else "Animalia")


def status_named(text: str, *, has_other_name: bool) -> Status:
    """Translates a source's word for a status into ours, mainly by whether the row points to another name."""
    words = text.lower().replace("_", " ").strip()
    if "misappl" in words or "misident" in words:
        return "misapplied"
    if not has_other_name:
        return "accepted" if words in _ACCEPTED else "doubtful"
    if any(mark in words for mark in ("ambiguous", "parte", "partial", "doubt", "question", "uncertain")):
        return "ambiguous"
    return "doubtful" if words in ("accepted", "valid") else "synonym"
