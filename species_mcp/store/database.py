"""An open database: reads that run side by side, and writes that hold the lock as briefly as they can."""

import random
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from sqlalchemy.exc import DBAPIError

from species_mcp import limits
from species_mcp.errors import Conflict, DatabaseError, Forbidden
from species_mcp.store import journal
from species_mcp.store.engine import LOCKED, Aborted, Engine, Locked, Transaction, Version
from species_mcp.store.rehearsal import Rehearsal
from species_mcp.store.revisions import REVISIONS, usable_revision
from species_mcp.store.schema import Schema
from species_mcp.store.session import Session
from species_mcp.store.sqlite import SqliteEngine
from species_mcp.store.sqlite_files import remove_database
from species_mcp.store.unit_of_work import UnitOfWork
from species_mcp.store.write_lock import Committed, WriteLock

R = TypeVar("R")

# `brief` work only stores what is ready. `bulk` work is known to be slow, and `ordinary` work seldom is.
Pace = Literal["brief", "ordinary", "bulk"]

# An ordinary write is first tried under the lock. After this long it gives up, which lets it end within 20 ms.
_DIRECT_SECONDS = 0.01
# A write is rehearsed at least this often, and then for as long as it would wait for a lock.
_REHEARSALS = 3
_KEEPS_CHANGING = "Another program keeps changing the rows that this write depends on. Try again in a moment."


class Outcome(NamedTuple, Generic[R]):
    result: R
    work: UnitOfWork
    change_id: int | None


class OwnWrite(NamedTuple):
    """One of this process's commits: the versions before and after, and the species that it wrote."""

    before: Version
    after: Version
    species: set[int]


class _NeedsUpgrade(Exception):
    """The server's tables are missing or of an older format."""


class _ReadsChanged(Exception):
    """Another program has changed rows that a rehearsal read, so the write must be worked out again."""


class _TooSlow(Exception):
    """The write is taking too long to hold the lock, and must be rehearsed on a copy instead."""


