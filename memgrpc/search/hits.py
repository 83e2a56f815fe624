"""Turns ranked rows into hits: each record, its snippet, and the turns around it."""

from typing import Any

import numpy as np

from memgrpc.api import Proto
from memgrpc.search import filters
from memgrpc.search._ranking import Ranked, passing
from memgrpc.search._wire import Hit, encode_match
from memgrpc.search.plan import Plan, Source
from memgrpc.search.selection import Selection
from memgrpc.search.threads import threads_of
from memgrpc.search.view import View
from memgrpc.store.vectors import part_of
from memgrpc.text.analyzer import Analyzer, Marker
from memgrpc.text.snippets import WIDTH, snippet_parts
from memgrpc.v1.common_pb2 import Filter


def describe(
    analyzer: Analyzer, selection: Selection, plan: Plan, ranking: list[Ranked]
) -> tuple[list[Hit[Any]], list[str]]:
    """The hits that fit, and warnings."""
    hits: list[Hit[Any]] = []
    room, marker = plan.max_bytes, analyzer.marker(plan.terms)
    for ranked in ranking:
        view, stored = selection.views[ranked.source], selection.stored(ranked)
        room -= len(stored)
        if room < 0 and hits:
            break
        text, start = view.kind.text_in(stored), 0
        if len(text) <= WIDTH:
            parts = marker.parts(text)
        else:
            start, is_one_sentence = _nearest_part(view, ranked, plan)
            if is_one_sentence and _is_found_by_meaning(ranked):
                parts = _snippet_from(analyzer, marker, text, start)
            else:
                parts = snippet_parts(marker, text, start)
        hits.append(Hit(view.kind, stored, encode_match(ranked, parts), ranked.source, start))
    if plan.around:
        room = _add_turns(analyzer, selection, plan, list(zip(hits, ranking, strict=False)), room)

    warnings = ["some records were left out to keep to max_message_bytes"] if room < 0 else []
    if plan.vector and plan.semantic_weight:
        waiting = sum([view.index.pending_count for view in selection.views])
        if waiting:
            warnings.append(f"records not yet embedded, and so found by keyword only: {waiting}")
    return hits, warnings


def _add_turns(
    analyzer: Analyzer,
    selection: Selection,
    plan: Plan,
    hits: list[tuple[Hit[Any], Ranked]],
    room: int,
) -> int:
    """Returns the room that is left. Of the filter, only what it says of trust holds here."""
    trust = Filter(trust_levels=plan.filter.trust_levels, min_trust=plan.filter.min_trust)
    trusted = [filters.table(view, trust, Source(view.kind)) for view in selection.views]
    for hit, ranked in hits:
        view = selection.views[ranked.source]
        sides: tuple[list[Proto], list[Proto]] = ([], [])
        around = threads_of(view, analyzer).around(ranked.row, plan.around)
        for side, turns in zip(sides, around, strict=True):
            rows = np.array(turns, np.int64)
            for row in rows[passing(trusted[ranked.source], rows)].tolist():
                stored = view.stored_at(view.position(row))
                room -= len(stored)
                if room < 0:
                    break
                side.append(view.kind.message.FromString(stored))
        hit.before, hit.after = sides
    return room


def _nearest_part(view: View, ranked: Ranked, plan: Plan) -> tuple[int, bool]:
    """Where the part of a record that is nearest to the query begins, and if it is one sentence."""
    if not (plan.vector and ranked.nearest_part):
        return 0, False
    stored = view.snapshot.get(view.kind.keys.vectors + view.position(ranked.row)) or b""
    return part_of(plan.vector[0], stored, ranked.nearest_part)


def _is_found_by_meaning(ranked: Ranked) -> bool:
    return not ranked.keyword_rank or 0 < (ranked.semantic_rank or 0) <= ranked.keyword_rank


def _snippet_from(analyzer: Analyzer, marker: Marker, text: str, start: int) -> list[str]:
    """It begins there, even if the query's words stand elsewhere."""
    (plain,) = snippet_parts(analyzer.marker(()), text, start)
    parts = snippet_parts(marker, plain.removeprefix("…").removesuffix("…"))
    parts[0] = "…" * plain.startswith("…") + parts[0]
    parts[-1] += "…" * plain.endswith("…")
    return parts
