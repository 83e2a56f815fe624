"""Work that no request waits for: embedding what was deferred, and deleting what is due."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.errors import DeadlineExceeded
from memgrpc.logs import cause_of, log_fault
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.search.kind import Kind
from memgrpc.search.vectors import pack
from memgrpc.services.core import Core, replay
from memgrpc.services.core.call import BACKGROUND, Call
from memgrpc.services.core.transaction import Transaction
from memgrpc.services.core.writer import ScopeMissing
from memgrpc.services.kinds import KINDS
from memgrpc.services.memory_versions import delete_expired
from memgrpc.services.reembedding import mark_old_vectors
from memgrpc.services.retention import delete_old, kept_for
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import LogEntry

log = logging.getLogger(__name__)

_EMBEDDED_AT_ONCE = 64


class Background:
    """The store says what is left to do, so every loop carries on after a crash."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.failures: dict[str, str] = {}  # by loop, until it next succeeds
        self.sweeps: list[Callable[[], None]] = []  # more to do in each round of maintenance
        self._retention = kept_for(core.settings)
        self._stop, self._wake = threading.Event(), threading.Event()
        self.call = Call(is_wanted=lambda: not self._stop.is_set(), actor=BACKGROUND)
        self._waiting: set[int] = set()  # partitions that may have records to embed
        self._working = threading.Lock()
        self._threads: list[threading.Thread] = []
        core.writer.on_pending = self._note_pending
        core.embedding.embedder.on_ready = self._wake.set

    @property
    def is_embedding(self) -> bool:
        return self._working.locked()

    def start(self) -> None:
        self._find_pending()
        if self._core.store.is_shared:  # for what a node that died has left
            self.sweeps.append(self._find_pending)
        self.repeat("embedding", self._embed_waiting, wake=self._wake)
        self.repeat("maintenance", self.maintain)
        # Less often, since it looks at every scope.
        self.repeat("trimming", self.trim_logs, 100 * self._core.settings.maintenance_seconds)

    def close(self) -> None:
        self._stop.set()
        self._wake.set()
        for thread in self._threads:
            thread.join()

    def repeat(
        self,
        name: str,
        step: Callable[[], None],
        seconds: float = 0,
        wake: threading.Event | None = None,
    ) -> None:
        """Runs a step now, when woken, and every so many seconds or else maintenance_seconds."""

        def loop() -> None:
            while not self._stop.is_set():
                try:
                    step()
                    self.failures.pop(name, None)
                except (DeadlineExceeded, ModelError):
                    pass  # stopping, or the embedder is down, which health tells already
                except Exception as error:
                    log_fault(log, f"background {name} failed, and will be tried again", error)
                    self.failures[name] = f"background {name} failed: {cause_of(error)}"
                if not self._stop.is_set():
                    (wake or self._stop).wait(seconds or self._core.settings.maintenance_seconds)

        self._threads.append(threading.Thread(target=loop, name=name, daemon=True))
        self._threads[-1].start()

    def maintain(self) -> None:
        if self._core.store.is_shared:
            core = self._core
            cached = {index.partition for index in core.indexes.cached()} | core.graphs.saved()
            self._forget(core.store.dropped(cached))
        if self.leads():
            self._sweep()

    def leads(self) -> bool:
        """Whether this node is the one that looks for work in all scopes."""
        with self._core.store.claim("sweeping", keep=True) as is_ours:
            return is_ours

    def _sweep(self) -> None:
        self.empty_retired_scopes()
        now = times.now()
        expiries = [kind.keys.expiries for kind in KINDS if kind.expires]
        steps: list[tuple[bytes, int, Callable[[Transaction], bool]]] = [
            (prefix, now, delete_expired) for prefix in expiries
        ]
        stale = now - replay.KEPT_FOR
        steps.append((keys.REPLAY_TIMES, stale, partial(replay.forget_old_replies, before=stale)))
        for kind, age in self._retention.items():
            steps.append((kind.keys.records, now - age, partial(delete_old, kind, now - age)))
        for prefix, before, step in steps:
            for partition in self._core.store.holding(prefix, keys.position(before, 0)):
                with suppress(ScopeMissing):
                    self.call.checkpoint()
                    while self._core.writer.apply(partition, BACKGROUND, step):
                        self.call.checkpoint()
        for sweep in self.sweeps:
            sweep()

    def trim_logs(self) -> None:
        if not self.leads():
            return
        before = times.now() - int(self._core.settings.log_retention_days * times.DAY)
        for partition in [keys.SYSTEM, *(e.partition for e in self._core.catalogue.entries())]:
            self.call.checkpoint()
            self._trim_log(partition, before)

    def empty_retired_scopes(self) -> None:
        core = self._core
        for partition in core.catalogue.retired():
            core.store.drop(partition)
            self._forget({partition})
            core.catalogue.mark_emptied(partition)

    def _forget(self, partitions: set[int]) -> None:
        core = self._core
        for partition in partitions:
            core.indexes.evict(partition)
            core.graphs.erase(partition)
            core.analyzer.forget()
            core.embedding.embedder.forget()

    def embed_some(self, partition: int) -> int:
        """Embeds a few of a scope's waiting records, and returns how many."""
        store = self._core.store
        with store.claim(f"embedding {partition}") as is_ours:
            if not is_ours:
                return 0
            with store.peek(partition) as snapshot:
                kinds = [kind for kind in KINDS if snapshot.count(kind.keys.pending)]
            return sum(self._embed_some(partition, kind) for kind in kinds)

    def _find_pending(self) -> None:
        for partition in self._core.store.holding(keys.PENDING):
            self._note_pending(partition)

    def _note_pending(self, partition: int) -> None:
        self._waiting.add(partition)
        self._wake.set()

    def _embed_waiting(self) -> None:
        self._wake.clear()
        self._core.embedding.follow_other_nodes()
        mark_old_vectors(self._core, self.call)
        with self._working:
            self._embed_in_turns()

    def _embed_in_turns(self) -> None:
        while self._waiting and self._core.embedding.embedder.encoder:
            for partition in list(self._waiting):  # in turns, so that no scope holds up the rest
                self.call.checkpoint()
                self._waiting.discard(partition)
                more = True
                try:
                    more = self.embed_some(partition) > 0
                finally:
                    if more:
                        self._waiting.add(partition)

    def _embed_some(self, partition: int, kind: Kind) -> int:
        with self._core.store.peek(partition) as snapshot:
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
            self._core.writer.apply(partition, BACKGROUND, plan)
        return len(positions)

    def _embedded(self, kind: Kind, records: list[Proto]) -> list[bytes]:
        """A record that the model refuses gets no passages, so that it holds up no others."""
        embedding = self._core.embedding
        try:
            return embedding.of_records(self.call, kind, records, background=True)
        except TextRefused as error:
            if len(records) > 1:
                return [self._embedded(kind, [record])[0] for record in records]
            embedding.check_alive(self.call)
            log.warning("%s %r is found by keyword only: %s", kind.label, records[0].id, error)
            assert embedding.space
            return [pack(embedding.space, [])]

    def _trim_log(self, partition: int, before: int) -> None:
        with self._core.store.peek(partition) as snapshot:
            entries = snapshot.changes(snapshot.head.trimmed_through)
            old = takewhile(lambda item: LogEntry.FromString(item[1]).time < before, entries)
            through = max((revision for revision, _ in islice(old, 100_000)), default=0)
        if through:
            self._core.store.trim_log(partition, through)
