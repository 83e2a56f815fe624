"""Makes one memory of several. Every version of each becomes a past version of the one kept."""

import json
from itertools import pairwise

from memgrpc import times
from memgrpc.engine import Checks, Transaction, check_range, copy_of
from memgrpc.engine.kinds import MEMORY, MEMORY_VERSION
from memgrpc.engine.kinds.chain import as_past, order
from memgrpc.engine.kinds.memory import Guard, Versions, check_memory, clear_lineage
from memgrpc.engine.kinds.timeline import begin_of, stamp, until_of
from memgrpc.errors import FailedPrecondition, invalid, quoted
from memgrpc.pacing import checkpoint
from memgrpc.services.memory.review import MOST_MERGED, standing
from memgrpc.services.memory.writes import existing
from memgrpc.v1.memory_pb2 import Memory, MergeMemoriesRequest


def check_merge(checks: Checks, request: MergeMemoriesRequest) -> None:
    ids = request.memory_ids
    check_range("memory_ids's length", len(ids), 2, MOST_MERGED)
    checks.names("memory_ids", ids, "max_batch")
    if len(set(ids)) < len(ids):
        raise invalid("memory_ids", "names a memory twice")
    if request.keep and request.keep not in ids:
        raise invalid("keep", f"is {quoted(request.keep)}, which is not among memory_ids")
    if len(request.etags) not in (0, len(ids)):
        raise invalid("etags", "must be empty, or have one for each of memory_ids")
    if request.vector and not request.content:
        raise invalid("vector", "needs the content that it stands for")
    checks.text("content", request.content, "max_content_bytes", bool(request.content))


def merge(
    checks: Checks, transaction: Transaction, request: MergeMemoriesRequest, fresh: bytes | None
) -> Memory:
    """`fresh` has the vectors of the request's content, if it gives any."""
    versions = Versions(transaction)
    etags = request.etags or [""] * len(request.memory_ids)
    members = [
        existing(versions, memory_id, f"memory_ids[{at}]", etag)
        for at, (memory_id, etag) in enumerate(zip(request.memory_ids, etags, strict=True))
    ]
    _check_members(members)
    kept = next((m for m in members if m.id == request.keep), max(members, key=standing))
    merged = _combined(kept, members, request.content)
    check_memory(checks, "the merged memory", merged)
    if request.protect_trusted or checks.settings.protect_trusted:
        # New words are the caller's, as they are in an update.
        guard = Guard.of(Memory() if merged.content != kept.content else kept, "merged")
        for member in members:
            guard.check(member)
    vectors = fresh if request.content else transaction.vectors(MEMORY, kept)

    history = _taken_out(transaction, kept, members)
    latest = history[-1][0]
    if latest.version != kept.version or merged.content != kept.content:  # it takes over only now
        times.set_time(merged.valid_from, max(times.now(), begin_of(latest)))
    merged.version_count = max(kept.version_count, *(old.version for old, _ in history)) + 1
    stamp(merged, merged.version_count, times.now())
    merged.writer = transaction.actor
    for (version, own), (following, _) in pairwise([*history, (merged, vectors)]):
        checkpoint()
        times.set_time(version.valid_until, min(until_of(version), begin_of(following)))
        versions.past(kept).insert(as_past(version), own)
    transaction.replace(MEMORY, kept, merged, vectors)
    return merged


def _check_members(members: list[Memory]) -> None:
    now = times.now()
    for at, member in enumerate(members):
        if member.timed and (begin_of(member) > now or member.HasField("valid_until")):
            raise FailedPrecondition(
                f"memory {quoted(member.id)} has an end, or a version that is yet to start, "
                "which a merge would lose",
                field=f"memory_ids[{at}]",
            )
    if len(keys := sorted({member.key for member in members} - {""})) > 1:
        raise FailedPrecondition(
            f"the memories have different keys, {quoted(keys[0])} and {quoted(keys[1])}, and one "
            "memory has one key. Clear the others first",
            field="memory_ids",
        )


def _combined(kept: Memory, members: list[Memory], content: str) -> Memory:
    """It cites only what `kept` does, since its words must not outlive their messages."""
    merged: Memory = copy_of(kept)
    clear_lineage(merged)
    merged.ClearField("start_time")
    ranked = [kept, *(member for member in members if member is not kept)]
    merged.content, merged.key = content or kept.content, max(m.key for m in members)
    merged.tags[:] = list(dict.fromkeys(tag for member in ranked for tag in member.tags))
    merged.importance = max(member.importance for member in members)
    merged.pinned = any(m.pinned and m.provenance.trust <= kept.provenance.trust for m in members)
    if any(member.metadata_json not in ("", kept.metadata_json) for member in members):
        pairs = (json.loads(member.metadata_json or "{}").items() for member in reversed(ranked))
        joined = {name: value for items in pairs for name, value in items}
        merged.metadata_json = json.dumps(joined, ensure_ascii=False, separators=(",", ":"))
    merged.ClearField("expire_time")
    if all(member.HasField("expire_time") for member in members):
        times.set_time(merged.expire_time, max(times.micros(m.expire_time) for m in members))
    due = [m for m in members if m.HasField("due_time") and not m.HasField("complete_time")]
    if due:
        times.set_time(merged.due_time, min(times.micros(member.due_time) for member in due))
        merged.ClearField("complete_time")
    return merged


def _taken_out(
    transaction: Transaction, kept: Memory, members: list[Memory]
) -> list[tuple[Memory, bytes | None]]:
    """Every version in order, under the kept id, with its vectors. Only `kept` stays stored."""
    history, number = [], kept.version_count
    for member in members:
        past = list(Versions(transaction).past(member).after())
        for kind, stored in [*((MEMORY_VERSION, old) for old in past), (MEMORY, member)]:
            checkpoint()
            version: Memory = copy_of(stored)
            version.id, version.timed, version.resumes = kept.id, False, 0
            if member is not kept:
                number += 1
                version.version, version.merged_from = number, version.merged_from or member.id
                version.create_time.CopyFrom(kept.create_time)
            history.append((version, transaction.vectors(kind, stored)))
            if stored is not kept:
                transaction.delete(kind, stored)
    return sorted(history, key=lambda item: order(item[0]))
