"""Finds and reads the notes under a folder, and never leaves it."""

import os
import re
import stat
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from memgrpc.pacing import checkpoint
from memgrpc.services.workspace.documents import MARKDOWN_SUFFIXES, TEXT_SUFFIXES
from memgrpc.text.globs import glob_pattern
from memgrpc.text_files import decode

_SUFFIXES = MARKDOWN_SUFFIXES + TEXT_SUFFIXES
_SKIPPED = ("node_modules", "__pycache__", "site-packages")
_CLOCK_GRAIN_NS = 2 * 10**9  # FAT's, the coarsest
_GITIGNORE_BYTES, _GITIGNORE_LINES = 1 << 20, 20_000


@dataclass
class Entry:
    real_path: str
    signature: str  # empty if the file is so new that it could change and keep it
    modified: int  # in microseconds


@dataclass
class Listing:
    files: dict[str, Entry] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)  # folders, each ending in "/"
    warnings: list[str] = field(default_factory=list)


def is_within(path: str, roots: Iterable[str]) -> bool:
    """The path and the roots have had their links resolved."""
    return any(Path(path).is_relative_to(root) for root in roots)


def printable(name: str) -> str:
    """A file name may hold any bytes; those that are not UTF-8 are shown as escapes."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def list_notes(root: str) -> Listing:
    """Raises OSError if the root itself cannot be read."""
    listing, settled = Listing(), time.time_ns() - _CLOCK_GRAIN_NS
    waiting: list[tuple[str, str, list[_Rule]]] = [(root, "", [])]
    while waiting:
        folder, prefix, rules = waiting.pop()
        try:
            with os.scandir(folder) as found:
                entries = list(found)
            if any(entry.name == ".gitignore" for entry in entries):
                rules = [*_ignore_rules(root, folder, prefix, listing), *rules]
        except OSError as error:
            if not prefix:
                raise
            listing.unreadable.append(prefix)
            listing.warnings.append(f"{prefix}: cannot be read ({error.strerror})")
            continue
        for entry in entries:
            checkpoint()
            path = prefix + printable(entry.name)
            try:
                if entry.is_dir():
                    hidden = entry.name.startswith(".") or entry.name in _SKIPPED
                    if hidden or _is_ignored(path, rules, is_folder=True):
                        continue
                    if not entry.is_symlink():
                        waiting.append((entry.path, f"{path}/", rules))
                    elif not is_within(os.path.realpath(entry.path), [root]):
                        listing.warnings.append(f"{path}/: links out of the folder; not followed")
                elif entry.name.lower().endswith(_SUFFIXES) and not _is_ignored(path, rules):
                    if entry.name.startswith(("._", ".#")):  # macOS's metadata, and Emacs's locks
                        continue
                    if entry.is_symlink() and not is_within(os.path.realpath(entry.path), [root]):
                        listing.warnings.append(f"{path}: links out of the folder; not followed")
                        continue
                    facts = entry.stat()
                    signature = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
                    listing.files[path] = Entry(
                        entry.path,
                        signature if facts.st_ctime_ns < settled else "",
                        facts.st_mtime_ns // 1000,
                    )
            except OSError as error:
                listing.warnings.append(f"{path}: cannot be read ({error.strerror})")
    return listing


def read_note(root: str, path: str, limit: int) -> bytes:
    """Raises ValueError with the reason if it cannot be had."""
    try:
        # Without blocking, in case it is a pipe.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        raise ValueError(error.strerror) from None
    try:
        facts, real = os.fstat(descriptor), os.path.realpath(path)
        # Checked after opening, so that a link swapped in meanwhile is caught too.
        if not is_within(real, [root]) or not os.path.samestat(facts, os.lstat(real)):
            raise ValueError("it links out of the folder")
        if not stat.S_ISREG(facts.st_mode):
            raise ValueError("it is not a regular file")
        if facts.st_size > limit:
            raise ValueError(f"it has {facts.st_size:,} bytes, and max_file_bytes is {limit:,}")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(facts.st_size)
    except OSError as error:
        raise ValueError(error.strerror) from None
    finally:
        os.close(descriptor)


class _Rule(NamedTuple):
    """A line of a .gitignore."""

    regex: re.Pattern[str]
    ignores: bool
    folders_only: bool
    prefix_length: int  # of the path of the folder that it is in


def _ignore_rules(root: str, folder: str, prefix: str, listing: Listing) -> list[_Rule]:
    """The last line first, since that wins."""
    try:
        lines = decode(read_note(root, f"{folder}/.gitignore", _GITIGNORE_BYTES)).split("\n")
        if len(lines) > _GITIGNORE_LINES:
            raise ValueError(f"it has more than {_GITIGNORE_LINES:,} lines")
    except ValueError as error:
        listing.warnings.append(f"{prefix}.gitignore: cannot be read ({error})")
        return []
    return list(filter(None, (_rule(line, len(prefix)) for line in reversed(lines))))


@lru_cache(4096)
def _rule(line: str, prefix_length: int) -> _Rule | None:
    glob = line.rstrip()
    if glob.endswith("\\"):  # it keeps the space that follows it
        glob = line[: len(glob) + 1]
    if not glob or glob.startswith("#"):
        return None
    try:
        regex = glob_pattern(glob.removeprefix("!").removesuffix("/"))
    except re.error:  # git too passes over a line that it cannot read
        return None
    return _Rule(regex, not glob.startswith("!"), glob.endswith("/"), prefix_length)


def _is_ignored(path: str, rules: list[_Rule], is_folder: bool = False) -> bool:
    """Its folders have passed already, so a rule counts only if it names the path itself."""
    path += "/"
    for rule in rules:
        if (is_folder or not rule.folders_only) and rule.regex.fullmatch(path, rule.prefix_length):
            return rule.ignores
    return False
