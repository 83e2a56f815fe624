"""Sets aside the one input that a job fails on, or dies on, so that the rest go on.

An input is named by a short key: a record's is its kind's code and its position. A batch that
raises is halved until the input at fault is alone, and that is set aside when it raises twice.
After a death, each input that was under way is tried alone. Only a death during an attempt on one
input counts against it, so a kill in the middle of a backlog condemns nothing.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from google.protobuf.message import DecodeError

from memgrpc import errors, times
from memgrpc.engine import BACKGROUND, Call, Embedding, Kind, ScopeMissing, Transaction, Writer
from memgrpc.engine.kinds import KINDS
from memgrpc.engine.scopes import NOWHERE
from memgrpc.logs import cause_of, log_fault
from memgrpc.maintenance.attempt_notes import AttemptNotes
from memgrpc.models.files import ModelError, TextRefused
from memgrpc.pacing import WAIT_STEP, checkpoint
from memgrpc.store import keys
from memgrpc.store.contract import Conflict
from memgrpc.store.v1.format_pb2 import AttemptNote, Setback
from memgrpc.v1.admin_pb2 import SetAsideItem, SetAsideJob

log = logging.getLogger(__name__)

FILE, IMPORTED = b"\xfe", b"\xff"  # lead the inputs that are not stored records
_KINDS = {kind.code: kind for kind in KINDS}
_STRIKES = 2
_DIED = "the server died twice while it worked on this"
_OUTAGES = (
    *(errors.Unavailable, errors.ResourceExhausted, errors.DeadlineExceeded, errors.Aborted),
    *(errors.Unauthenticated, ModelError, ScopeMissing, Conflict, OSError, CancelledError),
)


def is_outage(error: Exception) -> bool:
    """Whether the failure would have met any other input too."""
    if isinstance(error, RuntimeError):  # a pool that is closed, or a thread that cannot start
        return "shutdown" in str(error) or "new thread" in str(error)
    return isinstance(error, _OUTAGES) and not isinstance(error, TextRefused)


@contextmanager
def checking_the_embedder(embedding: Embedding, call: Call) -> Iterator[None]:
    """Makes a failure an outage if the model fails on harmless text too."""
    try:
        yield
    except Exception as failure:
        if is_outage(failure):
            raise
        try:
            embedding.check_alive(call)
        except Exception as error:
            if is_outage(error):
                raise
            cause = error if isinstance(error, ModelError) else type(error).__name__
            raise ModelError(f"the embedder takes no text at all: {cause}") from None
        raise


def input_of(kind: Kind, position: bytes) -> bytes:
    return bytes([kind.code]) + position


def kind_of(key: bytes) -> Kind | None:
    return _KINDS.get(key[0])


def described(transaction: Transaction, key: bytes) -> SetAsideItem | None:
    """None if the record has gone."""
    kind = _KINDS[key[0]]
    stored = transaction.get(kind.keys.records + key[1:])
    if stored is None:
        return None
    item = SetAsideItem(kind=kind.name)
    with suppress(DecodeError):
        item.record_id = kind.public(kind.message.FromString(stored)).id
    return item


@dataclass
class Work:
    """A job in one scope. Neither function may leave anything half done when it raises."""

    partition: int
    job: SetAsideJob
    run: Callable[[list[bytes]], object]
    # Takes an input out of the job's way, and names it. None says that it has gone or changed.
    put_aside: Callable[[Transaction, bytes], SetAsideItem | None] = described


class Attempts:
    def __init__(self, writer: Writer, notes: AttemptNotes) -> None:
        self._writer, self._notes = writer, notes
        self._retrying = threading.Lock()  # so that no suspect dies of another's fault
        self._deaths: dict[int, list[AttemptNote]] = defaultdict(list)  # not yet in the store
        for note in notes.left():
            if note.partition == NOWHERE and note.time < times.now() - times.DAY:
                notes.remove(note.id)  # an import into a new scope, which nobody sent again
            else:
                self._deaths[note.partition].append(note)

    def record_deaths(self) -> None:
        """So that other nodes know of them. What cannot be stored now is stored by `run`."""
        for partition in self._deaths.keys() - {NOWHERE}:
            with suppress(*_OUTAGES):
                self._record_deaths(partition)

    def died_in_new_scope(self, inputs: Sequence[bytes], create: Callable[[], int]) -> None:
        """If an import of these died before their scope was made, moves that into the scope."""
        for note in list(self._deaths.get(NOWHERE, ())):
            if not set(note.inputs).isdisjoint(inputs):
                self._deaths[create()].append(note)
                with suppress(ValueError):
                    self._deaths[NOWHERE].remove(note)

    def run(self, work: Work, inputs: Sequence[bytes]) -> list[bytes]:
        """Works through them in order, and returns those that are set aside. Outages are raised."""
        setbacks, aside = self.setbacks(work, inputs), []
        for is_known, group in groupby(inputs, setbacks.__contains__):
            if not is_known:
                aside += self._narrow(work, list(group))
                continue
            for key in group:
                if setbacks[key].HasField("item"):
                    aside.append(key)
                elif setbacks[key].deaths >= _STRIKES:
                    aside += self._set_aside(work, key, _DIED)
                else:
                    aside += self._retry(work, key)
        return aside

    def setbacks(self, work: Work, inputs: Sequence[bytes]) -> dict[bytes, Setback]:
        """Of the inputs that are set aside, or were under way at a death."""
        if work.partition != NOWHERE:
            self._record_deaths(work.partition)
        with self._writer.read_partition(work.partition, peek=True) as transaction:
            if next(transaction.snapshot.scan(keys.SETBACKS), None) is None:
                return {}
            found = ((key, transaction.setback(key)) for key in inputs)
            return {key: own for key, own in found if own and own.job == work.job}

    def noted(self, work: Work, inputs: Sequence[bytes]) -> AbstractContextManager[None]:
        note = AttemptNote(partition=work.partition, job=work.job, inputs=inputs, time=times.now())
        return self._notes.kept(note)

    def _narrow(self, work: Work, inputs: list[bytes]) -> list[bytes]:
        for _ in range(_STRIKES if len(inputs) == 1 else 1):
            checkpoint()
            try:
                with self.noted(work, inputs):
                    work.run(inputs)
                return []
            except Exception as error:
                if is_outage(error):
                    raise
                failure = error
        if half := len(inputs) // 2:
            return self._narrow(work, inputs[:half]) + self._narrow(work, inputs[half:])
        checkpoint()  # a server that is stopping fails in many ways
        if isinstance(failure, TextRefused):
            return self._set_aside(work, inputs[0], str(failure))
        log_fault(log, "a job failed twice on one input", failure)
        reason = f"a fault in the server, whose log says more: {cause_of(failure)}"
        return self._set_aside(work, inputs[0], reason)

    def _retry(self, work: Work, key: bytes) -> list[bytes]:
        def acquit(transaction: Transaction) -> None:
            if (setback := transaction.setback(key)) and not setback.HasField("item"):
                transaction.set_setback(key, None)

        with self._only_suspect():
            aside = self._narrow(work, [key])
        self._writer.apply(work.partition, BACKGROUND, acquit)
        return aside

    @contextmanager
    def _only_suspect(self) -> Iterator[None]:
        while not self._retrying.acquire(timeout=WAIT_STEP):
            checkpoint()
        try:
            yield
        finally:
            self._retrying.release()

    def _set_aside(self, work: Work, key: bytes, reason: str) -> list[bytes]:
        def plan(transaction: Transaction) -> SetAsideItem | None:
            if item := work.put_aside(transaction, key):
                item.job, item.reason = work.job, reason
                times.set_time(item.create_time, times.now())
            transaction.set_setback(key, Setback(job=work.job, item=item) if item else None)
            return item

        item = self._writer.apply(work.partition, BACKGROUND, plan, alone=True)
        if item:
            log.warning("one %s is set aside (see `memgrpc aside list`): %s", item.kind, reason)
        return [key] if item else []

    def _record_deaths(self, partition: int) -> None:
        for note in list(self._deaths.get(partition, ())):
            with suppress(ScopeMissing):
                self._writer.apply(partition, BACKGROUND, partial(_count_death, note))
            self._notes.remove(note.id)
        self._deaths.pop(partition, None)


def _count_death(note: AttemptNote, transaction: Transaction) -> None:
    transaction.batch.makes_room = True  # or a full store could never get past it
    for key in note.inputs:
        if (kind := kind_of(key)) and transaction.get(kind.keys.records + key[1:]) is None:
            continue
        setback = transaction.setback(key)
        if not setback or setback.job != note.job:
            setback = Setback(job=note.job)
        if setback.note_id != note.id:  # which this very step, if cut short, may have counted
            setback.note_id = note.id
            setback.deaths += len(note.inputs) == 1
            transaction.set_setback(key, setback)
