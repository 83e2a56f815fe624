import random

import numpy as np
import pytest

import memgrpc
from memgrpc import times
from tests.support import app_of, at, contents, eventually

WORDS = [
    "tea",
    "oboe",
    "tax",
    "ferry",
    "kiln",
    "plum",
    "moss",
    "yarn",
    "dune?",
    "wren",
    "yesterday",
]


def answers(scope):
    """Replies that between them read every part of the indexes."""
    vector = [1, 2, -1, 0.5]
    found = []
    for options in ({}, {"mode": "keyword"}, {"mode": "semantic"}, {"where": {"n": {"gte": 2}}}):
        found.append(scope.search("tea oboe tax", 50, vector=vector, **options))
        found.append(scope.search("plum", 50, vector=vector, as_of=at(2020, 1, 3), **options))
        found.append(scope.search_messages("kiln wren Al", 50, vector=vector, around=2, **options))
        found.append(scope.recall("Bo moss on 2 January 2020", 50, vector=vector, **options))
    found += [list(scope.memories(tags="moss")), list(scope.messages(last=7)), [scope.stats()]]
    found.append(list(scope.conversations()))
    return [[item.to_dict() for item in reply] for reply in found]


@pytest.mark.parametrize("seed", range(4))
def test_a_caught_up_index_equals_a_rebuilt_one(offline, seed):
    rng, ana, app = random.Random(seed), offline.scope("ana", "m"), app_of(offline)

    def record():
        return {
            "content": " ".join(rng.choices(WORDS, k=rng.randint(1, 5))),
            "vector": rng.choice([None, [rng.randint(-2, 2) for _ in range(3)] + [1]]),
            "event_time": at(2020, 1, rng.randint(1, 5)),
            "metadata": {"n": rng.randint(0, 3)},
        }

    ana.remember("first", vector=[1, 0, 0, 0])
    for step in range(120):
        ids = [memory.id for memory in ana.memories()]
        match rng.randrange(8):
            case 0:
                count = rng.randint(1, 60)
                ana.remember_many([record() | {"tags": rng.sample(WORDS, 2)} for _ in range(count)])
            case 1:
                ana.remember(**record(), key=rng.choice(WORDS[:3]))
            case 2 if ids:
                ana.update(rng.choice(ids), **record())
            case 3 if ids:
                ana.forget(rng.choice(ids))
            case 4:
                ana.forget_where(any_tags=rng.sample(WORDS, 3))
            case 5 | 6:
                turns = [
                    record() | {"role": "user", "speaker": rng.choice(["Al", "Bo"])}
                    for _ in range(3)
                ]
                ana.add_messages(rng.choice("abc"), turns)
            case 7 if conversations := list(ana.conversations()):
                ana.delete_conversation(rng.choice(conversations).id)
        if step % 15 == 14:
            caught_up = answers(ana)
            app.indexes.forget(1)
            assert answers(ana) == caught_up
        elif rng.random() < 0.3:
            answers(ana)


def test_a_trimmed_log_leads_to_a_rebuild(offline):
    ana = offline.scope("ana", "m")
    gone = ana.remember("green tea")
    assert len(ana.search("tea")) == 1
    ana.forget(gone.id)
    ana.remember("black tea")
    app_of(offline).store.trim_log(1, 3)
    assert contents(ana.search("tea")) == ["black tea"]


def test_the_cache_keeps_to_its_size_and_evicted_scopes_still_answer(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", index_cache_bytes=50_000) as client:
        for _ in range(2):
            for n in range(40):
                scope = client.scope(f"u{n}", "m")
                scope.remember(f"note {n}", skip_duplicate=True)
                assert contents(scope.search("note")) == [f"note {n}"]
                assert 0 < client.health().index_cache_bytes <= 50_000


class TestGraph:
    vectors = np.random.default_rng(0).normal(size=(3000, 16)).astype(np.float32)

    def opened(self, folder):
        return memgrpc.open(folder, embedder="none", graph_threshold=1000)

    def ready(self, client):
        scope = client.scope("ana", "m")
        if not scope.stats().count:
            scope.remember_many(
                {"id": str(n), "content": "x", "vector": vector, "metadata": {"n": n}}
                for n, vector in enumerate(self.vectors)
            )
        scope.search(vector=self.vectors[0])
        eventually(lambda: client.health().graph_count)
        return scope

    def nearest(self, scope, vector, **options):
        return [hit.id for hit in scope.search(vector=vector, mode="semantic", **options)]

    def test_it_agrees_with_the_scan_and_follows_writes(self, tmp_path):
        with self.opened(tmp_path) as client:
            scope = self.ready(client)
            for vector in self.vectors[:30]:
                for where in (None, {"n": {"gte": 1000}}, {"n": {"lt": 4}}):
                    exact = self.nearest(scope, vector, where=where, min_similarity=-1)
                    assert self.nearest(scope, vector, where=where) == exact
            scope.forget("7")
            scope.remember("new", id="new", vector=self.vectors[7])
            found = self.nearest(scope, self.vectors[7])
            assert found[0] == "new" and "7" not in found
            far = scope.remember("needle", vector=-self.vectors[0])
            hits = scope.search("needle", vector=self.vectors[0])
            assert {hit.id: hit.similarity for hit in hits}[far.id] == pytest.approx(-1)

    @pytest.mark.parametrize("damage", ["none", "halved", "overwritten", "nodes missing"])
    def test_a_saved_graph_is_used_only_if_whole(self, tmp_path, caplog, damage):
        with self.opened(tmp_path) as client:
            self.ready(client)
        (saved,) = (tmp_path / "graphs").glob("*.hnsw")
        data, written = saved.read_bytes(), saved.stat().st_mtime_ns
        if damage == "halved":
            saved.write_bytes(data[: len(data) // 2])
        elif damage == "overwritten":
            saved.write_bytes(data[:5000] + b"\xff" * 5000 + data[10_000:])
        elif damage == "nodes missing":
            saved.with_suffix(".nodes").unlink()
        with self.opened(tmp_path) as client:
            scope = self.ready(client)
            assert all(self.nearest(scope, self.vectors[n])[0] == str(n) for n in range(50))
        assert ("will be rebuilt" in caplog.text) == (damage != "none")
        assert (saved.stat().st_mtime_ns == written) == (damage == "none")


def test_a_warm_index_hides_a_record_once_the_clock_passes_its_expiry(offline, monkeypatch):
    ana = offline.scope("ana", "model")
    ana.remember("black tea")
    assert len(ana.search("tea", mode="keyword")) == 1
    ana.remember("green tea", expire_time="2080-01-01")
    assert len(ana.search("tea", mode="keyword")) == 2
    monkeypatch.setattr(times, "_latest", times.now() + 100 * 366 * times.DAY)
    assert [hit.content for hit in ana.search("tea", mode="keyword")] == ["black tea"]


def test_a_warm_index_counts_the_records_that_wait_to_be_embedded(offline):
    ana, vector = offline.scope("ana", "model"), [1.0, 0.0]
    ana.remember("black tea", vector=vector)
    assert ana.search("tea", vector=vector).warnings == []
    waiting = ana.remember("green tea")
    warning = "records not yet embedded, and so found by keyword only: 1"
    assert ana.search("tea", vector=vector).warnings == [warning]
    ana.forget(waiting.id)
    assert ana.search("tea", vector=vector).warnings == []
