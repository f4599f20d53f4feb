"""An open database: reads that run side by side, and writes that hold the lock as briefly as they can."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from species_mcp.errors import DatabaseError, Forbidden
from species_mcp.logs import log_event
from species_mcp.store import journal
from species_mcp.store.engine import LOCKED, Engine, Transaction, Version
from species_mcp.store.locking import Committed, WriteLock
from species_mcp.store.revisions import REVISIONS, usable_revision
from species_mcp.store.schema import Schema
from species_mcp.store.session import Session
from species_mcp.store.sqlite import SqliteEngine
from species_mcp.store.sqlite_files import file_state, remove_database
from species_mcp.store.unit_of_work import Aborted, UnitOfWork

R = TypeVar("R")

# `brief` work only stores what is ready. `bulk` work is known to be slow, and `ordinary` work seldom is.
Pace = Literal["brief", "ordinary", "bulk"]

# A file up to this size is copied in a few milliseconds, so even an ordinary write is rehearsed on a copy.
SMALL_FILE_BYTES = 8_000_000
# On a larger file an ordinary write runs under the lock, but gives that up for a copy after this long.
_DIRECT_SECONDS = 0.1
_REHEARSALS = 2


class Outcome(NamedTuple, Generic[R]):
    result: R
    work: UnitOfWork
    change_id: int | None


class OwnWrite(NamedTuple):
    """A commit of ours that led from one version to the next, and the species whose rows or names it wrote."""

    before: Version
    after: Version
    species: set[int]


class _Outdated(Exception):
    """Our tables are missing or of an older format."""


class _Overtaken(Exception):
    """Someone else has written since the copy was taken."""


class _TooSlow(Exception):
    """The work should not go on under the lock."""


class Database:
    """Safe to use from many threads."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.lock = WriteLock(engine)
        self.own_writes: deque[OwnWrite] = deque(maxlen=200)
        self._writer, self._upgrading = threading.Lock(), threading.Lock()
        self._looked_at: tuple[Version, Hashable, Schema] | None = None

    def close(self) -> None:
        self.engine.close()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self.engine.explaining_errors():
            with suppress(_Outdated), self.engine.reading() as transaction:
                yield Session(self.engine, transaction, self._schema(transaction))
                return
            self._upgrade()
            with self.engine.reading() as transaction:
                yield Session(self.engine, transaction, self._schema(transaction))

    def write(
        self,
        action: Callable[[UnitOfWork], R],
        author: journal.Author,
        *,
        preview: bool = False,
        pace: Pace = "ordinary",
        check_cancelled: Callable[[], None] = lambda: None,
    ) -> Outcome[R]:
        """Runs the action as one transaction, and stores it with its journal entry. The action may be run again."""
        if self.engine.read_only:
            raise Forbidden("The server is read-only.")
        write = _Write(self, action, author, preview, check_cancelled, time.monotonic())
        try:
            with self.engine.explaining_errors():
                with suppress(_Outdated):
                    return write.run(pace)
                self._upgrade()
                return write.run(pace)
        except Aborted as error:
            raise error.refusal from None

    def _schema(self, transaction: Transaction) -> Schema:
        """Checks the format again after any write, since the file may have been upgraded or replaced."""
        last = self._looked_at
        if last and last[0] == transaction.version:
            return last[2]
        stamp = self.engine.schema_stamp(transaction.link)
        schema = last[2] if last and last[1] == stamp else self.engine.reflect(transaction.link)
        revision = usable_revision(Session(self.engine, transaction, schema))
        if self.engine.read_only and not schema.tables:
            raise DatabaseError("It is empty, and a read-only server cannot create its tables.")
        if revision != REVISIONS[-1] and not self.engine.read_only:
            raise _Outdated
        self._looked_at = transaction.version, stamp, schema
        return schema

    def _upgrade(self) -> None:
        from species_mcp.store.migrating import upgrade

        with self._upgrading:
            upgrade(self.engine)


