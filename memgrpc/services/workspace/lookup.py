"""Finds a file by a name that may be inexact."""

import difflib
import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from pathlib import PurePosixPath

from memgrpc.pacing import checkpoint
from memgrpc.services.workspace.file_names import day_meant
from memgrpc.text.analyzer import fold
from memgrpc.v1.workspace_pb2 import File

# difflib's comparison takes up to cubic time, so it sees only a few names, and short ones.
_LONGEST_MISSPELT, _MOST_COMPARED = 255, 30
_ALIKE = 0.8


def closest_paths(wanted: str, files: Iterable[File]) -> list[str]:
    """The paths that match in the best way that any does, shortest first."""
    wanted = fold(wanted.strip()).removeprefix("./")
    names = {}
    for file in files:
        checkpoint()
        path = PurePosixPath(fold(file.path))
        titles = map(fold, [file.title, *file.aliases])
        names[file.path] = (str(path), path.name, path.stem, *titles)
    close: list[str] = []
    day = day_meant(wanted)
    ways: list[Callable[[tuple[str, ...]], bool]] = [
        lambda own: wanted == own[0],
        lambda own: wanted in own,
        lambda own: wanted in own[0],
        lambda own: wanted in own[3],
        lambda own: day is not None and _is_page_of(day, own[2]),
    ]
    for way in ways:
        if close := [path for path, own in names.items() if way(own)]:
            break
    else:
        # A path that does not exist is a mistake, not a misspelling.
        if "/" not in wanted and len(wanted) <= _LONGEST_MISSPELT:
            # Other digits make another note, such as another day's.
            digits = re.findall(r"\d+", wanted)
            spellings = {
                n for own in names.values() for n in own[1:3] if re.findall(r"\d+", n) == digits
            }
            best = _most_alike(wanted, spellings)
            close = [path for path, own in names.items() if best and best in own[1:3]]
    return sorted(close, key=lambda path: (len(path), path))


def _is_page_of(day: date, name: str) -> bool:
    checkpoint()
    return str(day.year) in name and day_meant(name) == day


def _most_alike(wanted: str, spellings: Iterable[str]) -> str:
    matcher = difflib.SequenceMatcher(b=wanted)

    def scored(names: Iterable[str], measure: Callable[[], float]) -> Iterator[tuple[float, str]]:
        for name in names:
            checkpoint()
            matcher.set_seq1(name)
            if matcher.real_quick_ratio() >= _ALIKE and (score := measure()) >= _ALIKE:
                yield score, name

    likeliest = heapq.nlargest(_MOST_COMPARED, scored(spellings, matcher.quick_ratio))
    return max(scored((name for _, name in likeliest), matcher.ratio), default=(0, ""))[1]
