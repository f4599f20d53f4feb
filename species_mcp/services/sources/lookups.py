"""Asks an outside service about species with no lock held, and stores each answer."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from species_mcp.errors import UpstreamError
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import key_of, parse, plain_binomial
from species_mcp.nomenclature.spelling import root
from species_mcp.services.context import Backend, Editor, Reader
from species_mcp.services.sources import gbif, iucn, worms
from species_mcp.services.sources.attempts import ERROR, IUCN, NOT_FOUND, RATE_LIMITED, SUCCESS
from species_mcp.services.sources.listing_store import store_listings
from species_mcp.services.sources.listings import Listing, kingdom_of
from species_mcp.services.sources.web import Outage, TimeOut, WebService
from species_mcp.settings import Settings
from species_mcp.store import portal
from species_mcp.store.source_tables import SyncAttempt
from species_mcp.store.tables import Species
from species_mcp.times import timestamp

LABELS = {IUCN: "IUCN", "gbif": "GBIF", "worms": "WoRMS"}
_MOST_NAMES_TRIED = 4


class Lookup(NamedTuple):
    entry: Entry
    found: Outage | iucn.Assessment | iucn.Unassessed | list[Listing]
    # The other name under which IUCN has it.
    listed_as: str | None = None
    # The Red List's version, which a citation must name.
    version: str | None = None

    @property
    def status(self) -> str:
        if isinstance(self.found, Outage):
            return RATE_LIMITED if self.found.status == 429 else ERROR
        return NOT_FOUND if isinstance(self.found, iucn.Unassessed) or not self.found else SUCCESS

    @property
    def detail(self) -> str | None:
        found = self.found
        if isinstance(found, iucn.Assessment):
            notes = [f"listed as {self.listed_as}"] if self.listed_as else []
            if found.code != found.category:
                notes.append(f"assessed as {found.code}")
            return "; ".join(notes) or None
        if isinstance(found, list):
            said = [f"{each.status}{f' ({each.accepted_name})' if each.accepted_name else ''}" for each in found]
            return "; ".join(dict.fromkeys(said))[:300] if said and "accepted" not in said else None
        return str(found) if isinstance(found, Outage) else found.why


def connect(source: str, settings: Settings, check_cancelled: Callable[[], None]) -> WebService:
    if source == "gbif":
        return WebService(str(settings.gbif_url), gbif.PAUSE_SECONDS, settings, check_cancelled)
    if source == "worms":
        return WebService(str(settings.worms_url), worms.PAUSE_SECONDS, settings, check_cancelled)
    token = settings.iucn_token.get_secret_value().strip() if settings.iucn_token else ""
    if not (token and token.isascii() and token.isprintable()):
        raise UpstreamError(
            "IUCN needs a token. Get one at api.iucnredlist.org, set IUCN_API_TOKEN, and restart the server."
        )
    return WebService(str(settings.iucn_url), iucn.PAUSE_SECONDS, settings, check_cancelled, token)


def lookups(source: str, service: WebService, backend: Backend, entries: Sequence[Entry]) -> Iterator[Lookup]:
    if source == "worms":
        for start in range(0, len(entries), worms.BATCH_SIZE):
            yield from _from_worms(service, entries[start : start + worms.BATCH_SIZE])
        return
    version = cache(partial(iucn.red_list_version, service))
    for entry in entries:
        try:
            if source == IUCN:
                lookup = _from_iucn(service, backend, entry)
                yield lookup._replace(version=version()) if isinstance(lookup.found, iucn.Assessment) else lookup
            else:
                yield Lookup(entry, gbif.match(service, entry.name, kingdom_of(entry.species_type)))
        except Outage as outage:
            yield Lookup(entry, outage)


def _from_worms(service: WebService, entries: Sequence[Entry]) -> Iterator[Lookup]:
    try:
        found = worms.match(service, [entry.name for entry in entries])
    except Outage as outage:
        # One name can spoil a batch, so unless the service is plainly away each is asked for alone.
        if len(entries) > 1 and isinstance(outage, TimeOut):
            yield from _from_worms(service, entries[: len(entries) // 2])
            yield from _from_worms(service, entries[len(entries) // 2 :])
        elif len(entries) > 1 and outage.status and not outage.ends_the_run:
            yield from (lookup for entry in entries for lookup in _from_worms(service, [entry]))
        else:
            yield from (Lookup(entry, outage) for entry in entries)
    else:
        yield from map(Lookup, entries, found)


def _from_iucn(service: WebService, backend: Backend, entry: Entry) -> Lookup:
    found = iucn.assess(service, entry.name)
    if isinstance(found, iucn.Unassessed) and not found.is_listed:
        with backend.reading() as reader:
            names = _other_names(reader, entry)
        for name in names:
            other = iucn.assess(service, name)
            if isinstance(other, iucn.Assessment) or other.is_listed:
                return Lookup(entry, other, name)
    return Lookup(entry, found)


def _other_names(reader: Reader, entry: Entry) -> list[str]:
    """Lists a species' accepted name and synonyms to try at IUCN, except those that may mean another species."""
    checklists, species_type = reader.authority.checklists, entry.species_type
    known = filter(None, (entry.name, checklists.accepted_name(entry.name, species_type), *entry.scientific_names))
    names = [name for name in dict.fromkeys(known) if plain_binomial(name) and parse(name).is_formal]
    names.sort(key=lambda name: root(name.split()[1]) != root(entry.epithet))
    meanings = {name: key_of(checklists.accepted_name(name, species_type) or "") for name in names}
    own = next(filter(None, meanings.values()), "")
    usable = [
        name
        for name in names
        if key_of(name) != key_of(entry.name) and meanings[name] in ("", own)
        if all(holder.group_id == entry.group_id for holder in reader.exact_names.any_name(name))
    ]
    return usable[:_MOST_NAMES_TRIED] if plain_binomial(entry.name) else []


def store(editor: Editor, source: str, lookup: Lookup) -> bool:
    """Stores one look-up's answer. Returns False if the species was deleted or renamed meanwhile."""
    entry, found, at = lookup.entry, lookup.found, timestamp()
    species = editor.db.get(Species, entry.group_id)
    if species is None or species.name != entry.name:
        return False
    category = url = None
    if isinstance(found, iucn.Assessment):
        category, url = found.category, found.url
        editor.db.change(species, iucn_redlist_category=category, iucn_population_trend=found.trend)
        editor.db.change(species, iucn_taxon_id=found.taxon_id, iucn_last_synced_at=at)
        portal.set_assessment_url(editor.db, species, url)
    elif isinstance(found, list):
        # WoRMS lacks many valid freshwater species, so only GBIF's miss says anything of the name.
        listings = found or ([Listing(entry.name, "unknown")] if source == "gbif" else [])
        store_listings(editor.db, LABELS[source], entry.name, listings, at)
    outcome: dict[str, Any] = {"status": lookup.status, "category": category, "url": url, "detail": lookup.detail}
    editor.db.add(
        SyncAttempt(source=source, group_id=entry.group_id, name=entry.name, at=at, version=lookup.version, **outcome)
    )
    if source == IUCN:
        portal.log_attempt(editor.db, (entry.group_id, at, lookup.status, category, lookup.detail))
    return True
