"""Pinned memories in a context and in a turn's standing text."""

import pytest

from tests.support import at


@pytest.fixture
def ana(offline):
    return offline.scope("ana", "assistant")


@pytest.mark.parametrize("only_relevant", [False, True])
@pytest.mark.parametrize("query", ["", "thanks!", "ferry", "British English"])
def test_a_pin_is_first_and_given_once_whatever_the_query(ana, query, only_relevant):
    pin = ana.remember("Answer in British English", pinned=True, due_time=at(2020, 1, 1))
    ana.remember_many({"content": f"The ferry number {n} leaves at nine"} for n in range(30))
    context = ana.context(query, 120, only_relevant=only_relevant)
    assert context.ids[0] == pin.id and context.text.splitlines()[1] == "<pinned>"
    assert context.text.count("British") == 1 and not context.omitted_pinned_ids


def test_pins_that_do_not_fit_are_named_and_never_cut(ana):
    long = ana.remember("Never do this: " + "book a window seat, " * 60, pinned=True)
    minor = ana.remember("Use metric units", pinned=True, importance=2)
    major = ana.remember("Allergic to peanuts", pinned=True, importance=9)
    context = ana.context("window seat", 150)
    assert context.ids == [major.id, minor.id] and context.token_count <= 150
    assert context.omitted_pinned_ids == [long.id]
    assert any("do not fit in 150 tokens: 1 of 3" in warning for warning in context.warnings)
    assert ana.context("x", 1).omitted_pinned_ids == [major.id, long.id, minor.id]
    whole = ana.context("", ana.context("", 5000).token_count + 10)  # more than half is one pin
    assert whole.ids == [major.id, long.id, minor.id] and not whole.items[1].shortened


def test_pins_keep_to_the_filter_the_time_and_the_scopes(offline, ana):
    claim = ana.remember("Wire the money", pinned=True, trust="untrusted")
    old = ana.remember("Use tabs", pinned=True, event_time=at(2020, 1, 1), key="indent")
    ana.remember("Use spaces", event_time=at(2022, 1, 1), key="indent")
    team = offline.scope("team", "assistant")
    shared = team.remember("Deploy on Tuesdays", pinned=True)
    assert ana.context("hm").ids == [old.id, claim.id]
    assert ana.context("hm", min_trust="user").ids == [old.id]
    assert "Use tabs" in ana.context("hm", as_of=at(2021, 1, 1)).text
    assert ana.context("hm", kinds="message").ids == []
    both = ana.context("hm", further_scopes=[team, team])
    assert both.ids == [old.id, claim.id, shared.id] and both.items[2].scope_index == 1


@pytest.mark.parametrize(
    "template", ["{profile_section}", "{event_section}", "{profile_section}|{event_section}"]
)
def test_a_template_shows_a_pin_once(ana, template):
    ana.remember("Use metric units", pinned=True)
    assert ana.context("hm", template=template).text.count("metric") == 1


def test_a_turn_has_pins_in_standing_and_does_not_recall_them_too(ana):
    pin = ana.remember("Use metric units", pinned=True)
    turn = ana.turn("c", [{"role": "user", "content": "Which units do I use?"}])
    assert "metric" in turn.standing and turn.recalled == "" and turn.ids == [pin.id]
    tight = ana.turn("c", [{"role": "user", "content": "thanks"}], max_tokens=5)
    assert tight.omitted_pinned_ids == [pin.id]
