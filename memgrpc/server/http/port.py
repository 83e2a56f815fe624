"""An HTTP port: listening, reading a request, and running its route on a thread."""

import asyncio
import json
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import uvicorn

from memgrpc.addresses import bearer
from memgrpc.engine import Tasks
from memgrpc.errors import FailedPrecondition
from memgrpc.settings import Settings

_SPARE_THREADS = 32
_BODY_SECONDS = 60


@dataclass
class HttpRequest:
    method: str
    path: str
    query: str
    headers: dict[str, str]  # by lower-case name
    body: bytes = b""

    @property
    def secret(self) -> str:
        return bearer(self.headers.get("authorization", ""))


@dataclass
class Reply:
    status: int
    body: bytes
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)


def json_reply(status: int, value: Any) -> Reply:
    return Reply(status, json.dumps(value).encode())


class Routes(Protocol):
    def at_once(self, request: HttpRequest) -> Reply | None:
        """A reply that needs no body and no waiting, and so comes under any load."""

    def answer(self, request: HttpRequest) -> Reply: ...

    def refusal(self, request: HttpRequest, status: int, problem: str) -> Reply: ...


class HttpServer:
    def __init__(
        self,
        host: str,
        port: int,
        routes: Routes,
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
        self._routes, self._settings = routes, settings
        self._places = settings.workers + settings.max_waiting + _SPARE_THREADS
        self._room = 2 * settings.max_message_bytes  # for the bodies that are being read
        self._pool = tasks.pool("http", self._places)
        config = uvicorn.Config(
            self._application,
            interface="asgi3",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            access_log=False,  # a URL may hold a query
            log_config=None,
            log_level="error",
            timeout_graceful_shutdown=int(settings.drain_seconds),
        )
        config.load()
        config.ssl = tls
        self._server = uvicorn.Server(config)
        self._listener, self._runner = listener, tasks.detached

    def start(self) -> None:
        self._ended = self._runner.submit(self._server.run, [self._listener])

    def refuse_new(self) -> None:
        self._server.should_exit = True

    def drain(self) -> None:
        self.refuse_new()
        self._ended.result()

    async def _application(
        self, scope: Any, receive: Callable[[], Any], send: Callable[[Any], Any]
    ) -> None:
        headers = {name.decode("latin-1"): v.decode("latin-1") for name, v in scope["headers"]}
        query = scope["query_string"].decode(errors="replace")
        request = HttpRequest(scope["method"], scope["path"], query, headers)
        reply = self._routes.at_once(request) or await self._in_turn(request, receive)
        sent = reply.headers | {
            "content-type": reply.content_type,
            "content-length": str(len(reply.body)),
            "x-content-type-options": "nosniff",
            "cache-control": "no-store",
        }
        if reply.status == 401:
            sent["www-authenticate"] = "Bearer"
        pairs = [(name.encode(), value.encode()) for name, value in sent.items()]
        await send({"type": "http.response.start", "status": reply.status, "headers": pairs})
        await send({"type": "http.response.body", "body": reply.body})

    async def _in_turn(self, request: HttpRequest, receive: Callable[[], Any]) -> Reply:
        refuse, most = self._routes.refusal, self._settings.max_message_bytes
        if not self._places:
            return refuse(request, 429, "the server is overloaded (max_waiting)")
        self._places -= 1
        body, more = bytearray(), True
        try:
            while more:
                if max(len(body), int(request.headers.get("content-length", 0))) > most:
                    return refuse(request, 413, f"the body is past max_message_bytes, {most:,}")
                part = await asyncio.wait_for(receive(), _BODY_SECONDS)
                if part["type"] != "http.request":
                    raise TimeoutError
                body += part["body"]
                self._room -= len(part["body"])
                more = part["more_body"] or len(body) > most
                if self._room < 0 and more:
                    return refuse(request, 429, "too many large requests are under way")
            request.body = bytes(body)
            return await asyncio.wrap_future(self._pool.submit(self._routes.answer, request))
        except TimeoutError:
            return refuse(request, 408, "the body did not arrive")
        finally:
            self._places += 1
            self._room += len(body)
