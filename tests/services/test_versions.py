import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from memgrpc.errors import AlreadyExists, NotFound
from tests.support import at, contents


def test_a_key_keeps_one_current_fact_and_its_history(ana):
    lisbon = ana.remember("Lives in Lisbon", key="city", event_time=at(2020, 1, 1), agent="a")
    porto = ana.remember("Lives in Porto", key="city", event_time=at(2024, 1, 1), agent="b")
    faro = ana.remember("Lives in Faro", key="city", event_time=at(2022, 1, 1), agent="c")
    assert [m.outcome for m in (lisbon, porto, faro)] == ["created", "superseded", "backdated"]
    assert lisbon.id == porto.id == faro.id
    assert contents(ana.search("lives")) == contents(ana.memories()) == ["Lives in Porto"]
    for year, expected in ((2019, []), (2021, [lisbon]), (2022, [faro]), (2030, [porto])):
        then = at(year, 1, 1)
        for found in (
            ana.search("home", as_of=then),
            ana.memories(as_of=then),
            ana.recall("home", as_of=then),
        ):
            assert [(m.id, m.content) for m in found] == [(m.id, m.content) for m in expected]
    history = ana.history(key="city")
    assert [(m.agent, m.writer, m.valid_until and m.valid_until.year) for m in history] == [
        ("a", "local", 2022),
        ("c", "local", 2024),
        ("b", "local", None),
    ]
    ana.forget(porto.id)
    assert not ana.search("lives", as_of=at(2021, 1, 1))
    with pytest.raises(NotFound):
        ana.history(key="city")


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_import_does_not_matter(offline, seed):
    ana, years = offline.scope("ana", "m"), list(range(2000, 2012))
    shuffled = random.Random(seed).sample(years, len(years))
    ana.remember_many({"content": str(y), "key": "k", "event_time": at(y, 1, 1)} for y in shuffled)
    assert contents(ana.history(key="k")) == list(map(str, years))
    assert all(contents(ana.memories(as_of=at(y, 6, 1))) == [str(y)] for y in years)


def test_an_update_leaves_the_past_as_it_was(ana):
    memory = ana.remember("Lives in Lisbon", key="city", event_time=at(2020, 1, 1))
    ana.update(memory.id, "Lives in Porto")
    assert contents(ana.memories(as_of=at(2021, 1, 1))) == ["Lives in Lisbon"]
    assert (
        ana.remember("Lives in Faro", key="city", event_time=at(2022, 1, 1)).outcome == "backdated"
    )


def test_an_undated_write_holds_from_now_even_over_a_future_one(ana):
    ana.remember("Mars", key="city", event_time=at(2090, 1, 1))
    porto = ana.remember("Porto", key="city")
    assert contents(ana.memories()) == contents(ana.memories(as_of=porto.event_time)) == ["Porto"]


def test_similar_memories_are_offered_and_one_can_be_superseded(ana):
    old = ana.remember("The meeting is at 3 pm")
    ana.remember("Keeps bees")
    new = ana.remember("The meeting is at 4 pm", similar=1, skip_duplicate=True)
    assert new.outcome == "created" and [hit.id for hit in new.similar] == [old.id]
    assert new.similar[0].similarity > 0.85 and ana.stats().count == 3
    assert ana.remember("The meeting is at 5 pm", supersedes=old.id).outcome == "superseded"
    assert contents(ana.history(old.id)) == ["The meeting is at 3 pm", "The meeting is at 5 pm"]
    with pytest.raises(NotFound, match="supersedes"):
        ana.remember("x", supersedes="nothing")


def test_exact_duplicates_are_skipped_only_when_asked_and_under_a_race(ana):
    with ThreadPoolExecutor(8) as pool:
        written = list(
            pool.map(lambda _: ana.remember("Avoids nuts", skip_duplicate=True), range(8))
        )
    assert sorted(m.outcome for m in written) == ["created", *["duplicate"] * 7]
    assert len({m.id for m in written}) == 1
    batch = ana.remember_many([{"content": "twice", "skip_duplicate": True}] * 2)
    assert [m.outcome for m in batch] == ["created", "duplicate"]
    assert ana.remember("twice", bank="other", skip_duplicate=True).outcome == "created"
    assert ana.remember("twice").outcome == "created"


def test_a_key_belongs_to_one_memory(ana):
    one, other = ana.remember("one", key="a"), ana.remember("other")
    with pytest.raises(AlreadyExists):
        ana.update(other.id, key="a")
    ana.update(one.id, key="b")
    ana.update(other.id, key="a")
    assert ana.remember("again", key="a").id == other.id


def test_skipping_duplicates_loses_no_date_and_no_trust(ana):
    jobs = [("Acme", 2020), ("Acme", 2024), ("Beta", 2022)]
    for text, year in jobs * 2:
        ana.remember(text, key="job", event_time=at(year, 1, 1), skip_duplicate=True)
    assert contents(ana.history(key="job")) == ["Acme", "Beta", "Acme"]
    outcomes = [
        ana.remember("x", trust=t, skip_duplicate=True).outcome
        for t in ("user", "verified", "user")
    ]
    assert outcomes == ["created", "created", "duplicate"]
