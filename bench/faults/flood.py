"""Sends one method's calls at a fixed rate, as bare HTTP/2 frames on one connection.

grpcio's client spends more on a call than the server spends on refusing it. On the same cores it
falls behind its own schedule, and the times then measure the sender.
"""

import itertools
import select
import socket
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from bench.latency.timing import percentiles
from memgrpc.api import METHODS
from tests.support import http2

_PATIENCE = 60  # seconds


def flood(address: str, requests: Iterable[Any], rate: float, seconds: float) -> dict[str, Any]:
    """By outcome, the count and the latency, from when each request was due to be sent.

    The requests are small and of one method, and the replies add up to less than 2 GiB.
    """
    given = list(itertools.islice(requests, int(rate * seconds)))
    headers = http2.headers(address, METHODS[type(given[0])].path)
    bodies = list(map(http2.body, given))
    host, _, port = address.rpartition(":")
    samples, sent = defaultdict(list), 0
    with socket.create_connection((host, int(port)), _PATIENCE) as peer:
        link, began = _Link(peer), time.perf_counter()
        while sum(map(len, samples.values())) < len(bodies):
            wait = began + sent / rate - time.perf_counter()
            if sent == len(bodies) or len(bodies[sent]) > link.window:
                wait = _PATIENCE
            elif wait <= 0:
                link.call(2 * sent + 1, headers, bodies[sent])
                sent += 1
                continue
            if select.select([peer], [], [], wait)[0]:
                for stream, outcome in link.read():
                    due = began + stream // 2 / rate
                    samples[outcome].append(1000 * (time.perf_counter() - due))
            elif wait == _PATIENCE:
                raise TimeoutError("the server has stopped answering")
    return {outcome: {"count": len(ms)} | percentiles(ms) for outcome, ms in samples.items()}


class _Link:
    def __init__(self, peer: socket.socket) -> None:
        self._peer, self._heard = peer, b""
        self._has_reply: dict[int, bool] = {}  # by open stream
        self.window = http2.FIRST_WINDOW  # bytes that we may send
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer.sendall(http2.greeting())

    def call(self, stream: int, headers: bytes, body: bytes) -> None:
        self._has_reply[stream] = False
        self.window -= len(body)
        self._peer.sendall(http2.call(stream, headers, body))

    def read(self) -> list[tuple[int, str]]:
        """The calls that have ended, each as served, refused or failed."""
        if not (more := self._peer.recv(1 << 20)):
            raise ConnectionError("the server closed the connection")
        heard, at, ended = self._heard + more, 0, []
        while len(heard) - at >= http2.HEAD.size:
            length_and_kind, flags, stream = http2.HEAD.unpack_from(heard, at)
            if (end := at + http2.HEAD.size + (length_and_kind >> 8)) > len(heard):
                break
            payload = heard[at + http2.HEAD.size : end]
            if outcome := self._take(length_and_kind & 255, flags, stream, payload):
                ended.append((stream, outcome))
            at = end
        self._heard = heard[at:]
        return ended

    def _take(self, kind: int, flags: int, stream: int, payload: bytes) -> str | None:
        if kind == http2.GO_AWAY:
            raise ConnectionError(f"the server sent the connection away: {payload[8:]!r}")
        if kind in (http2.SETTINGS, http2.PING) and not flags & http2.ACK:
            self._peer.sendall(
                http2.frame(kind, http2.ACK, 0, payload if kind == http2.PING else b"")
            )
        elif kind == http2.WINDOW and not stream:
            self.window += int.from_bytes(payload, "big")
        elif stream in self._has_reply:
            if kind == http2.DATA:
                self._has_reply[stream] = True
            elif kind == http2.RESET or (kind == http2.HEADERS and flags & http2.END_STREAM):
                if self._has_reply.pop(stream):
                    return "served"
                # gRPC sends a status's message as it is, so nothing needs to be decoded.
                return "refused" if b"overloaded" in payload else "failed"
        return None
