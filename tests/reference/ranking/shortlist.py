"""The few hundred records that the signals score, and what the signals may know of them.

Each property has one value for each of `rows`, and is worked out when it is first needed.
"""

from functools import cached_property

import numpy as np

from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.signals.periods import asked_periods
from tests.reference.ranking import periods
from tests.reference.ranking.candidates import CANDIDATES, Candidates
from tests.reference.ranking.talk import Messages, Talk

_WITH_NEIGHBOURS = 30  # of each ranker's best
_FROM_HISTORY = 40
_MOST_WORDS = 48


class ShortList:
    def __init__(self, found: Candidates) -> None:
        self.found, self.selection, self.plan = found, found.selection, found.plan
        self._talk = talk = Talk(self.selection, found.rankers.analyzer, found.speakers)
        self.periods = []
        offers = [found.by_keyword, found.by_meaning, *self._by_history(), *self._by_period()]
        if talk and not {"neighbours", "bursts"} <= self.plan.disabled:
            offers.append(talk.near(np.concatenate([rows[:_WITH_NEIGHBOURS] for rows in offers])))
        is_offered = np.zeros(self.selection.size + 1, bool)  # the last place takes row -1
        is_offered[np.concatenate(offers)] = True
        self.rows: Ints = (is_offered[:-1] & self.selection.allowed).nonzero()[0]
        self.has_messages = talk.has_any(self.rows)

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
    def words(self) -> Floats:
        """A line for each word of the query: its share, where it or a related word is.

        A last column of zeros stands for a record that is not on the list.
        """
        named = {term for names in self.found.speakers for term in names}
        terms = [term for term in self.plan.terms if term not in named][-_MOST_WORDS:]
        words = [(term, self.plan.related.get(term, b"")) for term in terms]
        covered = np.zeros((len(words), len(self.rows) + 1), np.float32)
        covered[:, :-1] = self.found.rankers.coverage(words, self.rows)
        covered /= max(covered.max(axis=1).sum(), 1e-9)
        return covered

    @property
    def time(self) -> Floats | None:
        """How near it is to the time asked about, by when it was said or by what it says."""
        return self._closeness[self.rows] if self.periods else None

    @property
    def mentioned_dates(self) -> Floats | None:
        return self._mentioning[self.rows] if self.periods else None

    # The turns before the query.

    @cached_property
    def history(self) -> Floats | None:
        """The match by keyword plus that by meaning. If there is only one, it counts twice."""
        plan, matches = self.plan, []
        if plan.history_terms:
            matches.append(_share_of_best(self._history_bm25[self.rows]))
        if plan.vector and plan.history_vector:
            cosines = self._history_cosines
            matches.append(self._spread(cosines, self.selection.best(cosines, CANDIDATES)))
        return matches[0] + matches[-1] if matches else None

    @property
    def doubt(self) -> float:
        """Above zero if even the best record is not much like the query."""
        cosines, ranking = self.found.cosines, self.found.by_meaning
        if cosines is None or not len(ranking):
            return 0
        best, last = float(cosines[ranking[0]]), _unrelated(cosines, ranking)
        return 0.5 - (best - last) / max(1 - last, 1e-6)

    # What a message is, and where. For other records these mean nothing.

    @cached_property
    def messages(self) -> Messages:
        return self._talk.messages(self.rows)

    @property
    def conversations(self) -> Ints:
        """Numbered from one. Other records have zero."""
        return self.messages.conversations

    @cached_property
    def links(self) -> Ints:
        """Those of `messages`, as places in `rows`, or -1."""
        places = np.full(self.selection.size + 1, -1, np.int64)
        places[self.rows] = np.arange(len(self.rows))
        return places[self.messages.links]

    def at(self, values: Floats, places: Ints) -> Floats:
        """Zero for a message that is not on the list."""
        return np.append(values, np.float32(0))[places]

    def best_around(self, values: Floats) -> Floats:
        """The best value in each message's conversation."""
        best = np.zeros(self.conversations.max() + 1, np.float32)
        np.maximum.at(best, self.conversations, values)
        return best[self.conversations]

    def _by_history(self) -> list[Ints]:
        best, plan, offers = self.selection.best, self.plan, []
        if plan.history_terms:
            terms = [plan.history_terms] * len(self.selection.views)
            self._history_bm25 = self.found.rankers.keyword_scores(terms)
            offers.append(best(self._history_bm25, _FROM_HISTORY, above=0))
        if plan.vector and plan.history_vector:
            self._history_cosines = self.found.rankers.cosines(plan.vector[0], plan.history_vector)
            offers.append(best(self._history_cosines, _FROM_HISTORY))
        return offers

    def _by_period(self) -> list[Ints]:
        """A query such as "what happened yesterday" resembles none of its answers."""
        selection, plan, cosines = self.selection, self.plan, self.found.cosines
        if "time" not in plan.disabled and plan.names_a_time and selection.allowed.any():
            latest = int(selection.times[selection.allowed].max())
            self.periods = asked_periods(plan.text, plan.reference_time, latest, plan.zone)
        if not self.periods:
            return []
        mentioned = [] if "mentioned_dates" in plan.disabled else self.periods
        self._mentioning = periods.mentioning(selection, mentioned, plan.zone)
        said = periods.closeness(selection, self.periods)
        self._closeness = close = np.maximum(said, self._mentioning)
        merit = close.copy()
        if cosines is not None:
            merit += np.maximum(cosines, 0)
        merit *= selection.allowed & (close > 0.5)
        return [selection.best(merit, self.found.depth, above=0)]

    def _by_rank(self, ranking: Ints) -> Floats:
        shares, k = np.zeros(len(self.rows), np.float32), self.plan.k
        shares[self.rows.searchsorted(ranking)] = (k + 1) / (k + np.arange(1, len(ranking) + 1))
        return shares

    def _spread(self, cosines: Floats, ranking: Ints) -> Floats:
        if not len(ranking):
            return np.zeros(len(self.rows), np.float32)
        best, last = cosines.item(ranking[0]), _unrelated(cosines, ranking)
        spread = 1.5 * max(best - last, 0.25 * (1 - last), 1e-6)
        shares: Floats = np.maximum((cosines[self.rows] + (spread - best)) / spread, 0)
        return shares


def _unrelated(cosines: Floats, ranking: Ints) -> float:
    """Embedders differ in their cosines' range, so the last candidate marks what is unrelated."""
    return float(cosines.item(ranking[:CANDIDATES][-1]))


def _share_of_best(scores: Floats) -> Floats:
    return scores / np.float32(scores.max(initial=1e-30))
