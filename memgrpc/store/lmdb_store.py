"""The store on LMDB, with group commit."""

import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import lmdb

from memgrpc.errors import FailedPrecondition
from memgrpc.pacing import checkpoint
from memgrpc.store.contract import DROPPED, Batch, Conflict, Head, Snapshot, check_keys
from memgrpc.store.folder import replace_durably, sync_folder
from memgrpc.store.group_commit import GroupCommit, Outcome
from memgrpc.store.keys import SYSTEM
from memgrpc.store.lmdb_partition import LmdbPartition, holding
from memgrpc.store.lmdb_room import Room, mapped

_NOTHING = nullcontext()
_OPTIONS = {"mode": 0o700, "max_readers": 16_384, "lib_version": 0}
_READ_ALL = """import lmdb, sys
for _ in lmdb.open(sys.argv[1], readonly=True, lock=False).begin().cursor(): pass"""

_Change: TypeAlias = tuple[int, Callable[[LmdbPartition], int]]  # a partition, and what to do


class LmdbStore:
    """The caller holds the data folder's lock, unless it only reads. Options are lmdb.open's."""

    is_shared = False

    def __init__(self, path: Path, max_bytes: int, **options: bool) -> None:
        self._path = path
        # The map is larger, because a deletion too must write new pages before it frees old ones.
        self._environment = _open(path, 3 * max_bytes, options)
        self._room = Room(self._environment, path / "data.mdb", max_bytes)
        if not options.get("readonly"):
            self._room.prepare(self.size())
        self._commits = GroupCommit(self._write_group)
        # A store that is only read may be another process's.
        self.system_head = None if options.get("readonly") else self.heads([SYSTEM])[SYSTEM]

    @property
    def write_failure(self) -> str:
        return self._room.failure

    def read(self, partition: int) -> LmdbPartition:
        """Use it in a `with`, which ends its transaction."""
        return LmdbPartition(self._environment.begin(), partition)

    peek = read

    # One process holds this store, so there is nobody to catch up with, hold off or share with.

    def caught_up(self, partitions: Callable[[], Iterable[int]]) -> AbstractContextManager[None]:
        return _NOTHING

    def alone(self, partition: int) -> AbstractContextManager[None]:
        return _NOTHING

    def claim(self, work: str, keep: bool = False) -> AbstractContextManager[bool]:
        return nullcontext(True)

    def heads(self, partitions: Iterable[int]) -> dict[int, Head]:
        with self._environment.begin() as transaction:
            return {p: LmdbPartition(transaction, p).head for p in partitions}

    def is_dropped(self, partition: int) -> bool:
        return bool(self.dropped([partition]))

    def dropped(self, partitions: Iterable[int]) -> set[int]:
        return {p for p, head in self.heads(partitions).items() if head.epoch == DROPPED}

    def holding(self, prefix: bytes, before: bytes | None = None) -> list[int]:
        with self._environment.begin() as transaction:
            return list(holding(transaction, prefix, before))

    def totals(self, partitions: Sequence[int], counters: Sequence[bytes]) -> dict[bytes, int]:
        totals = dict.fromkeys(counters, 0)
        with self._environment.begin() as transaction:
            for partition in partitions:
                for name, count in LmdbPartition(transaction, partition).counters().items():
                    if name in totals:
                        totals[name] += count
        return totals

    def size(self) -> int:
        with self.read(0) as snapshot:
            return snapshot.store_bytes()

    def commit(self, partition: int, batch: Batch) -> int:
        check_keys(batch)

        def change(target: LmdbPartition) -> int:
            revision = target.commit(batch)
            if not batch.makes_room:
                self._room.require(target.store_bytes(), len(batch.writes))
            return revision

        revision = self._submit(partition, change)
        if self._room.failure:
            self._room.note_commit(self.size(), has_grown=not batch.makes_room)
        return revision

    def load(self, partition: int, source: Snapshot) -> None:
        self._submit(partition, lambda target: target.load(source))

    def trim_log(self, partition: int, through: int) -> None:
        self._submit(partition, lambda target: target.trim_log(through))

    def drop(self, partition: int) -> None:
        """In steps, so that others commit in between, and so that each step needs little room."""
        self._submit(partition, lambda target: target.set_head(Head(DROPPED)))
        while self._submit(partition, LmdbPartition.clear_some):
            checkpoint()
        self._room.note_commit(self.size(), has_grown=False)

    def close(self) -> None:
        self._commits.close()
        self._environment.close()

    def copy_to(self, file: Path) -> None:
        """Writes the store as it is at one moment to a new file, while others go on writing.

        Entry by entry, since LMDB's own copy takes along the unused ends of pages, where deleted
        text can lie.
        """
        size = self._environment.info()["map_size"]
        try:
            copy = mapped(file, size, subdir=False, lock=False, sync=False, **_OPTIONS)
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

    def _submit(self, partition: int, change: Callable[[LmdbPartition], int]) -> int:
        return self._commits.submit((partition, change))

    def _write_group(self, group: list[_Change]) -> list[Outcome]:
        if SYSTEM not in dict(group):
            return self._write(group)
        self.system_head = None  # since readers see a commit before it returns
        outcomes = self._write(group)
        with suppress(lmdb.Error):  # then callers read it, and meet the error themselves
            self.system_head = self.heads([SYSTEM])[SYSTEM]
        return outcomes

    def _write(self, group: list[_Change]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        try:
            with self._environment.begin(write=True) as transaction:
                for partition, change in group:
                    try:
                        outcomes.append(change(LmdbPartition(transaction, partition)))
                    except Conflict as conflict:  # raised before anything is written
                        outcomes.append(conflict)
        except Exception as error:
            if len(group) == 1:
                return [self._room.refusal(error, self.size())]
            # Find the culprit, so that its neighbours are stored.
            return [outcome for one in group for outcome in self._write([one])]
        return outcomes


def _open(path: Path, max_bytes: int, options: dict[str, bool]) -> Any:
    try:
        if not options.get("readonly"):
            _settle(path)
        environment = mapped(path, max_bytes, **_OPTIONS | options)
    except (lmdb.Error, OSError) as error:
        raise FailedPrecondition(f"cannot open the store: {error}") from None
    if _is_cut_short(environment, path):
        environment.close()
        raise FailedPrecondition(f"{path / 'data.mdb'} is cut short: restore it from a backup")
    environment.reader_check()  # frees the slots of a process that was killed
    return environment


def _settle(path: Path) -> None:
    """LMDB syncs neither a new file's name nor its first pages, and cannot open half of one."""
    file, draft = path / "data.mdb", path / "new.mdb"
    if file.exists():
        sync_folder(path)  # whoever made it may have been killed before this step
    else:
        path.mkdir(mode=0o700, exist_ok=True)
        draft.unlink(missing_ok=True)
        lmdb.open(str(draft), subdir=False, lock=False, **_OPTIONS).close()
        replace_durably(draft, file)


def _is_cut_short(environment: Any, path: Path) -> bool:
    """Reading past the end of a mapped file kills the process, so another one tries.

    Length alone cannot tell: LMDB does not write final pages that it freed again at once.
    """
    pages = environment.info()["last_pgno"] + 1
    if (path / "data.mdb").stat().st_size >= pages * environment.stat()["psize"]:
        return False
    reading = subprocess.run([sys.executable, "-c", _READ_ALL, path], capture_output=True)
    return reading.returncode != 0
