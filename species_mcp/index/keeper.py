"""Keeping the index true to the tables, and lending each call the state that fits its snapshot."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from species_mcp.index.catalogue_index import IndexState, Part
from species_mcp.index.entries import BLOCK_SIZE, is_large, note_dependence, read_fingerprints
from species_mcp.store.database import Database
from species_mcp.store.engine import Version
from species_mcp.store.session import Session

_WAIT_SECONDS = 0.02


class IndexKeeper:
    """Holds the latest state. It is brought up to date in place, or as a copy while a call is still using it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock, self._counting = threading.Lock(), threading.Lock()
        self._state = IndexState()
        self._users: Counter[IndexState] = Counter()
        self._version: Version = None
        # For each block of species ids, a checksum of what the state holds, or None if that is not known.
        self._fingerprints: dict[int, int | None] = {}

    @contextmanager
    def lend(self, session: Session) -> Iterator[IndexState]:
        """Lends the index state that matches the session's snapshot. The session must not have changed species yet."""
        note_dependence(session)
        if not self._lock.acquire(timeout=_WAIT_SECONDS):
            session.expect_slow_work()
            self._lock.acquire()
        try:
            if self._version != session.version:
                self._catch_up(session)
            state = self._state
            self._count(state, 1)
        finally:
            self._lock.release()
        try:
            yield state
        finally:
            self._count(state, -1)

    def has_built(self, part_type: type[Part]) -> bool:
        return self._state.has(part_type)

    def _count(self, state: IndexState, users: int) -> None:
        with self._counting:
            self._users[state] += users
            if not self._users[state]:
                del self._users[state]

    def _catch_up(self, session: Session) -> None:
        """Brings the state up to date, by reading the species that we wrote or the blocks that others changed."""
        stale, fingerprints = self._written_by_us(session.version), self._fingerprints
        if stale is not None:
            changed = {group_id // BLOCK_SIZE for group_id in stale}
        else:
            if is_large(session):
                session.expect_slow_work()
            fingerprints = {**read_fingerprints(session)}
            blocks = fingerprints.keys() | self._fingerprints.keys()
            changed = {block for block in blocks if fingerprints.get(block, 0) != self._fingerprints.get(block, 0)}
            stale = {group_id for block in changed for group_id in _ids_in(block)} if self._state.entries else None
        if changed:
            if self._state in self._users:
                self._state = self._state.independent_copy()
            # Mark these blocks as unknown first, so that they are read again if this reading fails half-way.
            self._version = None
            self._fingerprints.update(dict.fromkeys(changed))
            self._state.refresh(session, stale)
        self._version, self._fingerprints = session.version, fingerprints

    def _written_by_us(self, wanted: Version) -> set[int] | None:
        """Returns the species that we wrote since the state's version, or None if another program also wrote."""
        version, species = self._version, set[int]()
        for write in list(self._database.own_writes):
            if write.before == version and version != wanted:
                version = write.after
                species |= write.species
        return species if version == wanted else None


def _ids_in(block: int) -> range:
    return range(block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE)
