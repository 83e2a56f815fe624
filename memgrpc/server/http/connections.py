"""Gives each HTTP connection a deadline while we wait for its peer, and bounds their number."""

import asyncio
import ssl
from collections import Counter
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from memgrpc.server.door import GREETING_SECONDS, Caller


class Connections:
    def __init__(self, most: int, tls: ssl.SSLContext | None) -> None:
        self.tls, self._most = tls, most
        self.open: set[Connection] = set()
        self.awaited: dict[Connection, asyncio.TimerHandle] = {}  # the longest wait first

    def add(self, connection: "Connection") -> None:
        """When full, the caller who keeps the most connections waiting loses the oldest."""
        if len(self.open) >= self._most and self.awaited:
            [(greediest, _)] = Counter(other.caller for other in self.awaited).most_common(1)
            next(other for other in self.awaited if other.caller == greediest).drop()
        self.open.add(connection)


class Connection(asyncio.Protocol):
    """Stands before uvicorn's protocol. It starts TLS itself, so that handshakes count too."""

    def __init__(self, connections: Connections, **arguments: Any) -> None:
        self._all = connections
        arguments["app_state"] = {"connection": self}  # which each request finds in its scope
        self._http = H11Protocol(**arguments)
        self._is_ready = False
        self._early = b""  # what came with the end of the handshake
        self.caller: Caller | None = None  # while it has a request that the door has let in

    def allow(self, seconds: float | None) -> None:
        """The peer has so long for its next step. None means that the next step is ours."""
        if timer := self._all.awaited.pop(self, None):
            timer.cancel()
        if seconds is not None and self in self._all.open:
            self._all.awaited[self] = asyncio.get_running_loop().call_later(seconds, self.drop)

    def await_request(self) -> None:
        self.caller = None
        self.allow(GREETING_SECONDS)

    def drop(self) -> None:
        self._forget()
        self._socket.abort()

    def connection_made(self, transport: Any) -> None:
        self._socket = transport
        self._all.add(self)
        self.await_request()
        if self._all.tls:
            self._handshake = asyncio.create_task(self._start_tls(self._all.tls))
        else:
            self._begin(transport)

    def data_received(self, data: bytes) -> None:
        if self._is_ready:
            self._http.data_received(data)
        else:
            self._early += data

    def connection_lost(self, error: Exception | None) -> None:
        self._forget()
        if self._is_ready:
            self._is_ready = False
            self._http.connection_lost(error)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    async def _start_tls(self, tls: ssl.SSLContext) -> None:
        try:
            loop = asyncio.get_running_loop()
            secure = await loop.start_tls(self._socket, self, tls, server_side=True)
        except OSError:
            secure = None
        if secure and self in self._all.open:
            self._begin(secure)
        else:
            self.drop()

    def _begin(self, transport: Any) -> None:
        self._http.connection_made(transport)
        self._is_ready = True
        if self._early:
            self._http.data_received(self._early)
            self._early = b""

    def _forget(self) -> None:
        self._all.open.discard(self)
        self.allow(None)
