"""Finds what a scope's records are about, by clustering their vectors."""

from collections import defaultdict
from typing import Any

import numpy as np

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.errors import FailedPrecondition
from memgrpc.search import clusters
from memgrpc.search._ranking import passing
from memgrpc.search._wire import Hit
from memgrpc.search.arrays import Floats
from memgrpc.search.plan import Theme
from memgrpc.search.rankers import vectors_of
from memgrpc.search.schema import Schema
from memgrpc.search.selection import Selection
from memgrpc.store.vectors import Space
from memgrpc.text.analyzer import Analyzer
from memgrpc.text.snippets import snippet_parts
from memgrpc.v1.search_pb2 import Match

_MOST_RECORDS, _MOST_BYTES = 20_000, 128 << 20
_TERMS = 8
_READ_CHARACTERS = 2000
_REGULAR_SPEAKER = 20  # messages


class Themes:
    """Copies what it needs out of a selection, so that clustering holds no lock."""

    def __init__(self, selection: Selection, space: Space | None) -> None:
        self.warnings: list[str] = []
        self._records: list[tuple[Schema, Proto]] = []
        self._vectors: list[Floats] = []
        total = sum(int(np.count_nonzero(passing(table))) for table in selection.tables)
        room, read = _MOST_BYTES, 0
        for ranked in selection.latest(_MOST_RECORDS):
            if room < 0:
                break
            read += 1
            view = selection.views[ranked.source]
            vector = vectors_of(view, space).whole(ranked.row) if space else None
            if vector is not None:
                self._records.append((view.kind, view.record(ranked.row)))
                self._vectors.append(vector)
                room -= self._records[-1][1].ByteSize()
        if read and not self._records:
            raise FailedPrecondition("themes need vectors, and no record has been embedded yet")
        if read < total:
            self.warnings.append(f"only the latest {read:,} of {total:,} records were used")
        if waiting := read - len(self._records):
            self.warnings.append(f"records left out as they are not yet embedded: {waiting}")

    def find(self, analyzer: Analyzer, count: int, central_count: int) -> list[Theme[Any]]:
        if not self._records:
            return []
        by_speaker = defaultdict(list)
        for at, (kind, record) in enumerate(self._records):
            by_speaker[kind.heading(record)].append(at)
        vectors = clusters.unit(np.array(self._vectors))
        # A speaker's name is embedded with each message, and would make the speakers the themes.
        for speaker, own in by_speaker.items():
            if speaker and len(own) >= _REGULAR_SPEAKER:
                vectors[own] -= 0.99 * vectors[own].mean(axis=0)
        labels, cosines = clusters.cluster(clusters.unit(vectors), count)

        order = np.argsort(-cosines, kind="stable")
        groups = [order[labels[order] == label].tolist() for label in np.unique(labels)]
        groups.sort(key=len, reverse=True)
        texts = [kind.text(record)[:_READ_CHARACTERS] for kind, record in self._records]
        names = set(analyzer.terms(" ".join(by_speaker)))
        terms = clusters.key_terms(
            analyzer, [[texts[at] for at in g] for g in groups], names, _TERMS
        )
        themes = []
        for group, own_terms in zip(groups, terms, strict=True):
            moments = [times.micros(self._records[at][1].event_time) for at in group]
            marker, central = analyzer.marker(analyzer.query_terms(" ".join(own_terms))), []
            for at in group[:central_count]:
                parts = snippet_parts(marker, texts[at])
                match = Match(score=cosines.item(at), snippet="**".join(parts), snippet_parts=parts)
                kind, record = self._records[at]
                central.append(Hit(kind, record, match))
            themes.append(Theme(own_terms, len(group), min(moments), max(moments), central))
        return themes
