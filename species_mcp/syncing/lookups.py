"""For each authority: asking about some species, with no lock held, and then storing one answer."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from species_mcp.authorities import gbif, iucn, worms
from species_mcp.authorities.web import Outage, Service
from species_mcp.errors import UpstreamError
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import plain_binomial
from species_mcp.nomenclature.reference import Usage, is_formal, kingdom_of, reference_key
from species_mcp.nomenclature.spelling import root
from species_mcp.services.attempts import ERROR, IUCN, NOT_FOUND, RATE_LIMITED, SUCCESS, Attempt, record_attempt
from species_mcp.services.catalogue import Catalogue, Editor, Library
from species_mcp.services.lookup import canonical_name
from species_mcp.services.reference_store import store_answer
from species_mcp.settings import Settings
from species_mcp.store import layout, portal
from species_mcp.store.tables import SPECIES
from species_mcp.times import timestamp

LABELS = {IUCN: "IUCN", "gbif": "GBIF", "worms": "WoRMS"}
_MOST_NAMES_TRIED = 4


class Answer(NamedTuple):
    entry: Entry
    found: Outage | iucn.Assessment | iucn.Unassessed | list[Usage]
    # The other name under which IUCN has it.
    listed_as: str | None = None

    @property
    def status(self) -> str:
        if isinstance(self.found, Outage):
            return RATE_LIMITED if self.found.status == 429 else ERROR
        return NOT_FOUND if isinstance(self.found, iucn.Unassessed) or not self.found else SUCCESS

    @property
    def detail(self) -> str | None:
        found = self.found
        if isinstance(found, iucn.Assessment):
            notes = [f"listed as {self.listed_as}"] * bool(self.listed_as) + [f"assessed as {found.code}"] * (
                found.code != found.category
            )
            return "; ".join(notes) or None
        if isinstance(found, list):
            said = [f"{each.status}{f' ({each.accepted_name})' if each.accepted_name else ''}" for each in found]
            return "; ".join(dict.fromkeys(said))[:300] if said and "accepted" not in said else None
        return str(found) if isinstance(found, Outage) else found.why


def connect(source: str, settings: Settings, check_cancelled: Callable[[], None]) -> Service:
    if source == "gbif":
        return Service(str(settings.gbif_url), gbif.PAUSE_SECONDS, settings, check_cancelled)
    if source == "worms":
        return Service(str(settings.worms_url), worms.PAUSE_SECONDS, settings, check_cancelled)
    token = settings.iucn_token.get_secret_value().strip() if settings.iucn_token else ""
    if not (token and token.isascii() and token.isprintable()):
        raise UpstreamError(
            "IUCN needs a token. Get one at api.iucnredlist.org, set IUCN_API_TOKEN, and restart the server."
        )
    return Service(str(settings.iucn_url), iucn.PAUSE_SECONDS, settings, check_cancelled, token)


def answers(source: str, service: Service, library: Library, entries: Sequence[Entry]) -> Iterator[Answer]:
    if source == "worms":
        for start in range(0, len(entries), worms.BATCH_SIZE):
            yield from _from_worms(service, entries[start : start + worms.BATCH_SIZE])
        return
    for entry in entries:
        try:
            if source == IUCN:
                yield _from_iucn(service, library, entry)
            else:
                yield Answer(entry, gbif.match(service, entry.name, kingdom_of(entry.species_type)))
        except Outage as outage:
            yield Answer(entry, outage)


def _from_worms(service: Service, entries: Sequence[Entry]) -> Iterator[Answer]:
    try:
        found = worms.match(service, [entry.name for entry in entries])
    except Outage as outage:
        # One name can spoil a batch, so unless the service is plainly away each is asked for alone.
        if len(entries) > 1 and outage.status and not outage.ends_the_run:
            yield from (answer for entry in entries for answer in _from_worms(service, [entry]))
        else:
            yield from (Answer(entry, outage) for entry in entries)
    else:
        yield from map(Answer, entries, found)


def _from_iucn(service: Service, library: Library, entry: Entry) -> Answer:
    found = iucn.assess(service, entry.name)
    if isinstance(found, iucn.Unassessed) and not found.is_listed:
        with library.reading() as catalogue:
            names = _other_names(catalogue, entry)
        for name in names:
            other = iucn.assess(service, name)
            if isinstance(other, iucn.Assessment) or other.is_listed:
                return Answer(entry, other, name)
    return Answer(entry, found)


def _other_names(catalogue: Catalogue, entry: Entry) -> list[str]:
    """Its accepted name and its synonyms, without any that may be another species: that one's status is not its."""
    references, species_type = catalogue.references, entry.species_type
    known = filter(None, (entry.name, references.accepted_name(entry.name, species_type), *entry.scientific_names))
    names = [name for name in dict.fromkeys(known) if plain_binomial(name) and is_formal(name)]
    names.sort(key=lambda name: root(name.split()[1]) != root(entry.epithet))
    meanings = {name: reference_key(references.accepted_name(name, species_type) or "") for name in names}
    own = next(filter(None, meanings.values()), "")
    usable = [
        name
        for name in names
        if reference_key(name) != reference_key(entry.name) and meanings[name] in ("", own)
        if all(holder.group_id == entry.group_id for holder in catalogue.exact_names.any_name(name))
    ]
    return usable[:_MOST_NAMES_TRIED] if plain_binomial(entry.name) else []


def store(editor: Editor, source: str, answer: Answer) -> bool:
    """False if the species was deleted or renamed while it was being looked up."""
    entry, found, at = answer.entry, answer.found, timestamp()
    species = editor.db.row(SPECIES.name, {"group_id": entry.group_id})
    if species is None or canonical_name(species) != entry.name:
        return False
    category = url = None
    if isinstance(found, iucn.Assessment):
        category, url = found.category, found.url
        fields = {
            "iucn_redlist_category": category,
            "iucn_population_trend": found.trend,
            "iucn_taxon_id": found.taxon_id,
        }
        columns = layout.columns_for(editor.db.schema, fields | {"iucn_last_synced_at": at})
        editor.db.update_row(SPECIES.name, species, columns | portal.url_column(editor.db.schema, url))
    elif isinstance(found, list):
        # WoRMS lacks many valid freshwater species, so only GBIF's miss says anything of the name.
        usages = found or [Usage(entry.name, "unknown")] * (source == "gbif")
        store_answer(editor.db, LABELS[source], entry.name, usages, at)
    record_attempt(
        editor.db, source, Attempt(entry.group_id, entry.name, at, answer.status, category, url, answer.detail)
    )
    if source == IUCN:
        portal.log_attempt(editor.db, (entry.group_id, at, answer.status, category, answer.detail))
    return True
