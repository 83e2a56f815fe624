"""Embeds the records that wait for it, and all records again after a change of embedder."""

import threading
from functools import partial
from itertools import islice

from memgrpc.engine import Call, Catalogue, Embedding, Kind, Tasks, Transaction, Writer, copy_of
from memgrpc.engine.kinds import KINDS
from memgrpc.maintenance.attempts import Attempts, Work, checking_the_embedder, described, input_of
from memgrpc.maintenance.background import Background
from memgrpc.maintenance.sentences import Sentences
from memgrpc.maintenance.turns import Turns
from memgrpc.models.files import ModelError
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.vectors import pack
from memgrpc.v1.admin_pb2 import SET_ASIDE_JOB_EMBEDDING, SetAsideItem

_EMBEDDED_AT_ONCE, _BYTES_AT_ONCE, _MARKED_AT_ONCE = 64, 128 << 10, 1000
_NAMESPACES_AT_ONCE = 8


class Backfill:
    def __init__(
        self,
        store: Store,
        catalogue: Catalogue,
        writer: Writer,
        embedding: Embedding,
        tasks: Tasks,
        background: Background,
        attempts: Attempts,
    ) -> None:
        self._store, self._catalogue, self._writer = store, catalogue, writer
        self._embedding, self._background, self._attempts = embedding, background, attempts
        self._sentences = Sentences(store, writer, embedding, attempts)
        self._turns = Turns(tasks, "backfill", self._take_turn, 1, _NAMESPACES_AT_ONCE)
        self._waiting: set[int] = set()  # may have records to embed, and get a turn at next `run`
        self.wake = threading.Event()
        writer.on_pending, embedding.embedder.on_ready = self._note_pending, self.wake.set

    @property
    def is_busy(self) -> bool:
        return self._turns.busy > 0

    def is_up_to_date(self) -> bool:
        """Whether every record in the store has all its vectors, its stray sentences' too."""
        is_marked = self._sentences.are_marked and not self._embedding.fingerprint.marking
        return is_marked and not self._store.holding(keys.PENDING)

    def find_pending(self) -> None:
        for partition in self._store.holding(keys.PENDING):
            self._note_pending(partition)

    def run(self) -> None:
        self._embedding.follow_other_nodes()
        self._mark_old_vectors()
        if self._embedding.embedder.encoder:
            for partition, namespace in self._catalogue.namespaces(self._waiting.copy()).items():
                self._waiting.discard(partition)
                self._turns.add(partition, namespace)
        if not self._embedding.is_off:  # last, so that its failure holds up no other embedding
            self._sentences.mark_old_scopes(self._catalogue)

    def _note_pending(self, partition: int) -> None:
        self._waiting.add(partition)
        self.wake.set()

    def _take_turn(self, partition: int, namespace: str) -> int | None:
        def step(call: Call) -> str:
            with self._store.claim(f"embedding {partition}") as is_ours:
                with self._store.peek(partition) as snapshot:
                    kinds = [kind for kind in KINDS if snapshot.count(kind.keys.pending)]
                try:
                    done = sum(self._embed_some(call, partition, k) for k in kinds if is_ours)
                    if is_ours and not done:  # records with no vectors at all come first
                        done = self._sentences.add_some(call, partition)
                except ModelError:
                    if self._embedding.embedder.encoder:
                        raise
                    return "later"  # the embedder is down, which health tells already
            return "again" if done else "done"

        outcome = self._background.run(partition, "embedding", step, failed="later")
        if outcome == "later":
            self._waiting.add(partition)
        return 0 if outcome == "again" else None

    def _embed_some(self, call: Call, partition: int, kind: Kind) -> int:
        stored: dict[bytes, bytes] = {}
        size = 0
        with self._store.peek(partition) as snapshot:
            for position, _ in islice(snapshot.scan(kind.keys.pending), _EMBEDDED_AT_ONCE):
                record = snapshot.get(kind.keys.records + position) or b""
                size += len(record)
                if stored and size > _BYTES_AT_ONCE:
                    break
                stored[input_of(kind, position)] = record

        def store(transaction: Transaction, key: bytes, vectors: bytes) -> bool:
            is_unchanged = transaction.get(kind.keys.records + key[1:]) == stored[key]
            if is_unchanged:
                transaction.set_vectors(kind, kind.message.FromString(stored[key]), vectors)
            return is_unchanged

        def embed(inputs: list[bytes]) -> None:
            embedded = self._embedded(call, kind, [stored[key] for key in inputs])
            pairs = list(zip(inputs, embedded, strict=True))
            self._writer.apply(partition, call.actor, lambda t: [store(t, *pair) for pair in pairs])

        def put_aside(transaction: Transaction, key: bytes) -> SetAsideItem | None:
            """It gets no passages, and so is found by keyword only."""
            assert self._embedding.space
            is_stored = store(transaction, key, pack(self._embedding.space, []))
            return described(transaction, key) if is_stored else None

        self._attempts.run(Work(partition, SET_ASIDE_JOB_EMBEDDING, embed, put_aside), list(stored))
        return len(stored)

    def _embedded(self, call: Call, kind: Kind, stored: list[bytes]) -> list[bytes]:
        records = list(map(kind.message.FromString, stored))
        with checking_the_embedder(self._embedding, call):
            return self._embedding.of_records(call, kind, records, background=True)

    def _mark_old_vectors(self) -> None:
        """A vector carries its generation, so this can start again from the top after a crash."""
        space = self._embedding.space
        if not space or not self._embedding.fingerprint.marking:
            return

        def mark_scope(partition: int, call: Call) -> bool:
            for kind in KINDS:
                start: bytes | None = b""
                while start is not None:
                    call.checkpoint()
                    step = partial(_mark, kind, space.tag, start)
                    start = self._writer.apply(partition, call.actor, step, alone=True)
            return True

        is_whole = True
        for entry in self._catalogue.entries():
            scope = partial(mark_scope, entry.partition)
            is_whole &= self._background.run(entry.partition, "marking", scope, False) is not False
            self._background.call.checkpoint()
        if is_whole:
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
            transaction.set_setback(input_of(kind, position), None)  # the new model may take it
    return found[-1][0] + b"\0" if found else None
