"""Goes through all scopes for what is due to be deleted."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from memgrpc import times
from memgrpc.engine import BACKGROUND, Call, Catalogue, Writer, replay
from memgrpc.engine.kinds import KINDS
from memgrpc.errors import DeadlineExceeded, Unavailable
from memgrpc.maintenance.attempts import Attempts, Work, input_of
from memgrpc.maintenance.background import Background
from memgrpc.maintenance.retention import Expiry, Retention, kept_for
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.v1.format_pb2 import LogEntry
from memgrpc.v1.admin_pb2 import SET_ASIDE_JOB_EXPIRY, SET_ASIDE_JOB_RETENTION, SetAsideJob

_AT_ONCE = 256


class _Chore(NamedTuple):
    partition: int
    name: str
    steps: Iterator[bool]  # does a little each time that it is asked


class Sweeper:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        catalogue: Catalogue,
        writer: Writer,
        background: Background,
        attempts: Attempts,
    ) -> None:
        self._store, self._catalogue, self._writer = store, catalogue, writer
        self._background, self._attempts, self._call = background, attempts, background.call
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
        try:
            self.empty_retired_scopes()
        finally:
            self._take_turns(list(self._chores()))
            for search in self.searches:
                search()

    def empty_retired_scopes(self, namespace: str | None = None) -> None:
        """If one fails, the others are emptied before that is raised."""
        failure: Exception | None = None
        for partition in self._catalogue.retired(namespace):
            try:
                self._store.drop(partition)
                self.on_emptied(partition)
                self._catalogue.mark_emptied(partition)
            except (Unavailable, DeadlineExceeded):
                raise
            except Exception as error:
                failure = error
        if failure:
            raise failure

    def trim_logs(self) -> None:
        if not self.leads():
            return
        before = times.now() - self._log_age
        self._trim_log(keys.SYSTEM, before, self._call)
        for entry in self._catalogue.entries():
            self._call.checkpoint()
            trim = partial(self._trim_log, entry.partition, before)
            self._background.run(entry.partition, "trimming", trim, None)

    def _trim_log(self, partition: int, before: int, call: Call) -> None:
        with self._store.peek(partition) as snapshot:
            entries = snapshot.changes(snapshot.head.trimmed_through)
            old = takewhile(lambda item: LogEntry.FromString(item[1]).time < before, entries)
            through = max((revision for revision, _ in islice(old, 100_000)), default=0)
        if through:
            self._store.trim_log(partition, through)

    def _chores(self) -> Iterator[_Chore]:
        now = times.now()
        rules: list[tuple[SetAsideJob, str, Expiry]] = [
            (SET_ASIDE_JOB_EXPIRY, "expiry", Expiry(kind, now)) for kind in KINDS if kind.expires
        ]
        for kind, age in self._retention.items():
            rules.append((SET_ASIDE_JOB_RETENTION, "retention", Retention(kind, now - age)))
        for job, name, rule in rules:
            name = f"{name} of {rule.kind.label} records"
            for partition in self._due(name, rule.prefix, rule.before):
                yield _Chore(partition, name, self._delete(partition, job, rule))
        stale, name = now - replay.KEPT_FOR, "deletion of saved replies"
        forget = partial(replay.forget_old_replies, before=stale)
        for partition in self._due(name, keys.REPLAY_TIMES, stale):
            step = partial(self._writer.apply, partition, BACKGROUND, forget)
            yield _Chore(partition, name, iter(step, False))

    def _due(self, name: str, prefix: bytes, before: int) -> set[int]:
        """With those where the chore failed, so that a failure which has passed is forgotten."""
        due = self._store.holding(prefix, keys.position(before, 0))
        return {*due, *self._background.failing(name)}

    def _take_turns(self, chores: list[_Chore]) -> None:
        """Each namespace gets one step in turn, and so does each chore within it."""
        namespaces = self._catalogue.namespaces(chore.partition for chore in chores)
        queues: dict[str, deque[_Chore]] = defaultdict(deque)
        for chore in chores:
            queues[namespaces[chore.partition]].append(chore)
        turns = deque(queues.values())
        while turns:
            self._call.checkpoint()
            queue = turns.popleft()
            chore = queue.popleft()
            if self._background.run(chore.partition, chore.name, partial(_advance, chore), False):
                queue.append(chore)
            if queue:
                turns.append(queue)

    def _delete(self, partition: int, job: SetAsideJob, rule: Expiry) -> Iterator[bool]:
        def delete(inputs: list[bytes]) -> None:
            plan = partial(rule.delete, [key[1:] for key in inputs])
            self._writer.apply(partition, BACKGROUND, plan)

        start = b""
        while True:
            with self._store.peek(partition) as snapshot:
                found = list(islice(rule.candidates(snapshot, start), _AT_ONCE))
            inputs = [input_of(rule.kind, position) for _, position in found if position]
            self._attempts.run(Work(partition, job, delete), inputs)
            if len(found) < _AT_ONCE:
                return
            start = found[-1][0] + b"\0"
            yield True


def _advance(chore: _Chore, call: Call) -> bool:
    return next(chore.steps, False)
