"""Runs a server until it is told to stop."""

import logging
import signal
import threading
from contextlib import closing

from memgrpc.server.grpc_server import GrpcServer
from memgrpc.server.pipeline import Pipeline
from memgrpc.settings import Settings

log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    stop = threading.Event()
    with closing(Pipeline(settings)) as pipeline:
        server = GrpcServer(pipeline)
        address = server.listen(settings.listen)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        server.start()
        log.info("listening on %s, with data in %s", address, settings.data)
        # In steps, because a signal that lands on another thread does not end a wait.
        while not stop.wait(0.2):
            pass
        log.info("stopping")
        server.drain()
