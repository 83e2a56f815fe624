"""Reads a whole store, and checks that its records, their lookups and its counters agree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from google.protobuf.message import DecodeError

from memgrpc.api import Proto
from memgrpc.engine.kinds import KINDS
from memgrpc.engine.scopes import Catalogue
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot, Store
from memgrpc.store.v1.format_pb2 import Fingerprint, LogEntry
from memgrpc.store.vectors import Space, unpack
from memgrpc.v1.access_pb2 import Token
from memgrpc.v1.profile_pb2 import BufferedBlob, Job, User
from memgrpc.v1.workspace_pb2 import Workspace

_MOST_PROBLEMS = 20  # of one scope
_OTHER_VALUES: dict[bytes, Proto] = {
    keys.USER: User,
    keys.JOBS: Job,
    keys.BUFFER: BufferedBlob,
    keys.WORKSPACE: Workspace,
    keys.TOKENS: Token,
}


@dataclass
class Findings:
    scope_count: int = 0
    record_count: int = 0
    problems: list[str] = field(default_factory=list)


def verify_store(store: Store) -> Findings:
    try:
        entries = Catalogue(store).entries()
        with store.read(keys.SYSTEM) as system:
            if system.get(keys.MIGRATING) is not None:
                return Findings(problems=["it is an unfinished copy: run the migration again"])
            is_upgraded = system.get(keys.UPGRADED) is not None
            known = Fingerprint.FromString(system.get(keys.FINGERPRINT) or b"")
    except DecodeError:
        return Findings(problems=["the list of scopes cannot be read"])
    found, space = Findings(len(entries)), Space(known.generation, known.dimension)
    names = {e.partition: f"{e.namespace}/{e.user_id}/{e.model_id}" for e in entries}
    for partition, name in {keys.SYSTEM: "the system scope", **names}.items():
        with store.peek(partition) as snapshot:
            found.record_count += sum(snapshot.count(kind.keys.records) for kind in KINDS)
            try:
                for problem in islice(_problems(snapshot, space, is_upgraded), _MOST_PROBLEMS):
                    found.problems.append(f"{name}: {problem}")
            except (DecodeError, ValueError, OverflowError):
                found.problems.append(f"{name}: a value cannot be read")
    return found


def _problems(snapshot: Snapshot, space: Space, is_upgraded: bool) -> Iterator[str]:
    for kind in KINDS:
        records = embedded = pending = expiring = citations = 0
        for position, stored in snapshot.scan(kind.keys.records):
            record = kind.message.FromString(stored)
            vectors = snapshot.get(kind.keys.vectors + position)
            waits = snapshot.get(kind.keys.pending + position) is not None
            records, embedded, pending = records + 1, embedded + bool(vectors), pending + waits
            if vectors and vectors.startswith(space.tag):
                unpack(space, vectors)
            if kind.is_searched and bool(vectors) == waits:
                yield f"{kind.label} {record.id!r} is neither embedded nor waiting, or is both"
            if not kind.is_linked(snapshot, position, record):
                yield f"{kind.label} {record.id!r} cannot be found by its id, key or time"
            citations += len(kind.citation_keys(record, position))
            holders = [snapshot.get(key) for key in kind.expiry_keys(record)]
            expiring += record.id.encode() in holders
            # Early releases lost some of these keys, which the upgrade puts back.
            if is_upgraded and holders and record.id.encode() not in holders:
                yield f"{kind.label} {record.id!r} would outlive its expire_time"
        tallies = {
            "expiry keys": (_size(snapshot, kind.keys.expiries), expiring),
            "citation keys": (_size(snapshot, kind.keys.citations), citations),
            "count": (snapshot.count(kind.keys.records), records),
            "count of waiting records": (snapshot.count(kind.keys.pending), pending),
            "ids": (_size(snapshot, kind.keys.ids), records),
            "vectors": (_size(snapshot, kind.keys.vectors), embedded),
            "waiting records": (_size(snapshot, kind.keys.pending), pending),
        }
        for what, (stated, actual) in tallies.items():
            if stated != actual:
                yield f"the {kind.label} {what} came to {stated:,}, where {actual:,} is right"
        yield from kind.problems(snapshot)
    for prefix, message in _OTHER_VALUES.items():
        for _, stored in snapshot.scan(prefix):
            message.FromString(stored)
    head = snapshot.head
    logged = sum(bool(LogEntry.FromString(e)) for _, e in snapshot.changes(head.trimmed_through))
    if logged != head.revision - head.trimmed_through:
        yield "its log has gaps"


def _size(snapshot: Snapshot, prefix: bytes) -> int:
    return sum(1 for _ in snapshot.scan(prefix))
