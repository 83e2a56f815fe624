"""Reading a partition: straight from the database, or from this node's copy."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from memgrpc.store.contract import Head, HistoryTrimmed
from memgrpc.store.lmdb_partition import LmdbPartition
from memgrpc.store.postgres.database import Database, translated

_PAGE = 500
_AFTER_ALL_KEYS = b"\xff" * 500


def heads(database: Database, partitions: list[int]) -> dict[int, Head]:
    rows = database.rows("SELECT * FROM memgrpc.heads WHERE scope = ANY(%s::bigint[])", partitions)
    return dict.fromkeys(partitions, Head()) | {row[0]: database.head(*row[1:]) for row in rows}


def key_range(prefix: bytes, before: bytes | None = None) -> tuple[bytes, bytes]:
    return prefix, prefix + (_AFTER_ALL_KEYS if before is None else before)


class _Logged:
    """A log entry never changes, so it can be read at any time."""

    head: Head
    database: Database
    partition: int

    def changes(self, after: int) -> Iterator[tuple[int, bytes]]:
        if after < self.head.trimmed_through:
            raise HistoryTrimmed
        return self._entries(after)

    def _entries(self, after: int) -> Iterator[tuple[int, bytes]]:
        for first in range(after + 1, self.head.revision + 1, _PAGE):
            last = min(first + _PAGE - 1, self.head.revision)
            rows = self.database.rows(
                "SELECT revision, entry FROM memgrpc.log"
                " WHERE scope = %s AND revision BETWEEN %s AND %s ORDER BY revision",
                *(self.partition, first, last),
            )
            if len(rows) <= last - first:  # trimmed or dropped meanwhile
                raise HistoryTrimmed
            yield from rows


class CopiedSnapshot(_Logged, LmdbPartition):
    def __init__(self, database: Database, transaction: Any, partition: int) -> None:
        LmdbPartition.__init__(self, transaction, partition)
        self.database, self.partition = database, partition


class DirectSnapshot(_Logged):
    """The thread is in a transaction, within which the partition does not change."""

    def __init__(self, database: Database, partition: int) -> None:
        self.database, self.partition = database, partition
        self.head = heads(database, [partition])[partition]
        self._connection = database.pinned
        self._counters: dict[bytes, int] | None = None

    def get(self, key: bytes) -> bytes | None:
        query = "SELECT value FROM memgrpc.data WHERE scope = %s AND key = %s"
        return next((bytes(value) for (value,) in self._rows(query, key)), None)

    def get_each(self, prefix: bytes, rests: Sequence[bytes]) -> list[bytes | None]:
        wanted = [prefix + rest for rest in rests]
        query = "SELECT key, value FROM memgrpc.data WHERE scope = %s AND key = ANY(%s::bytea[])"
        found = {bytes(key): bytes(value) for key, value in self._rows(query, wanted)}
        return list(map(found.get, wanted))

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        low, high = prefix + start, key_range(prefix)[1]
        for turn in count():
            size = min(8 << turn, _PAGE)  # many scans want only their first few
            rows = self._rows(
                "SELECT key, value FROM memgrpc.data"
                " WHERE scope = %s AND key >= %s AND key < %s ORDER BY key LIMIT %s",
                *(low, high, size),
            )
            yield from ((key[len(prefix) :], value) for key, value in rows)
            if len(rows) < size:
                return
            low = rows[-1][0] + b"\0"

    def keys_under(self, prefix: bytes) -> list[bytes]:
        query = "SELECT key FROM memgrpc.data WHERE scope = %s AND key >= %s AND key < %s"
        rows = self._rows(f"{query} ORDER BY key", *key_range(prefix))
        return [key[len(prefix) :] for (key,) in rows]

    def count(self, counter: bytes) -> int:
        return self.counters().get(counter, 0)

    def counters(self) -> dict[bytes, int]:
        if self._counters is None:
            query = "SELECT name, value FROM memgrpc.counters WHERE scope = %s"
            self._counters = dict(self._rows(query))
        return self._counters

    def _rows(self, query: str, *values: Any) -> list[Any]:
        assert self._connection
        with translated():
            return self._connection.execute(
                query, (self.partition, *values), binary=True
            ).fetchall()
