"""Views read their fields when asked, and the shortcuts give what the full search would."""

import copy
import pickle

import pytest

from memgrpc.client.results import Hit, Memory, Remembered, Result, hits_of
from memgrpc.v1 import memory_pb2 as pb
from memgrpc.v1.conversation_pb2 import MessageHit
from memgrpc.v1.recall_pb2 import RecallHit

_TEA = {"id": "m1", "content": "Drinks tea"}
_MATCH = {"score": 1.5, "snippet": "tea"}


@pytest.mark.parametrize("name", ["id", "content", "score", "snippet"])
@pytest.mark.parametrize(
    ("view", "proto"),
    [
        (Hit, pb.MemoryHit(memory=_TEA, match=_MATCH)),
        (Hit, pb.MemoryHit(memory={}, match={})),
        (Hit, pb.MemoryHit()),
        (Hit, MessageHit(message=_TEA, match=_MATCH)),
        (Hit, RecallHit(message=_TEA, match=_MATCH)),
        (Hit, RecallHit(tool_call={"id": "t1"})),
        (Memory, pb.Memory(**_TEA)),
        (Remembered, pb.WriteResult(memory=_TEA)),
    ],
)
def test_a_shortcut_agrees_with_the_plain_view(view, proto, name):
    before, expected = proto.SerializeToString(), getattr(Result(proto), name, "absent")
    # The first reading of a type of message only prepares the shortcut.
    assert [getattr(view(proto), name, "absent") for _ in range(2)] == [expected] * 2
    assert proto.SerializeToString() == before


def test_a_hit_can_be_changed_copied_and_pickled():
    hits = hits_of(pb.SearchMemoriesResponse(hits=[{"memory": _TEA, "match": _MATCH}]))
    (hit,) = hits
    assert (hit.content, hit.score) == ("Drinks tea", 1.5)
    hit.score = 2
    for same in (copy.deepcopy(hits), pickle.loads(pickle.dumps(hits))):
        assert same == hits
        assert (same.keyword_only, same.warnings, same.stages) == (False, [], {})
        assert (same[0].content, same[0].to_dict()["score"]) == ("Drinks tea", 2)
