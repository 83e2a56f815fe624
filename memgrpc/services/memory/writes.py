"""Checks new and changed memories, and decides what each write does."""

from collections.abc import Sequence

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.engine import Checks, Reader, Transaction, check_range, copy_of
from memgrpc.engine.kinds import MEMORY, Source
from memgrpc.engine.kinds.chain import order
from memgrpc.engine.kinds.memory import (
    Guard,
    Versions,
    check_memory,
    has_expired,
    new_memory,
    visible,
    with_defaults,
)
from memgrpc.engine.transaction import missing
from memgrpc.errors import Aborted, AlreadyExists, invalid, quoted
from memgrpc.pacing import checkpoint
from memgrpc.search import Among
from memgrpc.v1 import memory_pb2
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.memory_pb2 import Memory, MemoryWrite, UpdateMemoryRequest, WriteResult

_MAX_SIMILAR = 100
_CHANGEABLE = (
    *("content", "bank", "category", "tags", "metadata_json", "importance", "event_time"),
    *("expire_time", "key", "provenance", "provenance.source", "provenance.agent"),
    *("provenance.trust", "due_time", "complete_time", "pinned", "source_ids"),
)

# What a memory claims, and for how long. Filing it or completing it needs no trust.
_CLAIMED = ("content", "key", "event_time", "expire_time", "provenance", "pinned")


def check_write(checks: Checks, field: str, write: MemoryWrite) -> None:
    check_memory(checks, f"{field}.memory", write.memory)
    if write.unpin and write.memory.pinned:
        raise invalid(f"{field}.unpin", "cannot be set for a memory that is pinned")
    checks.name(f"{field}.supersedes", write.supersedes)
    check_range(f"{field}.similar_limit", write.similar_limit, 0, _MAX_SIMILAR)


def existing(versions: Versions, memory_id: str, field: str, etag: str = "") -> Memory:
    memory = versions.by_id(memory_id)
    if memory is None:
        raise missing(field, memory_id, "memory")
    if etag and etag != memory.etag:
        raise Aborted("the memory has changed since that etag", reason="STALE_ETAG", field="etag")
    return memory


def apply_writes(
    transaction: Transaction,
    reader: Reader,
    writes: Sequence[tuple[str, MemoryWrite]],
    vectors: Sequence[bytes | None],
) -> list[WriteResult]:
    """The transaction must run alone if a write skips duplicates."""
    versions, results = Versions(transaction), []
    twins = _possible_twins(transaction, reader, [w for _, w in writes if w.skip_duplicate])
    for (field, write), stored in zip(writes, vectors, strict=True):
        checkpoint()
        memory = new_memory(write.memory)
        target = _target(versions, field, write)
        if target and target.pinned and not write.unpin:
            # What an agent read somewhere must not reach every prompt by reusing a key.
            memory.pinned |= memory.provenance.trust >= target.provenance.trust
        twin = _twin(versions, write, memory, target, twins) if write.skip_duplicate else None
        if twin:
            memory, outcome = twin, memory_pb2.WRITE_OUTCOME_DUPLICATE
        elif target is None:
            versions.create(memory, stored, f"{field}.memory.id")
            outcome = memory_pb2.WRITE_OUTCOME_CREATED
        else:
            if has_expired(memory):
                problem = "has passed, so this write would delete the memory that it replaces"
                raise invalid(f"{field}.memory.expire_time", problem)
            memory.key = memory.key or target.key
            outcome = memory_pb2.WRITE_OUTCOME_BACKDATED
            # What is said with no date holds from now, even over a version dated in the future.
            force = not write.memory.HasField("event_time")
            protects = write.protect_trusted or reader.checks.settings.protect_trusted
            guard = Guard.of(memory, f"{field}.memory") if protects else None
            if versions.add(target, memory, stored, force, guard):
                outcome = memory_pb2.WRITE_OUTCOME_SUPERSEDED
        if memory.content in twins and memory.id not in twins[memory.content]:
            twins[memory.content].append(memory.id)
        results.append(WriteResult(memory=memory, outcome=outcome))
    return results


