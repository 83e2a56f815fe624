"""Finding duplicates and conflicts, and merging them."""

import uuid

import numpy as np
import pytest

import memgrpc
from memgrpc.errors import Aborted, FailedPrecondition, InvalidArgument, NotFound
from memgrpc.maintenance.verify import verify_store
from memgrpc.search import neighbours
from memgrpc.search.clusters import unit
from tests.support import app_of, at, contents, exported

PAIRS = [
    ("Keeps bees", "keeps  bees.", "duplicate"),
    ("Loves hiking", "The user enjoys hiking", "duplicate"),
    ("Lives in Porto", "I moved to Porto", "duplicate"),
    ("Ana is allergic to peanuts", "Ana is severely allergic to peanuts", "duplicate"),
    ("Eats meat", "No longer eats meat", "conflict"),
    ("Likes jazz", "Hates jazz", "conflict"),
    ("Works at Acme", "Works at Stripe", "conflict"),
    ("The meeting is at 3 pm", "The meeting is at 4 pm", "conflict"),
    ("We deploy on Fridays", "We deploy on Tuesdays", "conflict"),
    ("My editor is Vim", "I switched my editor to Emacs", "conflict"),
    ("Das Treffen beginnt um 15 Uhr", "Das Treffen beginnt um 16 Uhr", "conflict"),
    ("Likes tea", "Likes jazz", None),
    ("Visited Paris", "Visited Rome", None),
    ("Ran 5 km", "Ran 8 km", None),
    ("My sister lives in Oslo", "My brother lives in Rome", None),
    ("Does not live in Oslo", "Lives in Rome", None),
    ("Invoice 1041 is paid", "Invoice 1042 is paid", None),
    ("Today Ana owes Bo money", "Today Bo owes Ana money", None),
    ("Flight to Paris", "Flight from Paris", None),
    ("Writes C++", "Writes C#", None),
    ("Ana is a doctor", "Ana is tall", None),
    ("ฉันชอบแมว", "พรุ่งนี้ฝนตก", None),
]


@pytest.fixture
def bo(offline):
    yield offline.scope("bo", "m")
    assert not verify_store(app_of(offline).store).problems


@pytest.mark.parametrize(("older", "newer", "kind"), PAIRS)
def test_what_is_grouped(local, older, newer, kind):
    ana = local.scope(str(uuid.uuid4()), "m")
    ana.remember_many([{"content": older}, {"content": newer}])
    found = [(group.kind, contents(group)) for group in ana.review()]
    assert found == ([(kind, [newer, older])] if kind else [])


def test_a_review_changes_nothing_and_a_merge_keeps_the_history(ana):
    lisbon = ana.remember("Lives in Faro", key="city", event_time=at(2018, 1, 1), tags="a")
    ana.remember("Lives in Lisbon", key="city", event_time=at(2020, 1, 1), tags="b", pinned=True)
    porto = ana.remember("Lives in Porto", event_time=at(2024, 1, 1), tags="c")
    ana.remember("Keeps bees")
    review = ana.review()
    assert [group.ids for group in review] == [[porto.id, lisbon.id]] and not review.warnings
    assert review.reviewed_count == ana.stats().count == 3
    merged = ana.merge(review[0], request_id="once")
    assert ana.merge(review[0], request_id="once") == merged == ana.get(key="city")
    assert (merged.id, merged.tags, merged.pinned) == (porto.id, ["c", "b"], True)
    history = [(old.content[9:], old.merged_from) for old in ana.history(merged.id)]
    assert history == [("Faro", lisbon.id), ("Lisbon", lisbon.id), ("Porto", ""), ("Porto", "")]
    for year, city in ((2019, "Faro"), (2021, "Lisbon"), (2025, "Porto")):
        hits = ana.search(
            "home", mode="semantic", key="city" if year < 2024 else None, as_of=at(year, 1, 1)
        )
        assert contents(hits) == [f"Lives in {city}"]
    assert not ana.review()
    with pytest.raises(NotFound):
        ana.get(lisbon.id)


def test_the_kept_memory_can_be_chosen_and_reworded(bo):
    old = bo.remember("Old", event_time=at(2020, 1, 1), metadata={"a": 1}, expire_time="2090-01-01")
    new = bo.remember("New", event_time=at(2024, 1, 1), metadata={"a": 2, "b": 2}, importance=9)
    merged = bo.merge([old.id, new.id], "Both", keep=old)
    assert (merged.id, merged.metadata, merged.importance) == (old.id, {"a": 1, "b": 2}, 9)
    assert merged.expire_time is None and contents(bo.history(old.id)) == ["Old", "New", "Both"]
    assert contents(bo.memories(as_of=at(2025, 1, 1))) == ["New"]
    assert bo.update(old.id, "Later").version == 4


