"""Turns a Query and the server's defaults into a Plan: it reads the query, and has it embedded."""

import re
from collections.abc import Collection, Sequence

from memgrpc import times
from memgrpc.api import enum_word
from memgrpc.engine.call import Call
from memgrpc.engine.checks import Checks
from memgrpc.engine.embedding import Embedding
from memgrpc.engine.history import History, joined
from memgrpc.engine.kinds import Source
from memgrpc.errors import FailedPrecondition, invalid, quoted
from memgrpc.models.files import ModelError
from memgrpc.search import SIGNAL_NAMES, Indexes, Plan, Relevance
from memgrpc.store.vectors import vector_in
from memgrpc.text import cues, dates, query_syntax
from memgrpc.text.analyzer import FUNCTION_WORDS, Analyzer
from memgrpc.v1.search_pb2 import (
    SEARCH_MODE_KEYWORD,
    SEARCH_MODE_SEMANTIC,
    Query,
    SearchInfo,
    Signal,
)

DEFAULT_LIMIT = 10
_IDENTIFIER = re.compile(r"[./~_]*+[^\W_]++([-_./\\:@]++[^\W_]++)++", re.ASCII)
_MOST_RELATED = 16  # of a query's words have their related words looked up
_LONGEST_TIME_QUERY = 200
_MIXED_IN = 0.5  # of the history, where no signal weighs it
_ASKS_NOTHING = cues.Asks(0)


