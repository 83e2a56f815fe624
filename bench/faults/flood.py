"""Sends one method's calls at a fixed rate, as bare HTTP/2 frames on one connection.

grpcio's client spends more on a call than the server spends on refusing it. On the same cores it
falls behind its own schedule, and the times then measure the sender.
"""

import itertools
import select
import socket
import struct
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from bench.latency.timing import percentiles
from memgrpc.api import METHODS

_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _GO_AWAY, _WINDOW = 0, 1, 3, 4, 6, 7, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_FIRST_WINDOW, _WIDEST_WINDOW, _WINDOW_SETTING = 65_535, 2**31 - 1, 4
_HEAD = struct.Struct(">IBI")  # length and type, flags, stream
_PATIENCE = 60  # seconds


def flood(address: str, requests: Iterable[Any], rate: float, seconds: float) -> dict[str, Any]:
    """By outcome, the count and the latency, from when each request was due to be sent.

    The requests are small and of one method, and the replies add up to less than 2 GiB.
    """
    given = list(itertools.islice(requests, int(rate * seconds)))
    headers = _headers(address, METHODS[type(given[0])].path)
    bodies = [struct.pack(">BI", 0, r.ByteSize()) + r.SerializeToString() for r in given]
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
        self.window = _FIRST_WINDOW  # bytes that we may send
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer.sendall(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + _frame(_SETTINGS, 0, 0, struct.pack(">HI", _WINDOW_SETTING, _WIDEST_WINDOW))
            + _frame(_WINDOW, 0, 0, struct.pack(">I", _WIDEST_WINDOW - _FIRST_WINDOW))
        )

    def call(self, stream: int, headers: bytes, body: bytes) -> None:
        self._has_reply[stream] = False
        self.window -= len(body)
        opening = _frame(_HEADERS, _END_HEADERS, stream, headers)
        self._peer.sendall(opening + _frame(_DATA, _END_STREAM, stream, body))

    def read(self) -> list[tuple[int, str]]:
        """The calls that have ended, each as served, refused or failed."""
        if not (more := self._peer.recv(1 << 20)):
            raise ConnectionError("the server closed the connection")
        heard, at, ended = self._heard + more, 0, []
        while len(heard) - at >= _HEAD.size:
            length_and_kind, flags, stream = _HEAD.unpack_from(heard, at)
            if (end := at + _HEAD.size + (length_and_kind >> 8)) > len(heard):
                break
            payload = heard[at + _HEAD.size : end]
            if outcome := self._take(length_and_kind & 255, flags, stream, payload):
                ended.append((stream, outcome))
            at = end
        self._heard = heard[at:]
        return ended

    def _take(self, kind: int, flags: int, stream: int, payload: bytes) -> str | None:
        if kind == _GO_AWAY:
            raise ConnectionError(f"the server sent the connection away: {payload[8:]!r}")
        if kind in (_SETTINGS, _PING) and not flags & _ACK:
            self._peer.sendall(_frame(kind, _ACK, 0, payload if kind == _PING else b""))
        elif kind == _WINDOW and not stream:
            self.window += int.from_bytes(payload, "big")
        elif stream in self._has_reply:
            if kind == _DATA:
                self._has_reply[stream] = True
            elif kind == _RESET or (kind == _HEADERS and flags & _END_STREAM):
                if self._has_reply.pop(stream):
                    return "served"
                # gRPC sends a status's message as it is, so nothing needs to be decoded.
                return "refused" if b"overloaded" in payload else "failed"
        return None


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return _HEAD.pack(len(payload) << 8 | kind, flags, stream) + payload


def _headers(address: str, path: str) -> bytes:
    """In HPACK's plainest form, in which a name or a value may have 126 bytes."""
    fields = {":method": "POST", ":scheme": "http", ":path": path, ":authority": address}
    fields |= {"content-type": "application/grpc", "te": "trailers"}
    return b"".join(
        b"\0%c%b%c%b" % (len(name), name.encode(), len(value), value.encode())
        for name, value in fields.items()
    )
