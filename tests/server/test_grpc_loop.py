"""The serving loop stands on a private layer of grpcio, so each thing that it needs is tried."""

import contextlib
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from memgrpc.engine import Tasks
from memgrpc.errors import FailedPrecondition
from memgrpc.server import grpc_trial
from memgrpc.server.grpc_loop import OK, Loop, Status, cygrpc
from tests.support import eventually
from tests.support.server import Server


@contextlib.contextmanager
def served(serve, threads=8):
    def refuse(exchange):
        exchange.finish(None, Status(8, b"full"), 60)

    with ThreadPoolExecutor(threads) as pool:
        loop = Loop([], pool, threads, serve, refuse)
        address = f"127.0.0.1:{loop.bind('127.0.0.1:0', None)}"
        loop.start()
        try:
            with grpc.insecure_channel(address, [("grpc.http2.bdp_probe", 0)]) as channel:
                yield loop, channel
        finally:
            loop.refuse_new()
            loop.cancel_all()
            eventually(lambda: loop.has_stopped(0.01))


def echo(exchange):
    exchange.has_message(60)
    exchange.finish(exchange.take_message(), OK, 60)


def test_many_callers_each_get_their_own_reply():
    sent = [b"%d" % number * number for number in range(400)]
    with served(echo, 64) as (_, channel), ThreadPoolExecutor(12) as callers:
        assert list(callers.map(channel.unary_unary("/a/b"), sent)) == sent


def test_the_last_thread_refuses_and_a_cancelled_call_frees_its_own():
    running = queue.Queue()

    def wait_for_the_caller_to_go(exchange):
        running.put(exchange)
        eventually(lambda: not exchange.is_active())
        running.put("gone")

    with served(wait_for_the_caller_to_go, threads=2) as (_, channel):
        call = channel.unary_unary("/a/b").future(b"", 600)
        exchange = running.get(timeout=60)
        assert channel.unary_unary("/a/b").future(b"").details() == "full"
        assert exchange.is_active()
        call.cancel()
        assert running.get(timeout=60) == "gone"


def test_replies_that_are_not_read_hold_no_thread():
    answered, ended = threading.Semaphore(0), []

    def answer_at_length(exchange):
        exchange.on_end = lambda: ended.append(exchange)
        exchange.finish(bytes(1 << 20), OK, 600)
        answered.release()

    with served(answer_at_length, threads=2) as (loop, channel):
        unread = []
        for count in range(1, 5):
            eventually(lambda: loop._takers + loop._spare_threads == 2)
            unread.append(channel.unary_stream("/a/b")(b""))
            assert answered.acquire(timeout=60)
            eventually(lambda count=count: len(loop._lingering) == count)
        assert not ended and [len(next(call)) for call in unread] == [1 << 20] * 4
        eventually(lambda: loop.tidy() or len(ended) == 4)
        assert not ended[0].is_active()


def test_a_fault_costs_only_its_call(caplog):
    with served(lambda exchange: echo(exchange) if exchange.path == b"/a/b" else 1 / 0) as both:
        assert both[1].unary_unary("/a/c").future(b"").code() == grpc.StatusCode.CANCELLED
        assert both[1].unary_unary("/a/b")(b"x") == b"x"
    assert "ZeroDivisionError" in caplog.text


def test_unknown_names_are_refused_and_watchers_hear_of_a_stop(tmp_path):
    server, ask = Server(tmp_path, embedder="none"), health_pb2.HealthCheckRequest
    with server, grpc.insecure_channel(server.address) as channel:
        assert channel.unary_unary("/a/b").future(b"").code() == grpc.StatusCode.UNIMPLEMENTED
        health = health_pb2_grpc.HealthStub(channel)
        with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
            health.Check(ask(service="other"))
        watch = health.Watch(ask())
        assert (first := next(watch)).status == first.SERVING
        server.process.terminate()
        assert [reply.status for reply in watch] == [first.NOT_SERVING]
        assert server.process.wait(60) == 0


def test_one_connection_may_hold_only_so_many_watches(tmp_path):
    with Server(tmp_path, embedder="none") as server, grpc.insecure_channel(server.address) as own:
        watch = partial(health_pb2_grpc.HealthStub(own).Watch, health_pb2.HealthCheckRequest())
        held = [call for call in (watch() for _ in range(64)) if next(call)]
        assert watch().code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        held[0].cancel()

        def has_room():
            with contextlib.suppress(grpc.RpcError):
                return next(watch())

        eventually(has_room)


def test_a_newer_grpcio_is_tried_and_refused_if_its_private_layer_has_changed(monkeypatch):
    monkeypatch.setattr(grpc, "__version__", "1.999.0rc1")
    grpc_trial.check_grpcio(Tasks().detached)
    monkeypatch.delattr(cygrpc, "Server")
    with pytest.raises(FailedPrecondition, match=r"grpcio 1\.999.*pip install 'grpcio<1\."):
        grpc_trial.check_grpcio(Tasks().detached)
