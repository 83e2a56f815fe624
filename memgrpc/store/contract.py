"""What every back end provides. tests/store holds the suite that each must pass.

A store is a set of partitions, one for each scope. Nothing spans two of them.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

MAX_KEY_BYTES = 480
DROPPED = -1


class Conflict(Exception):
    """A precondition failed, or the partition was dropped. Read again and retry."""


class HistoryTrimmed(Exception):
    """The log no longer reaches that revision."""


class Head(NamedTuple):
    """Revisions compare only within an epoch, which is 0 until the first commit."""

    epoch: int = 0
    revision: int = 0
    trimmed_through: int = 0


@dataclass
class Batch:
    """Changes that are applied together or not at all, as one revision."""

    writes: dict[bytes, bytes | None] = field(default_factory=dict)  # None deletes
    counts: dict[bytes, int] = field(default_factory=dict)  # added to counters; never conflict
    expected: dict[bytes, bytes | None] = field(default_factory=dict)  # None expects absence
    expected_revision: int | None = None
    log_entry: bytes = b""
    makes_room: bool = False  # and so is taken even by a full store


class Snapshot(Protocol):
    """One partition at one revision. Keep it briefly: it stops space from being reused."""

    head: Head

    def get(self, key: bytes) -> bytes | None: ...

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """In key order from prefix + start: the rest of each key under prefix, and its value."""

    def count(self, counter: bytes) -> int: ...

    def counters(self) -> dict[bytes, int]: ...

    def changes(self, after: int) -> Iterator[tuple[int, bytes]]:
        """Each later revision with its log entry. Raises HistoryTrimmed."""


class Store(Protocol):
    """Writes return once they are durable. Any may raise ResourceExhausted or Unavailable."""

    write_failure: str  # why the latest write failed, if the fault was the store's

    def read(self, partition: int) -> AbstractContextManager[Snapshot]: ...

    def holding(self, prefix: bytes, before: bytes | None = None) -> list[int]:
        """The partitions with a key under prefix, the rest of which is less than `before`."""

    def totals(self, partitions: Sequence[int], counters: Sequence[bytes]) -> dict[bytes, int]:
        """Each counter, summed over the partitions."""

    def size(self) -> int:
        """The bytes in use."""

    def commit(self, partition: int, batch: Batch) -> int:
        """Returns the new revision. Raises Conflict."""

    def trim_log(self, partition: int, through: int) -> None: ...

    def drop(self, partition: int) -> None:
        """Empties a partition for good: its epoch becomes DROPPED, and commits conflict."""

    def close(self) -> None: ...
