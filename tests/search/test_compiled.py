"""The parts of the compiled search that its twin does not reach: filters, signs and the wire."""

from types import SimpleNamespace

import numpy as np
import pytest

import memgrpc
from memgrpc.engine.kinds import MESSAGE
from memgrpc.pacing import Turn
from memgrpc.search import rankers, signs
from memgrpc.search._ranking import SIGNALS, Ranked, Search, passing
from memgrpc.search._table import Table
from memgrpc.search._wire import Hit, encode_match, encode_reply
from memgrpc.search.columns import ValueColumn
from memgrpc.settings import Settings
from memgrpc.v1.conversation_pb2 import Message, MessageHit, SearchMessagesResponse
from memgrpc.v1.search_pb2 import Match, SearchInfo

_WEIGHTS = np.zeros((2, len(SIGNALS)))


def new_table(random, size):
    times, live = random.integers(0, 5, size), random.random(size) < 0.9
    return Table(times, random.permutation(size), live), live


@pytest.mark.parametrize("seed", range(30))
def test_a_tables_tests_equal_numpy(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 200))
    table, expected = new_table(random, size)
    numbers = random.integers(-20, 20, size)
    values = [set(random.choice(6, random.integers(3)).tolist()) for _ in range(size)]
    column = ValueColumn(lambda rows: values)
    column.add(SimpleNamespace(numbers=list(range(size))))
    for test in random.integers(0, 5, 3):
        among, is_negated = set(random.choice(6, 4).tolist()), bool(random.integers(2))
        if test == 0:
            table.keep_between(numbers, -15, 12)
            passes = (numbers >= -15) & (numbers <= 12)
        elif test == 1:
            table.keep_numbers(numbers, list(among))
            passes = np.isin(numbers, list(among))
        elif test == 2:
            table.keep_codes(column, column.codes_of(among), is_negated)
            passes = [bool(own & among) != is_negated for own in values]
        elif test == 3:
            table.keep_codes(column, None, is_negated)
            passes = [bool(own) != is_negated for own in values]
        else:
            table.keep_rows(np.flatnonzero(numbers > 0), is_negated)
            passes = (numbers > 0) != is_negated
        expected = expected & passes
        assert passing(table).tolist() == expected.tolist()
    latest, _ = Search([table]).run(size)
    assert sorted(one.row for one in latest) == np.flatnonzero(expected).tolist()
    places = [(one.time, one.sequence) for one in latest]
    assert places == sorted(places, reverse=True)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda table: Table(np.zeros(3, np.int64), np.zeros(2, np.int64), np.ones(3, bool)),
        lambda table: table.keep_between(np.zeros(5, np.int32), 0, 1),
        lambda table: table.keep_rows([2, 1]),
        lambda table: table.keep_rows([5]),
        lambda table: table.keep_rows([-1]),
        lambda table: table.favour(np.array([1, 2]), np.zeros(1, np.float32)),
        lambda table: table.ask_graph(0, [], 1, None, None, 1),
        lambda table: table.set_signs(np.zeros((0, 16), np.uint64), 1, np.zeros(0, "f"), 16, 1),
        lambda table: Search([table], kernel=9),
        lambda table: Search([table]).by_signals(np.zeros(3), [], {}, 0, 0, True, True),
        lambda table: Search([table]).by_signals(_WEIGHTS, ["a"], {"a": b"cut"}, 0, 0, True, True),
    ],
)
def test_bad_input_is_refused_before_a_search_runs(misuse):
    table, _ = new_table(np.random.default_rng(0), 5)
    with pytest.raises(ValueError, match=r"\w+ \w+"):
        misuse(table)


def test_a_vector_of_another_length_is_refused():
    search = Search([new_table(np.random.default_rng(0), 5)[0]])
    search.by_meaning(SimpleNamespace(values=np.ones(8, np.int8), scale=1), 1, None)
    with pytest.raises(ValueError, match="not as long as the query's"):
        search.run(1)


