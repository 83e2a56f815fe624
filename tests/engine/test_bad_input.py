import math
from datetime import datetime

import pytest

from memgrpc.errors import InvalidArgument
from memgrpc.v1 import common_pb2, conversation_pb2, memory_pb2, tool_log_pb2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.remember(" \n"), "content is required"),
        (lambda s: s.remember(7), "content cannot be 7"),
        (lambda s: s.remember("x", key="\ud800"), "key is not valid Unicode"),
        (lambda s: s.remember("x", tags=[""]), r"tags\[0\] is required"),
        (lambda s: s.remember("x", importance=0), "importance must be from 1 to 10"),
        (lambda s: s.remember("x", importance=2**40), "importance cannot be"),
        (lambda s: s.remember("x", trust="high"), "choose from untrusted, user, verified, system"),
        (lambda s: s.remember("x", metadata=[1]), "must be a JSON object"),
        (lambda s: s.remember("x", metadata={"a": math.nan}), "metadata is not JSON"),
        (lambda s: s.remember("x", metadata={1: 2}), "the key 1 is not text"),
        (lambda s: s.remember("x", event_time=datetime(2020, 1, 1)), "no time zone"),  # noqa: DTZ001
        (lambda s: s.remember("x", event_time="01/02/2024"), "not an ISO 8601"),
        (lambda s: s.remember("x", vector=[1, 2]), "2 dimensions; the store has 384"),
        (lambda s: s.remember("x", vector=[math.nan] * 384), "must be finite"),
        (lambda s: s.remember("x", colour="red"), "colour is not an option"),
        (lambda s: s.remember_many([{"content": "x"}, "y"]), "item 1: .*must be a dict"),
        (lambda s: s.update("id"), "no field to change"),
        (lambda s: s.update("id", clear="version"), "update_mask names 'version'"),
        (lambda s: s.search(""), "query.text is required"),
        (lambda s: s.search("x", 0), "limit must be"),
        (lambda s: s.search("x", top_k=3), "top_k is not an option"),
        (lambda s: s.search("x", mode="fuzzy"), "choose from hybrid, keyword, semantic"),
        (lambda s: s.search("x", min_similarity=math.nan), "min_similarity must be from -1 to 1"),
        (lambda s: s.search("x", vector=[0] * 384), "not all zeros"),
        (lambda s: s.search("x", keyword_weight=0, semantic_weight=0), "weight above zero"),
        (lambda s: s.search("x", where={"a": {"like": 1}}), "operator 'like'"),
        (lambda s: s.search("x", where={"a": {"gt": True}}), "all numbers or all strings"),
        (lambda s: s.search("x", where={"a": {"in": 1}}), "must be a JSON array"),
        (lambda s: s.search("x", since="2020-01-02", until="2020-01-01"), "must be after"),
        (lambda s: s.search("x", role="user"), "filter.roles does not apply to a memory"),
        (lambda s: s.forget_where(category=[], bank="b"), "category is an empty list"),
        (
            lambda s: s.add_messages("", [{"role": "user", "content": "x"}]),
            "conversation_id is required",
        ),
        (
            lambda s: s.add_messages("c", [{"role": "user", "content": "x"}, {"content": "x"}]),
            r"writes\[1\].message.role",
        ),
        (lambda s: list(s.messages(last=1, offset=1)), "cannot be used together"),
        (lambda s: s.forget_where(tags=[], bank="b"), "tags is empty"),
        (lambda s: s.search("x", where={"$or": []}), "is not supported"),
        (lambda s: s.update("id", tags="a", clear="tags"), "both given and named in clear"),
        (lambda s: s.log_tool_call(""), "tool_name is required"),
        (lambda s: s.log_tool_call("t", result=object()), "result is not JSON"),
        (lambda s: s.log_tool_call("t", duration_ms=-1), "duration_ms must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_stores_nothing(client, ana, call, message):
    with pytest.raises(InvalidArgument, match=message):
        call(ana)
    assert not list(client.scopes(user_id=ana.ids.user_id))


def create(**memory):
    return memory_pb2.CreateMemoryRequest(write={"memory": {"content": "x", **memory}})


@pytest.mark.parametrize(
    ("message", "field"),
    [
        (create(metadata_json='{"a": NaN}'), "write.memory.metadata_json"),
        (create(metadata_json='{"a": 1e999}'), "write.memory.metadata_json"),
        (create(metadata_json='{"a": "\\ud800"}'), "write.memory.metadata_json"),
        (create(metadata_json="[" * 60_000), "write.memory.metadata_json"),
        (create(event_time={"seconds": 2**62}), "write.memory.event_time"),
        (create(expire_time={"nanos": -1}), "write.memory.expire_time"),
        (create(provenance={"trust": 9}), "write.memory.provenance.trust"),
        (memory_pb2.SearchMemoriesRequest(query={"text": "x", "mode": 7}), "query.mode"),
        (memory_pb2.ListMemoriesRequest(page_token="é nonsense"), "page_token"),
        (memory_pb2.ListMemoriesRequest(page_size=-1), "page_size"),
        (memory_pb2.ListMemoriesRequest(filter={"metadata": [{"key": "a"}]}), "filter.metadata[0]"),
        (
            memory_pb2.DeleteMemoriesRequest(
                all=True, filter=common_pb2.Filter.FromString(b"\xf8\x07\x01")
            ),
            "filter",
        ),
        (conversation_pb2.AppendMessagesRequest(conversation_id="c"), "writes"),
        (
            tool_log_pb2.LogToolCallRequest(tool_call={"tool_name": "t", "result_json": "plain"}),
            "tool_call.result_json",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_only_other_languages_can_send(client, ana, message, field):
    message.scope.CopyFrom(ana.ids)
    with pytest.raises(InvalidArgument) as refused:
        client.call(message)
    assert refused.value.field == field and str(refused.value).startswith(field)
