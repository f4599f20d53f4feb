"""Pauses between writes. Writes that follow each other closely would keep a portal out, however short each one is."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

# SQLite's own busy handler looks for a free lock only every 100 ms, so it needs a gap longer than that.
_GAP_SECONDS = 0.12
_BUSY_SECONDS = 0.3


class Courtesy:
    def __init__(self) -> None:
        self._released_at = 0.0
        self._held = 0.0
        self._crowded_until = 0.0

    def pause_owed(self) -> float:
        now = time.monotonic()
        if (gap := now - self._released_at) >= _GAP_SECONDS:
            self._held = 0.0
        if self._held > _BUSY_SECONDS:
            return _GAP_SECONDS - gap
        # Several servers would fill each other's gaps, so in a crowd all of them pause by the same clock.
        phase = time.time() % (_GAP_SECONDS + _BUSY_SECONDS)
        return max(_GAP_SECONDS - phase, 0.0) if now < self._crowded_until else 0.0

    def found_locked(self) -> None:
        self._crowded_until = time.monotonic() + 1

    @contextmanager
    def holding(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self._released_at = time.monotonic()
            self._held += self._released_at - started
