"""Memories proposed from a chat. tests/server/test_mem0.py has more, with an LLM that fails."""

import json

import pytest

import memgrpc
from memgrpc.errors import FailedPrecondition, InvalidArgument
from tests.support import contents
from tests.support.scripted_llm import ScriptedLlm

CHAT = [
    {"role": "system", "content": "Be kind"},
    {"role": "user", "content": "I keep bees", "speaker": "Ana"},
    {"role": "assistant", "content": "Bees are fine animals"},
    {"role": "user", "content": "Thanks!"},
]


def test_with_no_llm_it_proposes_the_users_words_and_stores_nothing(ana):
    proposed = ana.extract(CHAT)
    assert contents(proposed.memories) == ["Ana: I keep bees"]
    of_others, small_talk = proposed.warnings
    assert of_others.endswith("by the user are not kept: 2 left out")
    assert small_talk == "small talk is not kept: 1 left out" and not list(ana.memories())
    for options in ({"instructions": "Be brief"}, {"tags": {"pets": ""}}):
        with pytest.raises(FailedPrecondition, match="needs an LLM"):
            ana.extract(CHAT, **options)
    with pytest.raises(InvalidArgument, match="messages is empty"):
        ana.extract([])


def test_an_llm_is_asked_again_after_a_wrong_answer_and_gives_only_known_tags(tmp_path):
    facts = [{"text": "Ana keeps bees", "tags": ["pets", "made up"]}, {"text": " "}]
    with (
        ScriptedLlm(json.dumps({"facts": facts})) as llm,
        memgrpc.open(tmp_path, embedder="none", llm_url=llm.url) as client,
    ):
        llm.script.append('{"facts": ["a bare text"]}')
        (memory,) = client.scope("ana", "m").extract(CHAT, tags={"pets": "Animals"}).memories
    assert (memory.content, memory.tags) == ("Ana keeps bees", ["pets"])
    chat = json.loads(llm.requests[-1]["messages"][-1]["content"])
    assert [line["text"] for line in chat] == [message["content"] for message in CHAT[1:]]
