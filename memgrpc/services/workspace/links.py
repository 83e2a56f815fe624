"""Keeps the links between notes, and finds those that lead to a file.

A link is stored as it was written, under the last name in its target. Which file it leads to is
settled when someone asks. So adding, renaming or deleting a file changes only that file's keys.
"""

import heapq
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from memgrpc.engine.orders import KeyOrders
from memgrpc.pacing import checkpoint
from memgrpc.services.workspace import file_names
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot
from memgrpc.store.v1.format_pb2 import StoredFile, StoredLink, StoredLinks
from memgrpc.text.scanning import normalized

_OPTIONAL_SUFFIXES = file_names.MARKDOWN_SUFFIXES


def other_names(path: str, given: Iterable[str]) -> list[str]:
    """What a link may call a file besides its path: its page's name, and those that it gives."""
    names = (_comparable(name) for name in [file_names.page_name(path), *given] if name)
    return [name for name in dict.fromkeys(names) if name != _last(_comparable(path))]


def entries_of(path: str, names: Iterable[str], links: Iterable[StoredLink]) -> dict[bytes, bytes]:
    """What to store for a file. The digest of its path is to be added to each key."""
    groups: dict[bytes, StoredLinks] = defaultdict(lambda: StoredLinks(path=path))
    for link in links:
        checkpoint()
        link.target = _comparable(link.target)
        groups[keys.LINKS + _digest(link.target)].links.append(link)
    own = {keys.LINK_NAMES + _digest(name): b"" for name in [_comparable(path), *names]}
    return own | {key: group.SerializeToString() for key, group in groups.items()}


def source_order() -> KeyOrders:
    return KeyOrders(lambda stored: StoredLinks.FromString(stored).path.encode())


def links_to(
    snapshot: Snapshot, order: KeyOrders, stored: StoredFile, after: bytes
) -> Iterator[tuple[str, list[StoredLink]]]:
    """Each other file that links to this one, in order of path, with those links."""
    path = stored.file.path
    digests = {_digest(name) for name in [_comparable(path), *stored.other_names]}
    targets = _Targets([stored, *_files_named(snapshot, digests)])
    groups = heapq.merge(*(order.after(snapshot, keys.LINKS + name, after) for name in digests))
    for place, own in groupby(groups, key=lambda group: group[0]):
        source = place.decode()
        folder = _folded(posixpath.dirname(source))
        links = [link for _, group in own for link in StoredLinks.FromString(group).links]
        links = [link for link in links if targets.path_of(link, folder) == path]
        if links and source != path:
            yield source, sorted(links, key=lambda link: link.line)


def _files_named(snapshot: Snapshot, digests: Iterable[bytes]) -> Iterator[StoredFile]:
    for digest in digests:
        for path_digest, _ in snapshot.scan(keys.LINK_NAMES + digest):
            checkpoint()
            if stored := snapshot.get(keys.FILES + path_digest):
                yield StoredFile.FromString(stored)


class _Targets:
    """The files among which a link must choose. Among equals the shortest path wins."""

    def __init__(self, files: list[StoredFile]) -> None:
        self._by_path: dict[str, str] = {}
        self._by_ending: dict[str, str] = {}
        self._by_other_name: dict[str, str] = {}
        for stored in sorted(files, key=lambda own: (len(own.file.path), own.file.path)):
            checkpoint()
            path = stored.file.path
            steps = _comparable(path).split("/")
            self._by_path.setdefault("/".join(steps), path)
            for at in range(len(steps)):
                self._by_ending.setdefault("/".join(steps[at:]), path)
            for name in stored.other_names:
                self._by_other_name.setdefault(name, path)

    def path_of(self, link: StoredLink, folder: str) -> str | None:
        """The folder is that of the file which has the link."""
        target = link.target
        beside = self._by_path.get(posixpath.normpath(posixpath.join(folder, target)).lstrip("/"))
        if target.startswith(("/", "./", "../")):
            return beside
        from_root = self._by_path.get(target)
        exact = (from_root or beside) if link.is_wiki else (beside or from_root)
        return exact or self._by_ending.get(target) or self._by_other_name.get(target)


def _comparable(target: str) -> str:
    """The same for every way to write one path or name."""
    target = _folded(target)
    if target.endswith(_OPTIONAL_SUFFIXES):
        target = target.rpartition(".")[0]
    folder, slash, name = target.rpartition("/")
    if page := file_names.notion_id(name):  # it holds wherever the page has been moved
        return page
    day = file_names.day_meant(name)
    return f"{folder}{slash}{day}" if day else target


def _folded(text: str) -> str:
    """macOS stores an accent apart from its letter, and pasted text has no-break spaces."""
    return normalized("NFC", text.casefold().replace("\xa0", " "))


def _last(target: str) -> str:
    return target.rpartition("/")[2]


def _digest(target: str) -> bytes:
    return keys.digest(_last(target))
