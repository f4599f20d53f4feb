"""An open database: transactions, taken in turns on one connection."""

import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from species_mcp import limits
from species_mcp.errors import DatabaseError, Forbidden
from species_mcp.store.courtesy import Courtesy
from species_mcp.store.engine import LOCKED, Engine
from species_mcp.store.schema import Schema
from species_mcp.store.session import Session
from species_mcp.store.unit_of_work import UnitOfWork

log = logging.getLogger(__name__)


class Database:
    """With one connection, any write that is not ours shows as a new `outside_version`."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.turn = threading.RLock()
        self._courtesy = Courtesy()
        self._written: set[int] = set()
        self._reflected: tuple[object, Schema] | None = None

    def close(self) -> None:
        with self.turn:
            self.engine.close()

    def ping(self) -> None:
        """Raises if the database cannot be read. One that is busy with a long call of ours is taken to be well."""
        if self.turn.acquire(timeout=0.2):
            try:
                with self.reading():
                    pass
            finally:
                self.turn.release()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self.turn, self.explaining_errors():
            self.engine.begin_read()
            try:
                version, schema = self._look()
                yield Session(self.engine, schema, version, self._written)
            finally:
                self._end(commit=False)

    @contextmanager
    def writing(self) -> Iterator[UnitOfWork]:
        with self.write_lock():
            work, stored = None, False
            try:
                version, schema = self._look()
                work = UnitOfWork(self.engine, schema, version, self._written)
                yield work
                if work.committed:
                    self._end(commit=True)
                    stored = True
            finally:
                if not stored:
                    self._written.update(work.species if work else ())
                    self._end(commit=False)

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        """Begin a write. While another program has the lock, our other callers can go on reading."""
        if self.engine.read_only:
            raise Forbidden("The server is read-only.")
        deadline = None
        while True:
            with self.turn, self.explaining_errors():
                pause = self._courtesy.pause_owed()
                if not pause and self.engine.try_begin_write():
                    with self._courtesy.holding():
                        yield
                    return
            if pause:
                time.sleep(pause)
                continue
            self._courtesy.found_locked()
            deadline = deadline or time.monotonic() + limits.LOCK_WAIT_SECONDS
            if time.monotonic() > deadline:
                raise DatabaseError(LOCKED, retryable=True)
            time.sleep(random.uniform(0.002, 0.02))

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except self.engine.error as error:
            log.warning("database error: %s: %s", type(error).__name__, self.engine.redact(str(error)))
            # The next call starts from a new connection, which is all that recovery needs.
            self.engine.close()
            raise self.engine.explain(error) from None

    def _end(self, *, commit: bool) -> None:
        try:
            self.engine.end(commit=commit)
        except self.engine.error:
            if commit:
                raise
            # Closing rolls back too, and leaves the first error to be reported.
            self.engine.close()

    def _look(self) -> tuple[object, Schema]:
        version = self.engine.outside_version()
        if self._reflected is None or self._reflected[0] != version:
            self._reflected = version, self.engine.reflect()
        return self._reflected