@pytest.mark.parametrize("seed", range(20))
def test_an_encoded_match_is_what_protobuf_would_build(seed):
    random = np.random.default_rng(seed)
    known = {
        name: random.choice([None, 0, value])
        for name, value in {
            "similarity": random.normal(),
            "keyword_score": random.normal(),
            "keyword_rank": int(random.integers(1000)),
            "semantic_rank": int(random.integers(2**31)),
        }.items()
    }
    known |= {
        "score": random.normal() if seed % 2 else 0,
        "signals": {"keyword": -1.5, "time": 2.0},
    }
    parts = ["", "täa 豆腐", "x" * int(random.integers(40_000))][: seed % 4]
    ranked = Ranked()
    for name, value in known.items():
        setattr(ranked, name, value)
    expected = Match(snippet="**".join(parts), snippet_parts=parts, **known)
    assert Match.FromString(encode_match(ranked, parts)) == expected


@pytest.mark.parametrize("sizes", [[], [0], [120, 127, 128, 40_000, 200_000, 1]])
def test_an_encoded_reply_is_what_protobuf_would_build(sizes):
    expected, hits = SearchMessagesResponse(info=SearchInfo(warnings=["late"])), []
    for at, size in enumerate(sizes):
        record, match = Message(content="é" * size), Match(score=size)
        turns = [Message(id=str(n)) for n in range(at)]
        hits.append(hit := Hit(MESSAGE, record.SerializeToString(), match.SerializeToString()))
        hit.before, hit.after = turns[:2], turns[2:]
        if at % 2:  # what a service changes goes into the reply
            hit.record.id = record.id = "changed"
            hit.match.scope_index = match.scope_index = 3
        expected.hits.add(message=record, match=match, before=hit.before, after=hit.after)
    fields = [*map(expected.DESCRIPTOR.fields_by_name.get, ["hits", "info"])]
    fields += map(MessageHit.DESCRIPTOR.fields_by_name.get, ["message", "match", "before", "after"])
    encoded = encode_reply(hits, expected.info, tuple(field.number for field in fields))
    assert SearchMessagesResponse.FromString(encoded) == expected


@pytest.mark.parametrize(("width", "many"), [(200, 250_000), (384, 1000)])
def test_signs_find_what_the_exact_scan_does(tmp_path, monkeypatch, width, many):
    """The vectors lean one way, as embeddings do. The last lie past the last whole tile."""
    monkeypatch.setattr(signs, "_MANY", many)
    random, found = np.random.default_rng(0), {}
    topics = random.normal(size=(40, width))
    vectors = 1 + topics[random.integers(0, 40, 3003)] + random.normal(size=(3003, width))
    queries = [*(1 + topics[:20] + random.normal(size=(20, width))), vectors[-1], vectors[-2]]
    with memgrpc.open(tmp_path, embedder="none") as client:
        ana = client.scope("ana", "m")
        for start in range(0, len(vectors), 1000):
            ana.remember_many(
                {"content": "note", "id": f"m{n}", "vector": vector, "tags": [f"t{n % 50}"]}
                for n, vector in enumerate(vectors[start : start + 1000], start)
            )
    for threshold in (1000, 50_000):
        with memgrpc.open(tmp_path, embedder="none", sign_threshold=threshold) as client:
            ana = client.scope("ana", "m")
            found[threshold] = [
                [(hit.id, hit.similarity) for hit in ana.search("", vector=query, **options)]
                for query in queries
                for options in ({"mode": "semantic"}, {"mode": "semantic", "tags": "t7"})
            ]
            found[threshold, "bytes"] = client.health().index_cache_bytes
    assert found[1000] == found[50_000]
    assert found[1000, "bytes"] > found[50_000, "bytes"]


@pytest.mark.parametrize("other_is_read", [True, False])
def test_only_a_large_search_that_runs_alone_is_helped(tmp_path, monkeypatch, other_is_read):
    helped = []

    def noting(tables, is_helped):
        helped.append(is_helped)
        return Search(tables, is_helped=is_helped)

    monkeypatch.setattr(rankers, "Search", noting)
    monkeypatch.setattr(rankers, "_WORTH_A_THREAD", 2)
    monkeypatch.setattr(Settings, "query_cores", 2)
    with memgrpc.open(tmp_path, embedder="none") as client:
        ana = client.scope("ana", "m")
        for content in ("tea", "more tea"):
            ana.remember(content, vector=[1, 2])
            ana.search("tea", vector=[1, 2])
        with Turn("other", other_is_read):
            ana.search("tea", vector=[1, 2])
        ana.search("tea", mode="keyword")
    assert helped == [False, True, False, False]
