"""Finds a file by a name that may be inexact."""

import difflib
import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from memgrpc.text.analyzer import fold
from memgrpc.v1.workspace_pb2 import File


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
