"""Versions that are given a start or an end."""

import random
from datetime import timedelta
from itertools import pairwise

import pytest

import memgrpc
from memgrpc import times
from memgrpc.errors import Aborted, FailedPrecondition, InvalidArgument, NotFound
from memgrpc.maintenance.verify import verify_store
from tests.support import app_of, at, contents, exported

MARCH, APRIL, MAY, JUNE, JULY = (at(2090, month, 1) for month in range(3, 8))


@pytest.fixture
def ana(offline):
    scope = offline.scope("ana", "m")
    scope.remember("Lives in Lisbon", key="city", event_time=at(2020, 1, 1))
    yield scope
    assert not verify_store(app_of(offline).store).problems


@pytest.fixture
def travel(monkeypatch):
    monkeypatch.setattr(times, "_latest", times._latest)
    return lambda moment: setattr(times, "_latest", times.from_datetime(moment))


def city(ana, as_of=None):
    """Every way of reading must agree."""
    found = contents(ana.memories(as_of=as_of))
    assert contents(ana.search("lives", as_of=as_of)) == found
    assert contents(ana.recall("lives", as_of=as_of, key="city")) == found
    context = ana.context("lives", as_of=as_of)
    assert len(context.ids) == len(found) and all(text in context.text for text in found)
    assert as_of or ana.stats().count == len(found)
    if not found:
        with pytest.raises(NotFound, match="no version"):
            ana.get(key="city", as_of=as_of)
        return None
    assert [ana.get(key="city", as_of=as_of).content] == found
    return found[0].split()[-1]


def test_a_planned_move_and_a_stay_come_and_go_with_no_write(ana, travel):
    move = ana.remember("Lives in Porto", key="city", start_time=JUNE)
    ana.remember("Lives in Berlin", key="city", start_time=MARCH, end_time=APRIL)
    assert (move.outcome, move.event_time) == ("scheduled", JUNE) and city(ana) == "Lisbon"
    expected = {MARCH: "Berlin", APRIL: "Lisbon", MAY: "Lisbon", JUNE: "Porto"}
    assert {moment: city(ana, moment) for moment in expected} == expected
    assert "until 2090-04-01" in ana.context("lives", as_of=MARCH).text
    for moment, name in expected.items():
        travel(moment)
        assert city(ana) == name
    assert [version.resumes for version in ana.history(key="city")] == [0, 0, 1, 0]


def test_a_memory_of_its_own_holds_only_for_its_period(offline, travel):
    ana = offline.scope("ana", "m")
    ana.remember("Lives in Berlin", key="city", start_time=MARCH, end_time=APRIL)
    assert city(ana) is None
    travel(MARCH)
    assert city(ana) == "Berlin"
    travel(APRIL)
    assert city(ana) is None and city(ana, MARCH) == "Berlin"
    assert ana.forget_where(all=True) == 1


def test_an_undated_write_leaves_a_plan_standing(ana):
    ana.remember("Lives in Porto", key="city", start_time=JUNE)
    assert ana.remember("Lives in Faro", key="city").outcome == "superseded"
    assert [city(ana), city(ana, JUNE), city(ana, at(2021, 1, 1))] == ["Faro", "Porto", "Lisbon"]


def test_an_update_changes_the_current_version_and_what_resumes_it(ana):
    stay = ana.remember("Lives in Berlin", key="city", start_time=MARCH, end_time=APRIL)
    with pytest.raises(Aborted):
        ana.update(stay.id, "x", etag=stay.etag)
    ana.update(stay.id, "Lives in Lisboa", etag=ana.get(stay.id).etag)
    assert [city(ana), city(ana, MARCH), city(ana, MAY)] == ["Lisboa", "Berlin", "Lisboa"]


def test_an_update_with_new_words_and_a_period_leaves_the_old_words_around_it(ana):
    memory_id = ana.get(key="city").id
    assert ana.update(memory_id, "Lives in Porto", start_time=JUNE).event_time == JUNE
    assert [city(ana), city(ana, JUNE)] == ["Lisbon", "Porto"]
    ana.update(memory_id, "Lives in Berlin", end_time=APRIL)
    assert [city(ana), city(ana, MAY), city(ana, JUNE)] == ["Berlin", "Lisbon", "Porto"]


def test_a_turn_has_the_pinned_version_that_holds(ana, travel):
    ana.remember("Answer in English", key="language", pinned=True)
    ana.remember("Answer in German", key="language", start_time=MARCH, end_time=APRIL)
    for moment, language in ((at(2089, 1, 1), "English"), (MARCH, "German"), (APRIL, "English")):
        travel(moment)
        standing = ana.turn("chat", [{"role": "user", "content": f"hi {moment}"}]).standing
        assert standing.count("Answer in") == 1 and language in standing


def test_a_plan_can_be_moved_and_called_off(ana):
    move = ana.remember("Lives in Porto", key="city", start_time=JUNE)
    ana.update(move.id, tags="home", as_of=JUNE)
    ana.update(move.id, start_time=JULY, as_of=JUNE)
    assert [city(ana, JUNE), city(ana, JULY)] == ["Lisbon", "Porto"]
    ana.update(move.id, start_time=MAY, as_of=JULY)
    assert [city(ana, APRIL), city(ana, MAY), city(ana, JULY)] == ["Lisbon", "Porto", "Porto"]
    ana.update(move.id, end_time=MAY, as_of=MAY)
    assert {city(ana), city(ana, MAY), city(ana, JULY)} == {"Lisbon"}


