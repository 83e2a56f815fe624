"""The index of one kind of record in one scope, and how it follows the store's log.

An index numbers its records as rows. Everything else is a part (the postings, the vectors, a
column for each filtered field) that is built when first needed and kept up to date from then on.
"""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Protocol, TypeVar, cast

import numpy as np

from memgrpc.api import Proto
from memgrpc.locks import ReadWriteLock
from memgrpc.search.arrays import Growing, Ints
from memgrpc.search.schema import Schema
from memgrpc.store import keys
from memgrpc.store.contract import HistoryTrimmed, Snapshot
from memgrpc.store.v1 import format_pb2

_ROWS_AT_ONCE = 512
_MAX_PARTS = 40
_CHOSEN = ("metadata ", "dates ")  # parts that callers can make any number of


class Rows:
    """Some rows in rising order, with what the store holds for them."""

    def __init__(self, index: "Index", snapshot: Snapshot, numbers: Ints) -> None:
        self.numbers: list[int] = numbers.tolist()
        self._kind, self._snapshot = index.kind, snapshot
        self._positions = index.positions(numbers)

    @cached_property
    def records(self) -> list[Proto]:
        get, prefix, parse = self._snapshot.get, self._kind.keys.records, self._kind.message
        return [parse.FromString(get(prefix + position)) for position in self._positions]

    @property
    def vectors(self) -> list[bytes | None]:
        get, prefix = self._snapshot.get, self._kind.keys.vectors
        return [get(prefix + position) for position in self._positions]


class Part(Protocol):
    @property
    def nbytes(self) -> int: ...

    def add(self, rows: Rows) -> None: ...

    def remove(self, rows: Ints) -> None:
        """Called for parts with statistics to correct; `Index.live` hides the rows anyway."""
        return


P = TypeVar("P", bound=Part)
VECTORS = "vectors"  # the part that also follows embeddings which arrive late


class Index:
    def __init__(self, partition: int, kind: Schema) -> None:
        self.partition, self.kind = partition, kind
        self.lock = ReadWriteLock()
        self._building = threading.RLock()
        self._clear()

    def _clear(self) -> None:
        self._at = (0, -1)  # epoch and revision
        self.times, self.sequences = Growing(np.int64), Growing(np.int64)
        self.live = Growing(np.bool_)
        self.parts: dict[str, Part] = {}
        self.live_count = 0

    @property
    def nbytes(self) -> int:
        rows = self.times.nbytes + self.sequences.nbytes + self.live.nbytes
        return 4096 + rows + sum(part.nbytes for part in self.parts.values())

    def is_at(self, snapshot: Snapshot) -> bool:
        return self._at == snapshot.head[:2]

    def positions(self, rows: Ints) -> list[bytes]:
        times, sequences = self.times.values[rows].tolist(), self.sequences.values[rows].tolist()
        return list(map(keys.position, times, sequences))

    def part(self, name: str, make: Callable[[], P], snapshot: Snapshot) -> P:
        """The caller holds the read lock, and a snapshot at this index's revision."""
        part = self.parts.get(name)
        if part is None:
            with self._building:
                part = self.parts.get(name)
                if part is None:
                    part = make()
                    for rows in self._batches(snapshot, np.flatnonzero(self.live.values)):
                        part.add(rows)
                    self._keep(name, part)
        return cast(P, part)

    def _keep(self, name: str, part: Part) -> None:
        parts = self.parts | {name: part}  # a new dict, since others may be reading the old one
        if len(parts) > _MAX_PARTS:
            del parts[next(other for other in parts if other.startswith(_CHOSEN))]
        self.parts = parts

    def catch_up(self, snapshot: Snapshot) -> None:
        """Moves to the snapshot's revision. The caller holds the write lock."""
        epoch, revision = self._at
        try:
            if not (epoch == snapshot.head.epoch and 0 <= revision <= snapshot.head.revision):
                raise HistoryTrimmed
            self._at = (0, -1)  # so that a failure half way leads to a rebuild
            self._apply_log(snapshot, revision)
            # Rebuilding is also how the space of deleted rows is taken back.
            stale = len(self.live) > 1.5 * self.live_count + 256
        except HistoryTrimmed:
            stale = True
        if stale:
            self._clear()
            self._append(snapshot, [at for at, _ in snapshot.scan(self.kind.keys.records)])
        self._at = snapshot.head[:2]

    def _apply_log(self, snapshot: Snapshot, after: int) -> None:
        present: dict[bytes, bool] = {}  # whether each changed position now holds a record
        embedded = set()
        for _, entry in snapshot.changes(after):
            for change in format_pb2.LogEntry.FromString(entry).changes:
                if change.kind != self.kind.code:
                    continue
                if change.operation == format_pb2.OPERATION_EMBED:
                    embedded.add(change.position)
                    continue
                if change.old_position:
                    present[change.old_position] = False
                present[change.position] = change.operation != format_pb2.OPERATION_DELETE
        gone = self._find(set(present))
        self.live.values[gone] = False
        self.live_count -= len(gone)
        for part in self.parts.values():
            part.remove(gone)
        if VECTORS in self.parts:
            late = self._find(embedded)
            self.parts[VECTORS].remove(late)
            for rows in self._batches(snapshot, late):
                self.parts[VECTORS].add(rows)
        self._append(snapshot, [position for position, there in present.items() if there])

    def _find(self, positions: set[bytes]) -> Ints:
        """The live rows at these positions."""
        if not positions:
            return np.empty(0, np.int64)
        sequences = [keys.time_and_sequence(position)[1] for position in positions]
        # Most changes are of new or recent records, so this first test leaves few rows.
        rows = np.flatnonzero(self.sequences.values >= min(sequences))
        rows = rows[self.live.values[rows] & np.isin(self.sequences.values[rows], sequences)]
        return np.compress([at in positions for at in self.positions(rows)], rows)

    def _append(self, snapshot: Snapshot, positions: list[bytes]) -> None:
        first = len(self.live)
        pairs = np.frombuffer(b"".join(positions), ">i8").reshape(-1, 2)
        self.times.extend(pairs[:, 0] - keys.TIME_BIAS)
        self.sequences.extend(pairs[:, 1])
        self.live.pad_to(first + len(positions), True)
        self.live_count += len(positions)
        if self.parts:
            for rows in self._batches(snapshot, np.arange(first, len(self.live))):
                for part in self.parts.values():
                    part.add(rows)

    def _batches(self, snapshot: Snapshot, numbers: Ints) -> Iterator[Rows]:
        for start in range(0, len(numbers), _ROWS_AT_ONCE):
            yield Rows(self, snapshot, numbers[start : start + _ROWS_AT_ONCE])
