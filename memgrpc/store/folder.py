"""The data folder: private to its owner, held by one process, and marked with its format."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from memgrpc.errors import FailedPrecondition
from memgrpc.run_folder import make_data_folder, require_data_folder

FORMAT_VERSION = 1
CHECKSUM = "backup.sha256"  # only a backup has this file


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.store = path / "store"
        self.graphs = path / "graphs"
        if (path / CHECKSUM).exists():
            raise FailedPrecondition(f"{path} is a backup: use `memgrpc restore` to make a copy")
        make_data_folder(path)
        try:
            self._lock = os.open(path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise FailedPrecondition(f"cannot use {path} as the data folder: {error}") from None
        try:
            self._hold()
            self._check_format()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        os.close(self._lock)

    def _hold(self) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = os.pread(self._lock, 32, 0).decode(errors="replace").strip()
            raise FailedPrecondition(
                f"the data folder {self.path} is in use by process {holder or 'unknown'}: "
                "`memgrpc stop` stops a server, and a client can connect to one",
                reason="FOLDER_LOCKED",
            ) from None
        os.pwrite(self._lock, f"{os.getpid():<16}\n".encode(), 0)

    def _check_format(self) -> None:
        if not (self.path / "format").exists():
            self.store.mkdir(mode=0o700, exist_ok=True)
            write_durably(self.path / "format", f"{FORMAT_VERSION}\n")
        check_format(self.path)


def check_format(folder: Path) -> None:
    require_data_folder(folder)
    found = (folder / "format").read_text(errors="replace").strip()
    if found != str(FORMAT_VERSION):
        raise FailedPrecondition(
            f"the data folder {folder} has format {found[:20]!r}, and this memgrpc reads "
            f"format {FORMAT_VERSION}: upgrade memgrpc",
            reason="UNKNOWN_FORMAT",
        )


def write_durably(target: Path, text: str) -> None:
    draft = target.with_suffix(".new")
    draft.write_text(text)
    replace_durably(draft, target)


def replace_durably(draft: Path, target: Path) -> None:
    """Moves a finished file into place, so that a crash leaves the old one or the new one."""
    draft.chmod(0o600)
    _sync(draft)
    draft.replace(target)
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    """Makes the names in a folder outlast a loss of power, and the names that lead to it."""
    _sync(folder)
    for parent in folder.resolve().parents:
        with suppress(OSError):  # one that we cannot read or sync is not one that we made
            _sync(parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
