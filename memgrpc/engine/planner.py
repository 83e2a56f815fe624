"""Turns a Query and the server's defaults into a Plan, which includes embedding it."""

import re
from collections.abc import Collection, Mapping

from memgrpc import times
from memgrpc.api import enum_word
from memgrpc.engine.call import Call
from memgrpc.engine.checks import Checks
from memgrpc.engine.embedding import Embedding
from memgrpc.errors import FailedPrecondition, invalid, quoted
from memgrpc.models.files import ModelError
from memgrpc.search import WEIGHTS, Plan
from memgrpc.text.analyzer import Analyzer
from memgrpc.v1.search_pb2 import (
    SEARCH_MODE_KEYWORD,
    SEARCH_MODE_SEMANTIC,
    Query,
    SearchInfo,
    Signal,
)

DEFAULT_LIMIT = 10
_IDENTIFIER = re.compile(r"[./~_]*+[^\W_]++([-_./\\:@]++[^\W_]++)++", re.ASCII)


class Planner:
    def __init__(self, checks: Checks, analyzer: Analyzer, embedding: Embedding) -> None:
        self._checks, self._settings = checks, checks.settings
        self._analyzer, self._embedding = analyzer, embedding
        self._zone = self._settings.zone
        disabled = self._settings.disabled_signals.replace(",", " ").split()
        for name in set(disabled) - {"all", *WEIGHTS}:
            choices = ", ".join(["all", *WEIGHTS])
            raise invalid("disabled_signals", f"names {quoted(name)}; choose from {choices}")
        self.weights = _without(WEIGHTS, disabled)

    def plan(
        self, call: Call, query: Query, as_of: int | None, around: int, info: SearchInfo
    ) -> Plan:
        """The query has been validated. Notes in info what it cannot have."""
        fusion, settings = query.fusion, self._settings
        fused = query.mode not in (SEARCH_MODE_KEYWORD, SEARCH_MODE_SEMANTIC)
        disabled = [enum_word("Signal", Signal.Name(signal)) for signal in query.disabled_signals]
        if not fused:  # these modes give their ranker's own order
            disabled += [name for name in WEIGHTS if name != "readability"]
        plan = Plan(
            text=query.text,
            terms=self._analyzer.query_terms(query.text),
            limit=self._checks.count("query.limit", query.limit, DEFAULT_LIMIT),
            vector=None,
            filter=query.filter,
            around=around,
            max_bytes=settings.max_message_bytes,
            min_similarity=query.min_similarity if query.HasField("min_similarity") else None,
            fused=fused,
            k=fusion.k if fusion.HasField("k") else settings.rrf_k,
            keyword_weight=query.mode != SEARCH_MODE_SEMANTIC,
            semantic_weight=query.mode != SEARCH_MODE_KEYWORD,
            signals=_without(self.weights, disabled),
            reference_time=times.now() if as_of is None else as_of,
            zone=self._zone,
        )
        if query.HasField("reference_time"):
            plan.reference_time = times.micros(query.reference_time)
        if query.time_zone:
            plan.zone = times.zone_named("query.time_zone", query.time_zone)
        if fused:
            for name in ("keyword_weight", "semantic_weight"):
                setattr(plan, name, getattr(fusion if fusion.HasField(name) else settings, name))
            if not plan.keyword_weight and not plan.semantic_weight:
                raise invalid("query.fusion", "needs a weight above zero")

        if query.vector:
            plan.vector = self._embedding.given(call, "query.vector", query.vector)
        elif plan.semantic_weight or plan.min_similarity is not None:
            try:
                self._embed(call, plan)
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
        return plan

    def _embed(self, call: Call, plan: Plan) -> None:
        if plan.signals["readability"]:
            readability = self._embedding.encoder(call).readability(plan.text)
            if not readability:  # all such texts get nearly the same vector
                raise ModelError("the embedder cannot read this script; a multilingual one can")
            if _IDENTIFIER.fullmatch(plan.text.strip()):  # its parts in any order embed alike
                readability = min(readability, 0.05)
            plan.semantic_weight *= readability
            if readability < 0.5:  # nor can it tell which statements are about the same thing
                plan.signals = _without(plan.signals, ["recency"])
        plan.vector = self._embedding.of_query(call, plan.text)


def _without(weights: Mapping[str, float], names: Collection[str]) -> dict[str, float]:
    return {**weights, **dict.fromkeys(weights if "all" in names else names, 0.0)}
