"""Tries the serving loop on a grpcio that is newer than any it was tested with.

The loop stands on a private layer, which any release may change. An upper bound on grpcio would
hold back every program that only uses the client, so a server makes one real call at its start.
"""

import tempfile
from concurrent.futures import Executor
from typing import Any

import grpc

from memgrpc.errors import FailedPrecondition
from memgrpc.server.grpc_loop import Exchange, Loop, Status

NEWEST_TESTED = (1, 86)
_SECONDS = 10


def check_grpcio(threads: Executor) -> None:
    """Nothing waits for the threads, since a changed grpcio may never let them go."""
    version: str = grpc.__version__
    if tuple(map(int, version.split(".")[:2])) <= NEWEST_TESTED:
        return
    try:
        threads.submit(_try_a_call, threads).result(3 * _SECONDS)
    except Exception as error:
        untested = f"{NEWEST_TESTED[0]}.{NEWEST_TESTED[1] + 1}"
        pins = (f"'grpcio{part}<{untested}'" for part in ("", "-health-checking", "-reflection"))
        raise FailedPrecondition(
            f"this memgrpc cannot serve with grpcio {version} ({error!r}): "
            f"upgrade memgrpc, or run pip install {' '.join(pins)}"
        ) from error


def _try_a_call(threads: Executor) -> None:
    def echo(exchange: Exchange) -> None:
        exchange.has_message(_SECONDS)
        status = Status(trailers=(("echo", dict(exchange.metadata)["echo"]),))
        exchange.finish(exchange.path + (exchange.take_message() or b""), status, _SECONDS)

    with tempfile.TemporaryDirectory() as folder:
        loop, address = Loop([], threads, 2, echo, echo), f"unix:{folder}/s"
        loop.bind(address, None)
        loop.start()
        try:
            with grpc.insecure_channel(address) as channel:
                stub: Any = channel.unary_unary("/a/b")
                reply, call = stub.with_call(b"c", _SECONDS, (("echo", "d"),))
        finally:
            loop.refuse_new()
            loop.cancel_all()
        if reply != b"/a/bc" or ("echo", "d") not in call.trailing_metadata():
            raise RuntimeError("a call got the wrong reply")
        if not any(loop.has_stopped(0.01) for _ in range(100 * _SECONDS)):
            raise RuntimeError("a server did not stop")