def test_a_stay_can_be_made_longer_and_shorter(ana, travel):
    stay = ana.remember("Lives in Berlin", key="city", start_time=MARCH, end_time=MAY)
    travel(MARCH)
    ana.update(stay.id, end_time=JULY)
    assert [city(ana, JUNE), city(ana, JULY)] == ["Berlin", "Lisbon"]
    ana.update(stay.id, end_time=APRIL)
    assert [city(ana), city(ana, APRIL), city(ana, JUNE)] == ["Berlin", "Lisbon", "Lisbon"]


def test_ending_a_fact_does_not_bring_back_what_it_had_replaced(ana):
    porto = ana.remember("Lives in Porto", key="city", event_time=at(2022, 1, 1))
    ana.update(porto.id, end_time=at(2024, 1, 1))
    assert [city(ana), city(ana, at(2023, 1, 1))] == [None, "Porto"]
    ana.update(porto.id, clear="end_time")
    assert city(ana) == "Porto"


@pytest.mark.parametrize("seed", range(8))
def test_the_last_to_begin_holds_whatever_the_order_of_writing(offline, seed):
    ana, rng, claims = offline.scope("ana", "m"), random.Random(seed), []
    days = [MARCH + timedelta(n) for n in range(24)]
    for number in range(20):
        start = rng.randrange(16)
        end = start + rng.randint(1, 7) if rng.random() < 0.75 else None
        claims.append((start, number, end or 99))
        ana.remember(str(number), key="k", start_time=days[start], end_time=end and days[end])
        history = ana.history(key="k")
        for day, moment in enumerate(days):
            holding = sorted(claim for claim in claims if claim[0] <= day < claim[2])[-1:]
            found = [v for v in history if v.valid_from <= moment < (v.valid_until or JULY)]
            assert contents(found) == [str(claim[1]) for claim in holding]
    assert sum(not version.resumes for version in history) == 20
    assert not verify_store(app_of(offline).store).problems


@pytest.mark.parametrize("seed", range(8))
def test_any_updates_leave_the_versions_end_to_end(ana, seed):
    rng, days = random.Random(seed), [MARCH + timedelta(n) for n in range(12)]
    for number in range(30):
        start, end = (rng.choice([None, day]) for day in sorted(rng.sample(days, 2)))
        if rng.random() < 0.5:
            new = ana.remember(str(number), key="city", start_time=start, end_time=end)
        else:
            given = {"start_time": start, "end_time": end, "as_of": rng.choice([None, *days])}
            try:
                new = ana.update(ana.history(key="city")[0].id, str(number), **given)
            except (InvalidArgument, NotFound):
                continue
        history = ana.history(key="city")
        assert all(a.valid_until <= b.valid_from for a, b in pairwise(history))
        if new.valid_from != new.valid_until:
            assert ana.get(key="city", as_of=new.valid_from).content == str(number)


def test_pins_filters_and_deletion_go_by_the_current_version(ana, offline):
    lisbon = ana.update(ana.get(key="city").id, pinned=True, tags="portugal")
    ana.remember("Lives in Oslo", key="city", start_time=JUNE, pinned=False)
    assert contents(ana.memories(pinned=True)) == ["Lives in Lisbon"]
    assert ana.stats().tags == {"portugal": 1}
    (hit,) = offline.scope("bo", "m").search("lives", further_scopes=[ana])
    assert (hit.id, hit.content, hit.scope_index) == (lisbon.id, "Lives in Lisbon", 1)
    assert ana.forget_where(tags="portugal") == 1 and not list(ana.memories(as_of=JULY))


def test_a_period_counts_for_duplicates_and_for_trust(ana):
    stay = {"key": "city", "start_time": MARCH, "skip_duplicate": True, "trust": "verified"}
    ends = APRIL, APRIL, MAY
    outcomes = [ana.remember("Lives in Berlin", end_time=end, **stay).outcome for end in ends]
    assert outcomes == ["scheduled", "duplicate", "scheduled"]
    with pytest.raises(FailedPrecondition, match="protect_trusted"):
        ana.remember("Lives in Rome", key="city", start_time=APRIL, protect_trusted=True)
    ana.remember("Lives in Rome", key="city", start_time=MAY, protect_trusted=True)


def test_a_period_that_cannot_hold_is_refused(ana):
    for given in (
        {"start_time": MAY, "end_time": MAY},
        {"end_time": at(2021, 1, 1)},
        {"start_time": MAY, "expire_time": APRIL},
    ):
        with pytest.raises(InvalidArgument, match=r"_time must be after"):
            ana.remember("Lives in Rome", key="city", **given)
    assert len(ana.history(key="city")) == 1


def test_a_stay_goes_with_the_message_that_told_of_it(ana):
    (said,) = ana.add_messages("chat", [{"role": "user", "content": "To Berlin in March"}])
    period = {"start_time": MARCH, "end_time": APRIL}
    ana.remember("Lives in Berlin", key="city", source_ids=said.id, **period)
    ana.delete_conversation("chat")
    assert contents(ana.history(key="city")) == ["Lives in Lisbon"] and city(ana, MARCH) == "Lisbon"


def test_an_export_carries_the_periods(ana, offline, tmp_path):
    ana.remember("Lives in Berlin", key="city", start_time=MARCH, end_time=APRIL)
    ana.remember("Rents a van", start_time=at(2021, 1, 1), end_time=at(2021, 1, 2))
    with memgrpc.open(tmp_path / "copy", embedder="none") as other:
        other.import_records(exported(offline)[0])
        copy = other.scope("ana", "m")
        assert copy.history(key="city") == ana.history(key="city") and city(copy) == "Lisbon"
