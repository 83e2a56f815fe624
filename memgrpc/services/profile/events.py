"""Stores an event together with its gists, and embeds records ahead of their transaction."""

import uuid
from collections.abc import Iterable

from memgrpc.api import Proto
from memgrpc.search.kind import Kind
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.transaction import Transaction, new_record
from memgrpc.services.kinds import EVENT, GIST
from memgrpc.store import keys
from memgrpc.v1.profile_pb2 import Event, Gist

_MOST_GISTS = 200


class Embedded:
    """Vectors by text. A record whose text changed in the meantime is left to the backfill."""

    def __init__(self, core: Core, call: Call, records: Iterable[tuple[Kind, Proto]]) -> None:
        self._vectors: dict[tuple[str, str], bytes | None] = {}
        listed = list(records)
        for kind in dict.fromkeys(kind for kind, _ in listed):
            own = [record for other, record in listed if other is kind]
            vectors = core.embedding.for_writes(call, kind, [("", record, ()) for record in own])
            self._vectors.update(zip((self._key(kind, r) for r in own), vectors, strict=True))

    def of(self, kind: Kind, record: Proto) -> bytes | None:
        return self._vectors.get(self._key(kind, record))

    @staticmethod
    def _key(kind: Kind, record: Proto) -> tuple[str, str]:
        return kind.heading(record), kind.text(record)


def gists_of(event: Event) -> list[Gist]:
    lines = [line.strip() for line in event.summary.splitlines()]
    listed = [line[1:].strip() for line in lines if line.startswith("-")]
    return [
        Gist(
            id=str(uuid.UUID(bytes=keys.digest(f"{event.id} {number}"), version=4)),
            event_id=event.id,
            content=content,
            tags=event.tags,
            metadata_json=event.metadata_json,
            provenance=event.provenance,
            event_time=event.event_time,
        )
        for number, content in enumerate([line for line in listed or lines if line][:_MOST_GISTS])
    ]


def with_gists(event: Event) -> list[tuple[Kind, Proto]]:
    return [(EVENT, event), *((GIST, gist) for gist in gists_of(event))]


def put_event(
    transaction: Transaction, old: Event | None, new: Event | None, vectors: Embedded | None
) -> None:
    """Adds, replaces or deletes."""
    for gist in gists_of(old) if old else ():
        if stored := transaction.find(GIST, gist.id):  # an import may have left it out
            transaction.delete(GIST, stored)
    if not new or not vectors:
        transaction.delete(EVENT, old)
        return
    if old:
        transaction.replace(EVENT, old, new, vectors.of(EVENT, new))
    else:
        transaction.insert(EVENT, new, vectors.of(EVENT, new))
    for gist in gists_of(new):
        transaction.insert(GIST, new_record(gist), vectors.of(GIST, gist))
