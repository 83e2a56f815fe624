"""Remembers what was worked out from words and paths, apart for each owner of them.

A memo that everyone shared would tell a caller, by its speed, whether anyone else has used a word.
Only the stems of the embedder's vocabulary are shared, since those are known from the start.
"""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
CountEntries: TypeAlias = Callable[[int], None]  # is told how many a memo has gained
_Owner: TypeAlias = tuple[dict[Hashable, Any], CountEntries]

MOST_ENTRIES = 150_000  # of all owners together
_ENTRIES_PER_OWNER = 10  # what an owner costs even if it remembers nothing
_LONGEST_KEY = 64
_current: ContextVar[_Owner | None] = ContextVar("memos", default=None)


class Memo(dict[str, T]):
    __slots__ = ("_compute", "_count_entries", "_longest")

    def __init__(
        self, compute: Callable[[str], T], count_entries: CountEntries, longest: int = _LONGEST_KEY
    ) -> None:
        self._compute, self._count_entries, self._longest = compute, count_entries, longest

    def __missing__(self, text: str) -> T:
        value = self._compute(text)
        if len(text) <= self._longest:
            if len(self) >= MOST_ENTRIES:
                self.clear()
            self[text] = value
            self._count_entries(1)
        return value


def memo_of(compute: Callable[[str], T], longest: int = _LONGEST_KEY) -> Memo[T]:
    """The current owner's memo of a function. With no owner it is new, and so the caller's own."""
    kept, count_entries = _current.get() or ({}, _uncounted)
    memo: Memo[T] | None = kept.get(compute)
    if memo is None:
        memo = kept[compute] = Memo(compute, count_entries, longest)
    return memo


def owned(make: Callable[[CountEntries], T]) -> T:
    """The same for anything else that remembers: `make` is called once for each owner."""
    kept, count_entries = _current.get() or ({}, _uncounted)
    made: T | None = kept.get(make)
    if made is None:
        made = kept[make] = make(count_entries)
    return made


class Memos:
    """Every owner's memos. Safe between threads, where the count of entries is approximate."""

    def __init__(self) -> None:
        self._owners: dict[Hashable, _Owner] = {}
        self.entry_count = 0

    def owned_by(self, owner: Hashable) -> AbstractContextManager[None]:
        known = self._owners.get(owner)
        if known is None:
            self._count(_ENTRIES_PER_OWNER)
            known = self._owners.setdefault(owner, ({}, self._count))
        return _Owning(known)

    def forget(self) -> None:
        """Work that is under way keeps its memos until it ends."""
        self._owners, self.entry_count = {}, 0

    def _count(self, entries: int) -> None:
        self.entry_count += entries
        if self.entry_count > MOST_ENTRIES:
            self.forget()


class _Owning:
    __slots__ = ("_before", "_owner")

    def __init__(self, owner: _Owner) -> None:
        self._owner = owner

    def __enter__(self) -> None:
        self._before = _current.set(self._owner)

    def __exit__(self, *exception: object) -> None:
        _current.reset(self._before)


def _uncounted(entries: int) -> None:
    """A memo with no owner ends with its caller's work."""
