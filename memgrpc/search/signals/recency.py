"""Of two short statements about the same thing, puts the newer first.

Similarity cannot tell a changed fact from a related one, so this only ever reorders, and only when
the query leans to neither statement.
"""

import math
from operator import attrgetter
from typing import NamedTuple

from memgrpc.search._ranking import Ranked, Search
from memgrpc.search.plan import Plan
from memgrpc.search.selection import Selection
from memgrpc.text import cues
from memgrpc.text.analyzer import Analyzer
from memgrpc.v1.common_pb2 import TRUST_LEVEL_UNTRUSTED

COMPARED = 10  # of the best hits
_LONGEST_STATEMENT = 300
# The least cosine between the two, and the most that the query may lean to the one to be passed:
# its cosine with their difference. The second pair holds if the newer says that something changed.
_ALIKE, _NEUTRAL = 0.55, 0.15
_ALIKE_IF_CHANGED, _NEUTRAL_IF_CHANGED = 0.3, 0.22
_ALIKE_IF_NAMED = 0.8

_ORDER = attrgetter("score", "time", "sequence")


class _Statement(NamedTuple):
    origin: tuple[int, bool, str, str]  # its scope, standing, role and speaker
    is_named: bool
    text: str
    tells_of_a_change: bool


def ask_for_rivals(search: Search, plan: Plan) -> bool:
    """Has the search report the pairs that may state the same fact, if the query wants one."""
    is_wanted = bool(plan.wants and plan.vector and "recency" not in plan.disabled)
    if is_wanted:
        search.with_rivals(COMPARED, plan.wants, _ALIKE_IF_CHANGED, _NEUTRAL_IF_CHANGED)
    return is_wanted


def reordered(
    analyzer: Analyzer,
    selection: Selection,
    plan: Plan,
    ranking: list[Ranked],
    rivals: list[tuple[int, int, float, float]],
) -> list[Ranked]:
    """Gives the wanted one of each such pair the other's score."""
    places = {place for pair in rivals for place in pair[:2]}
    statements, is_changed = {at: _statement(selection, ranking[at]) for at in places}, False
    for upper, lower, cosine, lean in rivals:
        high, low = ranking[upper], ranking[lower]
        older, newer = (statements[upper], statements[lower])[:: plan.wants]
        # Only a statement of the same origin can correct another.
        if low.score > high.score or not older or not newer or older.origin != newer.origin:
            continue
        passed, raised = (older, newer)[:: plan.wants]
        if _says_changed(newer, cosine) or (
            lean <= _NEUTRAL
            and _is_alike(older, newer, cosine)
            and not _is_singled_out(analyzer, plan, passed, raised)
        ):
            # Ties go to the newer record, so the older needs a hair more.
            score = high.score if plan.wants > 0 else math.nextafter(high.score, math.inf)
            if score != low.score:
                low.signals["recency"] = low.signals.get("recency", 0) + score - low.score
                low.score, is_changed = score, True
    return sorted(ranking, key=_ORDER, reverse=True) if is_changed else ranking


def _is_alike(older: _Statement, newer: _Statement, cosine: float) -> bool:
    # A shared speaker's name makes any two short messages alike.
    least = _ALIKE_IF_NAMED if newer.is_named else _ALIKE
    return cosine >= least or _differ_only_at_the_end(older.text, newer.text)


def _is_singled_out(analyzer: Analyzer, plan: Plan, one: _Statement, other: _Statement) -> bool:
    """The query has a number that only this one has, or all the words that only it has.

    The embedder hardly tells one number from another, so its cosines do not show such a leaning.
    """
    ours, theirs = analyzer.terms_of_each((one.text, other.text))
    own = set(ours).difference(theirs)
    asked = own.intersection(plan.terms)
    return bool(asked) and (asked == own or any(map(str.isdigit, "".join(asked))))


def _differ_only_at_the_end(one: str, other: str) -> bool:
    """As "Works at Google" and "Works at Stripe" do, which the embedder finds far apart."""
    first, second = one.lower().split(), other.lower().split()
    half = (max(len(first), len(second)) + 1) // 2
    return first[:half] == second[:half]


def _says_changed(newer: _Statement, cosine: float) -> bool:
    return newer.tells_of_a_change and (cosine >= _ALIKE or not newer.is_named)


def _statement(selection: Selection, ranked: Ranked) -> _Statement | None:
    view, record = selection.views[ranked.source], selection.record(ranked)
    text = view.kind.text(record)
    if len(text) > _LONGEST_STATEMENT or "?" in text:
        return None
    untrusted = record.provenance.trust == TRUST_LEVEL_UNTRUSTED
    heading = view.kind.heading(record)
    origin = view.index.partition, untrusted, record.role if view.kind.is_turn else "", heading
    return _Statement(origin, bool(heading), text, cues.tells_of_a_change(text))
