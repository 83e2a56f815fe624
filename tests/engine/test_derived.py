"""Deleting a message reaches what was derived from it."""

import json
import random

import pytest

import memgrpc
from memgrpc.engine.kinds.sources import entry_without, event_unquoting, event_without
from memgrpc.errors import InvalidArgument
from memgrpc.maintenance.verify import verify_store
from memgrpc.v1.profile_pb2 import EarlierValue, Entry, EntrySource, Event
from tests.support import app_of, contents, eventually, exported
from tests.support.scripted_llm import ScriptedLlm


def say(scope, conversation, **texts):
    said = [{"id": name, "role": "user", "content": text} for name, text in texts.items()]
    scope.add_messages(conversation, said)
    scope.observe(said)


def everything(client):
    assert not verify_store(app_of(client).store).problems
    return str(exported(client)[0])


def sources(text):
    """Such as "a=chess b": a names its part, and b names none."""
    named = (word.split("=") for word in text.split())
    return [EntrySource(message_id=name, parts=parts) for name, *parts in named]


def value(content, said="", ended=""):
    return EarlierValue(content=content, sources=sources(said), ended_by=sources(ended))


ACME, BETA = value("Acme", "a=Acme", "b"), value("Beta", "b=Beta")
CHESS = value("chess", "a=chess")


@pytest.mark.parametrize(
    ("values", "gone", "left"),
    [
        ([CHESS], "a", None),
        ([value("chess", "a=chess b=chess")], "a", ["chess"]),
        ([CHESS, value("chess; go", "a=chess b=go")], "a", ["go"]),
        ([CHESS, value("chess; go", "a=chess b=go")], "b", ["chess"]),
        ([CHESS, value("chess; go", "a=chess b=go c=chess")], "a", ["chess; go"]),
        ([value("chess"), value("chess; go", "b=go")], "b", ["chess"]),
        ([CHESS, value("chess; go")], "a", ["chess; go"]),  # rewritten by hand
        ([ACME, BETA], "a", ["Beta"]),
        ([ACME, BETA], "b", ["Acme"]),
        ([ACME, BETA], "ab", None),
        ([ACME, value("Beta", "b=Beta c=Beta")], "b", ["Acme", "Beta"]),
        ([ACME, value("")], "a", None),
        ([ACME, value("")], "b", ["Acme"]),
        ([ACME, value("Beta", "c=Beta")], "c", ["Acme", ""]),
        ([ACME, value("Beta", "b=Beta", "c"), value("")], "b", ["Acme", ""]),
        ([value("chess; go", "a=chess b=go", "c"), value("go", "b=go")], "c", ["chess; go"]),
        ([value("chess; go", "a=chess b=go", "c"), value("go", "b=go")], "b", ["chess", ""]),
        ([value("go+chess", "a=go+chess", "b"), value("go", "a=go")], "b", ["go+chess"]),
        ([value("go+chess", "a=go+chess", "b"), value("go", "a=go c=go")], "b", ["go+chess", "go"]),
        # As early releases stored them, with no parts and no ends.
        ([value("chess", "a"), value("chess; go", "a b")], "a", ["go"]),
        ([value("chess", "a"), value("chess; go", "a b")], "b", ["chess"]),
        ([value("Acme", "a"), value("Beta", "b")], "b", ["Acme"]),
    ],
)
def test_an_entry_is_left_as_if_the_messages_had_not_been_said(values, gone, left):
    *history, present = values
    entry = Entry(content=present.content, sources=present.sources, history=history)
    found = entry_without(entry, set(gone))
    assert (found and contents([*found.history, found])) == left
    assert not [name for name in gone if f'message_id: "{name}"' in str(found)]


def test_an_event_keeps_what_other_messages_said():
    event = Event(
        summary="- one\n- both\n- two\n- unnamed",
        sources=sources("a=one=both b=two=both"),
        changes=[{"content": name, "sources": sources(name)} for name in "ab"],
        tags=[{"name": "x", "value": "one"}, {"name": "y", "value": "two"}],
    )
    left = event_without(event, {"a"})
    assert (left.summary, contents(left.changes)) == ("- both\n- two", ["b"])
    assert [tag.name for tag in left.tags] == ["y"]
    assert event_without(event, {"a", "b"}) is None


