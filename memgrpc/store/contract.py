"""What every back end provides. tests/store holds the suite that each must pass.

A store is a set of partitions, one for each scope. Nothing spans two of them.
"""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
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

    def get_each(self, prefix: bytes, rests: Sequence[bytes]) -> list[bytes | None]:
        """The value under prefix + each rest. It is quickest for keys that lie together."""

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """In key order from prefix + start: the rest of each key under prefix, and its value."""

    def keys_under(self, prefix: bytes) -> list[bytes]:
        """The keys of a whole scan, without the cost of their values."""

    def count(self, counter: bytes) -> int: ...

    def counters(self) -> dict[bytes, int]: ...

    def changes(self, after: int) -> Iterator[tuple[int, bytes]]:
        """Each later revision with its log entry. Raises HistoryTrimmed."""


class Store(Protocol):
    """Writes return once they are durable. Any may raise ResourceExhausted or Unavailable."""

    is_shared: bool  # with other nodes
    # The system partition's head, or None if only a read can tell.
    system_head: Head | None

    @property
    def write_failure(self) -> str:
        """Why writes fail, if the fault is the store's."""

    def read(self, partition: int) -> AbstractContextManager[Snapshot]: ...

    def peek(self, partition: int) -> AbstractContextManager[Snapshot]:
        """The same, for a look at one of many partitions: this node keeps no copy of it."""

    def caught_up(self, partitions: Callable[[], Iterable[int]]) -> AbstractContextManager[None]:
        """Lets this thread's reads of these partitions share one look at the database.

        They then see all that was written before the block began, and the thread's own writes.
        """

    def alone(self, partition: int) -> AbstractContextManager[None]:
        """Holds off other nodes' commits until this thread's next one, or the block's end."""

    def claim(self, work: str, keep: bool = False) -> AbstractContextManager[bool]:
        """Whether no other node is at that work. With keep, it stays this node's while it lives.

        A claim only saves effort, and can be lost in a failover: preconditions keep work safe.
        """

    def heads(self, partitions: Iterable[int]) -> dict[int, Head]:
        """How far each has come, on any node, in one look."""

    def is_dropped(self, partition: int) -> bool:
        """Takes no partition's lock, so a checkpoint may ask it while its thread waits for one."""

    def dropped(self, partitions: Iterable[int]) -> set[int]:
        """Those that any node has dropped, of these and of the ones that the store has cached."""

    def holding(self, prefix: bytes, before: bytes | None = None) -> list[int]:
        """The partitions with a key under prefix, the rest of which is less than `before`."""

    def totals(self, partitions: Sequence[int], counters: Sequence[bytes]) -> dict[bytes, int]:
        """Each counter, summed over the partitions."""

    def size(self) -> int:
        """The bytes in use."""

    def commit(self, partition: int, batch: Batch) -> int:
        """Returns the new revision. Raises Conflict."""

    def load(self, partition: int, source: Snapshot) -> None:
        """Makes a partition, in one step, a copy of another store's: its log and revision too."""

    def trim_log(self, partition: int, through: int) -> None: ...

    def drop(self, partition: int) -> None:
        """Empties a partition for good: its epoch becomes DROPPED, and commits conflict."""

    def close(self) -> None: ...


def new_epoch() -> int:
    return secrets.randbits(62) + 1


def check_keys(batch: Batch) -> None:
    if max(map(len, batch.writes), default=0) > MAX_KEY_BYTES:
        raise ValueError(f"a key is longer than {MAX_KEY_BYTES} bytes")
