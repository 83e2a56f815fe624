"""The index of one kind of record in one scope, and how it follows the store's log.

An index numbers its records as rows. Everything else is a part (the postings, the vectors, a
column for each filtered field) that is built when first needed and kept up to date from then on.
A part knows how many rows it covers, so a build that is cut short goes on from there next time.
"""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.locks import ReadWriteLock, holding
from memgrpc.pacing import checkpoint, give_way, working_for
from memgrpc.search.arrays import Growing, Ints
from memgrpc.search.plan import CURRENT_FROM
from memgrpc.search.schema import Schema
from memgrpc.store import keys
from memgrpc.store._fields import texts_of
from memgrpc.store.contract import HistoryTrimmed, Snapshot
from memgrpc.store.v1 import format_pb2

_ROWS_AT_ONCE = 512
_CHOSEN = ("metadata ", "dates ")  # parts that callers can make any number of
_MOST_CHOSEN = 160  # enough for two filters on as many keys as are allowed


class Rows:
    """Some rows in rising order, with what the store holds for them."""

    def __init__(self, index: "Index", snapshot: Snapshot, numbers: Ints) -> None:
        self.numbers: list[int] = numbers.tolist()
        self._kind, self._snapshot = index.kind, snapshot
        self._positions = index.positions(numbers)

    @cached_property
    def _stored(self) -> list[bytes]:
        return cast(list[bytes], self._snapshot.get_each(self._kind.keys.records, self._positions))

    @cached_property
    def records(self) -> list[Proto]:
        return list(map(self._kind.message.FromString, self._stored))

    def texts(self, field: str) -> list[str]:
        """One text field of each record, for a part that needs no other."""
        return texts_of(self._stored, self._kind.message.DESCRIPTOR.fields_by_name[field].number)

    @cached_property
    def metadata(self) -> list[Any]:
        parsed = []
        for record in self.records:
            give_way()
            parsed.append(json.loads(record.metadata_json or "{}"))
        return parsed

    @property
    def vectors(self) -> list[bytes | None]:
        return self._snapshot.get_each(self._kind.keys.vectors, self._positions)


class Part(Protocol):
    @property
    def nbytes(self) -> int: ...

    def add(self, rows: Rows) -> None: ...

    def remove(self, rows: Ints) -> None:
        """Called for parts with statistics to correct; `Index.live` hides the rows anyway."""
        return


P = TypeVar("P", bound=Part)
VECTORS = "vectors"  # the part that also follows embeddings which arrive late


@dataclass(slots=True)
class Built:
    part: Part
    covered: int = 0  # it has every live row before this one, and no other