def test_the_news_that_a_value_ended_does_not_keep_it():
    slot = {"topic": "work", "sub_topic": "company"}
    changes = [{**slot, "content": "Acme", "removed": True}, {**slot, "content": "Beta"}]
    left = event_unquoting(Event(changes=changes), Entry(**slot), {"Acme"})
    assert contents(left.changes) == ["Beta"]


@pytest.mark.parametrize(
    "delete",
    [
        lambda ana: ana.delete_conversation("private"),
        lambda ana: ana.delete_messages(["a", "c", "unknown", "a"]),
        lambda ana: ana.delete_messages(conversation_id="private", role="user"),
    ],
)
def test_every_route_reaches_every_kind(tmp_path, delete):
    with memgrpc.open(tmp_path, embedder="none", persistent_chat_blobs=True) as client:
        ana = client.scope("ana", "m")
        say(ana, "private", a="I work at Zyxcorp")
        say(ana, "other", b="I live in Lisbon")
        ana.flush()
        say(ana, "private", c="My name is Zyxia")  # stays buffered
        ana.remember("Zyx is a secret", source_ids=["a"])
        ana.remember("Said twice", source_ids=["a", "b"])
        assert delete(ana) == 2
        assert "Zyx" not in everything(client) + ana.context("Zyxcorp").text
        assert contents(ana.profile()) == ["Lisbon"] and not ana.buffer().blobs
        assert [(m.content, m.source_ids) for m in ana.memories()] == [("Said twice", ["b"])]


def test_half_of_a_phrase_holds_again_once_what_took_it_back_is_deleted(offline):
    ana = offline.scope("ana", "m")
    say(ana, "first", a="I love sushi and pizza")
    say(ana, "second", b="I don't like pizza anymore")
    ana.flush()
    assert contents(ana.profile()) == ["sushi"]
    ana.delete_conversation("second")
    assert contents(ana.profile()) == ["sushi and pizza"]
    ana.delete_conversation("first")
    assert "sushi" not in everything(offline)


