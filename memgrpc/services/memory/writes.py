"""Checks new and changed memories, and decides what each write does."""

from collections.abc import Sequence

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.engine import Checks, Reader, Transaction, check_range, copy_of
from memgrpc.engine.kinds import MEMORY, Source
from memgrpc.engine.kinds.chain import has_expired, order
from memgrpc.engine.kinds.memory import (
    Guard,
    Versions,
    check_memory,
    check_period,
    has_same_period,
    is_dated,
    new_memory,
    visible,
    with_defaults,
)
from memgrpc.engine.kinds.timeline import begin_of, end_of, has_period, holds
from memgrpc.engine.transaction import missing
from memgrpc.errors import Aborted, AlreadyExists, NotFound, invalid, quoted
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
    *("start_time", "end_time"),
)

# What a memory claims, and for how long. Filing it or completing it needs no trust.
_CLAIMED = (
    *("content", "key", "provenance", "pinned"),
    *("event_time", "expire_time", "start_time", "end_time"),
)


def check_write(checks: Checks, field: str, write: MemoryWrite) -> None:
    check_memory(checks, f"{field}.memory", write.memory)
    if write.unpin and write.memory.pinned:
        raise invalid(f"{field}.unpin", "cannot be set for a memory that is pinned")
    checks.name(f"{field}.supersedes", write.supersedes)
    check_range(f"{field}.similar_limit", write.similar_limit, 0, _MAX_SIMILAR)


def existing(versions: Versions, memory_id: str, field: str, etag: str = "") -> Memory:
    """Its last version. The etag is that of the one that callers see."""
    memory = versions.by_id(memory_id)
    if memory is None:
        raise missing(field, memory_id, "memory")
    if etag:
        check_etag(versions.holding(memory) or memory, etag)
    return memory


def check_etag(version: Memory, etag: str) -> None:
    if etag and etag != version.etag:
        problem = f"the memory {quoted(version.id)} has changed since it was read; read it again"
        raise Aborted(problem, reason="STALE_ETAG", field="etag")


def held(versions: Versions, last: Memory, moment: int | None) -> Memory:
    if version := versions.holding(last, moment):
        return version
    when = "now" if moment is None else f"at {times.to_datetime(moment).isoformat()}"
    problem = f"no version of memory {quoted(last.id)} holds {when}; its history says when they do"
    raise NotFound(problem, reason="NOT_CURRENT", field="as_of")


def to_update(versions: Versions, last: Memory, as_of: int | None) -> Memory:
    if as_of is None:
        return versions.holding(last) or last
    version = held(versions, last, as_of)
    if not last.timed and version.version != last.version:
        raise invalid("as_of", "names a past version of a memory with no start_time or end_time")
    version.key = last.key
    return version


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
        if has_period(memory):
            check_period(f"{field}.memory", memory)
        target = _target(versions, field, write)
        shown = target and (versions.holding(target) or target)
        if shown and shown.pinned and not write.unpin:
            # What an agent read somewhere must not reach every prompt by reusing a key.
            memory.pinned |= memory.provenance.trust >= shown.provenance.trust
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
            force = not is_dated(write.memory)
            protects = write.protect_trusted or reader.checks.settings.protect_trusted
            guard = Guard.of(memory, f"{field}.memory") if protects else None
            if versions.add(target, memory, stored, force, guard):
                outcome = memory_pb2.WRITE_OUTCOME_SUPERSEDED
            elif memory.timed and begin_of(memory) > times.now():
                outcome = memory_pb2.WRITE_OUTCOME_SCHEDULED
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
    now = times.now()
    if "event_time" in paths:
        moment = times.micros(given.event_time) if given.HasField("event_time") else now
        times.set_time(memory.event_time, moment)
    if memory.content != current.content and "source_ids" not in paths:
        memory.ClearField("source_ids")  # or the caller's own words would go with those messages
    is_restarted, has_start = memory.start_time != current.start_time, memory.HasField("start_time")
    is_news = interrupts(current, memory)
    follows_start = is_news or current.event_time == current.start_time
    if is_restarted and follows_start and "event_time" not in paths:
        times.set_time(memory.event_time, times.micros(memory.start_time) if has_start else now)
    if is_restarted and has_start:
        times.set_time(memory.valid_from, times.micros(memory.start_time))
    elif is_restarted or (memory.event_time != current.event_time and not has_start):
        memory.valid_from.CopyFrom(memory.event_time)
    elif memory.content != current.content and (not current.timed or holds(current, now)):
        times.set_time(memory.valid_from, now)
    if has_period(memory):
        check_period("memory", memory, may_be_empty=True)
    is_last_word = current.lapses or (_holds_for_good(current) and not is_news)
    memory.lapses = memory.HasField("end_time") and is_last_word
    memory.resumes, memory.merged_from = 0, ""
    return with_defaults(memory)


def interrupts(current: Memory, new: Memory) -> bool:
    """New words for a period of their own leave the old ones to hold before and after it."""
    is_bounded_anew = has_period(new) and not has_same_period(current, new)
    return is_bounded_anew and new.content != current.content and _holds_for_good(current)


def _holds_for_good(version: Memory) -> bool:
    return not version.HasField("end_time") and begin_of(version) <= times.now()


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
    elif is_dated(write.memory):  # that it held at another time is news
        past = versions.past(target).saying(memory.content, times.micros(memory.event_time))
        known = [target, *visible(sorted(past, key=order))]
        rivals = [version for version in known if version.event_time == memory.event_time]
    else:
        rivals = list(filter(None, [versions.holding(target)]))
    same = (
        rival for rival in rivals if (rival.bank, rival.content) == (memory.bank, memory.content)
    )
    same = (rival for rival in same if _covers(rival, memory))
    if memory.pinned or write.unpin:
        same = (rival for rival in same if rival.pinned == memory.pinned)
    return next(
        (rival for rival in same if rival.provenance.trust >= memory.provenance.trust), None
    )


def _covers(rival: Memory, memory: Memory) -> bool:
    """Whether it claims the time that the new version would."""
    if memory.HasField("start_time"):
        return has_same_period(rival, memory)
    is_in_time = not rival.timed or begin_of(rival) <= begin_of(memory)
    return is_in_time and end_of(rival) == end_of(memory)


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
