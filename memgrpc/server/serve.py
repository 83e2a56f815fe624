"""Runs a server until it is told to stop or, in the background, has nothing to do."""

import ctypes
import logging
import signal
from contextlib import ExitStack, closing, nullcontext
from typing import Protocol

from memgrpc.addresses import checked_listen_address, host_and_port
from memgrpc.client.local import taking_over
from memgrpc.run_folder import private_socket
from memgrpc.server.grpc_server import GrpcServer
from memgrpc.server.pipeline import Pipeline
from memgrpc.server.tls import ssl_context
from memgrpc.settings import Settings

log = logging.getLogger(__name__)


class Server(Protocol):
    def start(self) -> None: ...

    def refuse_new(self) -> object: ...

    def drain(self) -> None: ...


def serve(settings: Settings, in_background: bool = False) -> None:
    """A background server has only the private socket. The client that starts it holds the lock."""
    with ExitStack() as running:
        with nullcontext() if in_background else taking_over(settings.data):
            pipeline = running.enter_context(closing(Pipeline(settings)))
            pipeline.lifetime.is_served, pipeline.lifetime.in_background = True, in_background
            pipeline.background.repeat("tidying", _return_free_memory)
            private = GrpcServer(pipeline, for_owner=True)
            servers: list[Server] = [private]
            address = private.listen(f"unix:{private_socket(settings.data)}")
            if not in_background:
                servers.append(public := GrpcServer(pipeline))
                address = public.listen(settings.listen)
                servers += _http_servers(pipeline) if settings.http or settings.metrics else []
            stop = pipeline.lifetime.stop
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: stop.set())
            for server in servers:
                server.start()
                running.callback(server.drain)
        place = "PostgreSQL" if settings.store else settings.data
        log.info("listening on %s, with data in %s", address, place)
        # In steps, because a signal that lands on another thread does not end a wait.
        while not stop.wait(0.2):
            idle = pipeline.idle_seconds > settings.idle_seconds
            if in_background and idle and not pipeline.has_work:
                break
        log.info("stopping")
        for server in servers:
            server.refuse_new()


def _return_free_memory() -> None:
    """glibc keeps what evicted indexes and large requests have freed, unless it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _http_servers(pipeline: Pipeline) -> list[Server]:
    # Imported here, so that a server without them starts sooner and is smaller.
    from memgrpc.server.http_routes import ApiRoutes, OperatorRoutes
    from memgrpc.server.http_server import HttpServer
    from memgrpc.server.metrics import Metrics

    settings, metrics, servers = pipeline.core.settings, Metrics(pipeline), []
    if settings.http:
        remotely = pipeline.may_listen_remotely
        host, port = checked_listen_address("http", settings.http, remotely, "HOST:PORT")
        routes = ApiRoutes(pipeline, metrics, host)
        servers.append(HttpServer(host, port, routes, settings, ssl_context(settings)))
        log.info("the HTTP API is at %s", servers[-1].url)
    if settings.metrics:
        host, port = host_and_port("metrics", settings.metrics, "HOST:PORT")
        servers.append(HttpServer(host, port, OperatorRoutes(pipeline, metrics), settings, None))
        log.info("metrics are at %s/metrics", servers[-1].url)
    return [*servers]
