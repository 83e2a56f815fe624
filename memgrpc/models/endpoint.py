"""Posts JSON to a model's HTTP endpoint, for only as long as the caller waits."""

import json
import re
import socket
import ssl
import threading
import time
import urllib.request
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, wait
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from memgrpc.addresses import is_loopback
from memgrpc.errors import invalid
from memgrpc.models.files import ModelError
from memgrpc.pacing import WAIT_STEP, checkpoint, waiting_outside
from memgrpc.settings import MIB, Settings
from memgrpc.version import VERSION

_MAX_REPLY_BYTES = 64 * MIB  # a batch of the longest vectors fits
_COMPLAINT_BYTES = 4096
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class HttpError(ModelError):
    def __init__(self, message: str, status: int, retry_after: float, complaint: str) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after
        self.complaint = complaint  # never shown, since it may quote a user's text or the key


class Endpoint:
    def __init__(
        self, setting: str, settings: Settings, full_path: Callable[[str], str], poster: Executor
    ) -> None:
        """Its settings are named after `setting`. full_path completes the path of a base URL."""
        url, key, headers, self._timeout = (
            getattr(settings, f"{setting}_{name}")
            for name in ("url", "api_key", "headers", "timeout")
        )
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise invalid(
                f"{setting}_url", "must be an http:// or https:// address with no user name"
            )
        path = full_path(parts.path.rstrip("/") or "/v1")
        self._setting, self._url = setting, parts._replace(path=path).geturl()
        self.name = f"{parts.netloc}{path}"  # without the query, which may hold a secret
        self._headers, self._poster = _headers(setting, key, headers), poster
        # No handler follows a redirect, which would carry the key to wherever it points.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(
            urllib.request.ProxyHandler({} if is_loopback(parts.hostname) else None)
        )
        self._opener.add_handler(urllib.request.UnknownHandler())
        self._opener.add_handler(_Connector())

    def post(self, body: dict[str, Any]) -> bytes:
        """Another thread talks to the endpoint, so that this one can hang up at any moment."""
        checkpoint()
        deadline = time.monotonic() + self._timeout
        request = _Request(self._url, json.dumps(body).encode(), self._headers)
        done = self._poster.submit(self._exchange, request, body["model"])
        try:
            with waiting_outside():
                while not wait([done], WAIT_STEP).done:
                    checkpoint()
                    if time.monotonic() > deadline:
                        limit = f"{self._timeout:g} s ({self._setting}_timeout)"
                        raise ModelError(f"no answer from {self.name} within {limit}")
        finally:
            request.hang_up()
        return done.result()

    def _exchange(self, request: "_Request", model: str) -> bytes:
        try:
            with self._opener.open(request, timeout=self._timeout + 1) as response:
                if response.status // 100 != 2:
                    raise self._refusal(response, model)
                reply = bytearray()
                while block := response.read(MIB):
                    reply += block
                    if len(reply) > _MAX_REPLY_BYTES:
                        limit = _MAX_REPLY_BYTES // MIB
                        raise ModelError(f"{self.name} answered with more than {limit} MiB")
                return bytes(reply)
        except (OSError, HTTPException) as error:
            raise ModelError(f"no answer from {self.name}: {error}") from None

    def _refusal(self, response: HTTPResponse, model: str) -> HttpError:
        hints = {401: f": check {self._setting}_api_key", 404: f": check that it has {model}"}
        complaint = b""
        with suppress(OSError, HTTPException):
            complaint = response.read(_COMPLAINT_BYTES)
        return HttpError(
            f"{self.name} answered HTTP {response.status}{hints.get(response.status, '')}",
            response.status,
            _seconds(response.headers["Retry-After"]),
            complaint.decode(errors="replace"),
        )


class _Request(urllib.request.Request):
    """A request whose connection another thread can cut."""

    def __init__(self, url: str, body: bytes, headers: dict[str, str]) -> None:
        super().__init__(url, body, headers)
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._is_over = False

    def connect(self, *arguments: Any) -> socket.socket:
        connected = socket.create_connection(*arguments)
        with self._lock:
            if self._is_over:
                connected.close()
                raise ConnectionAbortedError
            self._socket = connected.dup()  # since TLS takes the original over
        return connected

    def hang_up(self) -> None:
        with self._lock:
            self._is_over = True
            if self._socket:
                with self._socket, suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)


class _Connector(urllib.request.AbstractHTTPHandler):
    """Lets a request make its own socket."""

    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def http_open(self, request: _Request) -> HTTPResponse:
        return self._open(HTTPConnection, request)

    def https_open(self, request: _Request) -> HTTPResponse:
        return self._open(HTTPSConnection, request, context=_tls())

    def _open(self, kind: Any, request: _Request, **options: Any) -> HTTPResponse:
        def connection(*arguments: Any, **named: Any) -> Any:
            made = kind(*arguments, **named)
            made._create_connection = request.connect
            return made

        return self.do_open(connection, request, **options)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _headers(setting: str, key: str, given: Mapping[str, Any]) -> dict[str, str]:
    headers = {"content-type": "application/json", "user-agent": f"memgrpc/{VERSION}"}
    if not (key.isascii() and key.isprintable()):
        raise invalid(f"{setting}_api_key", "may hold printable ASCII only")
    if key:
        headers["authorization"] = f"Bearer {key}"
        if not key.startswith("eyJ"):  # Azure takes a key here, and a JWT as a bearer token only
            headers["api-key"] = key
    for name, value in ((str(name), str(value)) for name, value in given.items()):
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise invalid(f"{setting}_headers", "must give headers' names and printable ASCII")
        headers[name.lower()] = value
    return {name: value for name, value in headers.items() if value}


def _seconds(retry_after: str | None) -> float:
    try:
        if retry_after and retry_after.strip()[:1].isdigit():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time() if retry_after else 0
    except ValueError:
        return 0
