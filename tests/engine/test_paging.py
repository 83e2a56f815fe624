import pytest

from memgrpc.errors import InvalidArgument
from memgrpc.v1 import memory_pb2
from tests.support import at, contents


def test_pages_give_everything_once_newest_first_while_others_write(ana):
    ana.remember_many(
        {"content": str(n), "event_time": at(2020, 1, 1 + n // 10)} for n in range(50)
    )
    seen = []
    for memory in ana.memories(page_size=7):
        seen.append(memory.content)
        ana.remember("newer")
        ana.forget(memory.id)
    assert seen == [str(n) for n in reversed(range(50))]


def test_a_page_token_serves_only_its_own_request(client, ana):
    ana.remember_many([{"content": "x"}] * 2)
    token = client.call(memory_pb2.ListMemoriesRequest(scope=ana.ids, page_size=1)).next_page_token
    other = client.scope("bo", "m").ids
    with pytest.raises(InvalidArgument, match="page_token"):
        client.call(memory_pb2.ListMemoriesRequest(scope=other, page_token=token))


def test_fifty_records_come_in_five_pages_of_ten(offline):
    ana = offline.scope("ana", "m")
    written = ana.remember_many({"content": str(n), "event_time": "2020-01-01"} for n in range(50))
    request, seen = memory_pb2.ListMemoriesRequest(scope=ana.ids, page_size=10), []
    for _ in range(5):
        page = offline.call(request)
        seen += contents(page.memories)
        request.page_token = page.next_page_token
    assert seen == contents(written)[::-1] and not request.page_token
