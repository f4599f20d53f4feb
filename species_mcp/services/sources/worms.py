"""The World Register of Marine Species, which also holds FishBase's freshwater fishes."""

from collections.abc import Sequence
from typing import Any

from rapidfuzz import fuzz

from species_mcp.nomenclature.parser import key_of, parse_formal
from species_mcp.services.sources.listings import Listing, status_named
from species_mcp.services.sources.shapes import Id, Shape, Text, shaped
from species_mcp.services.sources.web import Outage, Parameters, WebService

PAUSE_SECONDS = 0.3
BATCH_SIZE = 25
_LIKE_THE_REQUEST = 65


class _Record(Shape):
    AphiaID: Id
    scientificname: Text | None = None
    status: Text | None = None
    valid_AphiaID: Id | None = None
    valid_name: Text | None = None
    kingdom: Text | None = None
    family: Text | None = None


class _Records(Shape):
    records: list[_Record | None] | None


def match(service: WebService, names: Sequence[str]) -> list[list[Listing]]:
    """Looks a batch of names up at WoRMS. A batch that times out is not retried, since it would only time out again."""
    parameters: Parameters = {"scientificnames[]": names, "marine_only": "false"}
    reply = service.get("AphiaRecordsByMatchNames", parameters, expected=(200, 204), retries_time_outs=len(names) == 1)
    if reply.status == 204:
        return [[] for _ in names]
    if not isinstance(reply.body, list) or len(reply.body) != len(names):
        raise Outage("its answer did not have one list for each name", status=200)
    return [_listings(name, records) for name, records in zip(names, reply.body, strict=True)]


def _listings(name: str, body: Any) -> list[Listing]:
    """Converts WoRMS' records for one name into listings. Homonyms come as several records, and all are kept."""
    exact, near = [], []
    for record in filter(None, shaped(_Records, {"records": body}).records or ()):
        found, valid = (
            parse_formal(record.scientificname or "").canonical,
            parse_formal(record.valid_name or "").canonical,
        )
        # A key has no rank word, which WoRMS may leave out of a trinomial.
        is_above = key_of(found).count(" ") < key_of(name).count(" ") or " " not in found
        if record.status in ("deleted", "quarantined") or is_above:
            continue
        place = record.kingdom, record.family
        if key_of(found) != key_of(name):
            if fuzz.ratio(key_of(found), key_of(name)) < _LIKE_THE_REQUEST:
                raise Outage("it answered with a name unlike the one asked for", status=200)
            near.append(Listing(name, "misspelt", found, *place))
        elif record.valid_AphiaID != record.AphiaID and key_of(valid) == key_of(name):
            exact.append(Listing(name, "accepted", None, *place))
        else:
            is_moved = record.valid_AphiaID not in (None, record.AphiaID) and " " in valid
            exact.append(
                Listing(
                    name,
                    status_named(record.status or "?", has_other_name=is_moved),
                    valid if is_moved else None,
                    *place,
                )
            )
    return exact or near[:3]
