from concurrent.futures import ThreadPoolExecutor

import pytest

from memgrpc.errors import AlreadyExists


def test_racing_writes_with_one_request_id_store_one_record(ana):
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: ana.remember("Rides a tandem", request_id="r").id, range(8)))
    assert ids == {memory.id for memory in ana.memories()} and len(ids) == 1
    with pytest.raises(AlreadyExists) as refused:
        ana.remember("Something else", request_id="r")
    assert (refused.value.reason, refused.value.field) == ("REQUEST_ID_REUSED", "request_id")


def test_a_replay_gives_the_first_reply_but_never_forgotten_text(ana):
    first = ana.remember("secret", request_id="r")
    ana.update(first.id, content="changed")
    assert ana.remember("secret", request_id="r").content == "secret"
    for _ in range(2):
        ana.forget(first.id, request_id="f")
    again = ana.remember("secret", request_id="r")
    assert (again.id, again.content, ana.stats().count) == (first.id, "", 0)
