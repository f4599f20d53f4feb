"""Taking the write lock: waiting without holding anything, and leaving gaps in which other programs get their turn."""

import random
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Generic, NamedTuple, TypeVar

from species_mcp import limits
from species_mcp.errors import DatabaseError, Forbidden
from species_mcp.store.engine import LOCKED, Engine, Link, Locked, Transaction, Version

R = TypeVar("R")

# SQLite's own busy handler looks for a free lock only every 100 ms, so it needs a gap longer than that.
_GAP_SECONDS = 0.12
_BUSY_SECONDS = 0.3


class Committed(NamedTuple, Generic[R]):
    result: R
    before: Version
    # None if someone else may have written too.
    after: Version | None


class WriteLock:
    """Runs work under the database's write lock, with retries and pauses. Use it from one thread at a time."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._released_at = self._held = self._crowded_until = 0.0
        self._locked_since: float | None = None
        # The total time for which the lock has been held.
        self.seconds_held = 0.0

    def run(
        self,
        work: Callable[[Transaction], R],
        check_cancelled: Callable[[], None] = lambda: None,
        waiting_since: float | None = None,
        link: Link | None = None,
        commit: bool = True,
        prepare: Callable[[], None] = lambda: None,
    ) -> Committed[R]:
        """Runs the work under the lock and commits. If the commit finds a reader in its way, the work is run again.

        `prepare` is called without the lock before each attempt.
        """
        if self._engine.read_only:
            raise Forbidden("The server is read-only.")
        waiting_since = waiting_since or time.monotonic()
        while True:
            time.sleep(self._pause_owed())
            check_cancelled()
            prepare()
            tried_at = time.monotonic()
            try:
                with nullcontext(link) if link else self._engine.link() as lent:
                    return self._attempt(lent, work, check_cancelled, commit)
            except Locked:
                now = time.monotonic()
                self._crowded_until, self._locked_since = now + 1, self._locked_since or now
                if now > max(waiting_since, self._locked_since) + limits.LOCK_WAIT_SECONDS:
                    raise DatabaseError(LOCKED, retryable=True) from None
                # A failed commit has kept new readers out, so they get several times as long before the next.
                time.sleep(random.uniform(0.002, 0.02) + min(4 * (now - tried_at), 0.5))

    def _attempt(
        self, link: Link, work: Callable[[Transaction], R], check_cancelled: Callable[[], None], commit: bool
    ) -> Committed[R]:
        transaction, started = Transaction(link, self._engine.begin_write(link)), time.monotonic()
        try:
            result = work(transaction)
            check_cancelled()
            committed = Committed(result, transaction.version, self._engine.commit(transaction) if commit else None)
        except Exception:
            with suppress(self._engine.error):
                link.driver.rollback()
            raise
        finally:
            self._released_at = time.monotonic()
            self._held += self._released_at - started
            self.seconds_held += self._released_at - started
        self._locked_since = None
        return committed

    def _pause_owed(self) -> float:
        """Returns the seconds to wait before the next write, so that a run of writes does not keep a portal out."""
        now = time.monotonic()
        if (gap := now - self._released_at) >= _GAP_SECONDS:
            self._held = 0.0
        if self._held > _BUSY_SECONDS:
            self._held = 0.0
            return _GAP_SECONDS - gap
        # Several servers would fill each other's gaps, so in a crowd all of them pause by the same clock.
        phase = time.time() % (_GAP_SECONDS + _BUSY_SECONDS)
        return max(_GAP_SECONDS - phase, 0.0) if now < self._crowded_until else 0.0
