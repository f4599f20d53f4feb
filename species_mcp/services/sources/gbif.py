"""GBIF's name matching, against the Catalogue of Life eXtended Release."""

from species_mcp.nomenclature.parser import key_of, parse_formal
from species_mcp.services.sources.listings import Listing, status_named
from species_mcp.services.sources.shapes import Shape, Text, shaped
from species_mcp.services.sources.web import Outage, WebService

PAUSE_SECONDS = 0.1
# Without it the service answers from its old backbone, which is frozen.
_CHECKLIST = "7ddf754f-d193-4cc9-b351-99906754a03b"
_RANKS = ("SPECIES", "SUBSPECIES", "VARIETY", "FORM", "INFRASPECIFIC_NAME")


class _Name(Shape):
    name: Text = ""
    canonicalName: Text = ""
    rank: Text = ""
    status: Text = ""

    @property
    def bare(self) -> str:
        # The canonical name leaves out "var.", which a plant's name needs.
        full = parse_formal(self.name).canonical
        return full if not self.canonicalName or key_of(full) == key_of(self.canonicalName) else self.canonicalName


class _Alternative(Shape):
    usage: _Name | None = None


class _Diagnostics(Shape):
    matchType: Text
    note: Text = ""
    alternatives: list[_Alternative] | None = None


class _Match(Shape):
    diagnostics: _Diagnostics
    usage: _Name | None = None
    acceptedUsage: _Name | None = None
    classification: list[_Name] | None = None


def match(service: WebService, name: str, kingdom: str | None) -> list[Listing]:
    """Looks a name up at GBIF.

    It ignores GBIF's confidence, which is 100 for no match and above 90 for a mere genus.
    """
    parameters = {"scientificName": name, "checklistKey": _CHECKLIST, "verbose": "true"}
    parameters |= {"kingdom": kingdom} if kingdom else {}
    found = shaped(_Match, service.get("v2/species/match", parameters).body)
    kind, usage = found.diagnostics.matchType, found.usage
    # A tie between species is answered with their common ancestor. Only the alternatives show that the name exists.
    rivals = {key_of(each.usage.bare) for each in found.diagnostics.alternatives or () if each.usage}
    is_tied = kind == "HIGHERRANK" and key_of(name) in rivals
    if is_tied or kind == "AMBIGUOUS" or found.diagnostics.note.startswith("Multiple equal matches"):
        return [Listing(name, "doubtful")]
    if kind in ("NONE", "HIGHERRANK", "PARTIAL") or (usage and usage.rank and usage.rank not in _RANKS):
        return []
    if kind not in ("EXACT", "VARIANT", "FUZZY", "CANONICAL") or usage is None or " " not in usage.bare:
        raise Outage("its answer did not have the documented form", status=200)
    ranks = {each.rank: each.name for each in found.classification or ()}
    place = ranks.get("KINGDOM"), ranks.get("FAMILY")
    accepted = found.acceptedUsage.bare if found.acceptedUsage and found.acceptedUsage.rank in _RANKS else None
    if key_of(usage.bare) != key_of(name):
        return [Listing(name, "misspelt", usage.bare, *place)]
    if accepted and key_of(accepted) == key_of(name):
        return [Listing(name, "accepted", None, *place)]
    return [Listing(name, status_named(usage.status, has_other_name=accepted is not None), accepted, *place)]
