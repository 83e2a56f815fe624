"""The index part that holds the keyword ranker's postings."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

from memgrpc.api import Proto
from memgrpc.search._bm25 import Postings
from memgrpc.search.arrays import Ints
from memgrpc.search.index import Rows
from memgrpc.search.schema import Schema
from memgrpc.text.analyzer import Analyzer


class Keywords:
    def __init__(self, kind: Schema, analyzer: Analyzer) -> None:
        self._kind, self._analyzer = kind, analyzer
        self.postings = Postings()

    @property
    def nbytes(self) -> int:
        return self.postings.nbytes

    def add(self, rows: Rows) -> None:
        if fields := self._kind.searched_fields:
            texts = map(" ".join, zip(*map(rows.texts, fields), strict=True))
        else:
            texts = map(partial(searched_text, self._kind), rows.records)
        add = self.postings.add
        for row, keys in zip(rows.numbers, self._analyzer.keys_of_each([*texts]), strict=True):
            add(row, keys)

    def remove(self, rows: Ints) -> None:
        for row in rows.tolist():
            self.postings.remove(row)


def searched_text(kind: Schema, record: Proto) -> str:
    return f"{kind.heading(record)} {kind.labels(record)} {kind.text(record)}"


def rarity_of(terms: Iterable[str], indexes: Sequence[Postings]) -> list[float]:
    """Lucene's IDF, over all the indexes together so that their scores compare."""
    total = sum(postings.live_count for postings in indexes)
    counts = (sum([postings.frequency(term) for postings in indexes]) or 1 for term in terms)
    return [math.log(1 + (max(total, 1) - holders + 0.5) / (holders + 0.5)) for holders in counts]
