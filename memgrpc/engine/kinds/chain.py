"""Finds a memory's past versions by time or by content, without reading the others.

Each past version has three lookup keys under its memory's id. Early releases wrote none, so until
a scope has them all, a transaction first adds those of each memory that it asks about.
"""

from collections.abc import Iterator

from memgrpc import times
from memgrpc.engine.kinds.kind import Kind
from memgrpc.engine.transaction import Transaction, copy_of
from memgrpc.pacing import checkpoint
from memgrpc.store import keys
from memgrpc.times import micros
from memgrpc.v1.memory_pb2 import Memory

_RISING, _FALLING, _BY_CONTENT = b"a", b"d", b"c"
_LAST_NUMBER = 2**31
_MOST_TRIED = 64  # version numbers; a larger count may be only a claim


def order(memory: Memory) -> tuple[int, int]:
    return micros(memory.valid_from), memory.version


def has_expired(memory: Memory) -> bool:
    return memory.HasField("expire_time") and micros(memory.expire_time) <= times.now()


def as_past(memory: Memory) -> Memory:
    past: Memory = copy_of(memory)
    past.id, past.version_count = version_id(memory.id, memory.version), 0
    return past


def version_id(memory_id: str, version: int) -> str:
    """The id that a past version is stored under."""
    return f"{version}:{memory_id}"


def memory_id_of(past_id: str) -> str:
    return past_id.partition(":")[2]


def lookups_of(past: Memory) -> list[bytes]:
    """Each ends with the version's number."""
    own, (begin, version) = keys.digest(memory_id_of(past.id)), order(past)
    said = keys.digest(past.content) + keys.position(micros(past.event_time), version)
    return [
        own + _RISING + keys.position(begin, version),
        own + _FALLING + _falling(begin, version) + version.to_bytes(4, "big"),
        own + _BY_CONTENT + said,
    ]


class Chain:
    """The past versions of one memory, as stored.

    Whatever adds one also rewrites the current version, so reading that guards these ranges.
    """

    def __init__(self, transaction: Transaction, kind: Kind, current: Memory) -> None:
        self._transaction, self._kind, self._current = transaction, kind, current
        self._prefix = kind.keys.lookups + keys.digest(current.id)

    def after(self, position: bytes = b"") -> Iterator[Memory]:
        """Oldest first, beyond the position of an `order`."""
        return self._found(_RISING, position and position + b"\0")

    def later_than(self, version: Memory) -> Iterator[Memory]:
        return self.after(keys.position(*order(version)))

    def just_before(self, version: Memory) -> Memory | None:
        return next(self._found(_FALLING, _falling(*order(version))), None)

    def begun_by(self, moment: int) -> Iterator[Memory]:
        """The latest first."""
        return self._found(_FALLING, _falling(max(moment, -keys.TIME_BIAS), _LAST_NUMBER))

    def numbered(self, number: int) -> Memory | None:
        return self._transaction.find(self._kind, version_id(self._current.id, number))

    def insert(self, past: Memory, vectors: bytes | None) -> None:
        transaction, kind = self._transaction, self._kind
        # Imported and merged memories can share both of the times that place a past version.
        while transaction.get(kind.keys.records + kind.position(past)):
            times.set_time(past.update_time, micros(past.update_time) + 1)
        transaction.insert(kind, past, vectors)

    def saying(self, content: str, event_time: int | None = None) -> Iterator[Memory]:
        then = b"" if event_time is None else keys.position(event_time, 0)[:8]
        return self._found(_BY_CONTENT + keys.digest(content) + then)

    def _found(self, section: bytes, start: bytes = b"") -> Iterator[Memory]:
        if self._current.version_count <= 1:
            return
        self._complete()
        for key in self._transaction.lookups(self._prefix + section, start):
            checkpoint()
            if past := self.numbered(int.from_bytes(key[-4:], "big")):
                yield past

    def _complete(self) -> None:
        transaction, kind, current = self._transaction, self._kind, self._current
        count = transaction.snapshot.count
        if count(kind.keys.lookups) == count(kind.keys.records) or current.id in transaction.mended:
            return
        numbers = list(range(1, min(current.version_count, _MOST_TRIED) + 1))
        if current.version_count > _MOST_TRIED:
            ids = transaction.stored_ids_by_owner(kind).get(current.id, [])
            numbers = [int(past_id.partition(":")[0]) for past_id in ids]
        for past in filter(None, map(self.numbered, numbers)):
            transaction.mend(kind, past)
        transaction.mended.add(current.id)


def _falling(begin: int, version: int) -> bytes:
    return bytes(255 - byte for byte in keys.position(begin, version))
