"""Makes a workspace mirror its folder. A rescan is the only source of truth, also for watching."""

import heapq
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeGuard

from memgrpc import times
from memgrpc.engine import Call, Transaction, Writer
from memgrpc.maintenance.attempts import FILE, Attempts, Work
from memgrpc.services.workspace import files
from memgrpc.services.workspace.files import FileWriter, Parsed
from memgrpc.services.workspace.folders import Entry, Listing, list_notes, read_note
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import Setback, StoredFile
from memgrpc.v1.admin_pb2 import SET_ASIDE_JOB_SYNC, SetAsideItem
from memgrpc.v1.workspace_pb2 import (
    SKIP_REASON_UNREADABLE,
    File,
    SkippedFiles,
    SyncResult,
    Workspace,
)

_BATCH_BYTES = 4 << 20
_MOST_EXAMPLES = 3
_SET_ASIDE = "is set aside, since indexing it failed twice; see `memgrpc aside list`"


class _Read(NamedTuple):
    """A file whose bytes are new."""

    path: str
    entry: Entry
    data: bytes
    etag: str


class Sync:
    """One run. The caller sees to it that no other runs on the same workspace."""

    def __init__(
        self,
        settings: Settings,
        writer: Writer,
        attempts: Attempts,
        call: Call,
        partition: int,
        workspace: Workspace,
        force: bool,
    ) -> None:
        self._settings, self._call, self._partition = settings, call, partition
        self._workspace, self._force = workspace, force
        self._writer, self._files, self._result = writer, FileWriter(reuse=not force), SyncResult()
        self._removed: list[str] = []
        self._attempts = attempts
        self._fresh: dict[bytes, _Read] = {}
        self._unreadable: list[Parsed] = []
        self._touched: list[StoredFile] = []  # the same bytes under a new signature
        with writer.read_partition(partition) as transaction:
            self._known = files.stored_files(transaction.snapshot)
            self._identity = transaction.get(keys.FOLDER_IDENTITY)
            self._had_setbacks = any(transaction.snapshot.scan(keys.SETBACKS + FILE))

    def run(self) -> SyncResult:
        folder = self._workspace.folder
        if not folder:
            self._renew_pushed()
            return SyncResult()
        try:
            listing = self._list(folder)
        except OSError as error:
            problem = f"{folder} cannot be read ({error.strerror}); its index is kept as it was"
            return SyncResult(warnings=[problem])
        kept = tuple(listing.unreadable)
        self._removed = [
            p for p in self._known if p not in listing.files and not p.startswith(kept)
        ]
        self._result.removed_count = len(self._removed)
        for path in self._removed:
            del self._known[path]
        size = 0
        for path, entry in listing.files.items():
            known = self._known.get(path)
            if self._may_keep(known) and entry.signature and known.signature == entry.signature:
                self._result.unchanged_count += 1
                continue
            self._call.checkpoint()
            size += self._read(path, entry, known)
            if size > _BATCH_BYTES:
                size = 0
                self._commit()
        self._commit()
        if self._had_setbacks:
            self._write(self._forget_setbacks)
        self._result.warnings.extend(files.warnings_of(self._known.values(), listing.warnings))
        self._note_skipped(listing)
        return self._result

    def _may_keep(self, known: StoredFile | None) -> TypeGuard[StoredFile]:
        """If its bytes are the same."""
        return not (known is None or self._force or files.is_outdated(known, is_pushed=False))

    def _note_skipped(self, listing: Listing) -> None:
        unread = [path for path in listing.files if not self._known[path].file.passage_count]
        listing.skipped[SKIP_REASON_UNREADABLE] += unread
        for reason, paths in sorted(listing.skipped.items()):
            if paths:
                examples = heapq.nsmallest(_MOST_EXAMPLES, paths)
                own = SkippedFiles(reason=reason, count=len(paths), example_paths=examples)
                self._result.skipped.append(own)
                self._result.skipped_count += len(paths)

    def _renew_pushed(self) -> None:
        """Reads again, from their stored text, the files that an earlier release read."""
        batch: list[Parsed] = []
        size = 0
        due = [own.file for own in self._known.values() if files.is_outdated(own, is_pushed=True)]
        for file in due:
            self._call.checkpoint()
            with self._writer.read_partition(self._partition) as transaction:
                data = files.stored_text(transaction, file.path).encode()
            name, moment = self._workspace.name, times.micros(file.event_time)
            parsed = files.parse_file(name, file.path, data, moment, self._settings.zone)
            parsed.stored.file.etag, parsed.stored.file.size_bytes = file.etag, file.size_bytes
            batch.append(parsed)
            size += len(data)
            if size > _BATCH_BYTES or file is due[-1]:
                self._store(batch, with_rest=False)
                batch, size = [], 0

    def _list(self, folder: str) -> Listing:
        if os.path.realpath(folder) != folder:
            raise OSError(0, "it has become a link to somewhere else")
        listing, facts = list_notes(folder), Path(folder).stat()
        identity = f"{facts.st_dev} {facts.st_ino}".encode()
        if identity != self._identity:
            # A disk that is not mounted leaves another, empty folder in its place.
            if self._known and not any(Path(folder).iterdir()):
                raise OSError(0, "an empty folder has taken its place")
            self._write(lambda transaction: transaction.put(keys.FOLDER_IDENTITY, identity))
        return listing

    def _read(self, path: str, entry: Entry, known: StoredFile | None) -> int:
        """Returns how many bytes it adds to the batch."""
        try:
            data = read_note(self._workspace.folder, entry.real_path, self._settings.max_file_bytes)
        except ValueError as error:
            self._unreadable.append(files.unreadable(path, error))
            return 0  # with no signature, since the cause may pass while the file stays as it is
        etag = files.etag_of(data)
        if not self._may_keep(known) or known.file.etag != etag:
            self._fresh[_input_of(path, etag)] = _Read(path, entry, data, etag)
            return len(data)
        self._result.unchanged_count += 1
        if known.signature != entry.signature:
            known.signature = entry.signature
            self._touched.append(known)
        return 0

    def _parse(self, read: _Read) -> Parsed:
        name, zone = self._workspace.name, self._settings.zone
        try:
            parsed = files.parse_file(
                name,
                read.path,
                read.data,
                read.entry.modified,
                zone,
                is_pushed=False,
                masks=self._settings.mask_secrets,
            )
        except (ValueError, RecursionError) as error:
            parsed = files.unreadable(read.path, error)
        parsed.stored.signature = read.entry.signature
        return parsed

    def _commit(self) -> None:
        """The batch is one commit, unless a file in it fails."""
        fresh, is_first = self._fresh, True

        def run(inputs: list[bytes]) -> None:
            nonlocal is_first
            with_rest, is_first = is_first, False  # a fault of the rest is not these files'
            self._store([self._parse(fresh[key]) for key in inputs], with_rest)

        def put_aside(transaction: Transaction, key: bytes) -> SetAsideItem:
            self._files.apply(transaction, [], [_placeholder(fresh[key])])
            return SetAsideItem(kind="file", record_id=fresh[key].path)

        if fresh:
            work = Work(self._partition, SET_ASIDE_JOB_SYNC, run, put_aside)
            for key in self._attempts.run(work, list(fresh)):
                self._count(_placeholder(fresh[key]))
        self._store([], with_rest=True)
        self._fresh = {}

    def _store(self, parsed: list[Parsed], with_rest: bool) -> None:
        removed, touched = (self._removed, self._touched) if with_rest else ([], [])
        parsed = parsed + self._unreadable if with_rest else parsed
        new = [own for own in parsed if not self._is_known(own)]
        touched = touched + [
            own.stored
            for own in parsed
            if self._is_known(own) and own.stored != self._known[own.stored.file.path]
        ]

        def plan(transaction: Transaction) -> None:
            self._files.apply(transaction, removed, new)
            for stored in touched:
                files.put_record(transaction, stored)

        if removed or new or touched:
            self._write(plan)
        for own in parsed:
            self._count(own)
        if with_rest:
            self._removed, self._unreadable, self._touched = [], [], []

    def _is_known(self, parsed: Parsed) -> bool:
        """Whether it has no passages, just as before."""
        known = self._known.get(parsed.stored.file.path)
        return known is not None and known.file == parsed.stored.file and not parsed.passages

    def _count(self, parsed: Parsed) -> None:
        path = parsed.stored.file.path
        known, etag = self._known.get(path), parsed.stored.file.etag
        is_renewed = known and known.reader != parsed.stored.reader and known.file.etag == etag
        if self._is_known(parsed) or (is_renewed and parsed.passages and not self._force):
            self._result.unchanged_count += 1
        elif known:
            self._result.changed_count += 1
        else:
            self._result.added_count += 1
        self._known[path] = parsed.stored

    def _forget_setbacks(self, transaction: Transaction) -> None:
        """Those of files that have since changed, or gone."""
        for rest, stored in transaction.snapshot.scan(keys.SETBACKS + FILE):
            known = self._known.get(path := Setback.FromString(stored).item.record_id)
            if not known or _input_of(path, known.file.etag) != FILE + rest:
                transaction.set_setback(FILE + rest, None)

    def _write(self, plan: Callable[[Transaction], None]) -> None:
        self._writer.apply(self._partition, self._call.actor, plan, alone=True)


def read_again(transaction: Transaction, path: str) -> None:
    """Makes the next sync take a file for changed."""
    if stored := files.stored_file(transaction, path):
        stored.signature = stored.file.etag = ""
        files.put_record(transaction, stored)


def _input_of(path: str, etag: str) -> bytes:
    return FILE + keys.digest(f"{path}\0{etag}")


def _placeholder(read: _Read) -> Parsed:
    file = File(path=read.path, etag=read.etag, warning=_SET_ASIDE)
    return Parsed(StoredFile(file=file, signature=read.entry.signature))
