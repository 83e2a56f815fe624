"""Who runs, who waits and who is refused: at the gate, and among the requests being read."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from memgrpc.engine import Call
from memgrpc.errors import Aborted, DeadlineExceeded, ResourceExhausted
from memgrpc.server import admission, grpc_bodies
from memgrpc.server.admission import Gate
from memgrpc.settings import Settings
from tests.support import eventually


def end_oldest(gate, lane):
    gate.leave(lane, next(iter(gate._running[lane])))


def gate_with_company(settings):
    gate, lane = Gate(settings), ("another", "read")
    gate.enter(lane, Call())
    end_oldest(gate, lane)
    return gate


def test_the_gate_bounds_bytes_and_forgets_a_caller_that_gives_up():
    gate, large = Gate(Settings(workers=1, max_message_bytes=1 << 20)), Call(size=1 << 20)
    gate.enter(("a", "read"), large)
    with pytest.raises(DeadlineExceeded):
        gate.enter(("b", "read"), Call(time.monotonic(), size=1 << 20))
    with pytest.raises(ResourceExhausted, match="large"):
        gate.enter(("a", "write"), Call(size=3 << 19))
    gate.leave(("a", "read"), large)
    gate.enter(("b", "read"), Call(size=2 << 20))
    assert (gate.running, gate.waiting) == (1, 0)


def test_a_lane_that_has_overflowed_keeps_a_short_queue_for_a_while(monkeypatch):
    monkeypatch.setattr("memgrpc.server.admission._FLOOD_SECONDS", 600)
    gate, lane = Gate(Settings(workers=4, max_waiting=80)), ("a", "read")
    with ThreadPoolExecutor(41) as pool:
        for _ in range(41):
            pool.submit(gate.enter, lane, Call(time.monotonic() + 60))
        eventually(lambda: gate.waiting == 40)
        for _ in range(9):  # the first overflows, and the rest find more than 31 waiting
            with pytest.raises(ResourceExhausted):
                gate.enter(lane, Call(time.monotonic()))
            end_oldest(gate, lane)
        with pytest.raises(DeadlineExceeded):
            gate.enter(lane, Call(time.monotonic()))
        gate.enter(("b", "read"), Call(time.monotonic()))
        while gate.waiting:
            end_oldest(gate, lane)


@pytest.mark.parametrize(
    ("sort", "settings", "at_once"),
    [("read", {}, 3), ("write", {}, 16), ("read", {"embedder_url": "http://localhost"}, 16)],
)
def test_only_reads_that_compute_are_held_to_the_cores(monkeypatch, sort, settings, at_once):
    monkeypatch.setattr(admission, "cores", lambda: 2)
    monkeypatch.setattr(admission, "_QUICK_SECONDS", 600)
    gate = gate_with_company(Settings(**settings))
    with pytest.raises(DeadlineExceeded):
        for _ in range(17):
            gate.enter(("a", sort), Call(time.monotonic()))
    assert gate.running == at_once
    gate.enter(("b", sort), Call(time.monotonic()))


@pytest.mark.parametrize("new_gate", [Gate, gate_with_company])
def test_a_namespace_that_reads_alone_is_not_held_to_the_cores(monkeypatch, new_gate):
    monkeypatch.setattr(admission, "cores", lambda: 2)
    monkeypatch.setattr(admission, "_QUICK_SECONDS", 600)
    if new_gate is gate_with_company:
        monkeypatch.setattr(admission, "_COMPANY_SECONDS", -1)  # so that it has left
    gate = new_gate(Settings())
    gate.enter(("b", "write"), Call())
    for _ in range(16):
        gate.enter(("a", "read"), Call(time.monotonic()))
    assert (gate.running, gate.waiting) == (17, 0)


def test_long_reads_do_not_hold_up_the_rest_of_their_lane(monkeypatch):
    monkeypatch.setattr(admission, "cores", lambda: 2)
    gate = gate_with_company(Settings())
    for _ in range(16):
        gate.enter(("a", "read"), Call(time.monotonic() + 60))
    assert (gate.running, gate.waiting) == (16, 0)


def test_a_waiting_call_whose_user_is_erased_takes_no_worker():
    gate, lane = Gate(Settings(workers=1)), ("a", "read")
    gate.enter(lane, Call())
    with pytest.raises(Aborted):
        gate.enter(lane, Call(is_erased=True))
    end_oldest(gate, lane)
    assert (gate.running, gate.waiting) == (0, 0)


@pytest.mark.parametrize("seconds", [0, math.inf])
def test_a_place_to_read_is_kept_only_for_one_that_has_waited_long(monkeypatch, seconds):
    monkeypatch.setattr(grpc_bodies, "_OVERTAKEN_SECONDS", seconds)
    bodies, share = grpc_bodies.Bodies(64), ("connection", "a", 1)
    exchange = SimpleNamespace(is_active=lambda: True)
    bodies.enter(exchange, [share])
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(bodies.enter, exchange, [share])
        eventually(lambda: bodies._queue)
        with monkeypatch.context() as asleep:
            asleep.setattr(next(iter(bodies._queue)).woken, "set", lambda: None)
            bodies.leave(share, [share])
        if seconds:
            bodies.enter(exchange, [share], may_wait=False)
            bodies.leave(share, [share])
        else:
            with pytest.raises(ResourceExhausted):
                bodies.enter(exchange, [share], may_wait=False)
        waiting.result(60)
    assert bodies._reading == {share: 1} and not bodies._waiting
