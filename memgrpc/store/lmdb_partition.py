"""How a partition is laid out in LMDB.

A key is the partition's number (8 bytes), a letter for the area, and the key within that area.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from memgrpc.store.contract import (
    DROPPED,
    Batch,
    Conflict,
    Head,
    HistoryTrimmed,
    Snapshot,
    new_epoch,
)

_COUNTERS, _DATA, _HEAD, _LOG, _VOID = b"c", b"d", b"h", b"l", b"-"
_CLEARED_AT_ONCE = 1000
_NUMBER = struct.Struct(">q")
_HEAD_VALUE = struct.Struct(">qqq")


class LmdbPartition:
    """One partition as a transaction sees it. In a read transaction, this is a Snapshot."""

    def __init__(self, transaction: Any, number: int) -> None:
        self._transaction = transaction
        self._own = _NUMBER.pack(number)
        head = transaction.get(self._own + _HEAD)
        self.has_head = head is not None
        self.head = Head(*_HEAD_VALUE.unpack(head)) if head else Head()
        # A dropped partition reads as empty, even while it is being cleared.
        self._prefix = self._own + _VOID if self.head.epoch == DROPPED else self._own
        self._data = self._prefix + _DATA

    def __enter__(self) -> "LmdbPartition":
        return self

    def __exit__(self, *exception: object) -> None:
        self._transaction.abort()
        self.close()

    def get(self, key: bytes) -> bytes | None:
        value: bytes | None = self._transaction.get(self._data + key)
        return value

    def get_each(self, prefix: bytes, rests: Sequence[bytes]) -> list[bytes | None]:
        # A cursor looks in the page where it stands before it descends the tree.
        whole = self._data + prefix
        return list(map(self._transaction.cursor().get, [whole + rest for rest in rests]))

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return self._range(self._data + prefix, start)

    def keys_under(self, prefix: bytes) -> list[bytes]:
        whole, cursor = self._data + prefix, self._transaction.cursor()
        if not cursor.set_range(whole):
            return []
        length, beyond = len(whole), whole + b"\xff" * 512  # longer than LMDB's longest key
        return [key[length:] for key in takewhile(beyond.__gt__, cursor.iternext(values=False))]

    def count(self, counter: bytes) -> int:
        value = self._transaction.get(self._prefix + _COUNTERS + counter)
        return int(_NUMBER.unpack(value)[0]) if value else 0

    def counters(self) -> dict[bytes, int]:
        found = self._range(self._prefix + _COUNTERS)
        return {name: _NUMBER.unpack(value)[0] for name, value in found}

    def changes(self, after: int) -> Iterator[tuple[int, bytes]]:
        if after < self.head.trimmed_through:
            raise HistoryTrimmed
        entries = self._range(self._prefix + _LOG, _NUMBER.pack(after + 1))
        return ((_NUMBER.unpack(key)[0], entry) for key, entry in entries)

    def commit(self, batch: Batch) -> int:
        head = self.head
        if head.epoch == DROPPED or batch.expected_revision not in (None, head.revision):
            raise Conflict
        for key, value in batch.expected.items():
            if self.get(key) != value:
                raise Conflict
        self.apply(batch)
        revision = head.revision + 1
        self._transaction.put(self._prefix + _LOG + _NUMBER.pack(revision), batch.log_entry)
        return self.set_head(Head(head.epoch or new_epoch(), revision, head.trimmed_through))

    def apply(self, batch: Batch) -> None:
        self.write(sorted(batch.writes.items()))  # in order, a page that is emptied is used again
        self.set_counters({name: self.count(name) + step for name, step in batch.counts.items()})

    def write(self, items: Iterable[tuple[bytes, bytes | None]]) -> None:
        put, delete, data = self._transaction.put, self._transaction.delete, self._data
        for key, value in items:
            if value is None:
                delete(data + key)
            else:
                put(data + key, value)

    def set_counters(self, counts: dict[bytes, int]) -> None:
        for name, count in counts.items():
            self._transaction.put(self._prefix + _COUNTERS + name, _NUMBER.pack(count))

    def load(self, source: Snapshot) -> int:
        self.remove_head()
        while self.clear_some():
            pass
        self.write(source.scan(b""))
        self.set_counters(source.counters())
        for revision, entry in source.changes(source.head.trimmed_through):
            self._transaction.put(self._prefix + _LOG + _NUMBER.pack(revision), entry)
        return self.set_head(source.head._replace(epoch=new_epoch()))

    def trim_log(self, through: int) -> int:
        through = max(self.head.trimmed_through, min(through, self.head.revision))
        for revision in range(self.head.trimmed_through + 1, through + 1):
            self._transaction.delete(self._prefix + _LOG + _NUMBER.pack(revision))
        return self.set_head(self.head._replace(trimmed_through=through))

    def clear_some(self) -> int:
        """Deletes some of its keys, but not its head, and returns how many."""
        # Keys are collected first, because deleting under a moving cursor skips some.
        found = (key for key, _ in self._range(self._own) if key != _HEAD)
        keys = list(islice(found, _CLEARED_AT_ONCE))
        for key in keys:
            self._transaction.delete(self._own + key)
        return len(keys)

    def remove_head(self) -> None:
        self._transaction.delete(self._own + _HEAD)
        self._prefix, self._data = self._own, self._own + _DATA

    def close(self) -> None:
        """A finished transaction keeps its reader slot for as long as it is referred to."""
        self._transaction = None

    def store_bytes(self) -> int:
        pages = self._transaction.stat()
        used = pages["branch_pages"] + pages["leaf_pages"] + pages["overflow_pages"]
        return int(used * pages["psize"])

    def set_head(self, head: Head) -> int:
        self._transaction.put(self._own + _HEAD, _HEAD_VALUE.pack(*head))
        return head.revision

    def _range(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        cursor, length = self._transaction.cursor(), len(prefix)
        # After a failed seek, the cursor would start again at the first key of all.
        if cursor.set_range(prefix + start):
            for key, value in cursor:
                if not key.startswith(prefix):
                    break
                yield key[length:], value


def holding(transaction: Any, prefix: bytes, before: bytes | None) -> Iterator[int]:
    number, cursor = 0, transaction.cursor()
    while cursor.set_range(start := _NUMBER.pack(number) + _DATA + prefix):
        key = cursor.key()
        if key.startswith(start) and (before is None or key < start + before):
            yield number
        number = max(number + 1, _NUMBER.unpack_from(key)[0])
