import os
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from . import types
from ._call import Call, call_of
from ._gateway import Answered, Gateway
from ._ops import Ops

MAX_GATEWAYS = 16
FIRST_PAUSE = 0.05
LONGEST_PAUSE = 2.0


class BursarError(Exception):
    """A page couldn't be read."""

    def __init__(self, result: types.Failure) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"{self.result['status']} ({self.result['error']}): {self.result['message']}"


def failure(status: str, error: str, message: str) -> dict[str, Any]:
    return {"status": status, "error": error, "message": message}


class Bursar(Ops):
    """Make one for a process, and share it among threads. A call gives a result, whatever becomes of it."""

    def __init__(self, gateways: Sequence[str], token: str, *, timeout_seconds: float = 60,
                 attempt_seconds: float = 15, ca_file: str | os.PathLike[str] | None = None,
                 plain_http: bool = False) -> None:
        """Raises `ValueError` for wrong options.

        gateways         up to 16 URLs of gateways on one database
        timeout_seconds  for a call with all its resends
        attempt_seconds  for one attempt; the default is past the gateway's own deadline
        ca_file          the certificate authority to trust in place of the system's
        plain_http       allows http:// beyond loopback, where the token travels in plain text
        """
        if isinstance(gateways, str) or not 1 <= len(gateways) <= MAX_GATEWAYS:
            raise ValueError(f"gateways must be a list of 1 to {MAX_GATEWAYS} URLs")
        if not token or not token.strip() or not token.strip().isprintable():
            raise ValueError("the token is missing, or has a control character")
        if not (0 < timeout_seconds <= 86_400 and 0 < attempt_seconds <= 86_400):
            raise ValueError("timeout_seconds and attempt_seconds must be over 0, and at most a day")
        self._gateways = [Gateway(url, token.strip(), ca_file, plain_http) for url in gateways]
        self._timeout, self._attempt_limit = timeout_seconds, attempt_seconds
        #: Calls start here, and it moves on when that gateway fails. So an account stays with one engine.
        self._preferred = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes its idle connections."""
        for gateway in self._gateways:
            gateway.close()

    def send(self, request: Mapping[str, object]) -> Any:
        """For a request that has its `op`, as `bursar apply` takes it, such as one that you stored to send again."""
        try:
            call = call_of(request)
        except (TypeError, ValueError) as cause:
            return failure("invalid", "bad_request", str(cause))
        return self._settle(call)

    def pages(self, request: Mapping[str, object]) -> Iterator[Any]:
        """Every page of a read that has its `op`. Raises `BursarError` if one isn't `ok`."""
        request = dict(request)
        while True:
            page = self.send(request)
            if page["status"] != "ok":
                raise BursarError(page)
            yield page
            if page.get("next") is None:
                return
            request["before" if request["op"] == "history" else "after"] = page["next"]

    def _settle(self, call: Call) -> dict[str, Any]:
        """Only `ok`, `refused` and `conflict` are about the request. `unavailable` and `invalid` speak of one
        attempt, so neither may be reported once another attempt may have landed."""
        end = time.monotonic() + self._timeout
        count = len(self._gateways)
        may_have_landed, pause = False, FIRST_PAUSE
        last = failure("unavailable", "unreachable", "no time for an attempt")
        while True:
            first, asked_to_wait, rejections = self._preferred, 0.0, 0
            for index in [(first + tried) % count for tried in range(count)]:
                if (left := end - time.monotonic()) <= 0:
                    break
                attempt = self._gateways[index].attempt(call, min(self._attempt_limit, left))
                if isinstance(attempt, Answered):
                    last, status = attempt.result, attempt.result["status"]
                    if status in ("ok", "refused", "conflict") or (status == "invalid" and not may_have_landed):
                        return last
                    rejections += status == "invalid"
                    may_have_landed |= status == "unknown"
                    asked_to_wait = max(asked_to_wait, min(attempt.retry_after, LONGEST_PAUSE))
                else:
                    may_have_landed |= attempt.was_sent and call.writes
                    last = failure("unavailable", "unreachable", f"{self._gateways[index].name}: {attempt.cause}")
                if self._preferred == index:
                    self._preferred = (index + 1) % count
            wait = asked_to_wait + pause * random.uniform(0.5, 1.5)
            if rejections == count or time.monotonic() + wait >= end:
                break
            time.sleep(wait)
            pause = min(2 * pause, LONGEST_PAUSE)
        if not may_have_landed:
            return last
        return failure("unknown", "in_doubt",
                       f"it may have taken effect, so send it again; the last attempt got: {last['message']}")
