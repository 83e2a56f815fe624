"""Turns ranked rows into hits: each record, its snippet, and the turns around it."""

from itertools import takewhile
from typing import Any

from memgrpc.api import Proto
from memgrpc.search import filters
from memgrpc.search.plan import Hit, Plan, Source
from memgrpc.search.rankers import nearest_part
from memgrpc.search.ranking import Ranked
from memgrpc.search.selection import Selection
from memgrpc.search.threads import threads_of
from memgrpc.text.analyzer import Analyzer
from memgrpc.text.snippets import WIDTH, snippet_parts
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.search_pb2 import Match


def describe(
    analyzer: Analyzer, selection: Selection, plan: Plan, ranking: list[Ranked]
) -> tuple[list[Hit[Any]], list[str]]:
    """The hits that fit, and warnings."""
    hits: list[Hit[Any]] = []
    warnings = []
    room, terms = plan.max_bytes, frozenset(plan.terms)

    def fits(record: Proto) -> bool:
        nonlocal room
        room -= int(record.ByteSize())
        return room >= 0

    for ranked in ranking:
        at, row = selection.locate(ranked.row)
        view = selection.views[at]
        record = view.record(row)
        if not fits(record) and hits:
            break
        text, start, is_sentence = view.kind.text(record), 0, False
        if plan.vector and len(text) > WIDTH:
            start, is_sentence = nearest_part(view, row, *plan.vector)
        if is_sentence and _is_found_by_meaning(ranked):
            parts = _snippet_from(analyzer, text, terms, start)
        else:
            parts = snippet_parts(analyzer, text, terms, start)
        match = Match(
            score=ranked.score,
            similarity=ranked.similarity,
            keyword_rank=ranked.keyword_rank,
            keyword_score=ranked.keyword_score,
            semantic_rank=ranked.semantic_rank,
            snippet="**".join(parts),
            snippet_parts=parts,
            signals=ranked.signals,
        )
        hits.append(Hit(view.kind, record, match, at, start))

    if plan.around:  # of the filter, only what it says of trust holds for these turns
        trust = Filter(trust_levels=plan.filter.trust_levels, min_trust=plan.filter.min_trust)
        trusted = [filters.select(view, trust, Source(view.kind)) for view in selection.views]
        for place, hit in enumerate(hits):
            at, row = selection.locate(ranking[place].row)
            view = selection.views[at]
            before, after = (
                list(takewhile(fits, (view.record(r) for r in rows if trusted[at][r])))
                for rows in threads_of(view, analyzer).around(row, plan.around)
            )
            hits[place] = hit._replace(before=before, after=after)

    if room < 0:
        warnings.append("some records were left out to keep to max_message_bytes")
    waiting = sum(view.snapshot.count(view.kind.keys.pending) for view in selection.views)
    if waiting and plan.vector and plan.semantic_weight:
        warnings.append(f"records not yet embedded, and so found by keyword only: {waiting}")
    return hits, warnings


def _is_found_by_meaning(ranked: Ranked) -> bool:
    return not ranked.keyword_rank or 0 < (ranked.semantic_rank or 0) <= ranked.keyword_rank


def _snippet_from(analyzer: Analyzer, text: str, terms: frozenset[str], start: int) -> list[str]:
    """It begins there, even if the query's words stand elsewhere."""
    (plain,) = snippet_parts(analyzer, text, frozenset(), start)
    parts = snippet_parts(analyzer, plain.removeprefix("…").removesuffix("…"), terms)
    parts[0] = "…" * plain.startswith("…") + parts[0]
    parts[-1] += "…" * plain.endswith("…")
    return parts
