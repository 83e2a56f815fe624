"""Keeps a workspace's files, and their passages, in the store."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import tzinfo

from memgrpc import times
from memgrpc.engine import Transaction, new_record
from memgrpc.engine.kinds import PASSAGE
from memgrpc.engine.orders import KeyOrders
from memgrpc.errors import invalid, quoted
from memgrpc.masking import mask
from memgrpc.services.workspace import links
from memgrpc.services.workspace.documents import parse_document
from memgrpc.services.workspace.file_names import syntax_of
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot
from memgrpc.store.v1.format_pb2 import StoredFile
from memgrpc.text_files import decode
from memgrpc.v1.workspace_pb2 import File, Passage

MOST_WARNINGS = 100
_LONGEST_PATH = 1024
# Raise it when the same bytes come to give other fields. The next sync then reads each file again.
_READER_VERSION = 1


@dataclass
class Parsed:
    """A file, ready to store. With no passages, it could not be read."""

    stored: StoredFile
    text: str = ""
    passages: list[Passage] = field(default_factory=list)
    link_entries: dict[bytes, bytes] = field(default_factory=dict)


def check_path(field: str, path: str) -> None:
    if len(path.encode()) > _LONGEST_PATH or set(path.split("/")) & {"", ".", ".."}:
        raise invalid(field, f"must be a plain relative path, not {quoted(path)}")


def etag_of(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=12).hexdigest()


def unreadable(path: str, cause: Exception) -> Parsed:
    return Parsed(StoredFile(file=File(path=path, warning=f"cannot be read ({cause})")))


def is_outdated(stored: StoredFile, is_pushed: bool) -> bool:
    """Whether it was read in another way than it would be now, as by an earlier release."""
    return bool(stored.file.passage_count) and stored.reader != _reader(stored.file.path, is_pushed)


def _reader(path: str, is_pushed: bool) -> str:
    return f"{syntax_of(path, is_pushed)} {_READER_VERSION}"


def parse_file(
    workspace: str,
    path: str,
    data: bytes,
    modified: int,
    zone: tzinfo,
    is_pushed: bool = True,
    masks: bool = False,
) -> Parsed:
    """Raises ValueError if it is not text. With `masks`, the etag is still of the bytes given."""
    text = mask(decode(data)) if masks else decode(data)
    document = parse_document(path, text, zone, is_pushed)
    front = document.front
    file = File(
        path=path,
        title=document.title,
        aliases=front.aliases,
        tags=front.tags,
        size_bytes=len(data),
        word_count=sum(len(passage.text.split()) for passage in document.passages),
        passage_count=len(document.passages),
        etag=etag_of(data),
        warning=front.warning,
    )
    # A file system can hold a time that no calendar does.
    times.set_time(
        file.event_time, min(max(modified, 0), times.now()) if front.time is None else front.time
    )
    passages = [
        Passage(
            id=_passage_id(path, number),
            workspace=workspace,
            path=path,
            title=file.title,
            headings=section.headings,
            start_line=section.start_line,
            end_line=section.end_line,
            content=section.text,
            aliases=file.aliases,
            tags=file.tags,
            metadata_json=front.metadata_json,
            event_time=file.event_time,
        )
        for number, section in enumerate(document.passages)
    ]
    names = links.other_names(path, [front.title, *front.aliases])
    entries = links.entries_of(path, names, document.links)
    stored = StoredFile(
        file=file, reader=_reader(path, is_pushed), other_names=names, link_keys=list(entries)
    )
    return Parsed(stored, text, passages, entries)


def stored_file(source: Snapshot | Transaction, path: str) -> StoredFile | None:
    stored = source.get(keys.FILES + keys.digest(path))
    return None if stored is None else StoredFile.FromString(stored)


def stored_files(snapshot: Snapshot) -> dict[str, StoredFile]:
    found = (StoredFile.FromString(value) for _, value in snapshot.scan(keys.FILES))
    return {stored.file.path: stored for stored in found}


def path_order() -> KeyOrders:
    return KeyOrders(lambda stored: StoredFile.FromString(stored).file.path.encode())


def stored_text(source: Snapshot | Transaction, path: str) -> str:
    return (source.get(keys.FILE_TEXTS + keys.digest(path)) or b"").decode()


def warnings_of(files: Iterable[StoredFile], others: Iterable[str] = ()) -> list[str]:
    own = (f"{stored.file.path}: {stored.file.warning}" for stored in files if stored.file.warning)
    found = sorted([*others, *own])
    if len(found) > MOST_WARNINGS:
        found[MOST_WARNINGS - 1 :] = [f"and {len(found) - MOST_WARNINGS + 1:,} more warnings"]
    return found


class FileWriter:
    """A passage that was deleted lends its vectors to a new one with the same words.

    So an edit embeds only the passages that it changed, and a move embeds nothing.
    """

    def __init__(self, reuse: bool = True) -> None:
        self._reuse = reuse
        self._vectors: dict[bytes, bytes | None] = {}

    def apply(
        self, transaction: Transaction, removed: Iterable[str], parsed: Iterable[Parsed]
    ) -> None:
        parsed = list(parsed)
        for path in [*removed, *(new.stored.file.path for new in parsed)]:
            self._delete(transaction, path)
        for new in parsed:
            put_record(transaction, new.stored)
            digest = keys.digest(new.stored.file.path)
            transaction.put(keys.FILE_TEXTS + digest, new.text.encode())
            for key, value in new.link_entries.items():
                transaction.put(key + digest, value)
            for passage in new.passages:
                vectors = self._vectors.get(_words(passage)) if self._vectors else None
                transaction.insert(PASSAGE, new_record(passage), vectors)

    def _delete(self, transaction: Transaction, path: str) -> None:
        stored = stored_file(transaction, path)
        if stored is None:
            return
        for number in range(stored.file.passage_count):
            passage = transaction.find(PASSAGE, _passage_id(path, number))
            assert passage
            if self._reuse:
                self._vectors[_words(passage)] = transaction.vectors(PASSAGE, passage)
            transaction.delete(PASSAGE, passage)
        digest = keys.digest(path)
        for key in (keys.FILES, keys.FILE_TEXTS, *stored.link_keys):
            transaction.put(key + digest, None)


def put_record(transaction: Transaction, stored: StoredFile) -> None:
    transaction.put(keys.FILES + keys.digest(stored.file.path), stored.SerializeToString())


def _passage_id(path: str, number: int) -> str:
    return f"{keys.digest(path).hex()}-{number}"


def _words(passage: Passage) -> bytes:
    return keys.digest(f"{PASSAGE.heading(passage)}\0{passage.content}")
