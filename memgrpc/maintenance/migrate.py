"""Copies a whole store between a data folder and PostgreSQL, as it is, and checks the copy."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace

from memgrpc.client.local import taking_over
from memgrpc.engine.scopes import Catalogue
from memgrpc.errors import FailedPrecondition
from memgrpc.maintenance.verify import Findings, verify_store
from memgrpc.run_folder import NODE_NOTE, require_data_folder
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Store
from memgrpc.store.folder import DataFolder
from memgrpc.store.lmdb_store import LmdbStore
from memgrpc.store.opening import open_store

Progress = Callable[[list[int], str], Iterable[int]]
_IN_USE = (keys.LAST_PARTITION, keys.TOKENS_REQUIRED, keys.PROFILE_CONFIGS)


def migrate(settings: Settings, url: str, to_postgres: bool, progress: Progress) -> Findings:
    if to_postgres:
        require_data_folder(settings.data)
    with ExitStack() as held:
        held.enter_context(taking_over(settings.data))
        folder = held.enter_context(closing(DataFolder(settings.data)))
        stores: list[Store] = [
            held.enter_context(closing(LmdbStore(folder.store, settings.max_store_bytes))),
            held.enter_context(closing(open_store(replace(settings, store=url), to_postgres))),
        ]
        source, target = stores if to_postgres else reversed(stores)
        found = _copy(source, target, progress)
        if not to_postgres:
            (settings.data / NODE_NOTE).unlink(missing_ok=True)
        return found


def _copy(source: Store, target: Store, progress: Progress) -> Findings:
    with source.read(keys.SYSTEM) as system:
        if system.get(keys.MIGRATING) is not None or not system.head.revision:
            raise FailedPrecondition("the source is empty, or is itself an unfinished copy")
        before = system.head
    with target.read(keys.SYSTEM) as system:
        if any(next(system.scan(prefix), None) for prefix in _IN_USE):
            raise FailedPrecondition("the target has data. To merge, use export and import")
    whole = verify_store(source)
    if problems := whole.problems:
        raise FailedPrecondition(f"the source is damaged, and nothing was copied: {problems[0]}")
    # Nobody can open the target until its system partition, which goes last, has replaced this.
    target.commit(keys.SYSTEM, Batch({keys.MIGRATING: b""}))
    scopes = [entry.partition for entry in Catalogue(source).entries()]
    for partition in sorted({*target.holding(b"")} - {keys.SYSTEM, *scopes}):
        with source.peek(partition) as snapshot:  # left by an earlier try from another source
            target.load(partition, snapshot)
    for partition in progress(scopes, "Copying"):
        with source.peek(partition) as snapshot:
            target.load(partition, snapshot)
    differs = any(_digest(source, p) != _digest(target, p) for p in progress(scopes, "Comparing"))
    with source.read(keys.SYSTEM) as system:
        if differs or system.head != before:
            raise FailedPrecondition(
                "the source changed meanwhile: stop its nodes, and run this again"
            )
        target.load(keys.SYSTEM, system)
    found = verify_store(target)
    if not found.problems and found != whole:
        found.problems.append(f"the source has {whole.record_count:,} records")
    return found


def _digest(store: Store, partition: int) -> bytes:
    with store.peek(partition) as snapshot:
        digest = hashlib.sha256(
            repr((snapshot.head[1:], sorted(snapshot.counters().items()))).encode()
        )
        for key, value in snapshot.scan(b""):
            digest.update(b"%d %d %b%b" % (len(key), len(value), key, value))
        for revision, entry in snapshot.changes(snapshot.head.trimmed_through):
            digest.update(b"%d %d %b" % (revision, len(entry), entry))
    return digest.digest()
