"""An HTTP port: listening, reading a request, and running its route on a thread."""

import asyncio
import json
import socket
import ssl
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from concurrent.futures import Executor
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol, TypeAlias

import uvicorn

from memgrpc.addresses import bearer
from memgrpc.engine import Tasks
from memgrpc.errors import FailedPrecondition, MemgrpcError, ResourceExhausted
from memgrpc.server.door import GREETING_SECONDS, Caller, Door
from memgrpc.server.http.compression import Unpacker, packed
from memgrpc.server.http.connections import Connection, Connections
from memgrpc.server.room import SMALL
from memgrpc.settings import Settings

_SPARE_THREADS = 32
_SPARE_CONNECTIONS = 416
Receive: TypeAlias = Callable[[], Awaitable[Any]]
Send: TypeAlias = Callable[[Any], Awaitable[None]]


@dataclass
class HttpRequest:
    method: str
    path: str
    query: str
    headers: dict[str, str]  # by lower-case name
    body: bytes = b""
    size: int = 0  # the room that the body holds
    is_wanted: Callable[[], bool] = lambda: True

    @property
    def secret(self) -> str:
        return bearer(self.headers.get("authorization", ""))


@dataclass
class Reply:
    status: int
    body: bytes
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)
    # For a reply that streams: makes its body's pieces, given threads to borrow.
    pieces: Callable[[Executor], AsyncGenerator[bytes]] | None = None


def json_reply(status: int, value: Any) -> Reply:
    return Reply(status, json.dumps(value).encode())


class Routes(Protocol):
    def at_once(self, request: HttpRequest) -> Reply | None:
        """A reply that needs no body and no waiting, and so comes under any load."""

    def headers(self, request: HttpRequest) -> dict[str, str]:
        """Those that every reply to the request gets."""

    def needs_token(self, request: HttpRequest) -> bool: ...

    def answer(self, request: HttpRequest) -> Reply: ...

    def failure(self, request: HttpRequest, error: MemgrpcError) -> Reply:
        """For a request that the door turns away."""

    def refusal(self, request: HttpRequest, status: int, problem: str) -> Reply: ...


