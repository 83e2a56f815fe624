"""Reads everything that callers have stored as Records, each with a cursor to go on from."""

import struct
from collections.abc import Callable, Generator, Iterator
from datetime import date, timedelta
from functools import partial
from typing import TypeAlias

from memgrpc.engine import Catalogue, Kind, scope_in
from memgrpc.engine.kinds import KINDS
from memgrpc.engine.kinds.chain import has_expired
from memgrpc.engine.scopes import ids_reached
from memgrpc.services.workspace.files import stored_text
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot, Store
from memgrpc.store.v1.format_pb2 import NamespaceConfig, StoredFile
from memgrpc.store.vectors import Space
from memgrpc.v1 import profile_pb2
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.transfer_pb2 import ExportRecordsRequest, FileText, Record
from memgrpc.v1.workspace_pb2 import Workspace

_PLACE = struct.Struct(">QB")  # a cursor is a partition, a section, and a key within that
_Records: TypeAlias = Iterator[tuple[bytes, Record]]
_Section: TypeAlias = Callable[[Snapshot, bytes], _Records]


def exported(
    store: Store,
    catalogue: Catalogue,
    space: Space | None,
    request: ExportRecordsRequest,
    after: bytes,
) -> Generator[tuple[bytes, Record], None, None]:
    kinds = [partial(_of_kind, k, space) for k in KINDS if k.is_exported]
    of_users: list[_Section] = [_user, *kinds, _jobs, _usage]

    def places() -> Iterator[tuple[int, Scope | None, list[_Section]]]:
        if not request.user_id:
            yield keys.SYSTEM, None, [partial(_configs, request.namespace)]
        first, ids = (
            int.from_bytes(after[:8], "big"),
            ids_reached(request.namespace, request.user_id),
        )
        for entry in catalogue.entries_after(first - 1, *ids):
            owner = scope_in(entry) if entry.user_id else Scope(namespace=entry.namespace)
            yield entry.partition, owner, of_users if entry.user_id else _OF_WORKSPACES

    for partition, scope, sections in places():
        with store.peek(partition) as snapshot:
            for number, section in enumerate(sections):
                place = _PLACE.pack(partition, number)
                if place < after[: len(place)]:
                    continue
                for key, record in section(snapshot, after[len(place) :] * after.startswith(place)):
                    if place + key > after:
                        if scope:
                            record.scope.CopyFrom(scope)
                        yield place + key, record


def _of_kind(kind: Kind, space: Space | None, snapshot: Snapshot, start: bytes) -> _Records:
    # A record that can change moves in time, and might slip past the cursor; its id stays.
    can_change = "update_time" in kind.message.DESCRIPTOR.fields_by_name
    for key, value in snapshot.scan(kind.keys.ids if can_change else kind.keys.records, start):
        position = value if can_change else key
        stored = snapshot.get(kind.keys.records + position) if can_change else value
        found = kind.message.FromString(stored)
        if kind.expires and has_expired(found):
            continue
        record = kind.exported(snapshot, position, found)
        vectors = snapshot.get(kind.keys.vectors + position)
        if vectors and space and vectors.startswith(space.tag):
            record.vectors = vectors.removeprefix(space.tag)
        yield key, record


def _user(snapshot: Snapshot, start: bytes) -> _Records:
    if stored := snapshot.get(keys.USER):
        yield b"", Record(user=profile_pb2.User.FromString(stored))


def _jobs(snapshot: Snapshot, start: bytes) -> _Records:
    for key, stored in snapshot.scan(keys.JOBS, start):
        job = profile_pb2.Job.FromString(stored)
        if job.state != profile_pb2.JOB_STATE_RUNNING:  # its blobs wait again instead
            yield key, Record(job=job)


def _usage(snapshot: Snapshot, start: bytes) -> _Records:
    days: dict[str, dict[str, int]] = {}
    for counter, count in snapshot.counters().items():
        if counter.startswith(keys.USAGE) and count:
            day, name = counter.removeprefix(keys.USAGE).decode().split()
            days.setdefault(str(date(1970, 1, 1) + timedelta(int(day))), {})[name] = count
    for day, counts in sorted(days.items()):
        yield day.encode(), Record(usage={"date": day, **counts})


def _workspace(snapshot: Snapshot, start: bytes) -> _Records:
    if stored := snapshot.get(keys.WORKSPACE):
        yield b"", Record(workspace=Workspace.FromString(stored))


def _files(snapshot: Snapshot, start: bytes) -> _Records:
    name = Workspace.FromString(snapshot.get(keys.WORKSPACE) or b"").name
    for key, stored in snapshot.scan(keys.FILES, start):
        file = StoredFile.FromString(stored).file
        text = FileText(workspace=name, file=file, content=stored_text(snapshot, file.path))
        yield key, Record(file=text)


def _configs(namespace: str, snapshot: Snapshot, start: bytes) -> _Records:
    for key, stored in snapshot.scan(keys.PROFILE_CONFIGS, start):
        config = NamespaceConfig.FromString(stored)
        if namespace in ("", config.namespace):
            yield key, Record(scope=Scope(namespace=config.namespace), profile_config=config.yaml)


_OF_WORKSPACES: list[_Section] = [_workspace, _files]
