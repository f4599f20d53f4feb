"""What a service works with: a transaction, the index as of that transaction, and a place for remarks."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypedDict

from species_mcp.index.catalogue_index import CatalogueIndex
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.latin_names import LatinNames
from species_mcp.index.ordering import Tally
from species_mcp.index.typed_names import TypedNames
from species_mcp.services.flaws import flaws_in_names, split_submissions
from species_mcp.services.references import References
from species_mcp.settings import Settings
from species_mcp.store.database import Database
from species_mcp.store.session import Session
from species_mcp.store.steps import Step
from species_mcp.store.tables import CATALOGUE_TABLES, NAME_KINDS, SPECIES, SUBMISSIONS
from species_mcp.store.unit_of_work import UnitOfWork

_NAMING_COLUMNS = {
    "canonical_genus",
    "canonical_species_name",
    *(column for kind in NAME_KINDS for column in (kind.id, kind.text)),
}


class Written(TypedDict):
    message: str


class Remarks:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.hints: list[str] = []

    def fields(self) -> dict[str, list[str]]:
        found = {"warnings": self.warnings, "hints": self.hints}
        return {name: list(dict.fromkeys(texts)) for name, texts in found.items() if texts}


class Catalogue:
    def __init__(self, db: Session, index: CatalogueIndex, settings: Settings, remarks: Remarks) -> None:
        self.db = db
        self.settings = settings
        self.remarks = remarks
        self._index = index

    @property
    def index(self) -> CatalogueIndex:
        self._index.catch_up(self.db)
        return self._index

    @property
    def exact_names(self) -> ExactNames:
        return self.index.part(ExactNames)

    @cached_property
    def references(self) -> References:
        return References(self.db)

    def warn(self, text: str) -> None:
        self.remarks.warnings.append(text)

    def hint(self, text: str) -> None:
        self.remarks.hints.append(text)


class Editor(Catalogue):
    db: UnitOfWork

    def __init__(self, db: UnitOfWork, index: CatalogueIndex, settings: Settings, remarks: Remarks, actor: str) -> None:
        super().__init__(db, index, settings, remarks)
        self.actor = actor
        self._inspected: set[int] = set()
        self._has_inspected_submissions = False
        db.before_step = self._note_flaws

    def _note_flaws(self, step: Step, species: set[int]) -> None:
        is_about_names = step.table in CATALOGUE_TABLES and not _NAMING_COLUMNS.isdisjoint(step.columns)
        if is_about_names and (unseen := species - self._inspected - self.db.created[SPECIES.name]):
            self._inspected |= unseen
            self.db.flaws.update(flaws_in_names(self.index, unseen))
        moves_a_name = step.action == "update" and step.table != SPECIES.name and "group_id" in step.columns
        if (moves_a_name or step.table == SUBMISSIONS.name) and not self._has_inspected_submissions:
            self._has_inspected_submissions = True
            self.db.flaws.update(split_submissions(self.db))


class Library:
    """One database and its index, shared by all callers."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self.database = database
        self.settings = settings
        # Where to start looking for a species that nobody has researched. Only a hint, to pass over finished work.
        self.researched_below = 0
        self._index = CatalogueIndex()

    @contextmanager
    def reading(self, remarks: Remarks | None = None) -> Iterator[Catalogue]:
        with self.database.reading() as session:
            yield Catalogue(session, self._index, self.settings, remarks or Remarks())

    @contextmanager
    def editing(self, actor: str, remarks: Remarks | None = None, *, needs_index: bool = True) -> Iterator[Editor]:
        # Whatever the index has to build, it builds before the write lock is taken.
        if needs_index:
            with self.reading() as catalogue:
                for part in (ExactNames, Tally, LatinNames, TypedNames):
                    catalogue.index.part(part)
        with self.database.writing() as work:
            yield Editor(work, self._index, self.settings, remarks or Remarks(), actor)
