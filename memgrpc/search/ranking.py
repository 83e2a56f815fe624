"""Ranks a selection: describes the plan to the compiled search, which does it all in one call."""

from memgrpc.search._ranking import Ranked, Search
from memgrpc.search.operators import Operators
from memgrpc.search.plan import Plan
from memgrpc.search.rankers import Rankers
from memgrpc.search.selection import Selection
from memgrpc.search.signals import model, periods, recency
from memgrpc.search.threads import threads_of

_CANDIDATES = 100  # from each ranker, unless more hits are asked for
_MOST_WORDS = 48


def rank(rankers: Rankers, selection: Selection, plan: Plan) -> list[Ranked]:
    depth = depth_of(plan)
    search, names_periods = described(rankers, selection, plan)
    if not plan.has_signals:
        ranking, _ = search.run(plan.limit, depth)
        name = "rrf" if plan.fused else "keyword" if plan.keyword_weight else "meaning"
        for ranked in ranking:
            ranked.signals = {name: ranked.score}
        return ranking
    if names_periods or not recency.ask_for_rivals(search, plan):
        return search.run(plan.limit, depth)[0]
    ranking, rivals = search.run(max(plan.limit, recency.COMPARED), depth)
    return recency.reordered(rankers.analyzer, selection, plan, ranking, rivals)[: plan.limit]


def depth_of(plan: Plan) -> int:
    return max(plan.limit, _CANDIDATES) if plan.fused else plan.limit


def described(rankers: Rankers, selection: Selection, plan: Plan) -> tuple[Search, bool]:
    """The search, ready to run; and whether it looks for records of certain periods."""
    names = _fill_tables(rankers, selection, plan)
    scanned = sum([view.size for view in selection.views]) if plan.semantic_weight else 0
    search = rankers.by_keyword(selection.tables, plan.terms, plan.keyword_weight, scanned)
    if plan.vector:
        search.by_meaning(plan.vector[1], plan.semantic_weight, plan.least_cosine)
    if plan.fused:
        search.fuse(plan.k)
    if not plan.has_signals:
        return search, False

    off = plan.disabled
    terms = [term for term in plan.terms if term not in names] if plan.keyword_weight else []
    search.by_signals(
        model.weights(off, plan.keyword_weight, plan.semantic_weight, plan.is_only_a_time),
        terms[-_MOST_WORDS:],
        plan.related,
        plan.asks,
        plan.reference_time,
        "margin" not in off,
        "neighbours" not in off or "bursts" not in off,
    )
    if plan.history_terms or plan.history_vector:
        search.with_history(plan.history_terms, plan.history_vector)
    return search, plan.names_a_time and "time" not in off and periods.ask(search, selection, plan)


def _fill_tables(rankers: Rankers, selection: Selection, plan: Plan) -> set[str]:
    """Returns the terms of the query that name a speaker."""
    names: set[str] = set()
    depth = depth_of(plan)
    for view, table in zip(selection.views, selection.tables, strict=True):
        named: dict[str, list[int]] = {}
        if view.kind.is_turn and plan.has_signals:
            threads = threads_of(view, rankers.analyzer)
            if "speaker" not in plan.disabled:
                named = threads.named_voices(plan.terms)
                names.update(named)
            table.set_threads(threads, sorted({one for own in named.values() for one in own}))
        if plan.keyword_weight:
            rankers.add_keywords(view, table, named)
        if plan.vector:
            # A least similarity is a filter, and a filter is exact.
            is_rough = plan.semantic_weight and plan.min_similarity is None
            probes = [plan.vector[1]] if is_rough else []
            if probes and plan.history_vector and plan.has_signals:
                probes.append(plan.history_vector)
            rankers.add_vectors(view, table, plan.vector[0], probes, depth)
    if plan.keyword_weight and (plan.syntax.phrases or plan.syntax.excluded_words):
        Operators(rankers, selection, plan).favour(depth)
    for view, table, grouped in zip(
        selection.views, selection.tables, selection.grouped, strict=True
    ):
        if grouped:
            table.set_groups(view.facet(view.kind.group))
    return names