def test_trust_decides_what_a_merge_keeps(bo):
    sure = bo.remember("Works at Acme", trust="verified", pinned=True)
    heard = bo.remember("Works at Evil", trust="untrusted")
    with pytest.raises(FailedPrecondition, match="protect_trusted"):
        bo.merge([sure, heard], keep=heard, protect_trusted=True)
    assert bo.merge(bo.review()[0]).content == "Works at Acme"
    heard = bo.remember("Works at Evil", trust="untrusted")
    assert not bo.merge([sure.id, heard], keep=heard).pinned


def test_what_must_stay_apart_is_neither_grouped_nor_merged(bo):
    keyed = [bo.remember("Yes", key=key) for key in "ab"]
    planned = [bo.remember("Away", start_time=at(2090, 1, 1)) for _ in range(2)]
    for n in (1, 2):
        bo.remember("Pay the rent", due_time=at(2030, n, 1))
        bo.remember("Keeps bees", bank=str(n))
    assert not bo.review()
    for memories, cause in ((keyed, "different keys"), (planned, "yet to start")):
        with pytest.raises(FailedPrecondition, match=cause):
            bo.merge(memories)


def test_a_merge_that_is_refused_changes_nothing(bo):
    one, other = bo.remember("x"), bo.remember("x")
    (group,) = bo.review()
    bo.update(other.id, "y")
    with pytest.raises(Aborted, match=f"{other.id}. has changed"):
        bo.merge(group)
    with pytest.raises(NotFound, match=r"memory_ids\[1\]"):
        bo.merge([one.id, "nothing"])
    for given in ([one.id], [one.id, one.id], one.id, [1, 2]):
        with pytest.raises(InvalidArgument):
            bo.merge(given)
    with pytest.raises(InvalidArgument, match="keep"):
        bo.merge([one.id, other.id], keep="nothing")
    assert bo.stats().count == 2


def test_merged_words_go_with_their_message_and_the_rest_stays(bo):
    (said,) = bo.add_messages("chat", [{"role": "user", "content": "I live in Porto"}])
    bo.merge([bo.remember("Lives in Lisbon"), bo.remember("Lives in Porto", source_ids=said.id)])
    bo.delete_conversation("chat")
    (left,) = bo.memories()
    assert contents(bo.history(left.id)) == ["Lives in Lisbon"]


def test_an_export_carries_a_merged_history(bo, offline, tmp_path):
    merged = bo.merge([bo.remember("x"), bo.update(bo.remember("y").id, "z"), bo.remember("x")])
    with memgrpc.open(tmp_path / "copy", embedder="none") as other:
        other.import_records(exported(offline)[0])
        assert other.scope("bo", "m").history(merged.id) == bo.history(merged.id)


def test_a_review_says_what_it_left_out(bo, monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_RECORDS", 250)
    bo.remember_many([{"content": "x"}] * 260)
    review = bo.review(2)
    assert [len(group) for group in review] == [100, 100] and review.total_size == 3
    assert [warning[:20] for warning in review.warnings] == [
        "only the latest 250 ",
        "memories with no vec",
        "these are the first ",
    ]


def test_a_large_scope_is_not_compared_each_with_each(monkeypatch):
    monkeypatch.setattr(neighbours, "_ALL_PAIRS_UP_TO", 100)
    monkeypatch.setattr(neighbours, "_LARGEST_PART", 64)
    compared, close_between = [], neighbours._close_between

    def counted(vectors, rows, others, least):
        compared[-1] += len(rows) * len(others)
        return close_between(vectors, rows, others, least)

    monkeypatch.setattr(neighbours, "_close_between", counted)
    rng = np.random.default_rng(0)
    for count in (256, 1024):
        first = rng.normal(size=(count, 64))
        vectors = unit(np.concatenate([first, first + 0.3 * rng.normal(size=first.shape)]))
        compared.append(0)
        (ones, others), _ = neighbours.close_pairs(vectors.astype(np.float32), 0.8)
        assert set(others - ones) == {count} and len(ones) > 0.95 * count
    assert compared[1] == 4 * compared[0]
