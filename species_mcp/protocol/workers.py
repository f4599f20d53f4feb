"""The threads on which the catalogue's work is done, so that the event loop stays free."""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import anyio.lowlevel
import anyio.to_thread

R = TypeVar("R")

_THREADS_OF_EACH_KIND = 16


class Workers:
    """Runs work on threads. Writes and slow reads have a pool of their own, so that quick reads never wait."""

    def __init__(self) -> None:
        # The ids of the running requests that a client has cancelled over stdio.
        self.cancelled: set[str] = set()

    @cached_property
    def _limiters(self) -> dict[bool, anyio.CapacityLimiter]:
        return {is_slow: anyio.CapacityLimiter(_THREADS_OF_EACH_KIND) for is_slow in (False, True)}

    async def run(self, work: Callable[[], R], *, is_slow: bool = False) -> R:
        try:
            return await anyio.to_thread.run_sync(work, limiter=self._limiters[is_slow])
        finally:
            # The SDK ends the process if a handler returns after its request was cancelled, so that is raised here.
            await anyio.lowlevel.checkpoint_if_cancelled()


def favour_short_calls() -> None:
    """Makes Python switch threads more often, so that a busy thread does not delay each row of a quick read."""
    sys.setswitchinterval(0.0002)
