"""Makes a workspace mirror its folder. A rescan is the only source of truth, also for watching."""

import os
from collections.abc import Callable
from pathlib import Path

from memgrpc.engine import Call, Transaction, Writer
from memgrpc.services.workspace import files
from memgrpc.services.workspace.files import FileWriter, Parsed
from memgrpc.services.workspace.folders import Entry, Listing, list_notes, read_note
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import StoredFile
from memgrpc.v1.workspace_pb2 import SyncResult, Workspace

_BATCH_BYTES = 4 << 20


class Sync:
    """One run. The caller sees to it that no other runs on the same workspace."""

    def __init__(
        self,
        settings: Settings,
        writer: Writer,
        call: Call,
        partition: int,
        workspace: Workspace,
        force: bool,
    ) -> None:
        self._settings, self._call, self._partition = settings, call, partition
        self._workspace, self._force = workspace, force
        self._writer, self._files, self._result = writer, FileWriter(reuse=not force), SyncResult()
        self._removed: list[str] = []
        self._parsed: list[Parsed] = []
        self._touched: list[StoredFile] = []  # the same bytes under a new signature
        with writer.read_partition(partition) as transaction:
            self._known = files.stored_files(transaction.snapshot)
            self._identity = transaction.get(keys.FOLDER_IDENTITY)

    def run(self) -> SyncResult:
        folder = self._workspace.folder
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
            if known and entry.signature and known.signature == entry.signature and not self._force:
                self._result.unchanged_count += 1
                continue
            self._call.checkpoint()
            size += self._read(path, entry, known)
            if size > _BATCH_BYTES:
                size = 0
                self._commit()
        self._commit()
        self._result.warnings.extend(files.warnings_of(self._known.values(), listing.warnings))
        return self._result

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
        workspace, data, parsed = self._workspace, b"", None
        try:
            data = read_note(workspace.folder, entry.real_path, self._settings.max_file_bytes)
            if self._force or not known or known.file.etag != files.etag_of(data):
                parsed = files.parse_file(
                    workspace.name, path, data, entry.modified, self._settings.zone
                )
        except (ValueError, RecursionError) as error:
            parsed = files.unreadable(path, error)
            if not data:  # the cause may pass while the file stays as it is
                entry.signature = ""
        if known and (parsed is None or (parsed.stored.file == known.file and not parsed.passages)):
            self._result.unchanged_count += 1
            if known.signature != entry.signature:
                known.signature = entry.signature
                self._touched.append(known)
            return 0
        assert parsed
        parsed.stored.signature = entry.signature
        self._parsed.append(parsed)
        self._known[path] = parsed.stored
        self._result.changed_count += known is not None
        self._result.added_count += known is None
        return len(data)

    def _commit(self) -> None:
        def plan(transaction: Transaction) -> None:
            self._files.apply(transaction, self._removed, self._parsed)
            for stored in self._touched:
                files.put_record(transaction, stored)

        if self._removed or self._parsed or self._touched:
            self._write(plan)
        self._removed, self._parsed, self._touched = [], [], []

    def _write(self, plan: Callable[[Transaction], None]) -> None:
        self._writer.apply(self._partition, self._call.actor, plan, alone=True)
