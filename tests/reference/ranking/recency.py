"""Of two short statements about the same thing, puts the newer first.

Similarity cannot tell a changed fact from a related one, so this only ever reorders, and only when
the query leans to neither statement.
"""

import math
import re
from functools import cache, partial
from itertools import combinations, takewhile
from typing import NamedTuple

import numpy as np

from memgrpc.search.arrays import Floats, Ints
from memgrpc.search.plan import Plan
from memgrpc.store.vectors import Space
from memgrpc.text.analyzer import Analyzer
from memgrpc.v1.common_pb2 import TRUST_LEVEL_UNTRUSTED
from tests.reference.ranking.rankers import vectors_of
from tests.reference.ranking.selection import Selection

COMPARED = 10  # of the best hits
_LONGEST_STATEMENT = 300
# The least cosine between the two, and the most that the query may lean to the one to be passed:
# its cosine with their difference. The second pair holds if the newer says that something changed.
_ALIKE, _NEUTRAL = 0.55, 0.15
_ALIKE_IF_CHANGED, _NEUTRAL_IF_CHANGED = 0.3, 0.22
_ALIKE_IF_NAMED = 0.8

_CHANGE = re.compile(
    r"\b(now|nowadays|these days|no longer|any ?more|instead|new|moved|relocated|switched|changed"
    r"|migrated|replaced|renamed|updated|rescheduled|postponed|quit|stopped|gave up|sold)\b"
)


class _Statement(NamedTuple):
    origin: tuple[int, bool, str]  # only the same scope, standing and role can correct it
    heading: str
    text: str


def raises(
    analyzer: Analyzer, selection: Selection, plan: Plan, ranking: dict[int, float]
) -> dict[int, float]:
    """Given the best rows and their scores: the wanted one of each such pair, with the other's."""
    wanted, scores = plan.wants, dict(ranking)
    if not (wanted and plan.vector and plan.semantic_weight and plan.text):
        return {}
    space, query = plan.vector
    found, vectors = _short_facts(selection, np.array(list(ranking), np.int64), space)
    alike, moments = (vectors @ vectors.T).tolist(), selection.times[found].tolist()
    leanings = (vectors @ query.array * query.scale).tolist()
    statement = cache(partial(_statement, selection))
    for upper, lower in combinations(range(len(found)), 2):
        cosine, high, low = alike[upper][lower], found[upper], found[lower]
        if cosine < _ALIKE_IF_CHANGED or wanted * (moments[lower] - moments[upper]) <= 0:
            continue
        lean = (leanings[upper] - leanings[lower]) / max(2 - 2 * cosine, 1e-6) ** 0.5
        if lean > _NEUTRAL_IF_CHANGED or scores[low] > scores[high]:
            continue
        older, newer = map(statement, (high, low)[::wanted])
        if not older or not newer or older[:2] != newer[:2]:
            continue
        # A shared speaker's name makes any two short messages alike.
        alike_enough = cosine >= (_ALIKE_IF_NAMED if newer.heading else _ALIKE)
        alike_enough = alike_enough or _differ_only_at_the_end(older.text, newer.text)
        passed, raised = (set(analyzer.terms(one.text)) for one in (older, newer)[::wanted])
        is_neutral = lean <= _NEUTRAL and not _singles_out(plan, passed - raised)
        if (alike_enough and is_neutral) or _says_changed(newer, cosine):
            # Ties go to the newer record, so the older needs a hair more.
            scores[low] = scores[high] if wanted > 0 else math.nextafter(scores[high], math.inf)
    return {row: score for row, score in scores.items() if score != ranking[row]}


def _singles_out(plan: Plan, own_terms: set[str]) -> bool:
    if own_terms and all(term in plan.terms for term in own_terms):
        return True
    return any(term in own_terms and any(c.isdigit() for c in term) for term in plan.terms)


def _differ_only_at_the_end(one: str, other: str) -> bool:
    """As "Works at Google" and "Works at Stripe" do, which the embedder finds far apart."""
    first, second = one.lower().split(), other.lower().split()
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, first, second)))
    return 2 * shared >= max(len(first), len(second))


def _says_changed(newer: _Statement, cosine: float) -> bool:
    return (cosine >= _ALIKE or not newer.heading) and bool(_CHANGE.search(newer.text.lower()))


def _short_facts(selection: Selection, rows: Ints, space: Space) -> tuple[list[int], Floats]:
    """The rows that may state a fact in one passage, in order, with their vectors."""
    kept = np.zeros(len(rows), bool)
    found = np.empty((len(rows), space.dimension), np.float32)
    for view, piece in selection.pieces():
        if view.kind.states_facts:
            vectors, own = vectors_of(view, space), rows - piece.start
            places = np.flatnonzero((own >= 0) & (own < len(vectors.slot_counts)))
            places = places[vectors.slot_counts.values[own[places]] == 1]
            slots = vectors.first_slots.values[own[places]]
            found[places] = vectors.values.values[slots] * vectors.scales.values[slots, None]
            kept[places] = True
    return rows[kept].tolist(), found[kept]


def _statement(selection: Selection, row: int) -> _Statement | None:
    at, own_row = selection.locate(row)
    view = selection.views[at]
    record = view.record(own_row)
    text = view.kind.text(record)
    if len(text) > _LONGEST_STATEMENT or "?" in text:
        return None
    untrusted = record.provenance.trust == TRUST_LEVEL_UNTRUSTED
    heading = view.kind.heading(record)
    return _Statement((view.index.partition, untrusted, getattr(record, "role", "")), heading, text)
