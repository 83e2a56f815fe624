"""What is kept between turns never shows: a turn is the same as one that reads everything anew."""

import random
from datetime import UTC, datetime, timedelta

from memgrpc import times
from tests.support import app_of
from tests.support.providers import assistant, calling, result, user


def test_caught_up_equals_read_afresh(wordy, bo):
    chance, kept = random.Random(3), app_of(wordy).recent_turns

    def any_of(records, act):
        if records := list(records):
            act(chance.choice(records).id)

    changes = [
        *[lambda n: bo.turn("a", [assistant(f"a{n}"), user(f"Q{n}")], window_tokens=60)] * 4,
        lambda n: bo.turn("a", [calling(f"{n}"), result(f"{n}")], store_only=True),
        lambda n: bo.turn("a", regenerate=True),
        lambda n: bo.add_message(chance.choice("ab"), "user", f"Q{n}"),
        lambda n: bo.add_message("a", "user", f"Old {n}", event_time="2020-01-01"),
        lambda n: any_of(bo.messages(last=5), lambda one: bo.delete_messages([one])),
        lambda n: bo.remember(f"Rule {n}", pinned=True),
        lambda n: any_of(bo.memories(), lambda one: bo.update(one, pinned=False)),
        lambda n: bo.add_entry("topic", f"slot{n}", "value"),
        lambda n: any_of(bo.profile(), lambda _: bo.delete_user()),
    ]
    for n in range(150):
        chance.choice(changes)(n)
        options = {"window_tokens": chance.choice([60, 60, 300]), "max_tokens": 300}
        caught_up = bo.turn("a", **options)
        for partition in kept.partitions():
            kept.forget(partition)
        assert caught_up == bo.turn("a", **options)


def test_standing_follows_the_clock(bo, monkeypatch):
    soon = datetime.now(UTC) + timedelta(hours=1)
    bo.remember("Speak softly", pinned=True, expire_time=soon)
    assert "softly" in bo.turn("a", [user("Hello")]).standing
    now = times.now
    monkeypatch.setattr(times, "now", lambda: now() + times.DAY)
    assert bo.turn("a").standing == ""


def test_an_erased_user_is_not_kept(offline):
    bo = offline.scope("bo", "assistant")
    for letter in "AB":
        bo.turn("a", [user(letter)])
    assert app_of(offline).recent_turns.partitions()
    offline.erase_user("bo")
    assert not app_of(offline).recent_turns.partitions() and bo.turn("a").window == []
