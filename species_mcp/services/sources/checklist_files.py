"""Turns a checklist's rows into names with their accepted names, however the synonyms are chained."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack

from species_mcp import limits
from species_mcp.errors import Invalid
from species_mcp.files.formats import explaining_damage
from species_mcp.files.paths import explaining_failure
from species_mcp.files.sheets import Unreadable
from species_mcp.files.workbooks import ZIP_ERRORS
from species_mcp.nomenclature.parser import key_of, parse_formal
from species_mcp.nomenclature.text import storable, tidy
from species_mcp.nomenclature.vocabulary import ENGLISH_WORDS
from species_mcp.services.sources.archives import ChecklistFile, open_checklist
from species_mcp.services.sources.listings import Listing, Status, status_named

_BELOW_SPECIES = re.compile(r"subsp|ssp|var|form|infra(?:sub)?spec|^f\.?$")
_MISAPPLIED = re.compile(r" \(?(?:auctt?\b|hort\b|sensu (?!lato|stricto)|no[nt] |nec |misappl|misident)", re.IGNORECASE)
_IN_PART = re.compile(r" \(?(?:p\. ?p\.|pro parte|in part|partim)", re.IGNORECASE)
_CULTIVAR = re.compile(r""" (?:['"‘“](?!t )|cv\.)""")
_INFORMAL = {"sp", "spp", "cf", "aff", "indet", "incertae"}
# What people write where an accepted name should be.
_NO_GENUS = ENGLISH_WORDS | {"no", "not", "same", "see", "still", "name", "check", "needs", "valid", "current", "under"}
_LONGEST_CHAIN = 20
_FIELDS = "name, status, target_id, target_name, kingdom, family"
Taxon = tuple[str, Status, str | None, str | None, str | None, str | None]


class Spool:
    """Holds the rows in a temporary file, since a synonym may come long before the name that it points to."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute(f"CREATE TABLE taxa (id, name_key, {_FIELDS})")
        self.counts = Counter[str]()
        self.statuses = Counter[str]()
        self.published: str | None = None

    def close(self) -> None:
        self._db.close()

    def fill(self, file: ChecklistFile, kingdom: str | None, progress: Callable[[int], None]) -> None:
        def kept(rows: Iterator[dict[str, str]]) -> Iterator[tuple[object, ...]]:
            for done, fields in enumerate(rows):
                if not done % 2_000:
                    progress(done)
                row = _row(fields, kingdom)
                self.counts["kept" if row else "skipped"] += 1
                if row:
                    self.statuses[row[1]] += 1
                    # A synonym whose row does not say what of is kept as a doubtful name.
                    self.statuses["unlinked"] += row[1] == "doubtful" and "synonym" in fields.get("status", "").lower()
                    yield fields.get("id") or None, key_of(row[0]), *row

        try:
            with explaining_failure(file.path, "read"), explaining_damage(), ExitStack() as files:
                checklist = open_checklist(file, files)
                self.published = checklist.published
                self._db.executemany("INSERT INTO taxa VALUES (?, ?, ?, ?, ?, ?, ?, ?)", kept(checklist.rows))
            self._db.executescript("CREATE INDEX by_id ON taxa (id); CREATE INDEX by_name ON taxa (name_key)")
        except Unreadable as error:
            raise error.as_invalid("path") from None
        except ZIP_ERRORS:
            raise Invalid.field("path", "it is damaged, incomplete or has a password", "a whole archive") from None
        except sqlite3.OperationalError:
            raise Invalid.field("path", "it does not fit in the temporary folder", "more free space there") from None
        if not self.counts["kept"]:
            raise Invalid.field("path", "it has no names of species", "rows with a genus and an epithet")

    def listings(self) -> Iterator[Listing]:
        implied: set[str] = set()
        for row in self._db.execute(f"SELECT {_FIELDS} FROM taxa"):
            name, status, _, _, kingdom, family = row
            ends = self._ends(row, frozenset()) if status in ("synonym", "ambiguous", "misapplied") else []
            if not ends:
                self.statuses["unplaced"] += status == "synonym"
                yield Listing(name, "doubtful" if status in ("synonym", "ambiguous") else status, None, kingdom, family)
            for (accepted, its_status, _, is_implied, its_kingdom, its_family), is_certain in ends:
                place = kingdom or its_kingdom, its_family or family
                if key_of(accepted) == key_of(name) and status != "misapplied":
                    yield Listing(name, its_status, None, *place)
                elif status == "synonym" and not (is_certain and len(ends) == 1):
                    yield Listing(name, "ambiguous", accepted, *place)
                else:
                    yield Listing(name, status, accepted, *place)
                # A plain list of synonyms need not have a row for each accepted name.
                if is_implied and accepted not in implied:
                    implied.add(accepted)
                    yield Listing(accepted, "accepted", None, *place)

    def _ends(self, row: Taxon, visited: frozenset[Taxon]) -> list[tuple[Taxon, bool]]:
        """Follows a synonym's chain to its last rows, and says for each whether every link was sure."""
        if row in visited or len(visited) > _LONGEST_CHAIN:
            return []
        ends: dict[Taxon, bool] = {}
        for target in self._targets(row)[: 1 if len(visited) > 2 else 5]:
            if target[1] in ("accepted", "doubtful"):
                ends[target] = target[1] == "accepted"
            elif target[1] != "misapplied":
                ends |= {end: sure and target[1] == "synonym" for end, sure in self._ends(target, visited | {row})}
        return list(ends.items())

    def _targets(self, row: Taxon) -> list[Taxon]:
        _, _, ids, name, kingdom, family = row
        query = f"SELECT {_FIELDS} FROM taxa WHERE"
        if by_id := [
            found
            for each in (ids or "").split("|")[:5]
            for found in self._db.execute(f"{query} id = ? LIMIT 1", [each.strip()])
        ]:
            return by_id
        if name is None:
            return []
        named = [
            found
            for found in self._db.execute(f"{query} name_key = ? LIMIT 20", [key_of(name)])
            if not (kingdom and found[4]) or found[4] == kingdom
        ]
        accepted = [found for found in named if found[1] == "accepted"]
        return accepted[:1] or named or [(name, "accepted", None, name, kingdom, family)]


def _row(fields: Mapping[str, str], kingdom: str | None) -> Taxon | None:
    """Converts a checklist's row for the spool, or returns None if it names no species or taxon below one."""
    rank = fields.get("rank", "").lower()
    is_below = bool(rank and _BELOW_SPECIES.search(rank))
    if rank and not (is_below or rank.endswith(("species", "sp.", "hybrid", "unranked"))):
        return None
    written = fields.get("name") or " ".join(filter(None, map(fields.get, ("genus", "epithet", "infraspecific"))))
    name = _bare(written.removesuffix(fields.get("authors", "")), is_species=rank == "species")
    if name and is_below and name.count(" ") == 1:
        # Without its third word, the row would say of the species what is only true of the subspecies.
        name = _bare(f"{name} {fields['infraspecific']}") if "infraspecific" in fields else None
    if name is None:
        return None
    target_id, target = fields.get("accepted_id"), fields.get("accepted_name", "")
    if not target_id and re.search("synonym|misappl", fields.get("status", ""), re.IGNORECASE):
        target_id = fields.get("parent_id")
    is_one_name = not re.search(r"\|| or ", target) and target.partition(" ")[0].lower() not in _NO_GENUS
    target_name = _bare(target) if is_one_name else None
    is_unreadable = bool(target and not target_name and not target_id)
    if target_id == fields.get("id") and target_id:
        target_id = target_name = None
    elif not target_id and target_name and key_of(target_name) == key_of(name):
        target_name = None
    status = status_named(fields.get("status", ""), has_other_name=bool(target_id or target_name) or is_unreadable)
    if status == "accepted" and fields.get("provisional", "").lower() in ("true", "t", "yes", "y", "1"):
        status = "doubtful"
    cited = f"{written} {fields.get('authors', '')}"
    if status in ("synonym", "ambiguous"):
        status = "misapplied" if _MISAPPLIED.search(cited) else "ambiguous" if _IN_PART.search(cited) else status
    if status in ("accepted", "doubtful"):
        target_id = target_name = None
    given = (storable(fields.get(field, ""))[:100].capitalize() or None for field in ("kingdom", "family"))
    return name, status, target_id, target_name, next(given) or kingdom, next(given)


def _bare(written: str, *, is_species: bool = False) -> str | None:
    text = tidy(written[: 2 * limits.NAME_CHARACTERS]).lstrip('"')
    if text.isupper() or text.islower() or (is_species and text.count(" ") == 1):
        text = text.capitalize()
    words = [] if _CULTIVAR.search(text) else parse_formal(text).canonical.split()
    is_name = len(words) > 1 and words[0].lstrip("×").replace("-", "").isalpha() and words[-1] != "×"
    return " ".join(words) if is_name and _INFORMAL.isdisjoint(text.replace(".", " ").split()[:4]) else None
