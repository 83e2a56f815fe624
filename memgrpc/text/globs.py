"""Matches paths against globs that are written as in a .gitignore."""

from collections.abc import Callable
from functools import lru_cache

from pathspec import GitIgnoreSpec


@lru_cache(256)
def glob_test(lines: tuple[str, ...]) -> Callable[[str], bool]:
    """Raises ValueError if a line cannot be read."""
    return lru_cache(100_000)(GitIgnoreSpec.from_lines(lines).match_file)
