"""The store on LMDB, with group commit.

A key is the partition's number (8 bytes), a letter for the area, and the key within that area.
"""

import errno
import queue
import secrets
import shutil
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import lmdb

from memgrpc.errors import FailedPrecondition, MemgrpcError, ResourceExhausted, Unavailable
from memgrpc.store.contract import DROPPED, MAX_KEY_BYTES, Batch, Conflict, Head, HistoryTrimmed
from memgrpc.store.folder import replace_durably

_COUNTERS, _DATA, _HEAD, _LOG = b"c", b"d", b"h", b"l"
_NUMBER = struct.Struct(">q")
_HEAD_VALUE = struct.Struct(">qqq")
_MAX_GROUP = 256
_NO_ROOM = (errno.EDQUOT, errno.EFBIG)
_OPTIONS = {"mode": 0o700, "max_readers": 16_384, "lib_version": 0}
_READ_ALL = """import lmdb, sys
for _ in lmdb.open(sys.argv[1], readonly=True, lock=False).begin().cursor(): pass"""

_Transaction: TypeAlias = Any  # lmdb has no usable type information
_Job: TypeAlias = tuple[int, Callable[["_Partition"], int], Future[int]]


class _Partition:
    """One partition as a transaction sees it. In a read transaction, this is a Snapshot."""

    def __init__(self, transaction: _Transaction, number: int) -> None:
        self._transaction = transaction
        self._prefix = _NUMBER.pack(number)
        self._data = self._prefix + _DATA
        head = transaction.get(self._prefix + _HEAD)
        self.head = Head(*_HEAD_VALUE.unpack(head)) if head else Head()

    def get(self, key: bytes) -> bytes | None:
        value: bytes | None = self._transaction.get(self._data + key)
        return value

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return self._range(self._data + prefix, start)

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
        if (
            head.epoch == DROPPED
            or batch.expected_revision not in (None, head.revision)
            or any(self.get(key) != value for key, value in batch.expected.items())
        ):
            raise Conflict
        put = self._transaction.put
        for key, value in batch.writes.items():
            if value is None:
                self._transaction.delete(self._data + key)
            else:
                put(self._data + key, value)
        for counter, step in batch.counts.items():
            put(self._prefix + _COUNTERS + counter, _NUMBER.pack(self.count(counter) + step))
        revision = head.revision + 1
        put(self._prefix + _LOG + _NUMBER.pack(revision), batch.log_entry)
        epoch = head.epoch or secrets.randbits(62) + 1
        return self._set_head(Head(epoch, revision, head.trimmed_through))

    def trim_log(self, through: int) -> int:
        through = max(self.head.trimmed_through, min(through, self.head.revision))
        for revision in range(self.head.trimmed_through + 1, through + 1):
            self._transaction.delete(self._prefix + _LOG + _NUMBER.pack(revision))
        return self._set_head(self.head._replace(trimmed_through=through))

    def drop(self) -> int:
        # Keys are collected first, because deleting under a moving cursor skips some.
        while keys := [key for key, _ in islice(self._range(self._prefix), 10_000)]:
            for key in keys:
                self._transaction.delete(self._prefix + key)
        return self._set_head(Head(DROPPED))

    def store_bytes(self) -> int:
        pages = self._transaction.stat()
        used = pages["branch_pages"] + pages["leaf_pages"] + pages["overflow_pages"]
        return int(used * pages["psize"])

    def _set_head(self, head: Head) -> int:
        self._transaction.put(self._prefix + _HEAD, _HEAD_VALUE.pack(*head))
        return head.revision

    def _range(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        cursor, length = self._transaction.cursor(), len(prefix)
        # After a failed seek, the cursor would start again at the first key of all.
        if cursor.set_range(prefix + start):
            for key, value in cursor:
                if not key.startswith(prefix):
                    break
                yield key[length:], value


class LmdbStore:
    """The caller holds the data folder's lock, unless it only reads. Options are lmdb.open's."""

    def __init__(self, path: Path, max_bytes: int, **options: bool) -> None:
        self.write_failure = ""
        self._path, self._max_bytes = path, max_bytes
        # The map is larger, because a deletion too must write new pages before it frees old ones.
        self._environment = _open(path, 3 * max_bytes, options)
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._closing = threading.Lock()
        self._closed = False
        self._writer = threading.Thread(target=self._write_forever, name="writer", daemon=True)
        self._writer.start()

    @contextmanager
    def read(self, partition: int) -> Iterator[_Partition]:
        with self._environment.begin() as transaction:
            snapshot = _Partition(transaction, partition)
            try:
                yield snapshot
            finally:
                # A finished transaction keeps its reader slot for as long as it is referred to.
                snapshot._transaction = None

    def holding(self, prefix: bytes, before: bytes | None = None) -> list[int]:
        found, number = [], 0
        with self._environment.begin() as transaction:
            cursor = transaction.cursor()
            while cursor.set_range(start := _NUMBER.pack(number) + _DATA + prefix):
                key = cursor.key()
                if key.startswith(start) and (before is None or key < start + before):
                    found.append(number)
                number = max(number + 1, _NUMBER.unpack_from(key)[0])
        return found

    def totals(self, partitions: Sequence[int], counters: Sequence[bytes]) -> dict[bytes, int]:
        totals = dict.fromkeys(counters, 0)
        with self._environment.begin() as transaction:
            for partition in partitions:
                for name, count in _Partition(transaction, partition).counters().items():
                    if name in totals:
                        totals[name] += count
        return totals

    def size(self) -> int:
        with self.read(0) as snapshot:
            return snapshot.store_bytes()

    def commit(self, partition: int, batch: Batch) -> int:
        if max(map(len, batch.writes), default=0) > MAX_KEY_BYTES:
            raise ValueError(f"a key is longer than {MAX_KEY_BYTES} bytes")

        def change(target: _Partition) -> int:
            revision = target.commit(batch)
            if not batch.makes_room and target.store_bytes() > self._max_bytes:
                raise lmdb.MapFullError
            return revision

        return self._submit(partition, change)

    def trim_log(self, partition: int, through: int) -> None:
        self._submit(partition, lambda target: target.trim_log(through))

    def drop(self, partition: int) -> None:
        self._submit(partition, _Partition.drop)

    def close(self) -> None:
        with self._closing:
            self._closed = True
            self._jobs.put(None)
        self._writer.join()
        self._environment.close()

    def copy_to(self, file: Path) -> None:
        """Writes the store as it is at one moment to a new file, while others go on writing.

        Entry by entry, since LMDB's own copy takes along the unused ends of pages, where deleted
        text can lie.
        """
        size = self._environment.info()["map_size"]
        try:
            copy = lmdb.open(str(file), size, subdir=False, lock=False, sync=False, **_OPTIONS)
            with copy, self._environment.begin() as source:
                entries = iter(source.cursor())
                while some := list(islice(entries, 256)):
                    with copy.begin(write=True) as target:
                        target.cursor().putmulti(some, append=True)
        except lmdb.Error as error:
            file.unlink(missing_ok=True)
            raise FailedPrecondition(
                f"cannot copy the store, which is unchanged: {error}"
            ) from None

    def compact_and_close(self) -> tuple[int, int]:
        """Rewrites the file without its free pages. Returns its size before and after."""
        file, draft = self._path / "data.mdb", self._path / "compacted.mdb"
        before = file.stat().st_size
        draft.unlink(missing_ok=True)
        self.copy_to(draft)
        self.close()
        replace_durably(draft, file)
        return before, file.stat().st_size

    def _submit(self, partition: int, change: Callable[[_Partition], int]) -> int:
        done: Future[int] = Future()
        with self._closing:
            if self._closed:
                raise Unavailable("the server is stopping")
            self._jobs.put((partition, change, done))
        return done.result()

    def _write_forever(self) -> None:
        """Commits whatever is waiting. Work gathers by itself while the disk syncs."""
        while True:
            jobs = [self._jobs.get()]
            while len(jobs) < _MAX_GROUP and not self._jobs.empty():
                jobs.append(self._jobs.get())
            if group := [job for job in jobs if job]:
                self._write(group)
            if None in jobs:
                return
            del jobs, group  # or the last batch would stay in memory while the server idles

    def _write(self, group: list[_Job]) -> None:
        outcomes: list[int | Conflict] = []
        try:
            with self._environment.begin(write=True) as transaction:
                for partition, change, _ in group:
                    try:
                        outcomes.append(change(_Partition(transaction, partition)))
                    except Conflict as conflict:  # raised before anything is written
                        outcomes.append(conflict)
        except Exception as error:
            if len(group) > 1:  # find the culprit, so that its neighbours are stored
                for job in group:
                    self._write([job])
            else:
                group[0][2].set_exception(self._translated(error))
            return
        self.write_failure = ""
        for (_, _, done), outcome in zip(group, outcomes, strict=True):
            if isinstance(outcome, Conflict):
                done.set_exception(outcome)
            else:
                done.set_result(outcome)

    def _is_out_of_room(self, error: Exception) -> bool:
        if isinstance(error, lmdb.DiskError) or getattr(error, "code", 0) in _NO_ROOM:
            return True
        try:  # LMDB reports a write that was cut short as an I/O error
            return shutil.disk_usage(self._path).free < 1 << 20
        except OSError:
            return False

    def _translated(self, error: Exception) -> Exception:
        failure: MemgrpcError
        if isinstance(error, lmdb.MapFullError):
            failure = ResourceExhausted(
                "the store is full: delete records, or raise max_store_bytes", reason="STORE_FULL"
            )
        elif isinstance(error, lmdb.Error) and self._is_out_of_room(error):
            failure = ResourceExhausted("the data folder's disk is full", reason="STORE_FULL")
        elif isinstance(error, lmdb.Error):
            failure = Unavailable(
                f"the store cannot be written, and its disk may be full: {error}",
                reason="STORE_FAILED",
            )
        else:
            return error
        self.write_failure = str(failure)
        return failure


def _open(path: Path, max_bytes: int, options: dict[str, bool]) -> Any:
    try:
        environment = lmdb.open(str(path), map_size=max_bytes, **_OPTIONS | options)
    except lmdb.Error as error:
        raise FailedPrecondition(f"cannot open the store: {error}") from None
    if _is_cut_short(environment, path):
        environment.close()
        raise FailedPrecondition(f"{path / 'data.mdb'} is cut short: restore it from a backup")
    environment.reader_check()  # frees the slots of a process that was killed
    return environment


def _is_cut_short(environment: Any, path: Path) -> bool:
    """Reading past the end of a mapped file kills the process, so another one tries.

    Length alone cannot tell: LMDB does not write final pages that it freed again at once.
    """
    pages = environment.info()["last_pgno"] + 1
    if (path / "data.mdb").stat().st_size >= pages * environment.stat()["psize"]:
        return False
    reading = subprocess.run([sys.executable, "-c", _READ_ALL, path], capture_output=True)
    return reading.returncode != 0