class HttpServer:
    def __init__(
        self,
        host: str,
        port: int,
        routes: Routes,
        door: Door,
        settings: Settings,
        tasks: Tasks,
        tls: ssl.SSLContext | None,
    ) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host.strip("[]"), port), family=family)
        except OSError as error:
            raise FailedPrecondition(f"cannot listen on {host}:{port}: {error.strerror}") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"{'https' if tls else 'http'}://{host}:{listener.getsockname()[1]}"
        self._routes, self._door, self._settings = routes, door, settings
        self._places = settings.workers + settings.max_waiting + _SPARE_THREADS
        self._running: Counter[str | None] = Counter()  # by namespace; None needs no token
        self._checkers = tasks.pool("token", 4)
        connections = Connections(self._places + _SPARE_CONNECTIONS, tls)
        self._pool = tasks.pool("http", self._places)
        config = uvicorn.Config(
            self._application,
            interface="asgi3",
            http=partial(Connection, connections),  # type: ignore[arg-type]
            loop="asyncio",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            access_log=False,  # a URL may hold a query
            log_config=None,
            log_level="error",
            timeout_graceful_shutdown=int(settings.drain_seconds),
        )
        self._server = uvicorn.Server(config)
        self._listener, self._runner = listener, tasks.detached

    def start(self) -> None:
        self._ended = self._runner.submit(self._server.run, [self._listener])

    def refuse_new(self) -> None:
        self._server.should_exit = True

    def drain(self) -> None:
        self.refuse_new()
        self._ended.result()

    async def _application(self, scope: Any, receive: Receive, send: Send) -> None:
        headers = {name.decode("latin-1"): v.decode("latin-1") for name, v in scope["headers"]}
        query = scope["query_string"].decode(errors="replace")
        request = HttpRequest(scope["method"], scope["path"], query, headers)
        connection: Connection = scope["state"]["connection"]
        try:
            reply = self._routes.at_once(request) or await self._in_turn(
                request, connection, receive
            )
        except _Refused as refused:
            reply = self._routes.refusal(request, *refused.args)
        except MemgrpcError as error:
            reply = self._routes.failure(request, error)
        if reply.status == 401:
            self._door.forget(request.secret)
        request.body, caller = b"", connection.caller or Caller()
        reply = replace(reply, headers=reply.headers | self._routes.headers(request))
        connection.allow(self._settings.body_seconds)
        self._door.count_unsent(caller, len(reply.body))
        try:
            await send(_start(reply))
            if reply.pieces:
                await self._stream(reply.pieces(self._pool), request, connection, receive, send)
            await _send_body(reply.body, send)
        finally:
            self._door.count_unsent(caller, -len(reply.body))
            connection.await_request()

    async def _stream(
        self,
        pieces: AsyncGenerator[bytes],
        request: HttpRequest,
        connection: Connection,
        receive: Receive,
        send: Send,
    ) -> None:
        """It holds no place while it waits. `max_streams` bounds the number of these."""
        with _while_wanted(request, connection, receive):
            async with aclosing(pieces):
                async for piece in pieces:
                    connection.allow(self._settings.body_seconds)
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                    connection.allow(None)
        connection.allow(self._settings.body_seconds)

    async def _in_turn(
        self, request: HttpRequest, connection: Connection, receive: Receive
    ) -> Reply:
        if not self._routes.needs_token(request):  # nor does such a route take a body
            return await self._run(request, None, connection, receive)
        door, secret = self._door, request.secret
        if (caller := door.recall(secret)) is None:
            caller = await asyncio.wrap_future(self._checkers.submit(door.identify, secret))
        door.admit(caller)
        connection.caller = caller
        connection.allow(self._settings.body_seconds + GREETING_SECONDS)  # time to say 408
        try:
            async with asyncio.timeout(self._settings.body_seconds):
                await self._read(request, caller, receive)
            return await self._run(request, caller, connection, receive)
        except TimeoutError:
            raise _Refused(408, "the body did not arrive within body_seconds") from None
        finally:
            door.room.give_back(caller.namespace, request.size)

    async def _read(self, request: HttpRequest, caller: Caller, receive: Receive) -> None:
        self._reserve(request, caller, int(request.headers.get("content-length", 0)))
        unpacker = Unpacker(request.headers.get("content-encoding", "identity"))
        body, more = bytearray(), True
        while more:
            part = await receive()
            if part["type"] != "http.request":
                raise TimeoutError
            more, left = part["more_body"], self._settings.max_message_bytes - len(body)
            body += unpacker.unpack(part["body"], left, is_last=not more)
            if len(body) > request.size:  # it comes in chunks, or packed
                self._reserve(request, caller, len(body))
        request.body = bytes(body)

    def _reserve(self, request: HttpRequest, caller: Caller, size: int) -> None:
        if size > (most := self._settings.max_message_bytes):
            raise _Refused(413, f"the body is past max_message_bytes, {most:,}")
        self._door.room.give_back(caller.namespace, request.size)
        request.size = 0
        try:
            self._door.room.take(caller.namespace, size)
        except ResourceExhausted as error:
            raise _Refused(429, str(error)) from None
        request.size = size

    async def _run(
        self, request: HttpRequest, caller: Caller | None, connection: Connection, receive: Receive
    ) -> Reply:
        """Only a request that has arrived whole takes a place, which is a thread."""
        group = caller.namespace if caller else None
        share = (
            _SPARE_THREADS if group is None else self._places * 2 // 3 if group else self._places
        )
        if self._running.total() >= self._places or self._running[group] >= share:
            raise _Refused(429, "the server is overloaded (max_waiting)")
        self._running[group] += 1
        try:
            with _while_wanted(request, connection, receive):
                return await asyncio.wrap_future(self._pool.submit(self._answer, request))
        finally:
            self._running -= Counter([group])

    def _answer(self, request: HttpRequest) -> Reply:
        reply = self._routes.answer(request)
        if body := packed(reply.body, request.headers.get("accept-encoding", "")):
            return replace(reply, body=body, headers=reply.headers | {"content-encoding": "gzip"})
        return reply


class _Refused(Exception):
    """Holds a status and a problem."""


@contextmanager
def _while_wanted(request: HttpRequest, connection: Connection, receive: Receive) -> Iterator[None]:
    """For a step that is ours, in which the request tells whether its caller is still there."""
    connection.allow(None)
    gone = asyncio.ensure_future(_disconnection(receive))
    request.is_wanted = lambda: not gone.done()
    try:
        yield
    finally:
        gone.cancel()


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _start(reply: Reply) -> dict[str, Any]:
    headers = reply.headers | {
        "content-type": reply.content_type,
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
    }
    if reply.pieces:
        headers["x-accel-buffering"] = "no"  # or nginx holds the pieces back
    else:
        headers["content-length"] = str(len(reply.body))
    if reply.status == 401:
        headers["www-authenticate"] = "Bearer"
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    return {"type": "http.response.start", "status": reply.status, "headers": pairs}


async def _send_body(body: bytes, send: Send) -> None:
    # In pieces, each of which waits until the caller has taken those before it.
    for start in range(0, len(body) or 1, SMALL):
        piece, more = body[start : start + SMALL], start + SMALL < len(body)
        await send({"type": "http.response.body", "body": piece, "more_body": more})
