"""The IUCN Red List API, version 4."""

from typing import NamedTuple

from species_mcp.nomenclature.parser import key_of
from species_mcp.nomenclature.red_list import CATEGORY_NAMES, LOWER_RISK
from species_mcp.services.sources.shapes import Id, Shape, Text, shaped
from species_mcp.services.sources.web import Outage, OutOfTime, WebService

PAUSE_SECONDS = 0.5
_GLOBAL_SCOPE = "1"
_TRENDS = {"0": "Increasing", "1": "Decreasing", "2": "Stable", "3": "Unknown"}
# Case matters: the old "nt" is Not Threatened. The categories before 1994 have no equivalent, but for extinction.
_CATEGORIES = {code: code for code in CATEGORY_NAMES} | LOWER_RISK | {"Ex": "EX"}


class _Coded(Shape):
    code: Text


class _Summary(Shape):
    assessment_id: Id
    sis_taxon_id: Id | None = None
    year_published: Text | None = None
    latest: bool | None = None
    url: Text | None = None
    scopes: list[_Coded] | None = None


class _Taxon(Shape):
    sis_id: Id
    scientific_name: Text | None = None
    genus_name: Text | None = None
    species_name: Text | None = None
    infra_name: Text | None = None

    @property
    def name(self) -> str:
        return self.scientific_name or " ".join(filter(None, (self.genus_name, self.species_name, self.infra_name)))


class _Version(Shape):
    red_list_version: Text


class _TaxonPage(Shape):
    taxon: _Taxon
    assessments: list[_Summary]


class _Full(Shape):
    red_list_category: _Coded
    population_trend: _Coded | None = None
    sis_taxon_id: Id | None = None
    taxon: _Taxon | None = None
    url: Text | None = None


class Assessment(NamedTuple):
    category: str
    trend: str | None
    taxon_id: int
    url: str | None
    # As IUCN has it, which for an old assessment differs from the category.
    code: str


class Unassessed(NamedTuple):
    why: str
    is_listed: bool = True


def red_list_version(service: WebService) -> str | None:
    """Asks for the Red List's version. A failure gives None, so that no assessment is lost over it."""
    try:
        return shaped(_Version, service.get("information/red_list_version", attempts=1).body).red_list_version
    except (Outage, OutOfTime):
        return None


def assess(service: WebService, name: str) -> Assessment | Unassessed:
    genus, *epithets = key_of(name).split()
    written = [word for word in name.split() if word.replace("-", "") in epithets]
    parameters = dict(
        zip(("genus_name", "species_name", "infra_name"), [genus.capitalize(), *(written or epithets)], strict=False)
    )
    reply = service.get("taxa/scientific_name", parameters, expected=(200, 404))
    if reply.status == 404:
        if not (isinstance(reply.body, dict) and str(reply.body.get("error")).lower() == "not found"):
            raise Outage("it answered HTTP 404, but not as it does for an unknown name", status=404)
        return Unassessed("IUCN does not list this name", is_listed=False)
    listing = shaped(_TaxonPage, reply.body)
    if listing.taxon.name and key_of(listing.taxon.name) != key_of(name):
        return Unassessed(f"IUCN answered with another taxon, {listing.taxon.name}", is_listed=False)
    worldwide = [
        each for each in listing.assessments if any(scope.code == _GLOBAL_SCOPE for scope in each.scopes or ())
    ]
    latest = max((each for each in worldwide if each.latest), key=lambda each: each.year_published or "", default=None)
    if latest is None:
        regional = ", only regional ones" if listing.assessments and not worldwide else ""
        return Unassessed(f"IUCN has no current global assessment{regional}")
    full = shaped(_Full, service.get(f"assessment/{latest.assessment_id}").body)
    if {latest.sis_taxon_id, full.sis_taxon_id, full.taxon and full.taxon.sis_id} - {None, listing.taxon.sis_id}:
        raise Outage("it answered with the assessment of another taxon", status=200)
    code, url = full.red_list_category.code, full.url or latest.url or ""
    if code not in _CATEGORIES:
        return Unassessed(f"IUCN's category {code!r} has no current equivalent")
    trend = _TRENDS.get(full.population_trend.code) if full.population_trend else None
    taxon_id = listing.taxon.sis_id
    return Assessment(
        _CATEGORIES[code], trend, taxon_id, url if url.startswith(("https://", "http://")) else None, code
    )
