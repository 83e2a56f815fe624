"""Keeps only the ranked records that bear on the query, which may be none.

A ranking's scores are relative: something is first even when nothing fits. So a logistic model
first decides, from absolute measures, whether the scope has anything to say. If it has, the records
that match about as well as the best are kept. bench/quality/fit_silence.py finds the weights.
"""

import json
import math
from dataclasses import replace
from importlib.resources import files
from itertools import islice

from memgrpc.search._ranking import Ranked
from memgrpc.search.keywords import rarity_of
from memgrpc.search.plan import Plan, Scale
from memgrpc.search.rankers import Rankers
from memgrpc.search.ranking import rank
from memgrpc.search.selection import Selection
from memgrpc.search.threads import threads_of
from memgrpc.text.cues import Asks
from memgrpc.text.small_talk import is_small_talk

# A model for each kind of evidence that a search may have: "both", "words" and "meaning".
_WEIGHTS: dict[str, dict[str, float]] = json.loads(
    files("memgrpc.search.signals").joinpath("relevance.json").read_bytes()
)
_JUDGED = 25  # records at least, whatever the limit
# Chance matches get closer as a scope grows, and true ones do not. Past this size, a higher bar
# would silence true ones.
_LARGE_SCOPE = 1000
_LONG_QUERY = 12  # terms
_MOST_RARE_WORDS = 3
_LEAST_CLOSENESS = 0.3  # for a query that shares no word, whatever else speaks for it
_NARROWEST_SCALE = 0.02
_SHARE_OF_MATCH, _SHARE_OF_CLOSENESS = 0.45, 0.65  # of the best record's; either keeps a record
# The signals that measure a match. Others favour a message whatever it is about. Those of meaning
# are relative, and give even an unrelated record a part, so they count only beside a tie.
_SHARED = ("keyword", "related_words", "time", "neighbours_words")
_TIES = (*_SHARED, "speaker")
_OF_THE_MATCH = (*_SHARED, "meaning", "overlap", "mentioned_dates", "neighbours_meaning", "bursts")


def relevant(rankers: Rankers, selection: Selection, plan: Plan) -> list[Ranked]:
    assert plan.relevance
    deep = replace(plan, limit=max(plan.limit, _JUDGED))
    kept = _judged(rankers, selection, deep, len(plan.terms)) if plan.relevance.has_subject else []
    if plan.relevance.joined:
        terms, vector = plan.relevance.joined
        joined = replace(deep, terms=terms, vector=vector, history_terms={}, history_vector=None)
        found = {(ranked.source, ranked.row) for ranked in kept}
        more = _judged(rankers, selection, joined, len(plan.terms))
        kept += [ranked for ranked in more if (ranked.source, ranked.row) not in found]
    return list(islice((one for one in kept if not _says_nothing(selection, one)), plan.limit))


def _says_nothing(selection: Selection, ranked: Ranked) -> bool:
    """A bare "yes" counts only if it answers a question that matches, or matches by its words."""
    kind = selection.views[ranked.source].kind
    if not kind.is_turn or ranked.signals.get("bursts") or ranked.keyword_score:
        return False
    return is_small_talk(kind.text_in(selection.stored(ranked)))


