"""Asking an outside service politely: paced, with time-outs and bounded retries."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx
import socksio
from tenacity import RetryCallState, Retrying, retry_if_exception

from species_mcp import __version__, limits
from species_mcp.errors import UpstreamError
from species_mcp.settings import Settings

Parameters = Mapping[str, str | Sequence[str]]
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Outage(Exception):
    """Raised when a service gives no usable answer. The message never holds a token or a body."""

    def __init__(
        self, message: str, *, status: int | None = None, retry_after: float | None = None, is_passing: bool = False
    ) -> None:
        super().__init__(message)
        self.status, self.retry_after, self.is_passing = status, retry_after, is_passing

    @property
    def ends_the_run(self) -> bool:
        return self.status in (401, 403, 429) or (self.retry_after or 0) > limits.SYNC_LONGEST_WAIT_SECONDS


class TimeOut(Outage):
    def __init__(self) -> None:
        super().__init__("it did not answer in time", is_passing=True)


class OutOfTime(Exception):
    """Raised when a sync has used up its time."""


class Reply(NamedTuple):
    status: int
    body: Any


class WebService:
    def __init__(
        self, url: str, pause: float, settings: Settings, check_cancelled: Callable[[], None], token: str | None = None
    ) -> None:
        headers = {"User-Agent": f"species-mcp/{__version__}", "Accept": "application/json"}
        try:
            self._client = httpx.Client(
                base_url=url,
                headers=headers | ({"Authorization": token} if token else {}),
                trust_env=httpx.URL(url).host not in _LOOPBACK,
            )
        except (ValueError, httpx.InvalidURL):
            kinds = "It must be an http, https or socks5 URL."
            raise UpstreamError(f"The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. {kinds}") from None
        self._pause, self._pace, self._timeout = pause * settings.sync_pace, settings.sync_pace, settings.sync_timeout
        self._check_cancelled = check_cancelled
        self._next_request, self._deadline = 0.0, math.inf

    def stop_after(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def close(self) -> None:
        self._client.close()

    def get(
        self,
        path: str,
        parameters: Parameters | None = None,
        expected: Sequence[int] = (200,),
        *,
        retries_time_outs: bool = True,
        attempts: int = limits.SYNC_ATTEMPTS,
    ) -> Reply:
        if time.monotonic() > self._deadline:
            raise OutOfTime
        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: _is_worth_retrying(error) and (retries_time_outs or not isinstance(error, TimeOut))
            ),
            stop=lambda state: (
                state.attempt_number >= attempts or time.monotonic() + state.upcoming_sleep > self._deadline
            ),
            wait=self._wait,
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(self._once, path, parameters or {}, expected)

    def _once(self, path: str, parameters: Parameters, expected: Sequence[int]) -> Reply:
        self._sleep(self._next_request - time.monotonic())
        timeout = min(self._timeout, self._deadline + limits.SYNC_GRACE_SECONDS - time.monotonic())
        until = time.monotonic() + timeout
        try:
            with self._client.stream("GET", path, params=parameters, timeout=timeout) as response:
                status = response.status_code
                if status not in expected:
                    wait = _retry_after(response.headers.get("Retry-After", ""))
                    raise Outage(
                        f"it answered HTTP {status}",
                        status=status,
                        retry_after=wait,
                        is_passing=status in (408, 429) or status >= 500,
                    )
                body = self._read(response, until)
        except httpx.TimeoutException:
            raise TimeOut from None
        except (httpx.HTTPError, httpx.InvalidURL, socksio.SOCKSError):
            raise Outage("it could not be reached", is_passing=True) from None
        finally:
            self._next_request = time.monotonic() + self._pause
        try:
            return Reply(status, None if status == 204 else json.loads(body))
        except (ValueError, RecursionError):
            raise Outage(f"its answer (HTTP {status}) was not JSON", status=status) from None

    def _read(self, response: httpx.Response, until: float) -> bytearray:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > limits.SYNC_ANSWER_BYTES or time.monotonic() > until:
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
