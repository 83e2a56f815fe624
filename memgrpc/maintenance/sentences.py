"""Gives vectors to the stray sentences of records that an early release embedded without them.

The passages keep their vectors. A scope with such work has one key, which says how far it has
come, so any node can go on with it, and after a restart too.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from memgrpc.engine import (
    BACKGROUND,
    Call,
    Catalogue,
    Embedding,
    Kind,
    ScopeMissing,
    Transaction,
    Writer,
)
from memgrpc.engine.kinds import KINDS
from memgrpc.maintenance.attempts import Attempts, Work, checking_the_embedder, input_of, kind_of
from memgrpc.models.stray_sentences import SHORT_TEXT
from memgrpc.pacing import checkpoint
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot, Store
from memgrpc.v1.admin_pb2 import SET_ASIDE_JOB_EMBEDDING

_SEARCHED = sorted((kind for kind in KINDS if kind.is_searched), key=lambda kind: kind.code)
_READ_AT_ONCE, _BYTES_AT_ONCE = 2000, 256 << 10
_STAMP_BYTES = 8


def mark_sentences_due(transaction: Transaction) -> None:
    """Has the scope read from the top. The stamp tells a step under way to begin again."""
    transaction.put(keys.SENTENCES_DUE, transaction.log.time.to_bytes(_STAMP_BYTES, "big"))
    transaction.leaves_pending = True


class Sentences:
    def __init__(
        self, store: Store, writer: Writer, embedding: Embedding, attempts: Attempts
    ) -> None:
        self._store, self._writer = store, writer
        self._embedding, self._attempts = embedding, attempts
        self.are_marked = False

    def mark_old_scopes(self, catalogue: Catalogue) -> None:
        """Once in a store's life."""
        if self.are_marked:
            return
        with self._store.read(keys.SYSTEM) as system:
            was_done = system.get(keys.SENTENCES_MARKED) is not None
        if not was_done:
            for entry in catalogue.entries():
                checkpoint()
                with suppress(ScopeMissing):
                    self._writer.apply(entry.partition, BACKGROUND, _mark_if_long)
            self._writer.apply(keys.SYSTEM, BACKGROUND, lambda t: t.put(keys.SENTENCES_MARKED, b""))
        self.are_marked = True

    def add_some(self, call: Call, partition: int) -> bool:
        """Whether there was anything to do."""
        long: dict[bytes, tuple[bytes, bytes]] = {}  # each record with its vectors
        size, last = 0, None
        with self._store.peek(partition) as snapshot:
            due = snapshot.get(keys.SENTENCES_DUE)
            if due is None:
                return False
            for kind, position, record in islice(
                _records(snapshot, due[_STAMP_BYTES:]), _READ_AT_ONCE
            ):
                last = input_of(kind, position)
                if len(record) > SHORT_TEXT and (
                    vectors := snapshot.get(kind.keys.vectors + position)
                ):
                    long[last], size = (record, vectors), size + len(record)
                if size > _BYTES_AT_ONCE:
                    break

        def add(inputs: list[bytes]) -> None:
            self._add(call, partition, {key: long[key] for key in inputs})

        def move_on(transaction: Transaction) -> None:
            if transaction.get(keys.SENTENCES_DUE) == due:
                transaction.put(keys.SENTENCES_DUE, last and due[:_STAMP_BYTES] + last + b"\0")

        self._attempts.run(Work(partition, SET_ASIDE_JOB_EMBEDDING, add), list(long))
        self._writer.apply(partition, call.actor, move_on)
        return True

    def _add(self, call: Call, partition: int, stored: dict[bytes, tuple[bytes, bytes]]) -> None:
        for kind in {kind for key in stored if (kind := kind_of(key))}:
            own = {key[1:]: pair for key, pair in stored.items() if key[0] == kind.code}
            self._add_to_kind(call, partition, kind, own)

    def _add_to_kind(
        self, call: Call, partition: int, kind: Kind, stored: dict[bytes, tuple[bytes, bytes]]
    ) -> None:
        records = [kind.message.FromString(record) for record, _ in stored.values()]
        olds = [vectors for _, vectors in stored.values()]
        with checking_the_embedder(self._embedding, call):
            news = self._embedding.with_sentences(call, kind, records, olds)

        def store(transaction: Transaction) -> None:
            for position, record, old, new in zip(stored, records, olds, news, strict=True):
                where = kind.keys.records + position, kind.keys.vectors + position
                if new != old and tuple(map(transaction.get, where)) == stored[position]:
                    transaction.set_vectors(kind, record, new)

        self._writer.apply(partition, call.actor, store)


def _mark_if_long(transaction: Transaction) -> None:
    if transaction.get(keys.SENTENCES_DUE) is None and any(
        len(record) > SHORT_TEXT for _, _, record in _records(transaction.snapshot, b"")
    ):
        mark_sentences_due(transaction)


def _records(snapshot: Snapshot, start: bytes) -> Iterator[tuple[Kind, bytes, bytes]]:
    """With their kinds and positions, from a kind's code and a position on."""
    for kind in _SEARCHED:
        code = bytes([kind.code])
        if code >= start[:1]:
            first = start[1:] if code == start[:1] else b""
            yield from ((kind, *found) for found in snapshot.scan(kind.keys.records, first))
