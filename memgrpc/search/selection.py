"""The records that a request is about: for each view, a table of the rows that pass its filter."""

from collections.abc import Sequence

from memgrpc.api import Proto
from memgrpc.search._ranking import Ranked, Search
from memgrpc.search._table import Table
from memgrpc.search.view import View
from memgrpc.store import keys


class Selection:
    def __init__(self, views: Sequence[View], tables: list[Table], grouped: Sequence[bool]) -> None:
        self.views, self.tables, self.grouped = views, tables, grouped

    def latest(self, count: int) -> list[Ranked]:
        return Search(self.tables).run(count)[0]

    def stored(self, ranked: Ranked) -> bytes:
        """Its record as callers see it, encoded."""
        if ranked.stored is None:
            position = keys.position(ranked.time, ranked.sequence)
            ranked.stored = self.views[ranked.source].stored_at(position)
        return ranked.stored

    def record(self, ranked: Ranked) -> Proto:
        return self.views[ranked.source].kind.message.FromString(self.stored(ranked))
