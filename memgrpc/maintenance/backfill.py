"""Embeds the records that wait for it, and all records again after a change of embedder."""

import logging
import threading
from contextlib import suppress
from functools import partial
from itertools import islice

from memgrpc.api import Proto
from memgrpc.engine import (
    BACKGROUND,
    Call,
    Catalogue,
    Embedding,
    Kind,
    ScopeMissing,
    Transaction,
    Writer,
    copy_of,
)
from memgrpc.engine.kinds import KINDS
from memgrpc.models.files import TextRefused
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.vectors import pack

log = logging.getLogger(__name__)

_EMBEDDED_AT_ONCE, _MARKED_AT_ONCE = 64, 1000


class Backfill:
    def __init__(
        self, store: Store, catalogue: Catalogue, writer: Writer, embedding: Embedding, call: Call
    ) -> None:
        self._store, self._catalogue, self._writer = store, catalogue, writer
        self._embedding, self._call = embedding, call
        self._waiting: set[int] = set()  # partitions that may have records to embed
        self.wake, self.is_busy = threading.Event(), False
        writer.on_pending, embedding.embedder.on_ready = self._note_pending, self.wake.set

    def find_pending(self) -> None:
        for partition in self._store.holding(keys.PENDING):
            self._note_pending(partition)

    def run(self) -> None:
        self._embedding.follow_other_nodes()
        self._mark_old_vectors()
        self.is_busy = True
        try:
            while self._waiting and self._embedding.embedder.encoder:
                for partition in list(self._waiting):  # in turns, so that none holds up the rest
                    self._take_turn(partition)
        finally:
            self.is_busy = False

    def _note_pending(self, partition: int) -> None:
        self._waiting.add(partition)
        self.wake.set()

    def _take_turn(self, partition: int) -> None:
        self._call.checkpoint()
        self._waiting.discard(partition)
        more = True
        try:
            with self._store.claim(f"embedding {partition}") as is_ours:
                with self._store.peek(partition) as snapshot:
                    kinds = [kind for kind in KINDS if snapshot.count(kind.keys.pending)]
                more = is_ours and sum(self._embed_some(partition, kind) for kind in kinds) > 0
        finally:
            if more:
                self._waiting.add(partition)

    def _embed_some(self, partition: int, kind: Kind) -> int:
        with self._store.peek(partition) as snapshot:
            positions = [
                at for at, _ in islice(snapshot.scan(kind.keys.pending), _EMBEDDED_AT_ONCE)
            ]
            stored = [snapshot.get(kind.keys.records + at) for at in positions]
        if not positions:
            return 0
        records = list(map(kind.message.FromString, stored))
        embedded = self._embedded(kind, records)

        def plan(transaction: Transaction) -> None:
            for at, before, record, vectors in zip(
                positions, stored, records, embedded, strict=True
            ):
                if transaction.get(kind.keys.records + at) == before:  # not changed meanwhile
                    transaction.set_vectors(kind, record, vectors)

        with suppress(ScopeMissing):
            self._writer.apply(partition, BACKGROUND, plan)
        return len(positions)

    def _embedded(self, kind: Kind, records: list[Proto]) -> list[bytes]:
        """A record that the model refuses gets no passages, so that it holds up no others."""
        embedding = self._embedding
        try:
            return embedding.of_records(self._call, kind, records, background=True)
        except TextRefused as error:
            if len(records) > 1:
                return [self._embedded(kind, [record])[0] for record in records]
            embedding.check_alive(self._call)
            log.warning("%s %r is found by keyword only: %s", kind.label, records[0].id, error)
            assert embedding.space
            return [pack(embedding.space, [])]

    def _mark_old_vectors(self) -> None:
        """A vector carries its generation, so this can start again from the top after a crash."""
        space = self._embedding.space
        if not space or not self._embedding.fingerprint.marking:
            return
        for entry in self._catalogue.entries():
            for kind in KINDS:
                start: bytes | None = b""
                with suppress(ScopeMissing):
                    while start is not None:
                        self._call.checkpoint()
                        step = partial(_mark, kind, space.tag, start)
                        start = self._writer.apply(entry.partition, BACKGROUND, step, alone=True)
        done = copy_of(self._embedding.fingerprint)
        done.marking = False
        self._embedding.record(done)


def _mark(kind: Kind, tag: bytes, start: bytes, transaction: Transaction) -> bytes | None:
    """Returns where to go on, or None at the end."""
    found = list(islice(transaction.snapshot.scan(kind.keys.vectors, start), _MARKED_AT_ONCE))
    for position, vectors in found:
        if not vectors.startswith(tag):
            record = kind.message.FromString(transaction.get(kind.keys.records + position))
            transaction.set_vectors(kind, record, None)
    return found[-1][0] + b"\0" if found else None
