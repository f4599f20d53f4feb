"""Looking names up in the loaded checklists, and in the saved answers of online sources."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import bindparam
from sqlmodel import select

from species_mcp.nomenclature.name import Name
from species_mcp.nomenclature.opinion import Opinion, fits_kingdom
from species_mcp.nomenclature.parser import key_of
from species_mcp.store.queries import among, on_the_driver
from species_mcp.store.session import Session
from species_mcp.store.source_tables import ReferenceSource
from species_mcp.store.tables import REFERENCE_NAMES

# An audit looks up every species, so these queries return plain rows, which are quicker than models.
_N = REFERENCE_NAMES.c
_SOURCES = on_the_driver(select(ReferenceSource).where(ReferenceSource.state == "visible"))
_ROWS = REFERENCE_NAMES.select().with_only_columns(
    *_N["name_key", "source_id", "name", "status", "accepted_name", "kingdom", "family", "checked_at"]
)
_BY_NAME = _ROWS.where(among(_N.name_key, "keys")).order_by(_N.id)
_POINTING_AT = select(_N.name_key).where(_N.accepted_key == bindparam("key"), _N.status == "synonym")
_IN_FAMILY = select(_N.id).where(_N.family == bindparam("family"), among(_N.source_id, "sources")).limit(1)
# The range is for the index, which LIKE does not use.
_LIKE = _ROWS.where(_N.name_key.between(bindparam("first"), bindparam("last")), _N.name_key.like(bindparam("pattern")))
_KEYS_AT_ONCE = 5_000


class Source(NamedTuple):
    source_id: int
    label: str
    kind: str
    published: str | None
    loaded_at: str

    @property
    def dated(self) -> str:
        return f"{self.label} ({f'published {self.published}' if self.published else f'loaded {self.loaded_at[:10]}'})"


class Citation(NamedTuple):
    """One row of one source."""

    source: Source
    name: str
    status: str
    accepted_name: str | None
    kingdom: str | None
    family: str | None
    checked_at: str | None

    @property
    def dated(self) -> str:
        return f"{self.source.label} (checked {self.checked_at[:10]})" if self.checked_at else self.source.dated


class Checklists:
    def __init__(self, db: Session) -> None:
        self._db = db
        self.sources = {
            each.source_id: Source(*(getattr(each, field) for field in Source._fields)) for each in db.all(_SOURCES)
        }
        self._citations: dict[str, list[Citation]] = {}

    def prefetch(self, names: Iterable[str]) -> None:
        keys = list({key_of(name) for name in names} - self._citations.keys()) if self.sources else []
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[start : start + _KEYS_AT_ONCE]
            self._citations |= {key: [] for key in some}
            for key, source_id, *rest in self._db.all(_BY_NAME, keys=some):
                if source_id in self.sources:
                    self._citations[key].append(Citation(self.sources[source_id], *rest))

    def citations(self, name: str, species_type: str | None) -> list[Citation]:
        if not self.sources:
            return []
        if (key := key_of(name)) not in self._citations:
            self.prefetch([name])
        return [each for each in self._citations[key] if fits_kingdom(each.kingdom, species_type)]

    def opinions(self, name: str, species_type: str | None) -> list[Opinion]:
        """Lists what each source takes a name to mean, latest first. Misapplied and doubtful uses are ignored."""
        by_source = defaultdict(list)
        for citation in self.citations(name, species_type):
            if citation.status in ("accepted", "synonym", "ambiguous", "doubtful"):
                by_source[citation.source].append(citation)
        latest_first = sorted(by_source, key=lambda source: source.published or source.loaded_at, reverse=True)
        return [opinion for source in latest_first if (opinion := _opinion(by_source[source]))]

    def opinions_on(self, typed: Name, species_type: str | None) -> tuple[str, list[Opinion]] | None:
        """Returns the key under which the sources know a typed name or one of its parts, and what they say of it."""
        for name in () if typed.is_doubtful else typed.parts or [typed]:
            if name.epithet and not name.codes:
                binomial = f"{name.genus_word} {name.epithet_word}"
                keys = [f"{binomial} {name.rest[0]}"] if name.rest else []
                for key in keys if name.has_subspecies and name.key == name.species_key else [*keys, binomial]:
                    if opinions := self.opinions(key, species_type):
                        return key, opinions
        return None

    def has_family(self, family: str) -> bool:
        return bool(self._db.all(_IN_FAMILY, family=family, sources=list(self.sources)))

    def accepted_name(self, name: str, species_type: str | None) -> str | None:
        """Returns the accepted name, if all the sources that know this name are certain and agree."""
        opinions = self.opinions(name, species_type)
        agreed = all(each.is_certain for each in opinions) and len({key_of(each.accepted[0]) for each in opinions}) == 1
        return opinions[0].accepted[0] if agreed else None

    def synonyms_of(self, accepted_name: str) -> set[str]:
        """Returns the keys of a name's synonyms. Confirm each with `opinions`: it may be ambiguous or still loading."""
        return set(self._db.all(_POINTING_AT, key=key_of(accepted_name)))

    def in_genus(self, genus: str, species_type: str | None) -> list[Citation]:
        return self._like(f"{genus} ", "", species_type)

    def with_epithet(self, genus: str, epithet: str, species_type: str | None) -> list[Citation]:
        """Lists the names whose genus and epithet start like these, as candidates for a misspelt genus."""
        return self._like(genus[:2], f" {epithet[:4]}", species_type)

    def _like(self, start: str, part: str, species_type: str | None) -> list[Citation]:
        rows = self._db.all(_LIKE, first=start, last=f"{start}zzzz", pattern=f"{start}%{part}%")
        found = (Citation(self.sources[row[1]], *row[2:]) for row in rows if row[1] in self.sources)
        return [
            each
            for each in found
            if each.status in ("accepted", "synonym") and fits_kingdom(each.kingdom, species_type)
        ]


def _opinion(listed: list[Citation]) -> Opinion | None:
    if not (citations := [each for each in listed if each.status != "doubtful"]):
        return None
    # Of two species with one name, the valid one is the one that people mean, unless they are in different kingdoms.
    valid = [each for each in citations if each.status == "accepted"]
    kept = valid + [
        each
        for each in citations
        if all(each.kingdom != other.kingdom and each.kingdom and other.kingdom for other in valid)
    ]
    names = {key_of(name): name for name in (each.accepted_name or each.name for each in kept)}
    is_certain = len(names) == 1 and any(each.status != "ambiguous" for each in kept)
    # A name that is also a doubtful species of its own does not surely mean the one that it is a synonym of.
    is_certain = is_certain and (bool(valid) or citations == listed)
    first = kept[0]
    kingdom = first.kingdom if all(each.kingdom == first.kingdom for each in kept) else None
    return Opinion(first.source.label, first.dated, tuple(names.values()), is_certain, kingdom, first.family)
