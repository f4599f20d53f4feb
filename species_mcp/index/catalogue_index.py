"""The entries, the structures derived from them, and keeping both true to the tables."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from typing import TypeVar, cast

from species_mcp.index.entries import BLOCK_SIZE, Entry, read_entries, read_fingerprints
from species_mcp.memory import building
from species_mcp.store.session import Session

# Past this share of the catalogue, building the parts again is quicker than mending them.
_MEND_AT_MOST = 0.25
_ALWAYS_MEND = 2_000


class Part(ABC):
    """A structure derived from the entries. It is built on first use and then follows every change."""

    def __init__(self, entries: Mapping[int, Entry]) -> None:
        self.entries = entries
        self.build()

    def build(self) -> None:
        for entry in self.entries.values():
            self.add(entry)

    def mend(self, outdated: Mapping[int, Entry | None]) -> None:
        for group_id, old in outdated.items():
            new = self.entries.get(group_id)
            if not (old and new) or self.cares_about(old, new):
                if old:
                    self.remove(old)
                if new:
                    self.add(new)

    @abstractmethod
    def add(self, entry: Entry) -> None: ...

    @abstractmethod
    def remove(self, entry: Entry) -> None: ...

    def cares_about(self, old: Entry, new: Entry) -> bool:
        return (old.name, old.common_names, old.scientific_names) != (new.name, new.common_names, new.scientific_names)


P = TypeVar("P", bound=Part)


class CatalogueIndex:
    """Only use it while holding the database's turn, and after `catch_up`."""

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        # Rises with every change to the entries.
        self.revision = 0
        self._parts: dict[type[Part], Part] = {}
        # For each part, the species that have changed since it was last used, as it still has them.
        self._behind: dict[type[Part], dict[int, Entry | None]] = {}
        self._fingerprints: dict[int, int | None] = {}
        self._outside_version: object = None

    def part(self, kind: type[P]) -> P:
        """Mended only when asked for, so that a long write does not keep up parts that it never uses."""
        behind = self._behind.get(kind)
        if behind is None:
            with building():
                self._parts[kind] = kind(self.entries)
            self._behind[kind] = {}
        elif behind:
            self._parts[kind].mend(behind)
            behind.clear()
        return cast(P, self._parts[kind])

    def catch_up(self, session: Session) -> None:
        if self._outside_version == session.outside_version and not session.written:
            session.release()
            return
        stale, fingerprints = set(session.written), self._fingerprints
        if self._outside_version != session.outside_version:
            fingerprints = {**read_fingerprints(session)}
            for block in fingerprints.keys() | self._fingerprints.keys():
                if fingerprints.get(block, 0) != self._fingerprints.get(block, 0):
                    # If the reading fails half-way, the old fingerprint must not vouch for the block either.
                    self._fingerprints[block] = None
                    # SQL's division rounds towards zero, so block 0 reaches below zero too.
                    stale.update(range((block - (block <= 0)) * BLOCK_SIZE, (block + 1) * BLOCK_SIZE))
        whole = self._outside_version is None or len(stale) > max(len(self.entries) // 2, _ALWAYS_MEND)
        with building() if whole else nullcontext():
            # Rows are compared as they come, so that reading everything again does not hold it twice.
            gone = set(self.entries) if whole else stale & self.entries.keys()
            for entry in read_entries(session, None if whole else sorted(stale)):
                gone.discard(entry.group_id)
                self._replace(entry.group_id, entry)
        for group_id in gone:
            self._replace(group_id, None)
        for kind, behind in list(self._behind.items()):
            if len(behind) > max(len(self.entries) * _MEND_AT_MOST, _ALWAYS_MEND):
                del self._parts[kind], self._behind[kind]
        if (whole or len(stale) > BLOCK_SIZE) and session.engine.outside_version() != session.outside_version:
            # That was no one snapshot, so a block that was written meanwhile must be read again.
            now = read_fingerprints(session)
            fingerprints = {
                block: mark if now.get(block) == mark else None
                for block, mark in {**dict.fromkeys(now), **fingerprints}.items()
            }
        # What we wrote may yet be rolled back, so no fingerprint can vouch for its block.
        fingerprints.update({int(group_id / BLOCK_SIZE): None for group_id in session.written})
        self._fingerprints, self._outside_version = fingerprints, session.outside_version
        session.written.clear()

    def _replace(self, group_id: int, new: Entry | None) -> None:
        if (old := self.entries.get(group_id)) != new:
            self.revision += 1
            for behind in self._behind.values():
                behind.setdefault(group_id, old)
            if new:
                self.entries[group_id] = new
            else:
                del self.entries[group_id]
