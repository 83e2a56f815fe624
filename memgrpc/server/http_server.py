"""The HTTP front end: listening, and the checks that come before any route."""

import json
import logging
import socket
import threading
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from waitress.server import create_server

from memgrpc.addresses import checked_listen_address, is_loopback
from memgrpc.errors import FailedPrecondition
from memgrpc.server.memobase import PREFIX, answer, envelope
from memgrpc.server.pipeline import Pipeline


class HttpServer:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._settings = pipeline, pipeline.core.settings
        host, port = checked_listen_address(
            "http", self._settings.http, self._settings.allow_insecure_remote, "HOST:PORT"
        )
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host.strip("[]"), port), family=family)
        except OSError as error:
            raise FailedPrecondition(f"cannot listen on {host}:{port}: {error.strerror}") from None
        self._is_local = is_loopback(host)
        self.url = f"http://{host}:{listener.getsockname()[1]}"
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._server: Any = create_server(
            self._application,
            sockets=[listener],
            threads=self._settings.workers,
            connection_limit=self._settings.workers + self._settings.max_waiting,
            max_request_body_size=self._settings.max_message_bytes,
            # Or a large body would be spooled to a file outside the data folder.
            inbuf_overflow=self._settings.max_message_bytes + 1,
            outbuf_overflow=self._settings.max_message_bytes + 1,
            asyncore_use_poll=True,
            ident="memgrpc",
        )
        self._stopping = False

    def start(self) -> None:
        threading.Thread(target=self._server.run, name="http", daemon=True).start()

    def refuse_new(self) -> None:
        self._stopping = True

    def drain(self) -> None:
        self.refuse_new()
        self._server.task_dispatcher.shutdown(
            cancel_pending=False, timeout=self._settings.drain_seconds
        )

    def _application(self, environ: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace")
        if self._stopping:
            status, reply = 503, envelope(503, "the server is stopping")
        elif not self._is_direct(environ):
            status, reply = 403, envelope(403, "requests from web pages on other hosts are refused")
        elif not path.startswith(f"{PREFIX}/"):
            status, reply = 404, envelope(404, f"the routes are under {PREFIX}")
        else:
            query = environ["QUERY_STRING"].encode("latin-1").decode(errors="replace")
            route, body = path.removeprefix(PREFIX), environ["wsgi.input"].read()
            status, reply = answer(self._pipeline, environ["REQUEST_METHOD"], route, query, body)
        content = json.dumps(reply).encode()
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(content)))]
        start(f"{status} {HTTPStatus(status).phrase}", headers)
        return [content]

    def _is_direct(self, environ: dict[str, Any]) -> bool:
        """A page gives itself away by its Origin or, if it has rebound its name to us, by Host."""
        host, origin = environ.get("HTTP_HOST", "localhost"), environ.get("HTTP_ORIGIN")
        try:
            is_ours = not self._is_local or is_loopback(urlsplit(f"//{host}").hostname or "")
        except ValueError:
            return False
        return is_ours and origin in (None, f"http://{host}")
