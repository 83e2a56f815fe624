"""Applies a query's `"exact phrase"` and `-word` to a selection.

The postings hold no positions, so they only tell which records have all of a phrase's words.
Those records are then read.
"""

from collections.abc import Iterator

import numpy as np

from memgrpc.pacing import checkpoint
from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.keywords import searched_text
from memgrpc.search.plan import Plan
from memgrpc.search.rankers import Rankers
from memgrpc.search.selection import Selection
from memgrpc.text.analyzer import bare_words, fold
from memgrpc.text.spellings import visible

_READ_FOR_FLAGS = 100  # of the records that an excluded word would leave out, the best matches


class Operators:
    def __init__(self, rankers: Rankers, selection: Selection, plan: Plan) -> None:
        self._rankers, self._selection, self._plan = rankers, selection, plan

    def narrow(self) -> list[str]:
        """Leaves allowed only the records that the operators admit. Returns warnings."""
        syntax, allowed = self._plan.syntax, self._selection.allowed
        for word in syntax.excluded_words:
            rows = self._with_terms(word)[0]
            self._exclude(np.setdiff1d(rows, self._with_flag(word, rows)))
        for phrase in syntax.excluded_phrases:
            self._exclude(self._with_phrase(phrase, self._with_terms(phrase)[0]))
        if not syntax.requires_phrases:
            return []
        rows = np.flatnonzero(allowed)
        for phrase in syntax.phrases:
            rows = self._with_terms(phrase, rows)[0]
        for phrase in syntax.phrases:
            rows = self._with_phrase(phrase, rows)
        if not len(rows):
            return ["no record holds all that is quoted, so its words were searched in any order"]
        allowed[:] = False
        allowed[rows] = True
        return []

    def favour(self, bm25: Floats, depth: int) -> None:
        """Scores a phrase as one more term, which weighs as much as all its words together."""
        for phrase in self._plan.syntax.phrases:
            rows, weight = self._with_terms(phrase)
            bm25[self._with_phrase(phrase, self._best(rows, bm25, depth))] += weight
        for word in self._plan.syntax.excluded_words:  # only records with it as a flag are left
            rows, weight = self._with_terms(word)
            bm25[rows] += weight

    def _with_terms(self, text: str, among: Ints | None = None) -> tuple[Ints, float]:
        """The allowed rows that have all the text's words, and the sum of the words' rarities."""
        rows = np.flatnonzero(self._selection.allowed) if among is None else among
        weight = 0.0
        for term in self._needed_terms(text):
            if not len(rows):
                break
            checkpoint()
            (rarities,) = self._rankers.coverage(self._selection, [[(term, 1.0)]], rows)
            rows, weight = rows[rarities > 0], weight + float(rarities.max())
        return rows, weight

    def _needed_terms(self, text: str) -> list[str]:
        """Those that any record with these words has, however it punctuates them."""
        analyzer, folded = self._rankers.analyzer, fold(visible(text))
        plain = [
            term
            for chunk in folded.split()
            for term, start, end, _ in analyzer.chunk_tokens[chunk]
            if term.isalnum() and chunk[start:end].isalnum()
        ]
        return list(dict.fromkeys(plain or analyzer.query_terms(folded)))

    def _with_phrase(self, phrase: str, rows: Ints) -> Ints:
        wanted = bare_words(phrase)
        return np.compress([wanted in bare_words(text) for text in self._texts(rows)], rows)

    def _with_flag(self, word: str, rows: Ints) -> Ints:
        """A record that has the dash too, as in "java -jar", is what the query was looking for."""
        terms = [self._plan.terms] * len(self._selection.views)
        bm25 = self._rankers.keyword_scores(self._selection, terms)
        rows, flag = self._best(rows[bm25[rows] > 0], bm25, _READ_FOR_FLAGS), f" -{word.lower()}"
        return np.compress([flag in text.lower() for text in self._texts(rows)], rows)

    def _best(self, rows: Ints, scores: Floats, count: int) -> Ints:
        own = np.full(len(scores), -np.inf, np.float32)
        own[rows] = scores[rows]
        return self._selection.best(own, count)

    def _texts(self, rows: Ints) -> Iterator[str]:
        for row in rows.tolist():
            checkpoint()
            at, own_row = self._selection.locate(row)
            view = self._selection.views[at]
            yield searched_text(view.kind, view.record(own_row))

    def _exclude(self, rows: Ints) -> None:
        """Where a group is ranked as one record, such as a file's passages, all of it goes."""
        selection = self._selection
        selection.allowed[rows] = False
        for (view, piece), grouped in zip(selection.pieces(), selection.grouped, strict=True):
            if grouped:
                groups = view.facet(view.kind.group).code_by_row(view.size)
                own = rows[(rows >= piece.start) & (rows < piece.stop)] - piece.start
                selection.allowed[piece] &= ~np.isin(groups, groups[own])
