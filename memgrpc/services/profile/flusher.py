"""Decides when buffers are flushed, and runs the jobs: one at a time for each scope."""

import logging
import threading
from dataclasses import dataclass
from functools import partial

from memgrpc import times
from memgrpc.engine import (
    Call,
    Catalogue,
    Embedding,
    Reader,
    ScopeId,
    ScopeMissing,
    Tasks,
    Transaction,
    Writer,
)
from memgrpc.engine.kinds import BLOB
from memgrpc.errors import DeadlineExceeded, MemgrpcError
from memgrpc.logs import log_fault
from memgrpc.maintenance.attempts import Attempts, Work, described, input_of
from memgrpc.maintenance.background import Background
from memgrpc.maintenance.turns import Turns
from memgrpc.models.files import ModelError
from memgrpc.services.profile.buffer import Buffer
from memgrpc.services.profile.config import Configs
from memgrpc.services.profile.extraction import Extractor
from memgrpc.services.profile.flush import Flush
from memgrpc.services.profile.wording import Wording
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.v1.admin_pb2 import SET_ASIDE_JOB_FLUSH, SetAsideItem

log = logging.getLogger(__name__)

_SHARED_WORKERS, _NAMESPACES_AT_ONCE = 4, 32
_RETRY_AFTER = 60 * times.SECOND


@dataclass
class Flusher:
    settings: Settings
    store: Store
    catalogue: Catalogue
    writer: Writer
    reader: Reader
    embedding: Embedding
    wording: Wording
    tasks: Tasks
    configs: Configs
    extractor: Extractor
    background: Background
    attempts: Attempts

    def __post_init__(self) -> None:
        self._turns = Turns(
            self.tasks, "flush", self._take_turn, _SHARED_WORKERS, _NAMESPACES_AT_ONCE
        )
        self.progress = threading.Condition()  # notified when a job ends

    @property
    def busy(self) -> int:
        return self._turns.busy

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
        self._turns.add(self.catalogue.find(scope), scope.namespace)

    def find_work(self) -> None:
        """Takes up what an earlier run, or another node, left."""
        left = {p for p in self.store.holding(keys.BUFFER) if not self._turns.expects(p)}
        left |= self.background.failing("extraction")  # another node may have mended them
        for partition, namespace in self.catalogue.namespaces(left).items():
            self._turns.add(partition, namespace)

    def tick(self) -> None:
        self._turns.tick()

    def _take_turn(self, partition: int, namespace: str) -> int | None:
        def step(call: Call) -> int | None:
            with self.store.claim(f"flushing {partition}") as is_ours:
                if is_ours:
                    return self._run_job(call, partition, namespace)
            return times.now() + times.SECOND  # to see that the other node has finished

        return self.background.run(partition, "flushing", step, times.now() + _RETRY_AFTER)

    def _run_job(self, call: Call, partition: int, namespace: str) -> int | None:
        """Runs the oldest job, if there is one. Returns when to look again."""

        def plan(transaction: Transaction) -> Buffer:
            buffer = Buffer(transaction)
            due = self.due_time(buffer)
            if due is not None and due <= times.now():
                buffer.start_job()
            return buffer

        buffer = self.writer.apply(partition, call.actor, plan, alone=True)
        if not buffer.running:
            self._note_failure(partition, buffer.last_failure.reason if buffer.last_failure else "")
            return self.due_time(buffer)
        job, config = buffer.running[0], self.configs.of(namespace)
        flush = Flush(
            self.settings,
            self.writer,
            self.reader,
            self.embedding,
            self.wording,
            call,
            partition,
            job,
            config,
        )
        try:
            self._extract(flush, buffer.taken_by(job))
            failure = ""
        except (ScopeMissing, DeadlineExceeded):
            raise
        except Exception as error:
            call.checkpoint()
            known = isinstance(error, ModelError | MemgrpcError)
            failure = str(error) if known else "a fault in the server, whose log says why"
            if isinstance(error, ModelError):
                log.warning("a flush failed, and its chats stay buffered: %s", failure)
            else:
                log_fault(log, "a flush failed, and its chats stay buffered", error)
        self._note_failure(partition, failure)  # health knows before one who waits for the job
        if failure:
            flush.fail(failure)
        with self.progress:
            self.progress.notify_all()
        return 0

    def _extract(self, flush: Flush, positions: list[bytes]) -> None:
        def run(inputs: list[bytes]) -> None:
            flush.run(self.extractor, [key[1:] for key in inputs])

        work = Work(flush.partition, SET_ASIDE_JOB_FLUSH, run, _put_aside)
        inputs = list(map(partial(input_of, BLOB), positions))
        if self.attempts.run(work, inputs) or not inputs:
            run([])  # which ends the job, if it has no blobs left

    def _note_failure(self, partition: int, reason: str) -> None:
        problem = reason and f"profile extraction fails, and chats stay buffered: {reason}"
        self.background.note_failure(partition, "extraction", problem)


def _put_aside(transaction: Transaction, key: bytes) -> SetAsideItem | None:
    buffer = Buffer(transaction)
    if key[1:] not in buffer.blobs:
        return None
    buffer.set_aside(key[1:])
    return described(transaction, key)
