"""One attempt at one gateway."""

import collections
import dataclasses
import http.client
import io
import ipaddress
import json
import os
import re
import selectors
import socket
import ssl
import time
import urllib.parse
from typing import Any, NamedTuple

from ._call import Call, in_header

CONNECT_SECONDS = 3.0
MAX_IDLE_CONNECTIONS = 64
#: A NAT may forget an idle connection without a word, which would cost a call a whole attempt.
MAX_IDLE_SECONDS = 30
MAX_REPLY_BYTES = 256 << 20
GATEWAY_URL = r"https?://(\[[\w:.]+\]|([\w-]{1,63}\.)*[\w-]{1,63}\.?)(:\d+)?(/[\w./~%-]*)?"
STATUS_OF = {200: "ok", 409: "conflict", 422: "refused", 503: "unavailable", 504: "unknown"}


@dataclasses.dataclass(frozen=True)
class Answered:
    result: dict[str, Any]
    retry_after: float


@dataclasses.dataclass(frozen=True)
class Unanswered:
    cause: str
    was_sent: bool


def result_in(code: int, body: bytes, call: Call) -> dict[str, Any] | None:
    """None for what a proxy says in a gateway's place."""
    try:
        found = json.loads(body)
    except ValueError:
        return None
    if not isinstance(found, dict):
        return None
    if code == 200 and call.path == "/v1/catalog":
        return {"status": "ok"} | found if "assets" in found else None
    is_complete = isinstance(found.get("op" if code == 200 else "error"), str)
    return found if is_complete and found.get("status") == STATUS_OF.get(code, "invalid") else None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def was_closed(link: http.client.HTTPConnection) -> bool:
    """Sending on it would put the call in doubt for nothing."""
    with selectors.DefaultSelector() as selector:
        selector.register(link.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def time_until(end: float) -> float:
    if (left := end - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


class TimedReader(io.RawIOBase):
    """A socket's own timeout starts again with each byte that arrives."""

    def __init__(self, link: socket.socket, end: float) -> None:
        # Unlike the socket, this stays open when its connection is closed before the body has been read.
        self._link, self._stream, self._end = link, link.makefile("rb", buffering=0), end

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._link.settimeout(time_until(self._end))
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


def reply_by(end: float) -> type[http.client.HTTPResponse]:
    class Reply(http.client.HTTPResponse):
        def __init__(self, sock: socket.socket, *, method: str) -> None:
            super().__init__(sock, method=method)
            self.fp.close()
            self.fp = io.BufferedReader(TimedReader(sock, end))
    return Reply


class Idle(NamedTuple):
    link: http.client.HTTPConnection
    since: float
    #: A forked process would read its parent's replies.
    process: int


class Gateway:
    """Thread-safe."""

    def __init__(self, url: str, token: str, ca_file: str | os.PathLike[str] | None, plain_http: bool) -> None:
        self._url = parts = urllib.parse.urlsplit(url)
        if not parts.hostname or not re.fullmatch(GATEWAY_URL, url, re.ASCII):
            raise ValueError("a gateway must be http://HOST:PORT or https://HOST:PORT, with an optional path")
        if parts.scheme == "http" and not plain_http and not is_loopback(parts.hostname):
            raise ValueError(f"the token would travel to {parts.netloc} in plain text: use https://, or plain_http")
        self.name = parts.netloc
        self._host, self._port = parts.hostname, parts.port or (80 if parts.scheme == "http" else 443)
        self._tls = ssl.create_default_context(cafile=ca_file) if parts.scheme == "https" else None
        self._authorization = in_header(f"Bearer {token}")
        self._idle: collections.deque[Idle] = collections.deque()

    def close(self) -> None:
        while link := self._take_idle():
            link.close()

    def attempt(self, call: Call, seconds: float) -> Answered | Unanswered:
        end = time.monotonic() + seconds
        link = None
        try:
            link = self._take_idle() or self._connect(min(CONNECT_SECONDS, seconds))
            reply, body = self._exchange(link, call, end)
        except (OSError, http.client.HTTPException) as cause:
            if link:
                link.close()
                # The others may be as dead.
                self.close()
            return Unanswered(str(cause) or type(cause).__name__, was_sent=link is not None)
        if reply.will_close or len(self._idle) >= MAX_IDLE_CONNECTIONS:
            link.close()
        else:
            self._idle.append(Idle(link, time.monotonic(), os.getpid()))
        if (result := result_in(reply.status, body, call)) is None:
            return Unanswered(f"HTTP {reply.status}, with no result", was_sent=True)
        retry_after = reply.getheader("Retry-After", "")
        return Answered(result, float(retry_after) if retry_after.isdecimal() else 0)

    def _take_idle(self) -> http.client.HTTPConnection | None:
        while True:
            try:
                link, since, process = self._idle.pop()
            except IndexError:
                return None
            if process == os.getpid() and time.monotonic() - since < MAX_IDLE_SECONDS and not was_closed(link):
                return link
            link.close()

    def _connect(self, seconds: float) -> http.client.HTTPConnection:
        link = (http.client.HTTPSConnection(self._host, self._port, timeout=seconds, context=self._tls) if self._tls
                else http.client.HTTPConnection(self._host, self._port, timeout=seconds))
        link.connect()
        return link

    def _exchange(self, link: http.client.HTTPConnection, call: Call,
                  end: float) -> tuple[http.client.HTTPResponse, bytes]:
        headers = {"Authorization": self._authorization}
        if call.key is not None:
            headers["Idempotency-Key"] = call.key
        if call.body is not None:
            headers["Content-Type"] = "application/json"
        link.sock.settimeout(time_until(end))
        link.response_class = reply_by(end)
        link.request(call.method, self._url.path.rstrip("/") + call.path, call.body, headers)
        body = bytearray()
        with link.getresponse() as reply:
            while chunk := reply.read1(1 << 16):
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise http.client.HTTPException("the reply is over 256 MiB")
        return reply, bytes(body)