class Index:
    def __init__(self, partition: int, kind: Schema) -> None:
        self.partition, self.kind = partition, kind
        self.lock = ReadWriteLock()
        self._building = threading.RLock()
        self.size_is_stale = True  # set by whatever may have changed nbytes
        self._clear()

    def _clear(self) -> None:
        self._at = (0, -1)  # epoch and revision
        self.times, self.sequences = Growing(np.int64), Growing(np.int64)
        self.live = Growing(np.bool_)
        # Other threads may be reading these two, so they are replaced and never changed.
        self.parts: dict[str, Built] = {}
        self.ahead: list[tuple[str, Any]] = []  # what listing has read ahead, for each walk
        self.live_count = 0
        self.has_timed = False  # some record of the scope goes by the clock
        self.pending_count = 0  # of the records that wait to be embedded
        self._first_expiry: int | None = None
        self.shares_sequences = False  # as only imported records do

    @property
    def nbytes(self) -> int:
        rows = self.times.nbytes + self.sequences.nbytes + self.live.nbytes
        ahead = sum(len(walk) + stretch.nbytes for walk, stretch in self.ahead)
        return 4096 + rows + ahead + sum(built.part.nbytes for built in self.parts.values())

    @property
    def has_expired(self) -> bool:
        """Whether some record has expired, and is not yet deleted."""
        return self._first_expiry is not None and self._first_expiry <= times.now()

    def is_at(self, snapshot: Snapshot) -> bool:
        return self._at == snapshot.head[:2]

    def positions(self, rows: Ints) -> list[bytes]:
        pairs = np.empty((len(rows), 2), ">i8")
        pairs[:, 0] = self.times.values[rows] + keys.TIME_BIAS
        pairs[:, 1] = self.sequences.values[rows]
        return cast(list[bytes], pairs.view(f"V{keys.POSITION_BYTES}").ravel().tolist())

    def part(self, name: str, make: Callable[[], P], snapshot: Snapshot) -> P:
        """The caller holds the read lock, and a snapshot at this index's revision."""
        built = self.parts.get(name)
        if built and built.covered == len(self.live):
            return cast(P, built.part)
        return self.several_parts({name: make}, snapshot)[name]

    def several_parts(
        self, makers: Mapping[str, Callable[[], P]], snapshot: Snapshot
    ) -> dict[str, P]:
        """Like `part`, with one reading of the records for all that are not built."""
        known = self.parts
        if not all(name in known and known[name].covered == len(self.live) for name in makers):
            with holding(self._building):
                known = {name: self.parts.get(name) or Built(makers[name]()) for name in makers}
                parts = {name: built for name, built in self.parts.items() if name not in known}
                parts |= known
                for name in [name for name in parts if name.startswith(_CHOSEN)][:-_MOST_CHOSEN]:
                    del parts[name]
                self.parts = parts
                try:
                    self._fill(snapshot, known)
                finally:
                    self.size_is_stale = True
        return {name: cast(P, known[name].part) for name in makers}

    def _fill(self, snapshot: Snapshot, parts: dict[str, Built]) -> None:
        """Each call makes some headway, however little time its caller has."""
        size = len(self.live)
        while (start := min((built.covered for built in parts.values()), default=size)) < size:
            further = (built.covered for built in parts.values() if built.covered > start)
            end = min(start + _ROWS_AT_ONCE, size, *further)
            rows = Rows(self, snapshot, start + np.flatnonzero(self.live.values[start:end]))
            for name, built in parts.items():
                if built.covered == start:
                    self._add(name, built.part, rows)
                    built.covered = end
                    give_way()
            if end < size:
                checkpoint()

    def _add(self, name: str, part: Part, rows: Rows) -> None:
        try:
            with working_for(_nobody):
                if rows.numbers:
                    part.add(rows)
        except BaseException:  # it may have some of the rows
            self.parts = {other: built for other, built in self.parts.items() if other != name}
            raise

    def catch_up(self, snapshot: Snapshot) -> None:
        """Moves to the snapshot's revision. The caller holds the write lock."""
        size, self.ahead, self.size_is_stale = len(self.live), [], True
        with working_for(_nobody):
            self._move_rows(snapshot)
        # The parts that most reads need share one reading of the new records.
        usual = {name: built for name, built in self.parts.items() if not name.startswith(_CHOSEN)}
        self._fill(snapshot, {name: b for name, b in usual.items() if b.covered == size})

    def _move_rows(self, snapshot: Snapshot) -> None:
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
            self._append(snapshot.keys_under(self.kind.keys.records))
            self.shares_sequences = not np.diff(np.sort(self.sequences.values)).all()
        # These change only with the revision, so no read need ask the store for them.
        self.has_timed = CURRENT_FROM in self.kind.numbers and snapshot.count(keys.TIMED) > 0
        self.pending_count = snapshot.count(self.kind.keys.pending)
        self._first_expiry = self.kind.first_expiry(snapshot)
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
        if not present and not embedded:  # the commits were of other kinds
            return
        gone = self.rows_at(set(present))
        self.live.values[gone] = False
        self.live_count -= len(gone)
        for built in self.parts.values():
            built.part.remove(gone[gone < built.covered])
        if vectors := self.parts.get(VECTORS):
            late = self.rows_at(embedded)
            late = late[late < vectors.covered]
            vectors.part.remove(late)
            for rows in self._batches(snapshot, late):
                vectors.part.add(rows)
        self._append([position for position, there in present.items() if there])

    def rows_at(self, positions: set[bytes]) -> Ints:
        """The live rows at these positions."""
        if not positions:
            return np.empty(0, np.int64)
        sequences = [keys.time_and_sequence(position)[1] for position in positions]
        # Most changes are of new or recent records, so this first test leaves few rows.
        rows = np.flatnonzero(self.sequences.values >= min(sequences))
        if not len(rows):
            return rows
        rows = rows[self.live.values[rows]]
        if len(rows) > 4 * len(positions):  # or else looking each one up is quicker
            rows = rows[np.isin(self.sequences.values[rows], sequences)]
        return np.compress([at in positions for at in self.positions(rows)], rows)

    def _append(self, positions: list[bytes]) -> None:
        first = len(self.live)
        pairs = np.frombuffer(b"".join(positions), ">i8").reshape(-1, 2)
        self.times.extend(pairs[:, 0] - keys.TIME_BIAS)
        self.sequences.extend(pairs[:, 1])
        self.live.pad_to(first + len(positions), True)
        self.live_count += len(positions)

    def _batches(self, snapshot: Snapshot, numbers: Ints) -> Iterator[Rows]:
        for start in range(0, len(numbers), _ROWS_AT_ONCE):
            yield Rows(self, snapshot, numbers[start : start + _ROWS_AT_ONCE])


def _nobody() -> None:
    """The caller of a step that must not stop half way, since all later callers need it."""
