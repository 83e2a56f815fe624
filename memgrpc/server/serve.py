"""Runs a server until it is told to stop or, in the background, has nothing to do."""

import logging
import signal
from contextlib import ExitStack, closing, nullcontext

from memgrpc.client.local import taking_over
from memgrpc.run_folder import private_socket
from memgrpc.server.grpc_server import GrpcServer
from memgrpc.server.http_server import HttpServer
from memgrpc.server.pipeline import Pipeline
from memgrpc.settings import Settings

log = logging.getLogger(__name__)


def serve(settings: Settings, in_background: bool = False) -> None:
    """A background server has only the private socket. The client that starts it holds the lock."""
    with ExitStack() as running:
        with nullcontext() if in_background else taking_over(settings.data):
            pipeline = running.enter_context(closing(Pipeline(settings)))
            pipeline.lifetime.is_served, pipeline.lifetime.in_background = True, in_background
            private = GrpcServer(pipeline, for_owner=True)
            servers: list[GrpcServer | HttpServer] = [private]
            address = private.listen(f"unix:{private_socket(settings.data)}")
            if not in_background:
                servers.append(public := GrpcServer(pipeline))
                address = public.listen(settings.listen)
            if settings.http and not in_background:
                servers.append(http := HttpServer(pipeline))
                log.info("Memobase's API is at %s", http.url)
            stop = pipeline.lifetime.stop
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: stop.set())
            for server in servers:
                server.start()
                running.callback(server.drain)
        log.info("listening on %s, with data in %s", address, settings.data)
        # In steps, because a signal that lands on another thread does not end a wait.
        while not stop.wait(0.2):
            idle = pipeline.idle_seconds > settings.idle_seconds
            if in_background and idle and not pipeline.has_work:
                break
        log.info("stopping")
        for server in servers:
            server.refuse_new()
