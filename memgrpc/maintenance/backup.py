"""Backing up, restoring and verifying. LMDB lets these read a store that a server is writing."""

import hashlib
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import lmdb

from memgrpc.client.local import taking_over
from memgrpc.errors import FailedPrecondition, invalid
from memgrpc.maintenance.verify import Findings, verify_store
from memgrpc.run_folder import NODE_NOTE
from memgrpc.settings import Settings
from memgrpc.store.folder import (
    CHECKSUM,
    FORMAT_VERSION,
    DataFolder,
    check_format,
    replace_durably,
    sync_folder,
    write_durably,
)
from memgrpc.store.lmdb_store import LmdbStore
from memgrpc.store.opening import open_store

_FILE = "store/data.mdb"


def refuse_postgres(settings: Settings, instead: str) -> None:
    if settings.store or (settings.data / NODE_NOTE).exists():
        raise FailedPrecondition(f"the store is in PostgreSQL: use {instead}")


def back_up(settings: Settings, target: Path) -> int:
    """Returns its size in bytes."""
    refuse_postgres(settings, "pg_dump, or the backups of your cluster")
    check_format(settings.data)
    if target.exists() and any(target.iterdir()):
        raise invalid(str(target), "is not empty; a backup needs a folder of its own")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    (target / "store").mkdir(mode=0o700)
    draft = target / "store/draft"
    with closing(_for_reading(settings, settings.data)) as store:
        store.copy_to(draft)
    replace_durably(draft, target / _FILE)
    write_durably(target / CHECKSUM, _checksum(target))
    write_durably(target / "format", f"{FORMAT_VERSION}\n")  # last: without it, it is unfinished
    return (target / _FILE).stat().st_size


def restore(settings: Settings, source: Path, replace: bool) -> Path | None:
    """Returns where the store that was there has gone."""
    refuse_postgres(settings, "a data folder to restore into, and then `memgrpc migrate`")
    if not (source / CHECKSUM).exists():
        raise invalid(str(source), "is not a finished backup")
    if problems := verify(settings, source).problems:
        raise FailedPrecondition(f"nothing was restored: {problems[0]}")
    with taking_over(settings.data), closing(DataFolder(settings.data)) as folder:
        file, draft, aside = folder.path / _FILE, folder.store / "restored.mdb", None
        if file.exists() and not replace:
            raise FailedPrecondition(
                f"{folder.path} has a store; give --replace, or another --data"
            )
        folder.store.mkdir(mode=0o700, exist_ok=True)
        try:
            shutil.copyfile(source / _FILE, draft)
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        if file.exists():
            aside = folder.path / f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"
            (aside / "store").mkdir(mode=0o700, parents=True)
            write_durably(aside / "format", f"{FORMAT_VERSION}\n")
            (aside / _FILE).hardlink_to(file)
            sync_folder(aside / "store")
        shutil.rmtree(folder.graphs, ignore_errors=True)
        replace_durably(draft, file)
        (folder.store / "lock.mdb").unlink(missing_ok=True)
    return aside


def verify(settings: Settings, folder: Path | None = None) -> Findings:
    if not folder:
        if settings.store:
            with closing(open_store(settings, create=False)) as store:
                return verify_store(store)
        refuse_postgres(settings, "--store to name it")
        folder = settings.data
    check_format(folder)
    if not (folder / _FILE).exists():
        return Findings(problems=[f"{folder / _FILE} is missing"])
    if (folder / CHECKSUM).exists() and (folder / CHECKSUM).read_text() != _checksum(folder):
        return Findings(problems=[f"{folder / _FILE} has changed since the backup was made"])
    # In another process, since LMDB trusts its pages, and a damaged one can kill the reader.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(_read_all, settings, folder).result()
        except BrokenProcessPool:
            return Findings(problems=[f"{folder / _FILE} is damaged: reading it crashes"])


def _read_all(settings: Settings, folder: Path) -> Findings:
    try:
        with closing(_for_reading(settings, folder)) as store:
            return verify_store(store)
    except (lmdb.Error, FailedPrecondition) as error:
        return Findings(problems=[f"{folder / _FILE} is damaged: {error}"])


def _for_reading(settings: Settings, folder: Path) -> LmdbStore:
    is_backup = (folder / CHECKSUM).exists()  # nothing writes it, and it may be read-only
    return LmdbStore(folder / "store", settings.max_store_bytes, readonly=True, lock=not is_backup)


def _checksum(folder: Path) -> str:
    """As sha256sum writes it."""
    with (folder / _FILE).open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {_FILE}\n"
