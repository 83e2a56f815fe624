"""Stores an event together with its gists, and embeds records ahead of their transaction."""

from collections.abc import Iterable

from memgrpc.api import Proto
from memgrpc.engine import Call, Embedding, Kind, Transaction, new_record
from memgrpc.engine.kinds import EVENT, GIST
from memgrpc.engine.kinds.profile import gists_of
from memgrpc.v1.profile_pb2 import Event


class Embedded:
    """Vectors by text. A record whose text changed in the meantime is left to the backfill."""

    def __init__(
        self, embedding: Embedding, call: Call, records: Iterable[tuple[Kind, Proto]]
    ) -> None:
        self._vectors: dict[tuple[str, str], bytes | None] = {}
        listed = list(records)
        for kind in dict.fromkeys(kind for kind, _ in listed):
            own = [record for other, record in listed if other is kind]
            vectors = embedding.for_writes(call, kind, [("", record, b"") for record in own])
            self._vectors.update(zip((self._key(kind, r) for r in own), vectors, strict=True))

    def of(self, kind: Kind, record: Proto) -> bytes | None:
        return self._vectors.get(self._key(kind, record))

    @staticmethod
    def _key(kind: Kind, record: Proto) -> tuple[str, str]:
        return kind.heading(record), kind.text(record)


def with_gists(event: Event) -> list[tuple[Kind, Proto]]:
    return [(EVENT, event), *((GIST, gist) for gist in gists_of(event))]


def put_event(transaction: Transaction, old: Event | None, new: Event, vectors: Embedded) -> None:
    if old:
        EVENT.delete_derived(transaction, old)
        transaction.replace(EVENT, old, new, vectors.of(EVENT, new))
    else:
        transaction.insert(EVENT, new, vectors.of(EVENT, new))
    for gist in gists_of(new):
        transaction.insert(GIST, new_record(gist), vectors.of(GIST, gist))