class Database:
    """Runs reads and writes on one database. Many threads may use it at once."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.lock = WriteLock(engine)
        self.own_writes: deque[OwnWrite] = deque(maxlen=200)
        self._busy_threads: list[None] = []
        self._operations_run: set[str] = set()
        self._writer, self._upgrading = threading.Lock(), threading.Lock()
        self._looked_at: tuple[Version, Hashable, Schema] | None = None

    def close(self) -> None:
        self.engine.close()

    def is_ready_for(self, operation: str) -> bool:
        """Says whether a small write may be tried under the lock.

        An operation's first run may have to load code or data. A read or a preview would compete for the interpreter.
        """
        has_run = operation in self._operations_run
        self._operations_run.add(operation)
        return has_run and not self._busy_threads

    @contextmanager
    def _busy(self) -> Iterator[None]:
        self._busy_threads.append(None)
        try:
            yield
        finally:
            self._busy_threads.pop()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._busy(), self.engine.explaining_errors():
            with suppress(_NeedsUpgrade), self.engine.reading() as transaction:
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
        if self.engine.read_only and not (preview and self.engine.path):
            raise Forbidden("The server is read-only.")
        write = _Write(self, action, author, preview, check_cancelled, time.monotonic())
        try:
            with self.engine.explaining_errors():
                with suppress(_NeedsUpgrade):
                    return write.run(pace)
                self._upgrade()
                return write.run(pace)
        except Aborted as error:
            raise error.refusal from None

    def _schema(self, transaction: Transaction) -> Schema:
        """Returns the schema, and checks the format again after any write, since the file may have been replaced."""
        last = self._looked_at
        if last and last[0] == transaction.version:
            return last[2]
        stamp = self.engine.schema_stamp(transaction.link)
        schema = last[2] if last and last[1] == stamp else self.engine.reflect(transaction.link)
        revision = usable_revision(Session(self.engine, transaction, schema))
        if self.engine.read_only and not schema.tables:
            raise DatabaseError("It is empty, and a read-only server cannot create its tables.")
        if revision != REVISIONS[-1] and not self.engine.read_only:
            raise _NeedsUpgrade
        self._looked_at = transaction.version, stamp, schema
        return schema

    def _upgrade(self) -> None:
        from species_mcp.store.upgrades import upgrade

        with self._upgrading:
            upgrade(self.engine)


@dataclass
class _Write(Generic[R]):
    """Runs one write, either under the lock or as a rehearsal, whichever keeps other programs waiting least."""

    database: Database
    action: Callable[[UnitOfWork], R]
    author: journal.Author
    preview: bool
    check_cancelled: Callable[[], None]
    waiting_since: float

    def run(self, pace: Pace) -> Outcome[R]:
        engine = self.database.engine
        if self.preview and isinstance(engine, SqliteEngine):
            with self.database._busy():
                return self._rehearse(engine)
        with self._our_turn():
            if pace == "brief" or not isinstance(engine, SqliteEngine):
                return self._under_the_lock(self._work)
            if pace == "ordinary" and self.database.is_ready_for(self.author.operation):
                with suppress(_TooSlow):
                    return self._under_the_lock(self._work_briefly)
            give_up_at = time.monotonic() + limits.LOCK_WAIT_SECONDS
            for rehearsals in count(1):
                with suppress(_ReadsChanged):
                    return self._rehearse(engine)
                if rehearsals >= _REHEARSALS and time.monotonic() > give_up_at:
                    break
                self.check_cancelled()
                time.sleep(random.uniform(0, 0.01))
            raise DatabaseError(_KEEPS_CHANGING, retryable=True)

    @contextmanager
    def _our_turn(self) -> Iterator[None]:
        """Waits until this process has no other write running, so that its writes never invalidate each other."""
        while not self.database._writer.acquire(timeout=0.05):
            self.check_cancelled()
        try:
            yield
        finally:
            self.database._writer.release()

    def _work(self, transaction: Transaction, schema: Schema | None = None) -> Outcome[R]:
        work = UnitOfWork(self.database.engine, transaction, schema or self.database._schema(transaction))
        result = self.action(work)
        return Outcome(result, work, None if self.preview else journal.record(work, self.author))

    def _work_briefly(self, transaction: Transaction) -> Outcome[R]:
        """Runs the action with a deadline, at which it raises `_TooSlow`, even in the middle of a statement."""
        transaction.before_slow_work, transaction.deadline = _give_up, time.monotonic() + _DIRECT_SECONDS
        transaction.link.driver.set_progress_handler(lambda: time.monotonic() > transaction.deadline, 100)
        try:
            return self._work(transaction)
        except (sqlite3.OperationalError, DBAPIError):
            if time.monotonic() > transaction.deadline:
                raise _TooSlow from None
            raise
        finally:
            transaction.link.driver.set_progress_handler(None, 0)

    def _rehearse(self, engine: SqliteEngine) -> Outcome[R]:
        began = time.monotonic()
        with engine.rehearsing(self.database._schema) as (transaction, schema):
            outcome, rehearsal = self._work(transaction, schema), transaction.rehearsal
            assert rehearsal
            # Time spent working does not count as time spent waiting for the lock.
            self.waiting_since += time.monotonic() - began
            return outcome if self.preview or not outcome.work.writes else self._store(engine, outcome, rehearsal)

    def _store(self, engine: SqliteEngine, rehearsed: Outcome[R], rehearsal: Rehearsal) -> Outcome[R]:
        """Runs a rehearsal's statements on the file, unless what it depended on has changed there."""
        rehearsal.end()
        compared = rehearsed.work.version

        def compare() -> None:
            nonlocal compared
            with engine.reading() as now:
                if now.version != compared and not rehearsal.still_stands(now.link.driver, is_locked=False):
                    raise _ReadsChanged
                compared = now.version

        def replay(now: Transaction) -> Outcome[R]:
            if now.version != compared and not rehearsal.is_comparable:
                raise Locked
            if now.version != compared and not rehearsal.still_stands(now.link.driver, is_locked=True):
                raise _ReadsChanged
            try:
                run_staged()
            except sqlite3.IntegrityError:
                if now.version != rehearsed.work.version:
                    raise _ReadsChanged from None
                raise Conflict("Nothing was stored: a trigger of the database refused the write.") from None
            return rehearsed

        with engine.link(fresh=True) as link:
            run_staged, lock = engine.stage(link, rehearsed.work.writes or ()), self.database.lock
            return self._remember_commit(
                lock.run(replay, self.check_cancelled, self.waiting_since, link, prepare=compare)
            )

    def _under_the_lock(self, work: Callable[[Transaction], Outcome[R]]) -> Outcome[R]:
        lock = self.database.lock
        return self._remember_commit(lock.run(work, self.check_cancelled, self.waiting_since, commit=not self.preview))

    def _remember_commit(self, committed: Committed[Outcome[R]]) -> Outcome[R]:
        if committed.after not in (None, committed.before):
            species = set().union(*committed.result.work.catalogue_writes)
            self.database.own_writes.append(OwnWrite(committed.before, committed.after, species))
        return committed.result


def _give_up(schema: Schema) -> None:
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
    """Opens and upgrades a database, or refuses an unsuitable one. A failure leaves no new file behind."""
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
