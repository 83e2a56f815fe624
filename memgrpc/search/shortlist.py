"""The few hundred records that the signals score, and what the signals may know of them.

Each property is an array with one value for each of `rows`, and is worked out when first needed.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgrpc.search.arrays import Bools, Floats, Ints
from memgrpc.search.candidates import CANDIDATES, Candidates
from memgrpc.search.signals import periods
from memgrpc.search.threads import AFTER, BEFORE, QUESTION, threads_of

_WITH_NEIGHBOURS = 30  # of each ranker's best
_FROM_HISTORY = 40
_MOST_WORDS = 48


class ShortList:
    def __init__(self, found: Candidates) -> None:
        self.found, self.selection, self.plan = found, found.selection, found.plan
        self._threads = [
            (threads_of(view, found.rankers.analyzer), piece, names)
            for (view, piece), names in zip(self.selection.pieces(), found.speakers, strict=True)
            if view.kind.is_turn and view.index.live_count
        ]
        self.has_turns = bool(self._threads)
        offers = [found.by_keyword, found.by_meaning, *self._by_history(), *self._by_period()]
        if self.has_turns and not {"neighbours", "bursts"} <= self.plan.disabled:
            offers += self._near(np.concatenate([rows[:_WITH_NEIGHBOURS] for rows in offers]))
        rows = np.unique(np.concatenate(offers))
        self.rows: Ints = rows[self.selection.allowed[rows] & (rows >= 0)]
        if self.plan.vector and found.cosines is not None:
            found.rankers.fill_cosines(self.selection, *self.plan.vector, self.rows, found.cosines)

    # How well each record matches, from 0 for not at all to 1 for the best of all.

    @cached_property
    def rrf(self) -> Floats:
        return _share_of_best(self.found.fused(self.rows))

    @cached_property
    def keyword(self) -> Floats:
        if "margin" in self.plan.disabled or self.found.bm25 is None:
            return self._by_rank(self.found.by_keyword)
        return _share_of_best(self.found.bm25[self.rows])

    @cached_property
    def meaning(self) -> Floats:
        if "margin" in self.plan.disabled or self.found.cosines is None:
            return self._by_rank(self.found.by_meaning)
        return self._spread(self.found.cosines, self.found.by_meaning)

    @cached_property
    def history_keyword(self) -> Floats:
        return (
            _share_of_best(self._history_bm25[self.rows]) if self.plan.history_terms else self.zeros
        )

    @cached_property
    def history_meaning(self) -> Floats:
        if not (self.plan.vector and self.plan.history_vector):
            return self.zeros
        cosines, space = self._history_cosines, self.plan.vector[0]
        self.found.rankers.fill_cosines(
            self.selection, space, self.plan.history_vector, self.rows, cosines
        )
        return self._spread(cosines, self.selection.best(cosines, CANDIDATES))

    @cached_property
    def words(self) -> Floats:
        """A line for each word of the query: its part of the whole, where it or a related one is."""
        named = {term for names in self.found.speakers for term in names}
        terms = [term for term in self.plan.terms if term not in named][-_MOST_WORDS:]
        words = [[(term, 1.0), *self.plan.related.get(term, ())] for term in terms]
        covered = self.found.rankers.coverage(self.selection, words, self.rows)
        return covered / max(covered.max(axis=1, initial=0).sum(), 1e-9)

    @cached_property
    def time(self) -> Floats:
        return self._closeness[self.rows] if self.periods else self.zeros

    @cached_property
    def mentioned_dates(self) -> Floats:
        return self._mentioning[self.rows] if self.periods else self.zeros

    # What a message is, and where. For other records these are zero.

    @cached_property
    def is_turn(self) -> Bools:
        return self.conversations >= 0

    @cached_property
    def conversations(self) -> Ints:
        """Numbered from zero; -1 for other records."""
        codes, first = np.full(len(self.rows), -1), 0
        for threads, own, rows in self._parts:
            codes[own] = (
                first + np.unique(threads.conversations.values[rows], return_inverse=True)[1]
            )
            first += len(rows)
        return codes

    @cached_property
    def is_named(self) -> Floats:
        found = self.zeros.copy()
        for (threads, own, rows), (_, _, names) in zip(self._parts, self._threads, strict=True):
            for voice in {voice for voices in names.values() for voice in voices}:
                found[own] += threads.voices.values[rows] == voice
        return found

    @cached_property
    def says(self) -> Ints:
        return self.of_messages("says")

    def of_messages(self, column: str) -> NDArray[Any]:
        found = np.zeros(len(self.rows), np.int64)
        for threads, own, rows in self._parts:
            found[own] = getattr(threads, column).values[rows]
        return found

    @cached_property
    def links(self) -> Ints:
        """The joint rows of the message before, the one after, and the question that it answers."""
        return self._links_of(self.rows)

    @cached_property
    def places(self) -> dict[int, Ints]:
        """By how many turns away it is, or 0 for the question: a message's place in `rows`, or -1."""
        before, after, question = self.links.T
        linked = np.array(
            [
                before,
                self._links_of(before)[:, BEFORE],
                after,
                self._links_of(after)[:, AFTER],
                question,
            ]
        )
        places = self.rows.searchsorted(linked).clip(max=len(self.rows) - 1)
        places[self.rows[places] != linked] = -1
        return dict(zip((-1, -2, 1, 2, 0), places, strict=True))

    def at(self, distance: int, values: Floats) -> Floats:
        """The value of the message so many turns away; zero if that is not on the list."""
        places = self.places[distance]
        return values[..., places] * (places >= 0)

    def best_of_conversation(self, values: Floats) -> Floats:
        best = np.zeros(len(self.rows) + 1, np.float32)
        np.maximum.at(best, self.conversations, values)
        return best[self.conversations]

    @cached_property
    def zeros(self) -> Floats:
        return np.zeros(len(self.rows), np.float32)

    @cached_property
    def periods(self) -> list[periods.Period]:
        plan = self.plan
        if "time" in plan.disabled:
            return []
        return periods.asked_periods(self.selection, plan.text, plan.reference_time, plan.zone)

    def _by_history(self) -> list[Ints]:
        best, plan, offers = self.selection.best, self.plan, []
        if plan.history_terms:
            offers.append(best(self._history_bm25, _FROM_HISTORY, above=0))
        if plan.vector and plan.history_vector:
            offers.append(best(self._history_cosines, _FROM_HISTORY))
        return offers

    def _by_period(self) -> list[Ints]:
        """ "What happened yesterday" resembles none of its answers, so they are offered apart."""
        if not self.periods:
            return []
        close, cosines = np.maximum(self._closeness, self._mentioning), self.found.cosines
        merit = close + (0 if cosines is None else np.maximum(cosines, 0))
        merit *= self.selection.allowed & (close > 0.5)
        return [self.selection.best(merit, self.found.depth, above=0)]

    def _near(self, rows: Ints) -> list[Ints]:
        """Two turns back, and three on, since an answer may take a few."""
        found = []
        for direction, steps in ((BEFORE, 2), (AFTER, 3)):
            reached = rows
            for _ in range(steps):
                found.append(reached := self._links_of(reached)[:, direction])
        return found

    def _links_of(self, rows: Ints) -> Ints:
        links = np.full((len(rows), QUESTION + 1), -1)
        for threads, piece, _ in self._threads:
            own = (rows >= piece.start) & (rows < piece.stop)
            found = threads.links.values[rows[own] - piece.start]
            links[own] = found + piece.start * (found >= 0)
        return links

    @cached_property
    def _parts(self) -> list[tuple[Any, slice, Ints]]:
        """For each view of messages: its threads, its stretch of `rows`, and its own rows."""
        stretches = (slice(*self.rows.searchsorted([p.start, p.stop])) for _, p, _ in self._threads)
        return [
            (t, own, self.rows[own] - p.start)
            for (t, p, _), own in zip(self._threads, stretches, strict=True)
        ]

    @cached_property
    def _history_bm25(self) -> Floats:
        terms = [self.plan.history_terms] * len(self.selection.views)
        return self.found.rankers.keyword_scores(self.selection, terms)

    @cached_property
    def _history_cosines(self) -> Floats:
        assert self.plan.vector and self.plan.history_vector
        return self.found.rankers.cosines(
            self.selection, self.plan.vector[0], self.plan.history_vector, CANDIDATES
        )

    @cached_property
    def _closeness(self) -> Floats:
        return periods.closeness(self.selection, self.periods, self.plan.zone)

    @cached_property
    def _mentioning(self) -> Floats:
        asked = [] if "mentioned_dates" in self.plan.disabled else self.periods
        return periods.mentioning(self.selection, asked, self.plan.zone)

    def _by_rank(self, ranking: Ints) -> Floats:
        shares, k = self.zeros.copy(), self.plan.k
        shares[self.rows.searchsorted(ranking)] = (k + 1) / (k + np.arange(1, len(ranking) + 1))
        return shares

    def _spread(self, cosines: Floats, ranking: Ints) -> Floats:
        """Embedders differ in their cosines' range, so the last candidate marks what is unrelated."""
        if not len(ranking):
            return self.zeros
        best, last = cosines.item(ranking[0]), cosines.item(ranking[:CANDIDATES][-1])
        spread = 1.5 * max(best - last, 0.25 * (1 - last), 1e-6)
        return np.maximum(1 - (best - cosines[self.rows]) / spread, 0)


def _share_of_best(scores: Floats) -> Floats:
    return scores / scores.max(initial=1e-30)
