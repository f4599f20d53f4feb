"""Keeping the garbage collector out of the way of large structures that have no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_WORTH_FREEZING = 100_000


@contextmanager
def building(*, lasting: bool = True) -> Iterator[None]:
    """Pauses garbage collection while a large structure is built. If `lasting`, later collections skip it too."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if lasting and gc.get_count()[0] > _WORTH_FREEZING:
            gc.freeze()
        if was_enabled:
            gc.enable()