class Planner:
    def __init__(
        self,
        checks: Checks,
        analyzer: Analyzer,
        embedding: Embedding,
        indexes: Indexes,
        history: History,
    ) -> None:
        self._checks, self._settings, self._indexes = checks, checks.settings, indexes
        self._analyzer, self._embedding, self._history = analyzer, embedding, history
        self._zone = self._settings.zone
        self._disabled = _known(self._settings.disabled_signals.replace(",", " ").split())

    def plan(
        self,
        call: Call,
        query: Query,
        sources: Sequence[tuple[int, Source]],
        as_of: int | None,
        around: int,
        info: SearchInfo,
        only_relevant: bool = False,
    ) -> Plan:
        """The query has been validated. Notes in info what it cannot have."""
        plan = self._with_options(query, as_of, around)
        if only_relevant and not plan.text.strip() and not query.vector:
            plan.relevance = Relevance(None, has_subject=False, is_personal=False)
            return plan
        words = self._analyzer.query_words(plan.text)
        plan.terms = dict.fromkeys(words, 1.0)
        if plan.has_signals:
            plan.related = self._related(plan, words)
            # Only relevance, and the signals of history and of messages, read `asks`.
            if only_relevant or query.history or _turns_among(sources):
                plan.asks = cues.asks(plan.text)
            if dates.may_mention(plan.text):
                _note_times(plan)
        if floats := vector_in(query):
            plan.vector = self._embedding.given(call, "query.vector", floats)
        elif plan.semantic_weight or plan.min_similarity is not None:
            try:
                self._embed(call, plan, sources)
            except ModelError as error:
                if plan.min_similarity is not None:
                    raise FailedPrecondition(
                        f"query.min_similarity needs the embedder: {error}",
                        reason="EMBEDDER_DOWN",
                        field="query.min_similarity",
                    ) from None
                info.keyword_only = True
                info.warnings.append(f"searched by keyword only: {error}")
                plan.keyword_weight, plan.semantic_weight = plan.keyword_weight or 1, 0
        if plan.vector and plan.semantic_weight and plan.fused and "recency" not in plan.disabled:
            plan.wants = cues.direction(plan.text) if plan.text else 0
        if query.history and sources:
            self._history.add_to(call, plan, query.history, sources[0][0])
        if only_relevant:
            plan.relevance = self._relevance(plan, words)
        elif query.history and not plan.has_signals:
            plan.terms, plan.vector = joined(plan, _MIXED_IN)
        return plan

    def _relevance(self, plan: Plan, words: dict[str, str]) -> Relevance:
        scale = self._embedding.scale() if plan.vector and plan.is_readable else None
        subjects = sum(word not in FUNCTION_WORDS for word in words.values())
        has_history = plan.history_terms or plan.history_vector
        leans = has_history and cues.leans_on_history(plan.text, subjects)
        # The less that a follow-up says itself, the more its history counts.
        mixed = joined(plan, 2 / max(subjects, 1)) if leans else None
        is_personal = cues.is_personal(plan.text)
        has_subject = bool(subjects or is_personal or not words)  # with none, a vector is the query
        return Relevance(scale, has_subject, is_personal, mixed)

    def _with_options(self, query: Query, as_of: int | None, around: int) -> Plan:
        settings, mode, disabled = self._settings, query.mode, self._disabled
        fused = mode not in (SEARCH_MODE_KEYWORD, SEARCH_MODE_SEMANTIC)
        if query.disabled_signals or query.disabled_signal_names:
            names = [enum_word("Signal", Signal.Name(signal)) for signal in query.disabled_signals]
            disabled |= _known([*names, *query.disabled_signal_names])
        text, syntax = query_syntax.read(query.text)
        plan = Plan(
            text=text,
            syntax=syntax,
            terms={},
            limit=self._checks.count("query.limit", query.limit, DEFAULT_LIMIT),
            vector=None,
            filter=query.filter,
            around=around,
            max_bytes=settings.max_message_bytes,
            min_similarity=query.min_similarity if query.HasField("min_similarity") else None,
            fused=fused,
            k=settings.rrf_k,
            keyword_weight=settings.keyword_weight if fused else mode == SEARCH_MODE_KEYWORD,
            semantic_weight=settings.semantic_weight if fused else mode == SEARCH_MODE_SEMANTIC,
            disabled=disabled if fused else disabled | {"speaker"},  # the ranker's own order
            reference_time=times.now() if as_of is None else as_of,
            zone=self._zone,
            asks=_ASKS_NOTHING,
        )
        if query.HasField("reference_time"):
            plan.reference_time = times.micros(query.reference_time)
        if query.time_zone:
            plan.zone = times.zone_named("query.time_zone", query.time_zone)
        if query.HasField("fusion"):
            fusion = query.fusion
            if fusion.HasField("k"):
                plan.k = fusion.k
            if fused and fusion.HasField("keyword_weight"):
                plan.keyword_weight = fusion.keyword_weight
            if fused and fusion.HasField("semantic_weight"):
                plan.semantic_weight = fusion.semantic_weight
        if not plan.keyword_weight and not plan.semantic_weight:
            raise invalid("query.fusion", "needs a weight above zero")
        return plan

    def _related(self, plan: Plan, words: dict[str, str]) -> dict[str, bytes]:
        encoder = self._embedding.embedder.encoder
        if not (encoder and plan.keyword_weight) or "related_words" in plan.disabled:
            return {}
        related = encoder.related_terms([*words.values()][-_MOST_RELATED:])
        return dict(zip([*words][-_MOST_RELATED:], related, strict=True))

    def _embed(self, call: Call, plan: Plan, sources: Sequence[tuple[int, Source]]) -> None:
        text = self._without_speakers(plan, sources)
        if "readability" not in plan.disabled:
            readability = self._embedding.encoder(call).readability(text)
            if not readability:  # all such texts get nearly the same vector
                raise ModelError("the embedder cannot read this script; a multilingual one can")
            if _IDENTIFIER.fullmatch(text.strip()):  # its parts in any order embed alike
                readability = min(readability, 0.05)
            plan.semantic_weight *= readability
            if readability < 0.5:  # nor can it tell which statements are about the same thing
                plan.disabled |= {"recency"}
                plan.is_readable = False
        plan.vector = self._embedding.of_query(call, text)

    def _without_speakers(self, plan: Plan, sources: Sequence[tuple[int, Source]]) -> str:
        """A name would make all that its bearer says alike. The signal `speaker` takes it up."""
        turns = _turns_among(sources)
        if not turns or "speaker" in plan.disabled or plan.min_similarity is not None:
            return plan.text
        names = self._indexes.speakers(turns, plan.terms)
        if not names or len(names) == len(plan.terms):
            return plan.text
        terms = self._analyzer.reader().terms
        return " ".join(
            chunk if names.isdisjoint(terms(chunk)) else "someone" for chunk in plan.text.split()
        )


def _turns_among(sources: Sequence[tuple[int, Source]]) -> list[tuple[int, Source]]:
    return [source for source in sources if source[1].kind.is_turn]


def _note_times(plan: Plan) -> None:
    rest = plan.text
    found = list(dates.mentions(rest, times.local_date(plan.reference_time, plan.zone)))
    plan.names_a_time = bool(found)
    if found and len(rest) <= _LONGEST_TIME_QUERY:
        for mention in reversed(found):
            rest = rest[: mention.start] + rest[mention.end :]
        plan.is_only_a_time = cues.is_only_talk(rest)


def _known(names: Collection[str]) -> frozenset[str]:
    for name in set(names) - {"all", *SIGNAL_NAMES}:
        choices = ", ".join(["all", *SIGNAL_NAMES])
        raise invalid("disabled_signals", f"names {quoted(name)}; choose from {choices}")
    return frozenset([*SIGNAL_NAMES, "all"] if "all" in names else names)
