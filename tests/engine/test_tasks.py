import threading

import memgrpc
from tests.support import eventually, fill_with_every_kind


def test_closing_a_store_ends_every_thread_that_it_started(tmp_path):
    before = set(threading.enumerate())
    with memgrpc.open(tmp_path) as client:
        fill_with_every_kind(client, "ana", "oboe").remember_many([{"content": "tea"}] * 9)
        assert len(set(threading.enumerate()) - before) > 5
    eventually(lambda: not set(threading.enumerate()) - before, seconds=10)
