"""What a conversation's last turn read, kept for its next one.

Like an index, it is only a cache, which catches up from the scope's log before it is used.
"""

import threading
from collections import OrderedDict
from typing import NamedTuple

from memgrpc.engine import Transaction
from memgrpc.engine.kinds import ENTRY, MEMORY, MEMORY_VERSION, MESSAGE
from memgrpc.services.recall.contexts import Part
from memgrpc.services.turn.said import Said
from memgrpc.store.contract import HistoryTrimmed, Snapshot
from memgrpc.store.v1.format_pb2 import OPERATION_CREATE, OPERATION_EMBED, LogEntry

_MOST_BYTES = 32 << 20
_BYTES_PER_MESSAGE = 1000  # of its objects, besides its text
_MOST_COMMITS = 64  # past this, reading afresh is quicker
_STANDING_KINDS = (MEMORY.code, MEMORY_VERSION.code, ENTRY.code)


class State(NamedTuple):
    partition: int
    epoch: int
    revision: int


def state_of(transaction: Transaction) -> State:
    return State(transaction.partition, *transaction.snapshot.head[:2])


class Recent(NamedTuple):
    """Read at that state or later. Turns share it, so nothing in it is ever changed."""

    state: State
    latest: list[Said]
    is_whole: bool
    standing: tuple[object, Part] | None  # after the options that it was made with


class RecentTurns:
    def __init__(self) -> None:
        self._lock = threading.Lock()  # guards what follows
        self._kept: OrderedDict[tuple[int, str], tuple[Recent, int]] = OrderedDict()
        self._bytes = 0

    def find(self, transaction: Transaction, conversation_id: str) -> Recent | None:
        state = state_of(transaction)
        with self._lock:
            recent, _ = self._kept.get((state.partition, conversation_id), (None, 0))
        if not recent or recent.state.epoch != state.epoch:
            return None
        if not 0 <= state.revision - recent.state.revision <= _MOST_COMMITS:
            return None
        try:
            return _caught_up(recent, transaction.snapshot, state, conversation_id)
        except HistoryTrimmed:
            return None

    def keep(self, conversation_id: str, recent: Recent) -> None:
        size = _BYTES_PER_MESSAGE * (1 + len(recent.latest))
        size += 3 * sum([said.size for said in recent.latest])  # stored, parsed and compared
        if recent.standing:
            size += sum([record.ByteSize() for record in recent.standing[1].records])
        key = recent.state.partition, conversation_id
        with self._lock:
            self._drop(key)
            if size <= _MOST_BYTES // 8:
                self._kept[key] = recent, size
                self._bytes += size
            while self._bytes > _MOST_BYTES:
                self._drop(next(iter(self._kept)))

    def partitions(self) -> set[int]:
        with self._lock:
            return {partition for partition, _ in self._kept}

    def forget(self, partition: int) -> None:
        with self._lock:
            for key in [key for key in self._kept if key[0] == partition]:
                self._drop(key)

    def _drop(self, key: tuple[int, str]) -> None:
        self._bytes -= self._kept.pop(key, (None, 0))[1]


def _caught_up(recent: Recent, snapshot: Snapshot, state: State, name: str) -> Recent | None:
    """None unless all that has happened to messages is that some were added at the end."""
    latest, standing = list(recent.latest), recent.standing
    for _, entry in snapshot.changes(recent.state.revision):
        changes = LogEntry.FromString(entry).changes
        if len(changes) > _MOST_COMMITS:
            return None
        for change in changes:
            if change.operation == OPERATION_EMBED:
                continue
            if change.kind in _STANDING_KINDS:
                standing = None
            elif change.kind == MESSAGE.code:
                stored = snapshot.get(MESSAGE.keys.records + change.position)
                if change.operation != OPERATION_CREATE or stored is None:
                    return None
                message = MESSAGE.message.FromString(stored)
                if message.conversation_id == name:
                    if latest and change.position <= MESSAGE.position(latest[-1].message):
                        return None
                    latest.append(Said(message))
    return Recent(state, latest, recent.is_whole, standing)
