"""A context that holds only what bears on the query."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import memgrpc
from memgrpc.v1.profile_pb2 import EntrySource, Event, Gist
from memgrpc.v1.transfer_pb2 import Record
from tests.support import at, word_embedder

FERRY = "The ferry to Inishmore leaves at nine and costs 30 euros"
FACTS = [FERRY, "My dentist is Dr. Okafor", "Allergic to walnuts", "The staging port is 8080"]
UNRELATED = ["thanks!", "Good morning, how are you?", "Who painted Guernica?", "volcanoes", ""]


def relevant(scope, query, **options):
    """The texts of the lines."""
    lines = scope.context(query, only_relevant=True, **options).text.splitlines()
    return [line.partition("] ")[2] for line in lines if line.startswith("- [")]


def filled(client, name="ana"):
    scope = client.scope(name, "assistant")
    scope.remember_many({"content": fact} for fact in FACTS)
    scope.add_messages("c", [{"role": "user", "content": text} for text in UNRELATED[:2]])
    return scope


def check_speaks_and_is_silent(scope, **options):
    assert relevant(scope, "Thanks! When does the ferry leave?", **options) == [FERRY]
    for query in UNRELATED:
        context = scope.context(query, only_relevant=True, **options)
        assert (context.text, context.ids, context.token_count) == ("", [], 0), query


@pytest.fixture(scope="module")
def known(local):
    return filled(local, "only-relevant")


@pytest.mark.parametrize(
    "options", [{}, {"mode": "keyword"}, {"mode": "semantic"}, {"disabled_signals": "all"}]
)
def test_it_speaks_only_to_what_it_knows(known, options):
    check_speaks_and_is_silent(known, **options)


def test_it_finds_by_meaning_and_finds_each_of_two_subjects(known):
    assert relevant(known, "Who looks after my teeth?") == [FACTS[1]]
    assert {*relevant(known, "Who is my dentist, and when does the ferry leave?")} == {*FACTS[:2]}
    assert relevant(known, "Who is my dentist?", limit=1) == [FACTS[1]]


@pytest.mark.parametrize("size", [1, 300])
def test_the_size_of_the_scope_does_not_matter(ana, size):
    others = [f"Invoice {number} was paid" for number in range(size - 1)]
    ana.remember_many({"content": text} for text in [FERRY, *others])
    check_speaks_and_is_silent(ana)


def test_with_no_embedder_words_decide(offline):
    check_speaks_and_is_silent(filled(offline))


def test_an_embedder_whose_cosines_are_all_high(tmp_path, monkeypatch):
    plain = word_embedder.word_vector

    def crowded(text):
        vector = np.array(plain(text), float)
        return [*(vector / np.linalg.norm(vector)), *[0.2] * 100]  # no cosine is far below 0.8

    monkeypatch.setattr(word_embedder, "word_vector", crowded)
    with word_embedder.word_embedder() as settings, memgrpc.open(tmp_path, **settings) as client:
        scope = filled(client)
        assert scope.search("volcanoes")[0].similarity > 0.75
        check_speaks_and_is_silent(scope)


def test_vectors_that_the_caller_supplies(offline):
    scope = offline.scope("ana", "assistant")
    scope.remember("north", vector=[1, 0, 0])
    scope.remember("east", vector=[0, 1, 0])
    assert relevant(scope, "", vector=[0.9, 0.1, 0]) == ["north"]
    assert relevant(scope, "", vector=[0, 0, 1]) == []


def test_a_follow_up_takes_its_subject_from_the_history(known, offline):
    history = ["Tell me about the ferry to Inishmore", "ok, thanks"]
    for scope in (known, filled(offline)):
        assert relevant(scope, "and is it far?") == []
        assert relevant(scope, "and is it far?", history=history) == [FERRY]
        assert relevant(scope, "thanks!", history=history) == []
        assert relevant(scope, "Who painted Guernica?", history=history) == []


def test_stored_small_talk_is_given_only_as_an_answer(offline):
    scope = offline.scope("ana", "assistant")
    for name, texts in {"a": [FERRY, "Great, thanks!"], "b": ["Is the kiln hot?", "Nope"]}.items():
        scope.add_message(name, "assistant", texts[0])
        scope.add_message(name, "user", texts[1])
    assert relevant(scope, "ferry") == [FERRY]
    assert relevant(scope, "kiln") == ["Is the kiln hot?", "Nope"]


def test_a_question_about_a_day_finds_that_day(offline):
    scope, now = offline.scope("ana", "assistant"), datetime.now(UTC)
    for days, text in ((1, "The kiln cracked"), (30, "The glaze ran")):
        scope.add_message(text, "user", text, event_time=now - timedelta(days))
    assert relevant(scope, "What did we discuss yesterday?") == ["The kiln cracked"]
    scope.add_message("now", "user", "Bought more clay")
    assert relevant(scope, "What is the weather like today?") == []


def test_the_profile_must_bear_on_the_query_but_a_due_reminder_need_not(offline):
    scope = offline.scope("ana", "assistant")
    scope.add_entry("work", "company", "Works at Halden Marine")
    scope.add_entry("interest", "foods", "Ramen")
    assert relevant(scope, "thanks!") == []
    assert relevant(scope, "Which company do I work at?") == ["Works at Halden Marine"]
    assert relevant(scope, "Which company do I work at?", only_topics=["interest"]) == []
    scope.remember("Renew the passport", due_time=at(2020, 1, 1))
    assert relevant(scope, "thanks!") == ["Renew the passport"]


def add_event(client, scope, line, sources=()):
    event = Event(id="e", summary=f"- {line}", sources=sources)
    gist = Gist(id="g", event_id="e", content=line)
    for record in (event, gist):
        record.create_time.FromSeconds(10**9)
        record.event_time.FromSeconds(10**9)
    client.import_records(
        [Record(scope=scope.ids, event=event), Record(scope=scope.ids, gist=gist)]
    )


@pytest.mark.parametrize("is_quoted", [True, False])
def test_an_event_is_not_given_beside_the_message_that_it_retells(offline, is_quoted):
    scope, said = offline.scope("ana", "assistant"), "Big news. I bought a kiln at the auction."
    message = scope.add_message("c", "user", said)
    line = "I bought a kiln at the auction." if is_quoted else "Got a kiln in an auction"
    add_event(offline, scope, line, [] if is_quoted else [EntrySource(message_id=message.id)])
    assert len(scope.context("kiln auction").ids) == 2
    assert relevant(scope, "kiln auction") == [said]
    assert relevant(scope, "kiln auction", kinds=["event", "message"]) == [said]
    assert relevant(scope, "kiln auction", kinds="gist") == [line]
    asked = [{"role": "user", "content": "kiln auction"}]
    assert scope.turn("c", asked).recalled == ""  # the window has it


@pytest.mark.parametrize("only_relevant", [False, True])
def test_what_is_known_is_left_out_until_it_changes(offline, only_relevant):
    ana, team = offline.scope("ana", "m"), offline.scope("team", "m")
    ana.remember("Answer briefly", key="style", pinned=True)
    ana.remember("Pay the rent", due_time="2020-01-01")
    ana.add_entry("travel", "ferry", "Takes the Hydra ferry")
    ana.add_message("chat", "user", "The Hydra ferry leaves at nine")
    team.remember("The Hydra ferry is booked")
    asked = {"query": "my Hydra ferry", "only_relevant": only_relevant, "further_scopes": [team]}
    first = ana.context(**asked)
    assert len(first.items) == 5
    again = ana.context(**asked, known=[*first.items, {"kind": "message", "id": "gone"}])
    assert (again.text, again.omitted_pinned_ids) == ("", [])
    changed = ana.remember("Answer at length", key="style", pinned=True)
    assert ana.context(**asked, known=first.items).ids == [changed.id]


@pytest.mark.parametrize(
    "item", ["id", {"id": "a"}, {"kind": "memory"}, {"kind": "memory", "id": "a", "scope_index": 1}]
)
def test_a_known_item_must_name_a_record(local, item):
    with pytest.raises(ValueError, match="known"):
        local.scope("ana", "m").context("ferry", known=[item])
