"""Groups the memories that repeat each other, or may conflict. It changes nothing."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise

from memgrpc.engine.kinds.timeline import begin_of
from memgrpc.pacing import checkpoint
from memgrpc.search import Neighbours
from memgrpc.text.claims import Claim, ClaimReader, Verdict, compare, plain_form
from memgrpc.times import micros
from memgrpc.v1 import memory_pb2 as pb
from memgrpc.v1.memory_pb2 import Memory

MOST_MERGED = 100


def standing(memory: Memory) -> tuple[int, int, int]:
    """Of several memories, a merge keeps the words of the highest."""
    return memory.provenance.trust, begin_of(memory), micros(memory.update_time)


def groups_in(found: Neighbours, reader: ClaimReader) -> list[tuple[Verdict, list[Memory]]]:
    """Conflicts first, then the latest. No memory is in two groups, so each can be merged.

    All in a group are tied to its latest. Joining any that are tied would make long chains, whose
    ends have nothing in common.
    """
    memories: list[Memory] = found.records
    by_text: dict[Hashable, list[int]] = defaultdict(list)
    for at in sorted(range(len(memories)), key=lambda at: -begin_of(memories[at])):
        checkpoint()
        by_text[_shelf(memories[at]), plain_form(memories[at].content)].append(at)
    places = [part for same in by_text.values() for part in _mergeable(memories, same)]
    copies = [[memories[at] for at in same] for same in places]
    text_of = {at: text for text, same in enumerate(places) for at in same}
    claims = []
    for same in copies:
        checkpoint()
        claims.append(reader.read(same[0].content))

    older: dict[int, dict[int, float]] = defaultdict(dict)
    for text, other in _worded_alike(copies, claims):
        older[text][other] = 0
    for one, other, cosine in found.pairs:
        first, second = sorted((text_of[one], text_of[other]))
        if first != second:
            older[first][second] = cosine

    groups, taken = [], set()
    for text, (same, claim) in enumerate(zip(copies, claims, strict=True)):
        if text in taken:
            continue
        checkpoint()
        members, verdicts = list(same), [Verdict.SAME_TEXT]
        is_keyed = any(memory.key for memory in same)
        for other, cosine in sorted(older.get(text, {}).items()):
            rival, rivals = claims[other], copies[other]
            if not (claim and rival) or other in taken or len(members) + len(rivals) > MOST_MERGED:
                continue
            verdict = compare(claim, rival, cosine)
            if not verdict or _shelf(rivals[0]) != _shelf(same[0]):
                continue
            has_key = any(memory.key for memory in rivals)
            if not (is_keyed and has_key):
                taken.add(other)
                members += rivals
                verdicts.append(verdict)
                is_keyed |= has_key
        if len(members) > 1:
            verdict = max(verdicts, key=lambda v: (v.is_conflict, v is not Verdict.SAME_TEXT))
            groups.append((verdict, sorted(members, key=standing, reverse=True)))
    return sorted(groups, key=lambda group: not group[0].is_conflict)


def described(verdict: Verdict, memories: list[Memory]) -> pb.MemoryGroup:
    kind = pb.GROUP_KIND_CONFLICT if verdict.is_conflict else pb.GROUP_KIND_DUPLICATE
    return pb.MemoryGroup(kind=kind, reason=verdict.value, memories=memories)


def warnings_of(found: Neighbours) -> Iterator[str]:
    read = len(found.records)
    if read < found.total:
        yield f"only the latest {read:,} of {found.total:,} memories were read; filter for the rest"
    if found.embedded < read:
        yield f"memories with no vector were compared by words alone: {read - found.embedded:,}"


def _shelf(memory: Memory) -> Hashable:
    """Only memories that share this are compared. A chore for two dates is two chores."""
    return memory.bank, memory.due_time.seconds, memory.HasField("complete_time")


def _mergeable(memories: list[Memory], same: list[int]) -> Iterator[list[int]]:
    """In parts that one merge can take. Different keys say that they are different facts."""
    further = dict.fromkeys([at for at in same if memories[at].key][1:])
    rest = [at for at in same if at not in further]
    yield from (rest[start : start + MOST_MERGED] for start in range(0, len(rest), MOST_MERGED))
    yield from ([at] for at in further)


def _worded_alike(
    copies: list[list[Memory]], claims: list[Claim | None]
) -> Iterator[tuple[int, int]]:
    """Pairs that need no vectors, which put "works at Acme" far from "works at Stripe".

    Each is paired with the latest that shares its wording, and the next, and not with all.
    """
    buckets: dict[Hashable, list[int]] = defaultdict(list)
    for text, claim in enumerate(claims):
        if claim:
            shelf = _shelf(copies[text][0])
            buckets[shelf, frozenset(claim.terms)].append(text)
            if claim.frame:
                buckets[shelf, claim.frame].append(text)
    for texts in buckets.values():
        if len(texts) > 1:
            yield from pairwise(texts)
            yield from ((texts[0], other) for other in texts[2:])
