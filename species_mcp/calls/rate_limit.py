"""The limit on bulk writes, which stops a looping agent from keeping the portal locked out."""

import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable

from species_mcp.errors import RateLimited

_WINDOW_SECONDS = 60


class RateLimit:
    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._clock = clock
        self._lock = threading.Lock()
        self._recent: dict[str, deque[float]] = defaultdict(deque)

    def admit(self, client: str) -> None:
        with self._lock:
            now, recent = self._clock(), self._recent[client]
            while recent and recent[0] <= now - _WINDOW_SECONDS:
                recent.popleft()
            if len(recent) >= self._per_minute:
                wait = math.ceil(recent[0] + _WINDOW_SECONDS - now)
                raise RateLimited(
                    f"Only {self._per_minute} bulk writes are allowed a minute. Wait {wait} s, and put more in each.",
                    retry_after=wait,
                )
            recent.append(now)
