"""A large table's rankers pass over most rows. They must find what plain NumPy does."""

from types import SimpleNamespace

import numpy as np
import pytest

from memgrpc.search._bm25 import Postings
from memgrpc.search._ranking import Search
from memgrpc.search._scan import TILE, available_kernels
from memgrpc.search._table import Table
from memgrpc.search.graph import Members
from memgrpc.search.signs import Signs
from memgrpc.search.vectors import Vectors
from memgrpc.store.vectors import Space
from memgrpc.text._words import keys_of

WIDTH, RESCORED = 40, 60
# A probe of these sizes casts just so many votes for each value.
WEIGHTS = np.array([0, 1, 2, 3, 2] * (WIDTH // 5))


def table_of(is_live):
    """Later rows are newer, and so win ties."""
    return Table(
        np.arange(len(is_live)), np.arange(len(is_live)), None if is_live.all() else is_live
    )


def best_rows(scores, count):
    rows = np.flatnonzero(scores > -np.inf)
    return rows[np.lexsort((rows, scores[rows]))[::-1][:count]].tolist()


def vectors_of(values, owners):
    vectors = Vectors(Space(1, WIDTH))
    vectors.values.extend(values)
    vectors.scales.extend(np.full(len(values), 1 / 64))
    vectors.owners.extend(owners)
    _, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
    vectors.first_slots.extend(firsts)
    vectors.slot_counts.extend(counts)
    return vectors


@pytest.mark.parametrize("kernel", range(len(available_kernels())), ids=available_kernels())
@pytest.mark.parametrize("tiles", [1, 9, 35, 260])
@pytest.mark.parametrize("passing", [1, 0.1, 0.001])
@pytest.mark.parametrize("burst", [None, 0, 3000], ids=["even", "in the sample", "outside it"])
def test_the_rows_with_the_most_votes_are_rescored(kernel, tiles, passing, burst):
    """The values are 1 or -1, so votes and cosines rank alike, and no row may be missed."""
    random, slots = np.random.default_rng(tiles), tiles * TILE + 100
    values = random.choice(np.array([-1, 1], np.int8), (slots, WIDTH))
    probe = (WEIGHTS * random.choice([-1, 1], WIDTH)).astype(np.int8)
    if burst is not None:  # too few to fill the list, but enough to mislead a sample
        values[burst : burst + 20, 3:] = np.where(probe[3:] > 0, 1, -1)
    owners = np.cumsum(random.random(slots) < 0.6)
    owners -= owners[0]
    vectors, is_live = vectors_of(values, owners), random.random(owners[-1] + 1) < passing
    gone = random.choice(len(is_live), 200)
    vectors.remove(gone)

    table = table_of(is_live)
    table.set_vectors(vectors, False)
    planes, signed, _ = Signs(WIDTH).of(vectors)
    table.set_signs(planes, signed, np.zeros(WIDTH, np.float32), WEIGHTS.sum(), RESCORED)

    products = np.maximum.reduceat(values @ probe.astype(float), vectors.first_slots.values)
    products[gone] = products[~is_live] = -np.inf
    for is_helped in (False, True):
        search = Search([table], kernel, is_helped)
        search.by_meaning(SimpleNamespace(values=probe, scale=1 / 64), 1, None)
        assert [hit.row for hit in search.run(RESCORED)[0]] == best_rows(products, RESCORED)


@pytest.mark.parametrize(
    ("nodes", "ends", "rows"),
    [
        ([2, 0], [2, 2, 3], [5, 3, 1]),
        ([1, 2], [2, 2, 3], [3]),  # the vectors of node 1 are gone
        ([3], [2, 2, 3], None),
        ([2], [2, 2, 4], None),
        ([1], [2, 1, 3], None),
        ([0, 0], [2, 2, 3], None),
    ],
)
def test_the_slots_of_a_graphs_nodes_are_scored_or_refused(nodes, ends, rows):
    table, probe = table_of(np.ones(8, bool)), np.ones(WIDTH, np.int8)
    table.set_vectors(vectors_of(np.ones((8, WIDTH)), np.arange(8)), False)
    hnsw = SimpleNamespace(knn_query=lambda *_: (np.array([nodes], np.uint64), None))
    members = Members(np.array([5, 1, 3]), np.array([0, 2, 2]), np.array(ends))
    if rows is None:
        with pytest.raises(ValueError, match="not"):
            table.ask_graph(0, probe, len(nodes), hnsw, members, 8)
        return
    table.ask_graph(0, probe, len(nodes), hnsw, members, 8)
    search = Search([table])
    search.by_meaning(SimpleNamespace(values=probe, scale=1 / 64), 1, None)
    assert [hit.row for hit in search.run(len(rows))[0]] == rows


def test_signs_follow_vectors_that_grow_and_leave_what_a_search_is_reading():
    values = np.random.default_rng(0).integers(-127, 128, (40 * TILE, WIDTH), np.int8)
    signs, seen = Signs(WIDTH), []
    for slots in (5, 4 * TILE + 1, 5 * TILE, 7 * TILE + 9, 8 * TILE, 9 * TILE, 40 * TILE):
        seen.append((slots, *signs.of(vectors_of(values[:slots], np.arange(slots)))))
    for slots, planes, tiles, centre in seen:
        assert tiles == slots // TILE
        bits = np.unpackbits(planes.view(np.uint8), axis=1, bitorder="little")[:, : tiles * TILE]
        assert np.array_equal(bits.T, values[: tiles * TILE] / 64 > centre)


@pytest.mark.parametrize("probe", [np.zeros(WIDTH), np.eye(WIDTH)[7]], ids=["centre", "one value"])
def test_equal_vectors_and_an_odd_probe_give_the_newest_rows(probe):
    vectors = vectors_of(np.ones((3 * TILE, WIDTH)), np.arange(3 * TILE))
    table = table_of(np.ones(3 * TILE, bool))
    table.set_vectors(vectors, False)
    table.set_signs(*Signs(WIDTH).of(vectors), 64, RESCORED)
    search = Search([table])
    search.by_meaning(SimpleNamespace(values=(1 + probe).astype(np.int8), scale=1 / 64), 1, None)
    assert [hit.row for hit in search.run(3)[0]] == [3 * TILE - 1, 3 * TILE - 2, 3 * TILE - 3]


@pytest.mark.parametrize(("k1", "b"), [(1.5, 0.75), (0.2, 1), (0, 0)])
def test_keywords_over_many_windows_equal_a_plain_bm25(k1, b):
    random, size, postings = np.random.default_rng(0), 12_000, Postings()
    counts = random.poisson(np.geomspace(1, 0.001, 30), (size, 30))
    terms = np.array([f"w{n}" for n in range(30)])
    for row, own in enumerate(counts):
        postings.add(row, keys_of(terms.repeat(own).tolist()))
    is_live = random.random(size) < 0.9
    for row in np.flatnonzero(~is_live):
        postings.remove(row)
    holders, lengths = (counts[is_live] > 0).sum(axis=0), counts.sum(axis=1, keepdims=True)
    rarities = np.log(1 + (is_live.sum() - holders + 0.5) / (holders + 0.5))
    damping = k1 * (1 - b + b * lengths / lengths[is_live].mean())
    parts = rarities * counts * (k1 + 1) / np.maximum(counts + damping, 1e-9)

    for limit in [1, 10, 100] * 15:
        asked = random.choice(30, random.integers(1, 9), replace=False)
        shares = random.choice([1, 1, 0.3], len(asked))
        favoured = np.sort(random.choice(size, random.choice([0, 40]), replace=False))
        favours = random.uniform(0, 12, len(favoured)).astype(np.float32)
        scores = parts[:, asked] @ shares
        scores[favoured] += favours
        scores[~is_live] = 0

        table = table_of(is_live)
        table.set_keywords(postings, ())
        table.favour(favoured, favours)
        search = Search([table])
        search.by_keyword(dict(zip(terms[asked].tolist(), shares, strict=True)), 1, k1, b)
        hits, _ = search.run(limit)
        expected = pytest.approx(np.sort(scores[scores > 0])[::-1][:limit], rel=1e-5)
        assert [hit.score for hit in hits] == expected
        assert scores[[hit.row for hit in hits]] == expected
