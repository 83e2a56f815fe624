"""Goes through all scopes for what is due to be deleted."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile

from memgrpc import times
from memgrpc.engine import BACKGROUND, Call, Catalogue, ScopeMissing, Transaction, Writer, replay
from memgrpc.engine.kinds import KINDS
from memgrpc.maintenance.retention import delete_expired, delete_old, kept_for
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.v1.format_pb2 import LogEntry


class Sweeper:
    def __init__(
        self, settings: Settings, store: Store, catalogue: Catalogue, writer: Writer, call: Call
    ) -> None:
        self._store, self._catalogue, self._writer, self._call = store, catalogue, writer, call
        self._retention = kept_for(settings)
        self._log_age = int(settings.log_retention_days * times.DAY)
        self.searches: list[Callable[[], None]] = []  # for other parts' work, in each round
        self.on_emptied: Callable[[int], None] = lambda partition: None

    def leads(self) -> bool:
        """Whether this node is the one that looks for work in all scopes."""
        with self._store.claim("sweeping", keep=True) as is_ours:
            return is_ours

    def sweep(self) -> None:
        if not self.leads():
            return
        self.empty_retired_scopes()
        now = times.now()
        for kind in (kind for kind in KINDS if kind.expires):
            self._repeat(kind.keys.expiries, now, partial(delete_expired, kind))
        stale = now - replay.KEPT_FOR
        self._repeat(keys.REPLAY_TIMES, stale, partial(replay.forget_old_replies, before=stale))
        for kind, age in self._retention.items():
            self._repeat(kind.keys.records, now - age, partial(delete_old, kind, now - age))
        for search in self.searches:
            search()

    def empty_retired_scopes(self, namespace: str | None = None) -> None:
        for partition in self._catalogue.retired(namespace):
            self._store.drop(partition)
            self.on_emptied(partition)
            self._catalogue.mark_emptied(partition)

    def trim_logs(self) -> None:
        if not self.leads():
            return
        before = times.now() - self._log_age
        for partition in [keys.SYSTEM, *(entry.partition for entry in self._catalogue.entries())]:
            self._call.checkpoint()
            with self._store.peek(partition) as snapshot:
                entries = snapshot.changes(snapshot.head.trimmed_through)
                old = takewhile(lambda item: LogEntry.FromString(item[1]).time < before, entries)
                through = max((revision for revision, _ in islice(old, 100_000)), default=0)
            if through:
                self._store.trim_log(partition, through)

    def _repeat(self, prefix: bytes, before: int, step: Callable[[Transaction], bool]) -> None:
        """In each scope that has a key of an earlier time, until the step finds no more."""
        for partition in self._store.holding(prefix, keys.position(before, 0)):
            with suppress(ScopeMissing):
                self._call.checkpoint()
                while self._writer.apply(partition, BACKGROUND, step):
                    self._call.checkpoint()