def features(
    rankers: Rankers, selection: Selection, plan: Plan, ranking: list[Ranked], length: int
) -> dict[str, float]:
    """The length is the number of terms in the query itself, without its history."""
    assert plan.relevance
    views, scale = selection.views, _scale_of(plan)
    size = sum(view.index.live_count for view in views)
    if scale and plan.semantic_weight and len(ranking) < plan.limit:
        size = len(ranking)  # all that the filter lets through
    names = {
        term
        for view in views
        if view.kind.is_turn
        for term in threads_of(view, rankers.analyzer).named_voices(plan.terms)
    }
    is_of_the_past = bool(plan.asks & (Asks.OF_THE_PAST | Asks.OF_THE_ASSISTANT))
    # Any chat has records from today, and they do not bear on "what is the weather today?".
    may_want_a_time = is_of_the_past or plan.relevance.is_personal or bool(names)
    found = {
        "bias": 1.0,
        "size": math.log(min(size, _LARGE_SCOPE)),
        "length": math.log(min(max(length - len(names), 1), _LONG_QUERY)),
        "speaker": bool(names),
        "personal": plan.relevance.is_personal,
        "past": is_of_the_past,
        "time": may_want_a_time and any(ranked.signals.get("time") for ranked in ranking),
        "message": views[ranking[0].source].kind.is_turn,
    }
    if scale:
        found["closeness"] = max(_closeness(ranked, scale) for ranked in ranking)
    if plan.keyword_weight and plan.terms:
        terms = [term for term in plan.terms if term not in names] or [*plan.terms]
        # No record has the empty term, so it is as rare as a term can be.
        rarest, *rarities = rarity_of(["", *terms], [rankers.postings(view) for view in views])
        best = max(ranked.keyword_score or 0 for ranked in ranking)
        whole = sum(rarity * plan.terms[term] for term, rarity in zip(terms, rarities, strict=True))
        found["coverage"] = min(best / whole, 1)
        found["rare_words"] = min(best / rarest, _MOST_RARE_WORDS)
    return found


def _judged(rankers: Rankers, selection: Selection, plan: Plan, length: int) -> list[Ranked]:
    ranking = rank(rankers, selection, plan)
    if plan.is_only_a_time:
        return [ranked for ranked in ranking if ranked.signals.get("time")]
    if not ranking:
        return []
    if _has_a_say(features(rankers, selection, plan, ranking, length)):
        return _near_the_best(plan, ranking)
    # Records that wait for their vectors have only their words to show.
    waiting = [ranked for ranked in ranking if ranked.similarity is None and ranked.keyword_score]
    if waiting and plan.vector:
        by_words = replace(plan, vector=None)
        if _has_a_say(features(rankers, selection, by_words, waiting, length)):
            return _near_the_best(by_words, waiting)
    return []


def _has_a_say(found: dict[str, float]) -> bool:
    if not found.get("coverage") and found.get("closeness", 0) < _LEAST_CLOSENESS:
        return False
    model = "words" if "closeness" not in found else "both" if "coverage" in found else "meaning"
    return sum(weight * found.get(name, 0) for name, weight in _WEIGHTS[model].items()) > 0


def _near_the_best(plan: Plan, ranking: list[Ranked]) -> list[Ranked]:
    matches = [_match(ranked) if plan.has_signals else ranked.keyword_score for ranked in ranking]
    scale = _scale_of(plan)
    closenesses = [_closeness(ranked, scale) if scale else 0 for ranked in ranking]
    least_match = _SHARE_OF_MATCH * max(match or 0 for match in matches)
    least_closeness = _SHARE_OF_CLOSENESS * max(closenesses)
    most_words = max(ranked.signals.get("neighbours_words", 0) for ranked in ranking)

    def answers_the_best(ranked: Ranked) -> bool:
        """However short it is, since a question without its answer misleads."""
        words = ranked.signals.get("neighbours_words")
        return words == most_words and bool(words and ranked.signals.get("bursts"))

    return [
        ranked
        for ranked, match, closeness in zip(ranking, matches, closenesses, strict=True)
        if (match or 0) > least_match or closeness > least_closeness or answers_the_best(ranked)
    ]


def _match(ranked: Ranked) -> float:
    signals = ranked.signals
    return sum(filter(None, map(signals.get, _OF_THE_MATCH))) if any(map(signals.get, _TIES)) else 0


def _scale_of(plan: Plan) -> Scale | None:
    scale = plan.relevance.scale if plan.relevance and plan.vector else None
    return scale if scale and scale.related - scale.unrelated > _NARROWEST_SCALE else None


def _closeness(ranked: Ranked, scale: Scale) -> float:
    """0 for what is unrelated and 1 for a usual answer, with any embedder."""
    if ranked.similarity is None:
        return 0
    return (ranked.similarity - scale.unrelated) / (scale.related - scale.unrelated)
