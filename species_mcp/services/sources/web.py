"""Asking an outside service politely: paced, with time-outs and bounded retries."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from species_mcp import __version__, limits
from species_mcp.settings import Settings

Parameters = Mapping[str, str | Sequence[str]]
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Outage(Exception):
    """No usable answer, which says nothing about the species. The message never holds a token or a body."""

    def __init__(
        self, message: str, *, status: int | None = None, retry_after: float | None = None, is_passing: bool = False
    ) -> None:
        super().__init__(message)
        self.status, self.retry_after, self.is_passing = status, retry_after, is_passing

    @property
    def ends_the_run(self) -> bool:
        return self.status in (401, 403, 429) or (self.retry_after or 0) > limits.SYNC_LONGEST_WAIT_SECONDS


class Reply(NamedTuple):
    status: int
    body: Any


class WebService:
    def __init__(
        self, url: str, pause: float, settings: Settings, check_cancelled: Callable[[], None], token: str | None = None
    ) -> None:
        headers = {"User-Agent": f"species-mcp/{__version__}", "Accept": "application/json"}
        self._client = httpx.Client(
            base_url=url,
            headers=headers | ({"Authorization": token} if token else {}),
            timeout=settings.sync_timeout,
            trust_env=httpx.URL(url).host not in _LOOPBACK,
        )
        self._pause, self._pace, self._timeout = pause * settings.sync_pace, settings.sync_pace, settings.sync_timeout
        self._check_cancelled = check_cancelled
        self._next_request = 0.0

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, parameters: Parameters | None = None, expected: Sequence[int] = (200,)) -> Reply:
        retrying = Retrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(limits.SYNC_ATTEMPTS),
            wait=self._wait,
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(self._once, path, parameters or {}, expected)

    def _once(self, path: str, parameters: Parameters, expected: Sequence[int]) -> Reply:
        self._sleep(self._next_request - time.monotonic())
        try:
            with self._client.stream("GET", path, params=parameters) as response:
                status = response.status_code
                if status not in expected:
                    wait = _retry_after(response.headers.get("Retry-After", ""))
                    raise Outage(
                        f"it answered HTTP {status}",
                        status=status,
                        retry_after=wait,
                        is_passing=status in (408, 429) or status >= 500,
                    )
                body = self._read(response)
        except httpx.TimeoutException:
            raise Outage("it did not answer in time", is_passing=True) from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise Outage("it could not be reached", is_passing=True) from None
        finally:
            self._next_request = time.monotonic() + self._pause
        try:
            return Reply(status, None if status == 204 else json.loads(body))
        except (ValueError, RecursionError):
            raise Outage(f"its answer (HTTP {status}) was not JSON", status=status) from None

    def _read(self, response: httpx.Response) -> bytearray:
        body, deadline = bytearray(), time.monotonic() + self._timeout
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > limits.SYNC_ANSWER_BYTES or time.monotonic() > deadline:
                raise Outage("its answer was too long or too slow")
        return body

    def _wait(self, state: RetryCallState) -> float:
        outage = state.outcome and state.outcome.exception()
        asked = outage.retry_after if isinstance(outage, Outage) else None
        return asked if asked is not None else self._pace * 2.0 ** (state.attempt_number - 2)

    def _sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self._check_cancelled()
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))
            self._check_cancelled()


def _is_worth_retrying(error: BaseException) -> bool:
    return (
        isinstance(error, Outage) and error.is_passing and (error.retry_after or 0) <= limits.SYNC_LONGEST_WAIT_SECONDS
    )


def _retry_after(header: str) -> float | None:
    if header.isascii() and header.isdigit():
        return float(header[:9])
    try:
        return max(math.ceil((parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()), 0)
    except (ValueError, TypeError, OverflowError):
        return None
