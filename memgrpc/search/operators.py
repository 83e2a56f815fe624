"""Applies a query's `"exact phrase"` and `-word` to a selection.

The postings hold no positions, so they only tell which records have all of a phrase's words.
Those records are then read.
"""

from collections import Counter
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from memgrpc.pacing import checkpoint
from memgrpc.search._ranking import passing
from memgrpc.search.arrays import Ints
from memgrpc.search.keywords import rarity_of, searched_text
from memgrpc.search.plan import Plan
from memgrpc.search.rankers import Rankers
from memgrpc.search.selection import Selection
from memgrpc.text.analyzer import bare_words, fold
from memgrpc.text.spellings import visible

_READ_FOR_FLAGS = 100  # of the records that an excluded word would leave out, the best matches
_A_TRACE = 1e-30  # of a score, so that a record with none of the query's terms is ranked too
_Rows: TypeAlias = list[Ints]  # rising, for each view


class Operators:
    def __init__(self, rankers: Rankers, selection: Selection, plan: Plan) -> None:
        self._rankers, self._selection, self._plan = rankers, selection, plan
        self._postings = list(map(rankers.postings, selection.views))

    def narrow(self) -> list[str]:
        """Lets only the records pass that the operators admit. Returns warnings."""
        syntax = self._plan.syntax
        for table, postings in zip(self._selection.tables, self._postings, strict=True):
            table.set_keywords(postings, ())
        for word in syntax.excluded_words:
            rows = self._with_terms(word)
            self._exclude(list(map(np.setdiff1d, rows, self._with_flag(word, rows))))
        for phrase in syntax.excluded_phrases:
            self._exclude(self._with_phrase(phrase, self._with_terms(phrase)))
        if not syntax.requires_phrases:
            return []
        rows = self._with_terms(*syntax.phrases)
        for phrase in syntax.phrases:
            rows = self._with_phrase(phrase, rows)
        if not any(map(len, rows)):
            return ["no record holds all that is quoted, so its words were searched in any order"]
        for table, own in zip(self._selection.tables, rows, strict=True):
            table.keep_rows(own)
        return []

    def favour(self, depth: int) -> None:
        """Scores a phrase as one more term, which weighs as much as all its words together."""
        syntax, tables = self._plan.syntax, self._selection.tables
        holders = []
        for phrase in syntax.phrases:
            best = self._best(self._with_terms(phrase), depth, _A_TRACE, self._plan.least_cosine)
            holders.append((phrase, self._with_phrase(phrase, best)))
        # Only the records that have an excluded word as a flag are left.
        holders += [(word, self._with_terms(word)) for word in syntax.excluded_words]
        favours: list[Counter[int]] = [Counter() for _ in tables]
        for text, rows in holders:
            weight = sum(rarity_of(self._needed_terms(text), self._postings))
            for own, own_rows in zip(favours, rows, strict=True):
                own.update(dict.fromkeys(own_rows.tolist(), weight))
        for table, own in zip(tables, favours, strict=True):
            rising = sorted(own)
            table.favour(np.array(rising, np.int64), np.array([own[r] for r in rising], np.float32))

    def _with_terms(self, *texts: str) -> _Rows:
        """The passing rows that have all the texts' words."""
        terms, found = {term for text in texts for term in self._needed_terms(text)}, []
        for postings, table in zip(self._postings, self._selection.tables, strict=True):
            rarest_first = sorted(terms, key=postings.frequency)
            rows = postings.rows_with(rarest_first[0]) if terms else np.flatnonzero(passing(table))
            for term in rarest_first[1:] if len(rows) else ():
                checkpoint()
                rows = np.intersect1d(rows, postings.rows_with(term), assume_unique=True)
            found.append(rows[passing(table, rows)])
        return found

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

    def _with_phrase(self, phrase: str, rows: _Rows) -> _Rows:
        wanted = bare_words(phrase)
        return self._whose_text(rows, lambda text: wanted in bare_words(text))

    def _with_flag(self, word: str, rows: _Rows) -> _Rows:
        """A record that has the dash too, as in "java -jar", is what the query was looking for."""
        flag = f" -{word.lower()}"
        return self._whose_text(self._best(rows, _READ_FOR_FLAGS), lambda t: flag in t.lower())

    def _best(
        self, rows: _Rows, count: int, favour: float = 0, least_cosine: float | None = None
    ) -> _Rows:
        """Those of the rows that have the highest keyword scores above zero."""
        tables = [table.copy() for table in self._selection.tables]
        for table, own in zip(tables, rows, strict=True):
            table.keep_rows(own)
            table.favour(own, np.full(len(own), favour, np.float32))
        search = self._rankers.by_keyword(tables, self._plan.terms, 1)
        if self._plan.vector and least_cosine is not None:
            search.by_meaning(self._plan.vector[1], 0, least_cosine)
        best, _ = search.run(count)
        return [
            np.sort(np.array([one.row for one in best if one.source == at], np.int64))
            for at in range(len(tables))
        ]

    def _whose_text(self, rows: _Rows, is_wanted: Callable[[str], bool]) -> _Rows:
        found = []
        for view, own in zip(self._selection.views, rows, strict=True):
            kept = np.zeros(len(own), bool)
            for at, row in enumerate(own.tolist()):
                checkpoint()
                kept[at] = is_wanted(searched_text(view.kind, view.record(row)))
            found.append(own[kept])
        return found

    def _exclude(self, rows: _Rows) -> None:
        """Where a group is ranked as one record, such as a file's passages, all of it goes."""
        selection = self._selection
        for at, (view, table) in enumerate(zip(selection.views, selection.tables, strict=True)):
            if selection.grouped[at]:
                column = view.facet(view.kind.group)
                table.keep_codes(column, np.unique(column.codes_at(rows[at])), is_negated=True)
            else:
                table.keep_rows(rows[at], is_negated=True)
