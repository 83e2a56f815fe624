"""Runs a server until it is told to stop or, in the background, has nothing to do."""

import ctypes
import gc
import logging
import platform
import resource
import signal
import sys
from contextlib import ExitStack, closing, nullcontext, suppress
from typing import Protocol

from memgrpc.addresses import checked_listen_address, host_and_port
from memgrpc.client.local import taking_over
from memgrpc.run_folder import private_socket
from memgrpc.server.app import App
from memgrpc.server.door import Door
from memgrpc.server.grpc_server import GrpcServer
from memgrpc.server.grpc_trial import check_grpcio
from memgrpc.server.hook_socket import HookSocket
from memgrpc.server.tls import ssl_context
from memgrpc.settings import Settings

log = logging.getLogger(__name__)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # as malloc.h has them


class Server(Protocol):
    def start(self) -> None: ...

    def refuse_new(self) -> object: ...

    def drain(self) -> None: ...


def serve(settings: Settings, in_background: bool = False) -> None:
    """A background server has only private sockets. The client that starts it holds the lock."""
    _bound_free_memory()
    with ExitStack() as running:
        with nullcontext() if in_background else taking_over(settings.data):
            app = running.enter_context(closing(App(settings)))
            app.lifetime.is_served, app.lifetime.in_background = True, in_background
            app.tasks.repeat("tidying", _return_free_memory, settings.maintenance_seconds)
            _tune_process()
            check_grpcio(app.tasks.detached)
            door = Door(app.pipeline)
            private = GrpcServer(app.pipeline, door, app.tasks, for_owner=True)
            servers: list[Server] = [HookSocket(app.pipeline, app.tasks, app.is_ready), private]
            address = private.listen(f"unix:{private_socket(settings.data)}")
            if not in_background:
                servers.append(public := GrpcServer(app.pipeline, door, app.tasks))
                address = public.listen(settings.listen)
                servers += _http_servers(app, door) if settings.http or settings.metrics else []
            stop = app.lifetime.stop
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: stop.set())
            for server in servers:
                server.start()
                running.callback(server.drain)
        place = "PostgreSQL" if settings.store else settings.data
        log.info("listening on %s, with data in %s", address, place)
        # In steps, because a signal that lands on another thread does not end a wait.
        while not stop.wait(1):
            idle = app.pipeline.idle_seconds > settings.idle_seconds
            if in_background and idle and not app.has_work:
                break
        log.info("stopping")
        for server in servers:
            server.refuse_new()


def _tune_process() -> None:
    # A search takes the GIL dozens of times, and each time waits this long behind a busy thread.
    # The price is CPU time when many calls run at once, since each waiting thread wakes this often.
    sys.setswitchinterval(0.0002)
    gc.freeze()  # so that a full collection, which stops every thread, skips the modules
    # The command line collects rarely, but an error's traceback holds its request in a cycle.
    gc.set_threshold(2000)
    # The usual soft limit of 1,024 files would let idle connections use them all up.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        most = 1 << 20 if hard == resource.RLIM_INFINITY else min(hard, 1 << 20)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))


def _bound_free_memory() -> None:
    """Sets two sizes for good: of a block that glibc maps apart, and of the free end of a heap.

    It would raise both to suit the largest block so far, such as a model's file, and then keep tens
    of megabytes at the end of a thread's heap, where malloc_trim does not reach.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 4 << 20)
        mallopt(_M_TRIM_THRESHOLD, 8 << 20)


def _return_free_memory() -> None:
    """glibc keeps what evicted indexes and large requests have freed, unless it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _http_servers(app: App, door: Door) -> list[Server]:
    # Imported here, so that a server without them starts sooner and is smaller.
    from memgrpc.server.http.metrics import Metrics
    from memgrpc.server.http.port import HttpServer
    from memgrpc.server.http.routes import ApiRoutes, OperatorRoutes

    settings, pipeline, servers = app.settings, app.pipeline, []
    metrics = Metrics(pipeline, app.admin, app.flusher)
    if settings.http:
        remotely = pipeline.may_listen_remotely
        host, port = checked_listen_address("http", settings.http, remotely, "HOST:PORT")
        routes = ApiRoutes(app.is_ready, metrics, pipeline, host)
        servers.append(
            HttpServer(host, port, routes, door, settings, app.tasks, ssl_context(settings))
        )
        log.info("the HTTP API is at %s", servers[-1].url)
    if settings.metrics:
        host, port = host_and_port("metrics", settings.metrics, "HOST:PORT")
        probes = OperatorRoutes(app.is_ready, metrics)
        servers.append(HttpServer(host, port, probes, door, settings, app.tasks, None))
        log.info("metrics are at %s/metrics", servers[-1].url)
    return [*servers]
