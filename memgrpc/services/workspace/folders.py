"""Finds and reads the notes under a folder, and never leaves it."""

import os
import re
import stat
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from memgrpc.pacing import checkpoint
from memgrpc.services.workspace.file_names import MARKDOWN_SUFFIXES, TEXT_SUFFIXES
from memgrpc.text.globs import glob_pattern
from memgrpc.text_files import decode
from memgrpc.v1 import workspace_pb2 as pb

_SUFFIXES = MARKDOWN_SUFFIXES + TEXT_SUFFIXES
_SKIPPED = ("node_modules", "__pycache__", "site-packages")
_LOGSEQ_BACKUPS = ("/logseq/bak", "/logseq/version-files")
_IGNORE_FILE, _INCLUDE_FILE = ".gitignore", ".memgrpcinclude"
_CLOCK_GRAIN_NS = 2 * 10**9  # FAT's, the coarsest
_RULES_BYTES, _RULES_LINES = 1 << 20, 20_000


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
    skipped: dict["pb.SkipReason", list[str]] = field(default_factory=lambda: defaultdict(list))

    def cannot_read(self, path: str, problem: str) -> None:
        self.warnings.append(f"{path}: {problem}")
        self.skipped[pb.SKIP_REASON_UNREADABLE].append(path)


class _Folder(NamedTuple):
    real_path: str
    prefix: str
    ignore: list["_Rule"]
    include: list["_Rule"]
    is_included: bool  # as a whole


def is_within(path: str, roots: Iterable[str]) -> bool:
    """The path and the roots have had their links resolved."""
    return any(Path(path).is_relative_to(root) for root in roots)


def printable(name: str) -> str:
    """A file name may hold any bytes; those that are not UTF-8 are shown as escapes."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def list_notes(root: str) -> Listing:
    """Raises OSError if the root itself cannot be read."""
    listing, settled = Listing(), time.time_ns() - _CLOCK_GRAIN_NS
    waiting = [_Folder(root, "", [], [], False)]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(folder.real_path) as found:
                entries = list(found)
        except OSError as error:
            if not folder.prefix:
                raise
            listing.unreadable.append(folder.prefix)
            listing.warnings.append(f"{folder.prefix}: cannot be read ({error.strerror})")
            continue
        names = {entry.name for entry in entries}
        ignore, include = (
            _rules(root, folder, name, listing) if name in names else []
            for name in (_IGNORE_FILE, _INCLUDE_FILE)
        )
        folder = folder._replace(ignore=ignore + folder.ignore, include=include + folder.include)
        for entry in entries:
            checkpoint()
            path = folder.prefix + printable(entry.name)
            try:
                if not entry.is_dir():
                    _list_file(root, folder, entry, path, settled, listing)
                elif _is_left_out(path, entry.name, folder):
                    continue
                elif not entry.is_symlink():
                    whole = _matches(path, folder.include, True, folder.is_included)
                    waiting.append(
                        folder._replace(real_path=entry.path, prefix=f"{path}/", is_included=whole)
                    )
                elif not is_within(os.path.realpath(entry.path), [root]):
                    listing.warnings.append(f"{path}/: links out of the folder; not followed")
            except OSError as error:
                listing.cannot_read(path, f"cannot be read ({error.strerror})")
    return listing


def _is_left_out(path: str, name: str, parent: _Folder) -> bool:
    if name.startswith(".") or name in _SKIPPED or f"/{path}".endswith(_LOGSEQ_BACKUPS):
        return True
    return _matches(path, parent.ignore, is_folder=True)


def _list_file(
    root: str, folder: _Folder, entry: os.DirEntry[str], path: str, settled: int, listing: Listing
) -> None:
    is_note = entry.name.lower().endswith(_SUFFIXES)
    # macOS's metadata and Emacs's locks are named like the notes that they belong to.
    if entry.name.startswith(("._", ".#") if is_note else "."):
        return
    if not is_note and not _matches(path, folder.include, otherwise=folder.is_included):
        listing.skipped[pb.SKIP_REASON_OTHER_TYPE].append(path)
    elif _matches(path, folder.ignore):
        listing.skipped[pb.SKIP_REASON_IGNORED].append(path)
    elif entry.is_symlink() and not is_within(os.path.realpath(entry.path), [root]):
        listing.cannot_read(path, "links out of the folder; not followed")
    else:
        facts = entry.stat()
        signature = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
        listing.files[path] = Entry(
            entry.path, signature if facts.st_ctime_ns < settled else "", facts.st_mtime_ns // 1000
        )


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
    """A line of a .gitignore or a .memgrpcinclude."""

    regex: re.Pattern[str]
    says_yes: bool  # unlike a line that begins with !
    folders_only: bool
    prefix_length: int  # of the path of the folder that it is in


def _rules(root: str, folder: _Folder, name: str, listing: Listing) -> list[_Rule]:
    """The last line first, since that wins."""
    try:
        lines = decode(read_note(root, f"{folder.real_path}/{name}", _RULES_BYTES)).split("\n")
        if len(lines) > _RULES_LINES:
            raise ValueError(f"it has more than {_RULES_LINES:,} lines")
    except ValueError as error:
        listing.warnings.append(f"{folder.prefix}{name}: cannot be read ({error})")
        return []
    return list(filter(None, (_rule(line, len(folder.prefix)) for line in reversed(lines))))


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


def _matches(
    path: str, rules: list[_Rule], is_folder: bool = False, otherwise: bool = False
) -> bool:
    """Its folders have been tested already, so a rule counts only if it names the path itself."""
    path += "/"
    for rule in rules:
        if (is_folder or not rule.folders_only) and rule.regex.fullmatch(path, rule.prefix_length):
            return rule.says_yes
    return otherwise
