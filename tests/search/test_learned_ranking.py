from datetime import timedelta

import pytest

from memgrpc.search.signals.model import NAMES, SIGNALS, WEIGHTS
from tests.support import app_of, at, contents

NOW = at(2025, 6, 20, 12)
ANIMALS = [
    "The box jellyfish is deadly, and its sting can kill a swimmer within minutes",
    "The black mamba is deadly, and its bite can kill a walker within hours",
    "The death cap mushroom is deadly, and one meal of it can kill a family",
    "The box jellyfish lives in the warm coastal waters of Australia",
    "The black mamba lives in the savannas of eastern Africa",
    "Sourdough bread needs a starter, flour, water and salt",
]


def say(scope, conversation, role, content, days_ago=0):
    scope.add_message(conversation, role, content, event_time=NOW - timedelta(days=days_ago))


def test_every_signal_has_a_weight_and_every_weight_a_signal():
    assert WEIGHTS["message"].keys() == SIGNALS.keys()
    assert WEIGHTS["other"].keys() == {n for n, one in SIGNALS.items() if one.subject != "messages"}


@pytest.mark.parametrize("method", ["search", "search_messages"])
def test_a_follow_up_finds_its_subject_and_a_new_subject_is_not_dragged_back(ana, method):
    for number, text in enumerate(ANIMALS):
        ana.remember(text, event_time=NOW)
        say(ana, f"talk {number}", "user", text)
    search = getattr(ana, method)
    for subject, answer in [("black mamba", ANIMALS[1]), ("box jellyfish", ANIMALS[0])]:
        history = [f"Tell me about the {subject}", f"The {subject} is a well-known animal."]
        assert search("and how deadly is it?", history=history)[0].content == answer
        assert search("What does sourdough bread need?", history=history)[0].content == ANIMALS[5]


def test_a_stored_turn_is_not_embedded_again_as_history(local, monkeypatch):
    ana = local.scope("asks a follow-up", "assistant")
    say(ana, "talk", "user", "Tell me about the black mamba")
    embedder, asked = app_of(local).embedding.embedder, []
    embed = embedder.embed_query
    monkeypatch.setattr(embedder, "embed_query", lambda t, *a: asked.append(t) or embed(t, *a))
    ana.search_messages("is it deadly?", history=["Tell me about the black mamba", "Never stored"])
    assert asked == ["is it deadly?", "Never stored"]


def test_the_users_words_come_first_unless_the_assistants_are_asked_for(ana):
    say(ana, "a", "user", "I want a laptop for video editing")
    say(ana, "b", "assistant", "For video editing, I recommend a laptop with plenty of memory")
    assert ana.search_messages("laptop for video editing")[0].role == "user"
    assert ana.search_messages("What laptop did you recommend?")[0].role == "assistant"


def test_recent_talk_is_preferred_unless_the_past_is_asked_about(ana):
    say(ana, "old", "user", "We are planning the garden", days_ago=300)
    say(ana, "new", "user", "We are planning the garden", days_ago=2)
    new, old = ana.search_messages("Back to the garden plans", reference_time=NOW)
    assert new.conversation_id == "new" and new.signals["freshness"] > old.signals["freshness"]
    hits = ana.search_messages("What did we plan for the garden?", reference_time=NOW)
    assert not any("freshness" in hit.signals for hit in hits)


def test_a_query_that_is_only_a_time_gives_that_times_records(ana):
    say(ana, "old", "user", "As we discussed yesterday, we should discuss it again", days_ago=90)
    say(ana, "new", "user", "The kiln cracked", days_ago=1)
    say(ana, "new", "assistant", "A slower firing may help", days_ago=1)
    hits = ana.search_messages("what did we discuss yesterday", reference_time=NOW)
    assert [hit.conversation_id for hit in hits] == ["new", "new", "old"]


def test_a_word_is_found_by_a_related_one_without_running_the_model(ana):
    say(ana, "a", "user", "My dog sleeps all day")
    say(ana, "b", "user", "My printer sleeps all day")
    hits = ana.search_messages("puppy sleeps", semantic_weight=0)
    assert contents(hits) == ["My dog sleeps all day", "My printer sleeps all day"]
    assert hits[0].signals["related_words"] > hits[1].signals["related_words"]


@pytest.mark.parametrize("weights", [(0.01, 1), (1, 0.01), (1.5, 1)])
def test_a_better_match_never_lowers_the_score_at_any_balance(ana, weights):
    say(ana, "a", "user", "The kiln cracked")
    options = dict(zip(("keyword_weight", "semantic_weight"), weights, strict=True))
    parts = ana.search_messages("kiln cracked", **options)[0].signals
    assert min(parts["keyword"], parts["meaning"]) > -parts["overlap"] > 0


def test_with_each_signal_switched_off_the_fused_score_still_orders(ana):
    ana.remember_many({"content": text} for text in ANIMALS)
    hit = ana.search("sourdough", disabled_signals=NAMES)[0]
    assert (hit.content, list(hit.signals)) == (ANIMALS[5], ["rrf"])
    assert "overlap" not in ana.search("sourdough", disabled_signals="keyword")[0].signals
