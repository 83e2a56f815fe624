"""Reads the turns that came before a query, so that a follow-up finds its subject."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from memgrpc.engine.call import Call
from memgrpc.engine.embedding import Embedding
from memgrpc.engine.kinds import MESSAGE, Source
from memgrpc.models.embedder import Vector
from memgrpc.models.files import ModelError
from memgrpc.search import Among, Indexes, Order, Plan
from memgrpc.store.contract import Store
from memgrpc.store.vectors import Quantised, Space, quantise, unpack
from memgrpc.text import cues
from memgrpc.text.analyzer import Analyzer
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.search_pb2 import Query

_SHARES = (1.0, 1.0, 0.5, 0.5)  # of the turns that are read for terms, the latest first
_EMBEDDED = 2
_READ_CHARACTERS = 1500


@dataclass
class History:
    store: Store
    indexes: Indexes
    analyzer: Analyzer
    embedding: Embedding

    def add_to(self, call: Call, plan: Plan, history: Sequence[str], partition: int) -> None:
        if "history" in plan.disabled and "all" not in plan.disabled:
            return
        if not plan.has_signals and cues.Asks.FOLLOWS_ON not in cues.asks(plan.text):
            return
        turns = [turn for turn in reversed(history) if turn.strip() and turn != plan.text]
        if plan.keyword_weight:
            for turn, share in zip(turns, _SHARES, strict=False):
                terms = self.analyzer.query_terms(turn[:_READ_CHARACTERS])
                for term in terms:  # a long turn would otherwise drown a short one
                    part = share / len(terms) ** 0.5
                    plan.history_terms[term] = plan.history_terms.get(term, 0) + part
        if plan.vector and plan.semantic_weight and turns:
            with suppress(ModelError):  # as when the caller supplies all vectors
                vectors = self._vectors(call, turns[:_EMBEDDED], partition, plan.vector[0])
                plan.history_vector = quantise(np.sum(vectors, axis=0))

    def _vectors(self, call: Call, turns: list[str], partition: int, space: Space) -> list[Vector]:
        """The model is run only for a turn that is neither a stored message nor in its cache."""
        known = {}
        messages = [message for message in call.at_hand if message.content in turns]
        if sought := set(turns) - {message.content for message in messages}:
            alike = Source(MESSAGE, (Among("content hash", list(map(hash, sought))),))
            order = Order(True, limit=8 * len(sought))
            found = self.indexes.records([(partition, alike)], Filter(), order)
            messages += [message for _, message in found.items]
        with self.store.read(partition) as snapshot:
            for message in messages:
                stored = snapshot.get(MESSAGE.keys.vectors + MESSAGE.position(message)) or b""
                for passage in unpack(space, stored)[:1] if stored.startswith(space.tag) else ():
                    known[message.content] = Quantised(
                        passage["values"].tobytes(), passage["scale"]
                    )
        return [
            _unit(known.get(turn) or self.embedding.of_query(call, turn[:_READ_CHARACTERS])[1])
            for turn in turns
        ]


def with_subject(query: Query) -> str:
    """For a model that reads one short text: a follow-up, and then the start of what it follows."""
    follows = query.history and cues.Asks.FOLLOWS_ON in cues.asks(query.text)
    return (
        " ".join([query.text, *(turn[:120] for turn in query.history[-2:])])
        if follows
        else query.text
    )


def joined(plan: Plan, share: float) -> tuple[dict[str, float], tuple[Space, Quantised] | None]:
    """The terms and the vector of a query, with so much of its history mixed in."""
    terms, vector = dict(plan.terms), plan.vector
    for term, weight in plan.history_terms.items():
        terms[term] = terms.get(term, 0) + share * weight
    if vector and plan.history_vector and plan.min_similarity is None:
        vector = vector[0], quantise(_unit(vector[1]) + share * _unit(plan.history_vector))
    return terms, vector


def _unit(vector: Quantised) -> Vector:
    return vector.array * np.float32(vector.scale)
