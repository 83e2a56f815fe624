import os
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest

import memgrpc
from tests.support import at, contents
from tests.support.server import Server

each_mode = pytest.mark.parametrize("mode", ["keyword", "semantic", "hybrid"])


@each_mode
def test_min_similarity_is_a_cosine_in_every_mode(ana, mode):
    ana.remember_many([{"content": "Plays the oboe"}, {"content": "Tax plays are due"}])
    (hit,) = ana.search("Plays the oboe", mode=mode, min_similarity=0.6)
    assert hit.content == "Plays the oboe" and 0.99 < hit.similarity <= 1


def test_a_hit_explains_itself(ana):
    ana.remember_many([{"content": "Plays the oboe"}, {"content": "The tax form is due"}])
    first, second = ana.search(
        "oboe", rrf_k=60, keyword_weight=2, semantic_weight=1, disabled_signals="all"
    )
    assert (first.keyword_rank, first.semantic_rank, first.snippet) == (1, 1, "Plays the **oboe**")
    assert (second.keyword_rank, second.keyword_score, second.semantic_rank) == (None, None, 2)
    assert [first.score, second.score] == pytest.approx([3 / 61, 1 / 62])
    assert contents(ana.search("oboe", mode="keyword")) == ["Plays the oboe"]


def test_a_long_text_ranks_by_its_best_passage_and_appears_once(ana):
    filler = "Quarterly invoices were filed by the accounts team. " * 120
    long = ana.remember(filler + "The kitten sleeps on the warm windowsill. " * 25 + filler)
    ana.remember("Invoices are late")
    first, second = ana.search("a cat napping", mode="semantic")
    assert first.id == long.id != second.id and "kitten" in first.snippet


def test_a_callers_own_vectors_are_used(ana):
    vectors = np.eye(384)[:3] * [[1e-30], [1], [1e30]]
    ana.remember_many({"content": str(n), "vector": v} for n, v in enumerate(vectors))
    hits = ana.search(vector=np.r_[3, 0, 4, np.zeros(381)], mode="semantic")
    assert contents(hits) == ["2", "0", "1"]
    assert [hit.similarity for hit in hits] == pytest.approx([0.8, 0.6, 0], abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_rounding_never_takes_a_cosine_past_one(offline, sign):
    ana = offline.scope("ana", "m")
    vectors = np.random.default_rng(0).normal(size=(50, 33))
    ana.remember_many({"content": "x", "vector": vector} for vector in vectors)
    for vector in vectors:
        hits = ana.search(vector=sign * vector, mode="semantic", limit=50)
        for cosines in ([hit.similarity for hit in hits], [hit.score for hit in hits]):
            assert 0.999 < max(map(abs, cosines)) <= 1


@pytest.fixture(scope="module")
def notes(server):
    scope = server.client.scope("filters", "m")
    scope.remember(
        "note a",
        bank="home",
        tags=["x", "y"],
        trust="untrusted",
        source="web",
        importance=2,
        event_time="2025-03-09T23:40:00Z",
        metadata={
            "floor": 1,
            "on": True,
            "trip": {"city": "Faro"},
            "due": "2025-01-01T23:00-05:00",
        },
    )
    scope.remember(
        "note b",
        category="task",
        tags=["x"],
        agent="bot",
        event_time="2025-03-10T00:00:00Z",
        metadata={"floor": 5.0, "on": 1, "trip.city": "Oslo", "due": "2025-01-01", "id": 2**53 + 1},
    )
    scope.remember("note c", trust="system", metadata={"floor": 9, "on": None, "id": 2**53})
    scope.remember("note d", key="k", metadata={"floor": "5", "list": [1, {"a": 2}]})
    return scope


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"bank": "home"}, "a"),
        ({"bank": "nowhere"}, ""),
        ({"category": ["task", "decision"]}, "b"),
        ({"tags": ["x", "y"]}, "a"),
        ({"any_tags": ["x", "y"]}, "ab"),
        ({"source": "web"}, "a"),
        ({"agent": "bot"}, "b"),
        ({"key": "k"}, "d"),
        ({"trust": ["untrusted", "system"]}, "ac"),
        ({"min_trust": "user"}, "bcd"),
        ({"min_importance": 3}, "bcd"),
        ({"since": "2025-03-09", "until": date(2025, 3, 10)}, "a"),
        ({"since": at(2025, 3, 10), "tags": "x"}, "b"),
        ({"where": {"floor": 5}}, "b"),
        ({"where": {"floor": {"gte": 4, "lte": 6}}}, "b"),
        ({"where": {"floor": {"$gt": 1, "$lt": 9}}}, "b"),
        ({"where": {"floor": {"in": [1, "5"]}}}, "ad"),
        ({"where": {"floor": {"in": []}}}, ""),
        ({"where": {"on": True}}, "a"),
        ({"where": {"on": None}}, "c"),
        ({"where": {"on": {"exists": True}}}, "abc"),
        ({"where": {"on": {"exists": False}}}, "d"),
        ({"where": {"id": 2**53 + 1}}, "b"),
        ({"where": {"trip.city": {"in": ["Faro", "Oslo"]}}}, "ab"),
        ({"where": {"list": [1.0, {"a": 2}]}}, "d"),
        ({"where": {"due": {"gte": at(2025, 1, 2)}}}, "a"),
        ({"where": {"due": {"gte": "2025-01-02"}}}, "a"),
    ],
    ids=str,
)
def test_a_filter_selects_the_same_in_every_mode_and_in_lists(notes, wanted, expected):
    replies = [notes.search("note", mode=m, **wanted) for m in ("keyword", "semantic", "hybrid")]
    for found in [*replies, notes.memories(**wanted)]:
        assert "".join(sorted(record.content[-1] for record in found)) == expected