def changed_fields(request: UpdateMemoryRequest) -> list[str]:
    paths = list(request.update_mask.paths)
    for path in paths:
        if path not in _CHANGEABLE:
            choices = ", ".join(_CHANGEABLE)
            raise invalid("update_mask", f"names {quoted(path)}; what can change is {choices}")
    given = (field.name for field, _ in request.memory.ListFields())
    paths = paths or [name for name in given if name in _CHANGEABLE]
    if not paths and not request.vector:
        raise invalid("update_mask", "is empty, and the memory has no field to change")
    return paths


def updated(current: Memory, given: Memory, paths: list[str]) -> Memory:
    memory: Memory = copy_of(current)
    for path in paths:
        parent, _, name = path.rpartition(".")
        source: Proto = given.provenance if parent else given
        target: Proto = memory.provenance if parent else memory
        target.ClearField(name)
        values = {field.name: value for field, value in source.ListFields() if field.name == name}
        target.MergeFrom(type(target)(**values))
    if "event_time" in paths:
        moment = times.micros(given.event_time) if given.HasField("event_time") else times.now()
        times.set_time(memory.event_time, moment)
    if memory.content != current.content and "source_ids" not in paths:
        memory.ClearField("source_ids")  # or the caller's own words would go with those messages
    if memory.event_time != current.event_time:
        memory.valid_from.CopyFrom(memory.event_time)
    elif memory.content != current.content:
        times.set_time(memory.valid_from, times.now())
    return with_defaults(memory)


def changes_claim(current: Memory, new: Memory) -> bool:
    return any(getattr(current, name) != getattr(new, name) for name in _CLAIMED)


def _target(versions: Versions, field: str, write: MemoryWrite) -> Memory | None:
    """The memory that a write adds a version to, if any."""
    target = versions.by_key(write.memory.key) if write.memory.key else None
    if write.supersedes:
        if target and target.id != write.supersedes:
            problem = f"{field}.memory.key belongs to another memory than the one it supersedes"
            raise AlreadyExists(problem, field=f"{field}.memory.key")
        target = existing(versions, write.supersedes, f"{field}.supersedes")
    if target and write.memory.id not in ("", target.id):
        problem = (
            f"differs from {quoted(target.id)}, the id of the memory that it adds a version to"
        )
        raise invalid(f"{field}.memory.id", problem)
    return target


def _twin(
    versions: Versions,
    write: MemoryWrite,
    memory: Memory,
    target: Memory | None,
    twins: dict[str, list[str]],
) -> Memory | None:
    """What already says all that this write would: the same content, and at least its trust."""
    if target is None:
        rivals = (
            [] if memory.key else list(filter(None, map(versions.by_id, twins[memory.content])))
        )
    elif write.memory.HasField("event_time"):  # that it held at another time is news
        past = versions.past(target).saying(memory.content, times.micros(memory.event_time))
        known = [target, *visible(sorted(past, key=order))]
        rivals = [version for version in known if version.event_time == memory.event_time]
    else:
        rivals = [target]
    same = (
        rival for rival in rivals if (rival.bank, rival.content) == (memory.bank, memory.content)
    )
    if memory.pinned or write.unpin:
        same = (rival for rival in same if rival.pinned == memory.pinned)
    return next(
        (rival for rival in same if rival.provenance.trust >= memory.provenance.trust), None
    )


def _possible_twins(
    transaction: Transaction, reader: Reader, writes: list[MemoryWrite]
) -> dict[str, list[str]]:
    """For each content, the ids of the stored memories whose content has the same hash."""
    twins: dict[str, list[str]] = {write.memory.content: [] for write in writes}
    if twins:
        alike = Source(MEMORY, (Among("content hash", list(map(hash, twins))),))
        for memory in reader.matching(transaction, alike, Filter()):
            twins.get(memory.content, []).append(memory.id)
    return twins
