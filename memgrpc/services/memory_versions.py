"""How a memory's versions follow one another.

Versions are ordered by valid_from, then by number. Each holds until the next begins, and the last
is current. The current one is a MEMORY record, and the others are MEMORY_VERSION records.
"""

from collections.abc import Iterator
from itertools import islice, takewhile

from memgrpc import times
from memgrpc.errors import AlreadyExists, quoted
from memgrpc.search.arrays import Bools
from memgrpc.search.kind import Kind
from memgrpc.search.view import View
from memgrpc.services.core.reader import Source
from memgrpc.services.core.transaction import Transaction, copy_of
from memgrpc.services.kinds import MEMORY, MEMORY_VERSION, version_id
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot
from memgrpc.times import micros
from memgrpc.v1.memory_pb2 import Memory


def order(memory: Memory) -> tuple[int, int]:
    return micros(memory.valid_from), memory.version


def has_expired(memory: Memory) -> bool:
    return memory.HasField("expire_time") and micros(memory.expire_time) <= times.now()


def expired_ids(snapshot: Snapshot, kind: Kind = MEMORY) -> Iterator[str]:
    """The records that have expired but are not yet deleted."""
    now = keys.position(times.now(), 0)
    due = takewhile(lambda item: item[0] < now, snapshot.scan(kind.keys.expiries))
    return (record_id.decode() for _, record_id in due)


def delete_expired(transaction: Transaction) -> bool:
    """Returns whether it found any, in which case there may be more."""
    for memory_id in islice(expired_ids(transaction.snapshot), 1000):
        Versions(transaction).by_id(memory_id)
    for past_id in islice(expired_ids(transaction.snapshot, MEMORY_VERSION), 1000):
        if old := transaction.find(MEMORY_VERSION, past_id):
            transaction.delete(MEMORY_VERSION, old)
    return bool(transaction.batch.writes)


def holding_at(moment: int | None) -> list[Source]:
    """Where to find the versions that held at a time, or the current ones."""
    if moment is None:
        return [Source(MEMORY)]

    def held(view: View) -> Bools:
        mask = (view.time_field("valid_from") <= moment) & (moment < view.time_field("valid_until"))
        if view.kind is MEMORY_VERSION and (gone := list(expired_ids(view.snapshot))):
            owners = view.column("memory id", lambda old: [old.id.partition(":")[2]])
            mask &= ~owners.having(gone, view.size)
        return mask

    return [Source(MEMORY, held), Source(MEMORY_VERSION, held)]


class Versions:
    """The memories of one scope, as a transaction sees them."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def by_id(self, memory_id: str) -> Memory | None:
        """An expired memory is not found, and makes room for another with its id or key."""
        memory: Memory | None = self._transaction.find(MEMORY, memory_id)
        if memory and has_expired(memory):
            self.delete(memory)
            return None
        return memory

    def by_key(self, key: str) -> Memory | None:
        memory_id = self._transaction.get(MEMORY.keys.names + keys.digest(key))
        return self.by_id(memory_id.decode()) if memory_id else None

    def past(self, current: Memory) -> list[Memory]:
        """As stored, oldest first."""
        numbers = (n for n in range(1, current.version_count + 1) if n != current.version)
        found = (self._transaction.find(MEMORY_VERSION, version_id(current.id, n)) for n in numbers)
        return sorted(filter(None, found), key=order)

    def create(self, memory: Memory, vectors: bytes | None, field: str) -> None:
        self.by_id(memory.id)
        self._stamp(memory, version=1)
        self._transaction.insert(MEMORY, memory, vectors, field)
        self._move_key(memory, "")

    def restore(self, memory: Memory, vectors: bytes | None) -> None:
        """Stores an exported memory as it is."""
        memory.ClearField("valid_until")
        self._transaction.insert(MEMORY, memory, vectors)
        self._move_key(memory, "")

    def add(self, current: Memory, new: Memory, vectors: bytes | None, force: bool = False) -> bool:
        """Adds a version, and returns whether it became current. With force, it does."""
        transaction = self._transaction
        new.id = current.id
        new.create_time.CopyFrom(current.create_time)
        self._stamp(new, current.version_count + 1)
        if order(new) < order(current) and not force:
            self._backdate(current, new, vectors)
            return False
        retired = _as_past(current)
        if order(new) < order(current):  # the new version claims their time
            for old in self.past(current):
                self._end_by(old, new)
            retired.valid_from.CopyFrom(new.valid_from)
        retired.valid_until.CopyFrom(new.valid_from)
        transaction.insert(MEMORY_VERSION, retired, transaction.vectors(MEMORY, current))
        transaction.replace(MEMORY, current, new, vectors)
        self._move_key(new, current.key)
        return True

    def delete(self, current: Memory) -> None:
        for old in self.past(current):
            self._transaction.delete(MEMORY_VERSION, old)
        self._transaction.delete(MEMORY, current)
        if current.key:
            self._transaction.put(MEMORY.keys.names + keys.digest(current.key), None)

    def _backdate(self, current: Memory, new: Memory, vectors: bytes | None) -> None:
        transaction, past = self._transaction, self.past(current)
        earlier = [old for old in past if order(old) < order(new)]
        if earlier:
            self._end_by(earlier[-1], new)
        new.valid_until.CopyFrom([*past, current][len(earlier)].valid_from)
        new.version_count = 0
        transaction.insert(MEMORY_VERSION, _as_past(new), vectors)
        counted = copy_of(current)
        counted.version_count = new.version
        counted.key = current.key or new.key
        transaction.replace(MEMORY, current, counted, transaction.vectors(MEMORY, current))
        self._move_key(counted, current.key)

    def _end_by(self, old: Memory, new: Memory) -> None:
        """Cuts a past version's validity off where a new version begins."""
        begin = micros(new.valid_from)
        if micros(old.valid_until) > begin:
            cut = copy_of(old)
            times.set_time(cut.valid_from, min(micros(old.valid_from), begin))
            times.set_time(cut.valid_until, begin)
            vectors = self._transaction.vectors(MEMORY_VERSION, old)
            self._transaction.replace(MEMORY_VERSION, old, cut, vectors)

    def _stamp(self, memory: Memory, version: int) -> None:
        now = micros(memory.create_time) if version == 1 else times.now()
        times.set_time(memory.update_time, now)
        memory.version = memory.version_count = version
        memory.etag, memory.writer = f"{now:x}", self._transaction.actor
        memory.ClearField("valid_until")

    def _move_key(self, memory: Memory, old_key: str) -> None:
        if memory.key == old_key:
            return
        if memory.key:
            if self.by_key(memory.key):
                problem = f"key {quoted(memory.key)} belongs to another memory"
                raise AlreadyExists(problem, field="key")
            self._transaction.put(MEMORY.keys.names + keys.digest(memory.key), memory.id.encode())
        if old_key:
            self._transaction.put(MEMORY.keys.names + keys.digest(old_key), None)


def _as_past(memory: Memory) -> Memory:
    past: Memory = copy_of(memory)
    past.id, past.version_count = version_id(memory.id, memory.version), 0
    return past
