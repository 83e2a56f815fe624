"""Finds the pairs of records whose vectors lie close together.

A few thousand records are compared each with each. More are split in halves along a line between
two of their clusters, again and again, and compared within each part. Several such splittings
catch most pairs that one parts, and the work grows as n log n.
"""

from collections.abc import Iterator

import numpy as np

from memgrpc.api import Proto
from memgrpc.pacing import checkpoint
from memgrpc.search._ranking import passing
from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.clusters import unit
from memgrpc.search.plan import Neighbours
from memgrpc.search.rankers import vectors_of
from memgrpc.search.selection import Selection
from memgrpc.store.vectors import Space

MOST_RECORDS, _MOST_BYTES = 50_000, 256 << 20
_ALL_PAIRS_UP_TO = 5000
_LARGEST_PART, _SPLITTINGS = 1024, 5
_SAMPLE = 128  # of a part's vectors, which choose its line
_NEAREST = 6  # that are kept for each record in a part, so that a crowd gives few pairs


class Nearness:
    """Copies the latest records out of a selection, so that comparing them holds no lock."""

    def __init__(self, selection: Selection, space: Space | None) -> None:
        self._total = sum(int(np.count_nonzero(passing(table))) for table in selection.tables)
        self._records: list[Proto] = []
        self._vectors: dict[int, Floats] = {}
        parts = [vectors_of(view, space) for view in selection.views] if space else []
        room = _MOST_BYTES
        for ranked in selection.latest(MOST_RECORDS):
            checkpoint()
            record, stored = selection.record(ranked), selection.stored(ranked)
            if parts and (vector := parts[ranked.source].whole(ranked.row)) is not None:
                self._vectors[len(self._records)] = vector
                room -= vector.nbytes
            self._records.append(record)
            if (room := room - len(stored)) < 0:
                break

    def find(self, least: float) -> Neighbours:
        found = Neighbours(self._records, [], self._total, len(self._vectors))
        if self._vectors:
            places = np.fromiter(self._vectors, np.int64)
            pairs, cosines = close_pairs(unit(np.array(list(self._vectors.values()))), least)
            found.pairs.extend(zip(*places[pairs].tolist(), cosines.tolist(), strict=True))
        return found


def close_pairs(vectors: Floats, least: float) -> tuple[Ints, Floats]:
    """Two rows of indices, the lower first, and their cosines. Seeded, so it repeats."""
    count = len(vectors)
    every = np.arange(count)
    if count <= _ALL_PAIRS_UP_TO:
        blocks = [(rows, every) for rows in np.array_split(every, -(-count // _LARGEST_PART))]
    else:
        random = np.random.default_rng(0)
        blocks = [(p, p) for _ in range(_SPLITTINGS) for p in _parts(vectors, every, random)]
    found = [_close_between(vectors, rows, others, least) for rows, others in blocks]
    codes, cosines = (np.concatenate(column) for column in zip(*found, strict=True))
    codes, firsts = np.unique(codes, return_index=True)
    return np.stack(np.divmod(codes, count)), cosines[firsts]


# Unquoted, the annotation would load numpy.random in every server.
def _parts(vectors: Floats, rows: Ints, random: "np.random.Generator") -> Iterator[Ints]:
    if len(rows) <= _LARGEST_PART:
        yield rows
        return
    checkpoint()
    sample = vectors[random.choice(rows, _SAMPLE)]
    line = sample[0] - sample[1]
    for _ in range(2):
        low, high = np.split(sample[np.argsort(sample @ line)], 2)
        line = high.mean(axis=0) - low.mean(axis=0)
    for half in np.array_split(rows[np.argsort(vectors[rows] @ line)], 2):
        yield from _parts(vectors, half, random)


def _close_between(vectors: Floats, rows: Ints, others: Ints, least: float) -> tuple[Ints, Floats]:
    """Each pair as one number."""
    checkpoint()
    cosines = vectors[rows] @ vectors[others].T
    is_close = (cosines >= least) & (rows[:, None] != others)
    crowded = np.flatnonzero(np.count_nonzero(is_close, axis=1) > _NEAREST)
    if len(crowded):
        rivals = np.where(is_close[crowded], -cosines[crowded], np.inf)
        is_close[crowded] = False
        is_close[crowded[:, None], np.argpartition(rivals, _NEAREST)[:, :_NEAREST]] = True
    ours, theirs = np.divmod(np.flatnonzero(is_close), len(others))
    one, other = rows[ours], others[theirs]
    return np.minimum(one, other) * len(vectors) + np.maximum(one, other), cosines[ours, theirs]
