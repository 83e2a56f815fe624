"""Decides when buffers are flushed, and runs the jobs: one at a time for each scope."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass

from memgrpc import times
from memgrpc.engine import (
    Call,
    Catalogue,
    Embedding,
    ScopeId,
    ScopeMissing,
    Tasks,
    Transaction,
    Writer,
)
from memgrpc.errors import DeadlineExceeded, MemgrpcError
from memgrpc.logs import cause_of, log_fault
from memgrpc.models.files import ModelError
from memgrpc.services.profile.buffer import Buffer
from memgrpc.services.profile.config import Configs
from memgrpc.services.profile.extraction import Extractor
from memgrpc.services.profile.flush import Flush
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import DROPPED, Store

log = logging.getLogger(__name__)

_WORKERS = 4
_RETRY_AFTER = 60 * times.SECOND


@dataclass
class Flusher:
    settings: Settings
    store: Store
    catalogue: Catalogue
    writer: Writer
    embedding: Embedding
    tasks: Tasks
    configs: Configs
    extractor: Extractor

    def __post_init__(self) -> None:
        self._pool = self.tasks.pool("flush", _WORKERS)
        self.progress = threading.Condition()  # notified when a job ends; guards what follows
        self._active: set[int] = set()
        self._failures: dict[int, str] = {}
        self._due: dict[int, tuple[str, int]] = {}  # by partition: its namespace, and when to look

    @property
    def busy(self) -> int:
        return len(self._active)

    def due_time(self, buffer: Buffer) -> int | None:
        """When what waits should be flushed without being asked."""
        settings, waiting = self.settings, buffer.waiting
        if not waiting:
            return None
        if buffer.last_failure:
            return times.micros(buffer.last_failure.end_time) + _RETRY_AFTER
        if sum(blob.token_count for blob in waiting.values()) >= settings.flush_tokens:
            return 0
        latest = keys.time_and_sequence(max(waiting))[1]
        return latest + int(settings.flush_idle_seconds * times.SECOND)

    def attend(self, scope: ScopeId) -> None:
        """Call after any change to a buffer or its jobs."""
        partition = self.catalogue.find(scope)
        with self.progress:
            self._due[partition] = scope.namespace, 0
        self.tick()

    def find_work(self) -> None:
        """Takes up what an earlier run left, and forgets the failures of scopes that are gone."""
        left = {*self.store.holding(keys.BUFFER), *self._failures}
        with self.progress:
            left -= {*self._due, *self._active} - {*self._failures}
        if left:
            namespaces = {e.partition: e.namespace for e in self.catalogue.entries()}
            with self.progress:
                self._due.update({p: (namespaces.get(p, ""), 0) for p in left})
            self.tick()

    def tick(self) -> None:
        now = times.now()
        with self.progress:
            for partition in [p for p, (_, due) in self._due.items() if due <= now]:
                if partition not in self._active:
                    self._active.add(partition)
                    with suppress(RuntimeError):  # closed; the store still has the work
                        self._pool.submit(self._work, partition, self._due.pop(partition)[0])

    def _work(self, partition: int, namespace: str) -> None:
        due: int | None = None
        failure = ""
        try:
            with self.store.claim(f"flushing {partition}") as is_ours:
                due = times.now() + times.SECOND  # to see that the other node has finished
                if is_ours:
                    due, failure = self._run_jobs(partition, namespace)
        except (ScopeMissing, DeadlineExceeded):
            due = None  # erased, or the server is stopping
        except Exception as error:
            log_fault(log, "a flush could not be recorded, and will be tried again", error)
            due, failure = times.now() + _RETRY_AFTER, cause_of(error)
        with self.progress:
            self._active.discard(partition)
            if due is not None:
                self._due.setdefault(partition, (namespace, due))
            self._note_failure(partition, failure)
            self.progress.notify_all()
        self.tick()

    def _run_jobs(self, partition: int, namespace: str) -> tuple[int | None, str]:
        """Returns when to look again, and why the latest job failed."""
        background = self.tasks.call

        def is_wanted() -> bool:  # so that nothing more of an erased user goes to the LLM
            with self.store.peek(partition) as snapshot:
                return background.is_wanted() and snapshot.head.epoch != DROPPED

        call = Call(is_wanted=is_wanted, actor=background.actor)

        def plan(transaction: Transaction) -> Buffer:
            buffer = Buffer(transaction)
            due = self.due_time(buffer)
            if due is not None and due <= times.now():
                buffer.start_job()
            return buffer

        while (buffer := self.writer.apply(partition, call.actor, plan, alone=True)).running:
            call.checkpoint()
            flush = Flush(
                self.settings,
                self.writer,
                self.embedding,
                call,
                partition,
                buffer.running[0],
                self.configs.of(namespace),
            )
            failure = ""
            try:
                flush.run(self.extractor)
            except (ScopeMissing, DeadlineExceeded):
                raise
            except Exception as error:
                known = isinstance(error, ModelError | MemgrpcError)
                failure = str(error) if known else "a fault in the server, whose log says why"
                if isinstance(error, ModelError):
                    log.warning("a flush failed, and its chats stay buffered: %s", failure)
                else:
                    log_fault(log, "a flush failed, and its chats stay buffered", error)
            with self.progress:  # health knows before anyone who waits for the job does
                self._note_failure(partition, failure)
            if failure:
                flush.fail(failure)
            with self.progress:
                self.progress.notify_all()
        return self.due_time(buffer), buffer.last_failure.reason if buffer.last_failure else ""

    def _note_failure(self, partition: int, reason: str) -> None:
        self._failures.pop(partition, None)
        if reason:
            self._failures[partition] = reason
        self.tasks.failures.pop("extraction", None)
        for latest in list(self._failures.values())[-1:]:
            problem = f"profile extraction fails, and chats stay buffered: {latest}"
            self.tasks.failures["extraction"] = problem
