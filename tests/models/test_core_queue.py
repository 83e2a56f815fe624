import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memgrpc.models.core_queue import CoreQueue
from tests.support import eventually


def waiting(queue):
    return sum(map(len, list(queue._waiting.values())))


def test_namespaces_take_turns_at_the_cores():
    queue, order = CoreQueue(1), []

    def work(name):
        queue.take(name[0])
        order.append(name)
        queue.give_back()

    queue.take("a")
    with ThreadPoolExecutor(5) as pool:
        for count, name in enumerate(["a1", "a2", "a3", "b1", "b2"], 1):
            pool.submit(work, name)
            eventually(lambda count=count: waiting(queue) == count)
        queue.give_back()
    work("c1")
    assert order == ["a1", "b1", "a2", "b2", "a3", "c1"]


def test_an_interrupted_wait_loses_no_core():
    queue, main = CoreQueue(1), threading.get_ident()

    def interrupt():
        eventually(lambda: waiting(queue))
        signal.pthread_kill(main, signal.SIGUSR1)

    queue.take("a")
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(interrupt)
        queue.take("a")
    signal.signal(signal.SIGUSR1, before)
    queue.give_back()
    assert (queue._free, waiting(queue)) == (1, 0)