def test_retention_reaches_them_too(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", retention_days={"message": 1e-9}) as client:
        ana = client.scope("ana", "m")
        said = [{"id": "a", "role": "user", "content": "I work at Zyxcorp"}]
        ana.observe(said)
        ana.flush()
        ana.remember("Zyx is a secret", source_ids=["a"])
        ana.add_messages("old", said)
        eventually(lambda: app_of(client).maintain() or not list(ana.messages()))
        assert "Zyx" not in everything(client)


def test_a_memory_falls_back_on_the_version_that_rests_on_something_else(offline):
    ana = offline.scope("ana", "m")
    say(ana, "chat", a="one", b="two", c="three")
    for content, cited in [("by hand", []), ("from a", ["a"]), ("from b", ["b"])]:
        memory = ana.remember(content, key="k", source_ids=cited)
    ana.delete_messages(["a"])
    assert contents(ana.history(key="k")) == ["by hand", "from b"]
    ana.delete_messages(["b"])
    assert contents(ana.history(key="k")) == contents(ana.memories()) == ["by hand"]
    assert ana.remember("again", key="k", source_ids=["c"]).version == 4
    ana.update(memory.id, "in my own words")
    ana.delete_messages(["c"])
    assert contents(ana.history(key="k")) == ["by hand", "in my own words"]
    assert "source_ids" not in everything(offline)


def test_sources_are_fetched_and_deleted_by_id_even_if_only_observed(offline):
    ana = offline.scope("ana", "m")
    say(ana, "chat", a="I live in Lisbon")
    texts = ["I work at Zyxcorp", "Nice weather today"]
    first, second = ana.observe([{"role": "user", "content": t} for t in texts]).message_ids
    assert contents(ana.get_messages([first, "unknown", "a"])) == [texts[0], "I live in Lisbon"]
    assert ana.delete_messages([second], request_id="r") == 1
    assert ana.delete_messages([second], request_id="r") == 1
    assert "weather" not in everything(offline)
    ana.flush()
    by_content = {entry.content: entry.sources for entry in ana.profile()}
    assert contents(ana.get_messages(by_content["Lisbon"])) == ["I live in Lisbon"]
    assert ana.delete_messages(by_content["Zyxcorp"]) == 1
    assert contents(ana.profile()) == ["Lisbon"]


def test_a_deletion_must_say_what_it_deletes(offline):
    ana = offline.scope("ana", "m")
    say(ana, "chat", a="kept")
    assert ana.delete_messages([], role="user") == 0
    for arguments in ({}, {"ids": "a"}, {"ids": [""]}, {"ids": ["a"], "role": "user"}):
        with pytest.raises(InvalidArgument):
            ana.delete_messages(**arguments)
    assert ana.delete_messages(all=True) == 1


@pytest.mark.parametrize("is_in_the_chat", [True, False])
def test_a_flush_under_way_starts_again_without_the_message(tmp_path, is_in_the_chat):
    def echo(request):
        """An LLM that repeats all that it was shown."""
        shown = request["messages"][1]["content"]
        if "bees" in shown:
            ana.delete_messages(["a"])
        words = [word for word in ("Zyx", "bees") if word in shown]
        fact = {"topic": "t", "sub_topic": "s", "content": " ".join(words), "replace": True}
        return json.dumps({"facts": [fact], "summary": words})

    with (
        ScriptedLlm(echo) as llm,
        memgrpc.open(tmp_path, embedder="none", llm_url=llm.url) as client,
    ):
        ana = client.scope("ana", "m")
        if is_in_the_chat:
            say(ana, "chat", a="I am Zyx", b="I keep bees")
        else:
            say(ana, "chat", a="I am Zyx")
            ana.flush()
            say(ana, "chat", b="I keep bees")
        assert ana.flush().state == "succeeded"
        assert contents(ana.profile()) == ["bees"] and "Zyx" not in everything(client)


def test_an_llms_summary_keeps_the_lines_of_other_messages(tmp_path):
    lines = ["The user keeps bees", "The user visited Zyxland", "Has bees in Zyxland", "Is happy"]
    with (
        ScriptedLlm(json.dumps({"facts": [], "summary": lines})) as llm,
        memgrpc.open(tmp_path, embedder="none", llm_url=llm.url) as client,
    ):
        ana = client.scope("ana", "m")
        say(ana, "chat", a="I visited Zyxland", b="I keep bees")
        ana.flush()
        ana.delete_messages(["a"])
        assert [event.summary for event in ana.events()] == ["- The user keeps bees"]
        assert contents(ana.search_events("bees", gists=True, mode="keyword")) == lines[:1]
        assert "Zyx" not in everything(client)


def test_what_was_written_or_taken_out_by_hand_stays_so(offline):
    ana = offline.scope("ana", "m")
    say(ana, "chat", a="I work at Acme")
    (event_id,) = ana.flush().event_ids
    (entry,) = ana.profile()
    ana.update_event(event_id, "- Talked of work")
    assert [source.parts for source in next(ana.events()).sources] == [[]]
    ana.update_entry(entry.id, "Beta")
    say(ana, "chat", b="I work at Beta")
    ana.flush()
    ana.delete_conversation("chat")
    assert contents(ana.profile()) == ["Beta"] and "Acme" not in everything(offline)


def test_a_withdrawal_goes_with_either_of_its_messages(offline):
    for user, gone, left in [("ana", "b", ["Zyxcorp"]), ("bo", "a", [])]:
        scope = offline.scope(user, "m")
        for said in ({"a": "I work at Zyxcorp"}, {"b": "I was laid off"}):
            say(scope, "chat", **said)
            scope.flush()
        assert not scope.profile()
        scope.delete_messages([gone])
        assert contents(scope.profile()) == left
    offline.erase_user("ana")
    assert "Zyx" not in everything(offline)


@pytest.mark.parametrize("seed", range(5))
def test_a_name_lasts_exactly_as_long_as_its_message(offline, seed):
    rng, ana = random.Random(seed), offline.scope("ana", "m")
    forms = ["I work at {}", "I moved to {}", "I love {} pizza", "I decided to use {} for backups"]
    names = []
    for letter in "bcdfghjklmnp":
        text = rng.choice(forms).format(name := f"Zy{letter}ora")
        said = [{"id": name, "role": "user", "content": text}]
        ana.turn(rng.choice("xyz"), said)
        names.append(name)
        if rng.random() < 0.5:
            ana.flush()
    ana.flush()
    for name in rng.sample(names, len(names)):
        derived = [*ana.profile(), *ana.memories()]
        assert name in str(derived)
        ana.delete_messages([name])
        assert name not in everything(offline)
    assert not [*ana.profile(include_ended=True), *ana.memories(), *ana.events()]
