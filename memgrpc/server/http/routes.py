"""What the HTTP ports serve, and the checks that come before any route."""

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import urlsplit

from memgrpc.addresses import is_loopback
from memgrpc.errors import MemgrpcError
from memgrpc.server.http import connect, mem0, memobase
from memgrpc.server.http.console import console_files
from memgrpc.server.http.cors import Cors
from memgrpc.server.http.metrics import CONTENT_TYPE, Metrics
from memgrpc.server.http.port import HttpRequest, Reply
from memgrpc.server.pipeline import Pipeline


@dataclass(frozen=True)
class FrontEnd:
    """An API on the HTTP port. Each has its own form for errors."""

    prefixes: tuple[str, ...]  # of its paths
    answer: Callable[[Pipeline, HttpRequest], Reply]
    failure: Callable[[MemgrpcError], Reply]  # for a request that the door turns away
    refusal: Callable[[int, str], Reply]  # from a status and a problem
    open_paths: tuple[str, ...] = ()  # which need no token


_FRONT_ENDS = (
    FrontEnd((connect.PREFIX,), connect.answer, connect.failure, connect.refusal),
    # Before Memobase's, under whose prefix it has two of its own.
    FrontEnd(mem0.PREFIXES, mem0.answer, mem0.failure, mem0.refusal),
    FrontEnd(
        (f"{memobase.PREFIX}/",),
        memobase.answer,
        memobase.failure,
        memobase.refusal,
        open_paths=(f"{memobase.PREFIX}/healthcheck",),
    ),
)


def _front_end(request: HttpRequest) -> FrontEnd | None:
    return next((end for end in _FRONT_ENDS if request.path.startswith(end.prefixes)), None)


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

    def headers(self, request: HttpRequest) -> dict[str, str]:
        return {}

    def needs_token(self, request: HttpRequest) -> bool:
        return False

    def failure(self, request: HttpRequest, error: MemgrpcError) -> Reply:
        return self.refusal(request, connect.STATUSES.get(error.code, 500), str(error))

    def answer(self, request: HttpRequest) -> Reply:
        if request.path != "/metrics":
            return self.refusal(request, 404, "there is no such route")
        return Reply(200, self._metrics.text(), CONTENT_TYPE)

    def refusal(self, request: HttpRequest, status: int, problem: str) -> Reply:
        return memobase.refusal(status, problem)


class ApiRoutes(OperatorRoutes):
    def __init__(
        self, is_ready: Callable[[], bool], metrics: Metrics, pipeline: Pipeline, host: str
    ) -> None:
        super().__init__(is_ready, metrics)
        self._pipeline, self._console = pipeline, console_files()
        self._is_local = is_loopback(host)
        self._hosts = pipeline.settings.http_hosts.lower().replace(",", " ").split()
        self._cors = Cors(pipeline.settings.cors_origins)

    def at_once(self, request: HttpRequest) -> Reply | None:
        # A page gives itself away by its Origin or, if it has rebound its name to us, by Host.
        host = request.headers.get("host", "localhost")
        if not self._is_ours(host):
            return self.refusal(request, 403, "the Host is not this server's; see http_hosts")
        own_origins = (None, f"http://{host}", f"https://{host}")
        if request.headers.get("origin") not in own_origins and not self._cors.allows(request):
            problem = "requests from web pages on other hosts are refused; see cors_origins"
            return self.refusal(request, 403, problem)
        return (
            self._cors.preflight(request)
            or self._console.get(request.path)
            or super().at_once(request)
        )

    def headers(self, request: HttpRequest) -> dict[str, str]:
        return self._cors.headers(request)

    def refusal(self, request: HttpRequest, status: int, problem: str) -> Reply:
        if end := _front_end(request):
            return end.refusal(status, problem)
        return super().refusal(request, status, problem)

    def needs_token(self, request: HttpRequest) -> bool:
        if end := _front_end(request):
            return request.path not in end.open_paths
        return request.path == "/metrics"

    def failure(self, request: HttpRequest, error: MemgrpcError) -> Reply:
        if name := connect.method_name(request.path):
            self._pipeline.note_refusal(name, error)
        if end := _front_end(request):
            return end.failure(error)
        return super().failure(request, error)

    def answer(self, request: HttpRequest) -> Reply:
        if end := _front_end(request):
            return end.answer(self._pipeline, request)
        if request.path == "/openapi.json":
            return Reply(200, (files("memgrpc.v1") / "openapi.json").read_bytes())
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
