"""Remembers what was worked out from words and paths, apart for each owner of them.

A memo that everyone shared would tell a caller, by its speed, whether anyone else has used a word.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
_Owned: TypeAlias = dict[Callable[[str], Any], "Memo[Any]"]

_MOST_ENTRIES = 150_000  # of all owners together
_ENTRIES_PER_OWNER = 10  # what an owner costs even if it remembers nothing
_current: ContextVar[tuple[_Owned, Callable[[], None]] | None] = ContextVar("memos", default=None)


class Memo(dict[str, T]):
    __slots__ = ("_compute", "_longest", "_on_entry")

    def __init__(
        self, compute: Callable[[str], T], longest: int, on_entry: Callable[[], None] | None = None
    ) -> None:
        self._compute, self._longest, self._on_entry = compute, longest, on_entry

    def __missing__(self, text: str) -> T:
        value = self._compute(text)
        if len(text) <= self._longest:
            if len(self) >= _MOST_ENTRIES:
                self.clear()
            self[text] = value
            if self._on_entry:
                self._on_entry()
        return value


def memo_of(compute: Callable[[str], T], longest: int = 64) -> Memo[T]:
    """The current owner's memo of a function. With no owner it is new, and so the caller's own."""
    current = _current.get()
    if current is None:
        return Memo(compute, longest)
    owned, on_entry = current
    memo = owned.get(compute)
    if memo is None:
        memo = owned[compute] = Memo(compute, longest, on_entry)
    return memo


class Memos:
    """Every owner's memos. Safe between threads, where the count of entries is approximate."""

    def __init__(self) -> None:
        self._owners: dict[Hashable, _Owned] = {}
        self.entry_count = 0

    @contextmanager
    def owned_by(self, owner: Hashable) -> Iterator[None]:
        if owner not in self._owners:
            self._count(_ENTRIES_PER_OWNER)
        before = _current.set((self._owners.setdefault(owner, {}), self._count))
        try:
            yield
        finally:
            _current.reset(before)

    def forget(self) -> None:
        """Work that is under way keeps its memos until it ends."""
        self._owners, self.entry_count = {}, 0

    def _count(self, entries: int = 1) -> None:
        self.entry_count += entries
        if self.entry_count > _MOST_ENTRIES:
            self.forget()
