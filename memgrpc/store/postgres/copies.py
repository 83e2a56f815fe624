"""This node's copies of the partitions that it serves, so that reading them costs no round trips.

They are a cache, in an LMDB file that has no name and is never synced.
"""

import struct
import tempfile
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import lmdb

from memgrpc.errors import ResourceExhausted
from memgrpc.locks import PartitionLocks
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Head
from memgrpc.store.lmdb_partition import LmdbPartition
from memgrpc.store.lmdb_room import mapped
from memgrpc.store.postgres.database import Database
from memgrpc.store.postgres.snapshots import CopiedSnapshot

_FAR_BEHIND = 5000  # revisions
_MAP_BYTES = 1 << 40
# One statement, so that the head, the counters and the data are of one moment.
_STATE = """
    SELECT 'h', NULL::bytea, int8send(epoch) || int8send(revision) || int8send(trimmed_through)
        FROM memgrpc.heads WHERE scope = %(scope)s
    UNION ALL SELECT 'c', name, int8send(value) FROM memgrpc.counters WHERE scope = %(scope)s
    UNION ALL """
_EVERYTHING = _STATE + "SELECT 'd', key, value FROM memgrpc.data WHERE scope = %(scope)s"
_CHANGED = f"""{_STATE}
    SELECT 'd', k, (SELECT value FROM memgrpc.data WHERE scope = %(scope)s AND key = k) FROM (
        SELECT DISTINCT unnest(keys) k FROM memgrpc.log
        WHERE scope = %(scope)s AND revision > %(after)s
    ) changed"""


class Copies:
    def __init__(self, database: Database, folder: Path, max_bytes: int) -> None:
        self._database, self._max_bytes = database, max_bytes
        with tempfile.TemporaryDirectory(dir=folder) as path:
            self._environment = mapped(Path(path), _MAP_BYTES, sync=False, max_readers=16_384)
        self._heads: OrderedDict[int, Head] = OrderedDict()  # the least recently used first
        self._locks = PartitionLocks()  # held to change a copy

    def __contains__(self, partition: int) -> bool:
        return partition in self._heads

    def partitions(self) -> list[int]:
        return list(self._heads)

    def close(self) -> None:
        self._environment.close()

    @contextmanager
    def read(self, partition: int) -> Iterator[CopiedSnapshot]:
        """If the snapshot has no head, the copy has been evicted."""
        with self._environment.begin() as transaction:
            snapshot = CopiedSnapshot(self._database, transaction, partition)
            try:
                yield snapshot
            finally:
                snapshot.close()

    def reach(self, partition: int, head: Head) -> None:
        """Brings a copy to that head, or past it."""
        if not self._has_reached(partition, head):
            with self._locks[partition].writing():
                if not self._has_reached(partition, head) and not self._follow(partition, head):
                    self._fetch(partition)
            self._make_room(partition)
        with suppress(KeyError):
            self._heads.move_to_end(partition)

    def note_commit(self, partition: int, batch: Batch, revision: int) -> bool:
        """Returns whether the copy is now at that revision."""
        with self._locks[partition].writing():
            own = self._heads.get(partition)
            if not own or own.epoch <= 0 or own.revision != revision - 1:
                return False
            with self._writing(partition) as copy:
                copy.apply(batch)
                copy.set_head(own._replace(revision=revision))
            self._heads[partition] = own._replace(revision=revision)
            return True

    def evict(self, partition: int) -> None:
        with self._locks[partition].writing():
            self._clear(partition)

    def _has_reached(self, partition: int, head: Head) -> bool:
        own = self._heads.get(partition)
        return own is not None and own.epoch == head.epoch and own[1:] >= head[1:]

    def _follow(self, partition: int, wanted: Head) -> bool:
        """Returns False if the log cannot say what has changed."""
        own = self._heads.get(partition)
        if not own or own.epoch != wanted.epoch or wanted.revision - own.revision > _FAR_BEHIND:
            return False
        with self._database.connection() as connection:
            given = {"scope": partition, "after": own.revision}
            rows = connection.execute(_CHANGED, given, binary=True).fetchall()
        head = self._head_in(rows)
        if head.epoch != own.epoch or head.trimmed_through > own.revision:
            return False
        self._store(partition, rows, head)
        return True

    def _fetch(self, partition: int) -> None:
        """In steps, so that other copies need not wait. It has no head until it is whole."""
        self._clear(partition)
        head_rows: list[Any] = []
        try:
            with self._database.connection() as connection:
                stream: Any = connection.cursor().stream(
                    _EVERYTHING, {"scope": partition}, binary=True
                )
                with closing(stream) as found:
                    while rows := list(islice(found, 1000)):
                        head_rows += (row for row in rows if row[0] == "h")
                        self._store(partition, rows, None)
        except BaseException:
            self._clear(partition)
            raise
        self._store(partition, [], self._head_in(head_rows))

    def _head_in(self, rows: list[Any]) -> Head:
        stored = next((value for area, _, value in rows if area == "h"), bytes(24))
        return self._database.head(*struct.unpack(">qqq", stored))

    def _store(self, partition: int, rows: list[Any], head: Head | None) -> None:
        with self._writing(partition) as copy:
            copy.write((key, value) for area, key, value in rows if area == "d")
            copy.set_counters(
                {k: int.from_bytes(v, signed=True) for area, k, v in rows if area == "c"}
            )
            if head:
                copy.set_head(head)
        if head:
            self._heads[partition] = head

    def _clear(self, partition: int) -> None:
        self._heads.pop(partition, None)
        with self._writing(partition) as copy:
            copy.remove_head()
        more = True
        while more:  # in steps, so that other copies need not wait
            with self._writing(partition) as copy:
                more = copy.clear_some() > 0

    def _make_room(self, wanted: int) -> None:
        def is_full() -> bool:
            with self.read(wanted) as snapshot:
                return snapshot.store_bytes() > self._max_bytes

        for partition in self.partitions() if is_full() else ():
            if partition not in (keys.SYSTEM, wanted):
                self.evict(partition)
                if not is_full():
                    return

    @contextmanager
    def _writing(self, partition: int) -> Iterator[LmdbPartition]:
        try:
            with self._environment.begin(write=True) as transaction:
                yield LmdbPartition(transaction, partition)
        except lmdb.Error as error:
            problem = f"this node's cache cannot be written, and its disk may be full: {error}"
            raise ResourceExhausted(problem, reason="STORE_FULL") from None