@each_mode
def test_a_filter_applies_before_the_limit(ana, mode):
    ana.remember_many([{"content": "tea"}] * 300 + [{"content": "tea, rarely", "tags": "x"}] * 4)
    assert contents(ana.search("tea", 6, mode=mode, tags="x")) == ["tea, rarely"] * 4


def test_further_scopes_are_ranked_together(client, ana):
    team = client.scope(f"team of {ana.ids.user_id}", "assistant")
    team.remember("Deploys happen on Tuesdays")
    ana.remember("Likes plums")
    hits = ana.search("when do we deploy", further_scopes=[team, ana, team])
    assert [(hit.scope_index, hit.semantic_rank) for hit in hits] == [(1, 1), (0, 2)]


def test_searches_are_right_while_other_threads_write(ana):
    ana.remember("anchor stone")
    done = threading.Event()

    def write(writer):
        for n in range(25):
            word = f"w{writer}x{n}"
            pair = ana.remember_many([{"content": f"{word} twin", "tags": word}] * 2)
            assert {hit.id for hit in ana.search(word, mode="keyword")} == {m.id for m in pair}
            assert ana.search(f"{word} twin", 1, mode="semantic")[0].content == f"{word} twin"
            if n % 2:
                assert ana.forget_where(tags=word) == 2
                assert not ana.search(word, mode="keyword")

    def read():
        while not done.is_set():
            assert ana.search("anchor stone")[0].content == "anchor stone"
            assert len(ana.search("twin", 1000, mode="keyword")) % 2 == 0  # batches are whole

    with ThreadPoolExecutor(6) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            list(pool.map(write, range(4)))
        finally:
            done.set()
        for reader in readers:
            reader.result()
    assert ana.stats().count == 1 + 4 * 13 * 2


@each_mode
def test_asking_for_more_than_match_gives_those_that_do(ana, mode):
    six = ana.remember_many({"content": f"note {n}", "tags": "wanted"} for n in range(6))
    ana.remember_many({"content": f"note {n}"} for n in range(10))
    assert len(ana.search("note", 6, tags="wanted")) == 6
    for memory in six[:2]:
        ana.forget(memory.id)
    found = ana.search("note", 6, tags="wanted", mode=mode)
    assert sorted(contents(found)) == contents(six[2:])


def test_a_utc_day_is_the_same_wherever_the_server_is(tmp_path):
    with memgrpc.open(tmp_path, embedder="none") as client:
        for time in ("2025-03-08T23:59Z", "2025-03-09T23:40Z", "2025-03-10T00:00Z"):
            client.scope("ana", "m").remember(f"note of {time}", event_time=time)
    day = {"since": date(2025, 3, 9), "until": date(2025, 3, 10)}
    for zone in ("Pacific/Auckland", "America/Lima"):
        with Server(tmp_path, os.environ | {"TZ": zone}, embedder="none", time_zone=zone) as server:
            ana = server.client.scope("ana", "m")
            for found in (ana.memories(**day), ana.search("note", **day)):
                assert contents(found) == ["note of 2025-03-09T23:40Z"]
