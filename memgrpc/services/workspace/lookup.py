"""Finds files by collection, and by a name that may be inexact."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from memgrpc.errors import invalid, quoted
from memgrpc.search.analyzer import fold
from memgrpc.v1.workspace_pb2 import File

EVERYTHING = "all"


class Collections:
    """Named globs, written as in a .gitignore."""

    def __init__(self, patterns: Mapping[str, tuple[str, ...]]) -> None:
        try:
            self.tests: dict[str, Callable[[str], bool]] = {
                name: lru_cache(100_000)(GitIgnoreSpec.from_lines(lines).match_file)
                for name, lines in patterns.items()
            }
        except ValueError as error:
            raise invalid("collections", f"has a glob that cannot be read: {error}") from None

    def test(self, name: str) -> Callable[[str], bool] | None:
        """None stands for every file."""
        if name in ("", EVERYTHING):
            return None
        if name not in self.tests:
            choices = ", ".join([EVERYTHING, *self.tests])
            hint = "A server reads its settings when it starts; see memgrpc stop"
            raise invalid("collection", f"is {quoted(name)}; choose from {choices}. {hint}")
        return self.tests[name]


def closest_paths(wanted: str, files: Iterable[File]) -> list[str]:
    """The paths that match in the best way that any does, shortest first."""
    wanted = fold(wanted.strip()).removeprefix("./")
    names = {}
    for file in files:
        path = PurePosixPath(fold(file.path))
        names[file.path] = (str(path), path.name, path.stem, fold(file.title))
    close: list[str] = []
    ways: list[Callable[[tuple[str, ...]], bool]] = [
        lambda own: wanted == own[0],
        lambda own: wanted in own,
        lambda own: wanted in own[0],
        lambda own: wanted in own[3],
    ]
    for way in ways:
        if close := [path for path, own in names.items() if way(own)]:
            break
    else:
        if "/" not in wanted:  # a path that does not exist is a mistake, not a misspelling
            # Other digits make another note, such as another day's.
            digits = re.findall(r"\d+", wanted)
            spellings = {
                n for own in names.values() for n in own[1:3] if re.findall(r"\d+", n) == digits
            }
            best = difflib.get_close_matches(wanted, spellings, 1, cutoff=0.8)
            close = [path for path, own in names.items() if best and best[0] in own[1:3]]
    return sorted(close, key=lambda path: (len(path), path))
