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


class _Origin(NamedTuple):
    partition: int
    is_untrusted: bool
    role: str
    speaker: str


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
    tells: dict[str, bool] = {}  # of a change; one statement may be in many pairs
    for upper, lower, cosine, lean in rivals:
        high, low = ranking[upper], ranking[lower]
        older, newer = (statements[upper], statements[lower])[:: plan.wants]
        if low.score > high.score or older is None or newer is None:
            continue
        if (says_changed := tells.get(newer)) is None:
            says_changed = tells[newer] = cues.tells_of_a_change(newer)
        is_alike = lean <= _NEUTRAL and _is_alike(older, newer, cosine, _ALIKE)
        if not (is_alike or says_changed):  # as with most, whose records are not parsed
            continue
        # Only a statement of the same origin can correct another.
        if (origin := _origin(selection, high)) != _origin(selection, low):
            continue
        if origin.speaker:  # whose name makes any two short messages alike
            is_alike = is_alike and _is_alike(older, newer, cosine, _ALIKE_IF_NAMED)
            says_changed = says_changed and cosine >= _ALIKE
        passed, raised = (older, newer)[:: plan.wants]
        if says_changed or (is_alike and not _is_singled_out(analyzer, plan, passed, raised)):
            # Ties go to the newer record, so the older needs a hair more.
            score = high.score if plan.wants > 0 else math.nextafter(high.score, math.inf)
            if score != low.score:
                low.signals["recency"] = low.signals.get("recency", 0) + score - low.score
                low.score, is_changed = score, True
    return sorted(ranking, key=_ORDER, reverse=True) if is_changed else ranking


def _is_alike(one: str, other: str, cosine: float, least: float) -> bool:
    """Or they differ only at the end. The embedder finds "Works at Google" far from "… Stripe"."""
    if cosine >= least:
        return True
    if one.lstrip()[:1].lower()[:1] != other.lstrip()[:1].lower()[:1]:  # as with most pairs
        return False
    ours, theirs = one.lower().split(), other.lower().split()
    half = (max(len(ours), len(theirs)) + 1) // 2
    return ours[:half] == theirs[:half]


def _is_singled_out(analyzer: Analyzer, plan: Plan, one: str, other: str) -> bool:
    """The query has a number that only this one has, or all the words that only it has.

    The embedder hardly tells one number from another, so its cosines do not show such a leaning.
    """
    ours, theirs = analyzer.terms_of_each((one, other))
    own = set(ours).difference(theirs)
    asked = own.intersection(plan.terms)
    return bool(asked) and (asked == own or any(map(str.isdigit, "".join(asked))))


def _statement(selection: Selection, ranked: Ranked) -> str | None:
    text = selection.views[ranked.source].kind.text_in(selection.stored(ranked))
    return None if len(text) > _LONGEST_STATEMENT or "?" in text else text


def _origin(selection: Selection, ranked: Ranked) -> _Origin:
    view, record = selection.views[ranked.source], selection.record(ranked)
    is_untrusted = record.provenance.trust == TRUST_LEVEL_UNTRUSTED
    role = record.role if view.kind.is_turn else ""
    return _Origin(view.index.partition, is_untrusted, role, view.kind.heading(record))
