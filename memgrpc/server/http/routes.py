"""What the HTTP ports serve, and the checks that come before any route."""

import ipaddress
from collections.abc import Callable
from urllib.parse import urlsplit

from memgrpc.addresses import is_loopback
from memgrpc.errors import MemgrpcError
from memgrpc.server.http import connect, memobase
from memgrpc.server.http.console import console_files
from memgrpc.server.http.metrics import CONTENT_TYPE, Metrics
from memgrpc.server.http.port import HttpRequest, Reply, json_reply
from memgrpc.server.pipeline import Pipeline


class OperatorRoutes:
    """Probes, and the metrics of the whole server."""

    def __init__(self, is_ready: Callable[[], bool], metrics: Metrics) -> None:
        self._is_ready, self._metrics = is_ready, metrics

    def at_once(self, request: HttpRequest) -> Reply | None:
        if request.path not in ("/healthz", "/readyz"):
            return None
        if request.path == "/readyz" and not self._is_ready():
            return Reply(503, b"not ready\n", "text/plain")
        return Reply(200, b"ok\n", "text/plain")

    def needs_token(self, request: HttpRequest) -> bool:
        return False

    def failure(self, request: HttpRequest, error: MemgrpcError) -> Reply:
        return self.refusal(request, connect.STATUSES.get(error.code, 500), str(error))

    def answer(self, request: HttpRequest) -> Reply:
        if request.path != "/metrics":
            return self.refusal(request, 404, "there is no such route")
        return Reply(200, self._metrics.text(), CONTENT_TYPE)

    def refusal(self, request: HttpRequest, status: int, problem: str) -> Reply:
        return json_reply(status, memobase.envelope(status, problem))


class ApiRoutes(OperatorRoutes):
    def __init__(
        self, is_ready: Callable[[], bool], metrics: Metrics, pipeline: Pipeline, host: str
    ) -> None:
        super().__init__(is_ready, metrics)
        self._pipeline, self._console = pipeline, console_files()
        self._is_local = is_loopback(host)
        self._hosts = pipeline.settings.http_hosts.lower().replace(",", " ").split()

    def at_once(self, request: HttpRequest) -> Reply | None:
        # A page gives itself away by its Origin or, if it has rebound its name to us, by Host.
        host = request.headers.get("host", "localhost")
        if not self._is_ours(host):
            return self.refusal(request, 403, "the Host is not this server's; see http_hosts")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return self.refusal(request, 403, "requests from web pages on other hosts are refused")
        return self._console.get(request.path) or super().at_once(request)

    def refusal(self, request: HttpRequest, status: int, problem: str) -> Reply:
        if request.path.startswith(connect.PREFIX):
            return connect.refusal(status, problem)
        return super().refusal(request, status, problem)

    def needs_token(self, request: HttpRequest) -> bool:
        is_api = request.path.startswith((connect.PREFIX, f"{memobase.PREFIX}/"))
        is_probe = request.path == f"{memobase.PREFIX}/healthcheck"
        return (is_api and not is_probe) or request.path == "/metrics"

    def failure(self, request: HttpRequest, error: MemgrpcError) -> Reply:
        if name := connect.method_name(request.path):
            self._pipeline.note_refusal(name, error)
        if request.path.startswith(connect.PREFIX):
            return connect.failure(error)
        if request.path.startswith(f"{memobase.PREFIX}/"):
            return memobase.failure(error)
        return super().failure(request, error)

    def answer(self, request: HttpRequest) -> Reply:
        if request.path.startswith(connect.PREFIX):
            return connect.answer(self._pipeline, request)
        if request.path.startswith(f"{memobase.PREFIX}/"):
            return memobase.answer(self._pipeline, request)
        if request.path == "/metrics" and (token := self._pipeline.admit_request(request.secret)):
            return Reply(200, self._metrics.text_for(token), CONTENT_TYPE)
        return super().answer(request)

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if is_loopback(name) or name in self._hosts:
            return True
        # Nobody can rebind an address, or a name with no dot such as a container's.
        return not self._is_local and ("." not in name or _is_address(name))


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False