@dataclass
class _Write(Generic[R]):
    """One write, by the way that keeps other programs waiting least."""

    database: Database
    action: Callable[[UnitOfWork], R]
    author: journal.Author
    preview: bool
    check_cancelled: Callable[[], None]
    waiting_since: float

    def run(self, pace: Pace) -> Outcome[R]:
        engine = self.database.engine
        if self.preview and isinstance(engine, SqliteEngine):
            return self._rehearse(engine)
        with self._our_turn():
            if pace == "brief" or not isinstance(engine, SqliteEngine):
                return self._under_the_lock(None)
            if pace == "ordinary" and (file := file_state(engine.path)) and file.size > SMALL_FILE_BYTES:
                with suppress(_TooSlow):
                    return self._under_the_lock(_DIRECT_SECONDS)
            for _ in range(_REHEARSALS):
                with suppress(_Overtaken):
                    return self._replay(engine, self._rehearse(engine))
            held = self.database.lock.seconds_held
            outcome = self._under_the_lock(None)
            milliseconds = round((self.database.lock.seconds_held - held) * 1000)
            log_event("long_lock", operation=self.author.operation, ms=milliseconds)
            return outcome

    @contextmanager
    def _our_turn(self) -> Iterator[None]:
        """Our own writes go one by one, so that they never overtake each other."""
        while not self.database._writer.acquire(timeout=0.05):
            self.check_cancelled()
        try:
            yield
        finally:
            self.database._writer.release()

    def _work(self, transaction: Transaction, *, is_rehearsal: bool) -> Outcome[R]:
        work = UnitOfWork(
            self.database.engine, transaction, self.database._schema(transaction), is_rehearsal=is_rehearsal
        )
        result = self.action(work)
        return Outcome(result, work, None if self.preview else journal.record(work, self.author))

    def _rehearse(self, engine: SqliteEngine) -> Outcome[R]:
        began = time.monotonic()
        with engine.rehearsing() as transaction:
            outcome = self._work(transaction, is_rehearsal=True)
        # Time spent working does not count as time spent waiting for the lock.
        self.waiting_since += time.monotonic() - began
        return outcome

    def _replay(self, engine: SqliteEngine, rehearsed: Outcome[R]) -> Outcome[R]:
        if not rehearsed.work.writes:
            return rehearsed
        with engine.link(fresh=True) as link:
            run_staged = engine.stage(link, rehearsed.work.writes)

            def store(transaction: Transaction) -> Outcome[R]:
                if transaction.version != rehearsed.work.version:
                    raise _Overtaken
                run_staged()
                return rehearsed

            return self._noted(self.database.lock.run(store, self.check_cancelled, self.waiting_since, link))

    def _under_the_lock(self, seconds: float | None) -> Outcome[R]:
        def run(transaction: Transaction) -> Outcome[R]:
            if seconds is not None:
                transaction.before_slow_work, transaction.deadline = _give_up, time.monotonic() + seconds
            return self._work(transaction, is_rehearsal=False)

        lock = self.database.lock
        return self._noted(lock.run(run, self.check_cancelled, self.waiting_since, commit=not self.preview))

    def _noted(self, committed: Committed[Outcome[R]]) -> Outcome[R]:
        if committed.after not in (None, committed.before):
            species = set().union(*committed.result.work.catalogue_writes)
            self.database.own_writes.append(OwnWrite(committed.before, committed.after, species))
        return committed.result


def _give_up() -> None:
    raise _TooSlow


def engine_for(location: str, *, read_only: bool = False) -> Engine:
    scheme, separator, rest = location.partition("://")
    if separator and scheme.partition("+")[0] in ("postgresql", "postgres"):
        try:
            from species_mcp.store.postgres import PostgresEngine
        except ImportError:
            raise DatabaseError("PostgreSQL needs the `postgres` extra: pip install '.[postgres]'.") from None
        return PostgresEngine(f"postgresql://{rest}", read_only)
    if separator and scheme != "sqlite":
        raise DatabaseError("The database must be a SQLite file's path or a postgresql:// URL.")
    return SqliteEngine(Path(location.removeprefix("sqlite:///")).expanduser().resolve(), read_only)


def open_database(location: str, *, read_only: bool = False) -> Database:
    """Refuses what is not ours to use, and brings the rest up to date. A start that fails leaves no new file behind."""
    engine = engine_for(location, read_only=read_only)
    database, is_new = Database(engine), engine.path is not None and not engine.path.exists()
    try:
        if not read_only:
            with engine.explaining_errors():
                engine.create_if_missing()
        with database.reading():
            return database
    except DatabaseError as error:
        database.close()
        # If it is locked, another server is creating it.
        if is_new and engine.path and engine.path.exists() and error.message != LOCKED:
            remove_database(engine.path)
        raise DatabaseError(f"{engine.label} cannot be used. {error.message}", **error.details) from None
