"""Lays out the versions of a memory that goes by the clock, since one was given a start or an end.

Each version claims the time from its valid_from to its end_time. Of those that claim a moment, the
last to begin holds. One that holds again after another's end is stored once more, as a version
that `resumes` it. So the versions still lie end to end, a read tests only valid_from and
valid_until, and nothing has to be written when a start or an end comes.
"""

from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from memgrpc import times
from memgrpc.engine.kinds.chain import Chain, as_past, has_expired, order
from memgrpc.engine.kinds.kind import Kind
from memgrpc.engine.transaction import Transaction, copy_of
from memgrpc.search import NEVER
from memgrpc.store import keys
from memgrpc.times import micros
from memgrpc.v1.memory_pb2 import Memory


def has_period(memory: Memory) -> bool:
    return memory.HasField("start_time") or memory.HasField("end_time")


def begin_of(version: Memory) -> int:
    return micros(version.valid_from)


def until_of(version: Memory) -> int:
    return micros(version.valid_until) if version.HasField("valid_until") else NEVER


def end_of(version: Memory) -> int:
    return micros(version.end_time) if version.HasField("end_time") else NEVER


def holds(version: Memory, moment: int) -> bool:
    return begin_of(version) <= moment < until_of(version)


def _origin(version: Memory) -> int:
    return version.resumes or version.version


def _is_floor(version: Memory) -> bool:
    """Whether nothing that began before it can hold again."""
    return version.lapses or not version.HasField("end_time")


class _Turn(NamedTuple):
    claim: Memory
    begin: int
    until: int
    is_resumed: bool


def _turns(claims: list[Memory], horizon: int) -> Iterator[_Turn]:
    """Each claim has a first turn, which may take no time, so that it stays in the history."""
    waiting: list[Memory] = []
    for claim, limit in zip(claims, [*map(begin_of, claims[1:]), horizon], strict=True):
        waiting = [] if _is_floor(claim) else waiting
        waiting.append(claim)
        moment = max(begin_of(claim), min(end_of(claim), limit))
        yield _Turn(claim, begin_of(claim), moment, False)
        while waiting and moment < limit:
            if (until := min(end_of(waiting[-1]), limit)) > moment:
                yield _Turn(waiting[-1], moment, until, True)
                moment = until
            else:
                waiting.pop()


class Timeline:
    """Makes one change. It reads only the versions between the floors on either side of it."""

    def __init__(self, transaction: Transaction, kinds: tuple[Kind, Kind], last: Memory) -> None:
        self._transaction, (self._last_kind, self._past_kind) = transaction, kinds
        self._last, self._past = last, Chain(transaction, self._past_kind, last)
        self._stored: dict[int, tuple[Kind, Memory]] = {}  # the stretch, by version

    def add(
        self,
        new: Memory,
        vectors: bytes | None,
        replaced: Memory | None,
        check: Callable[[Memory], None] | None,
    ) -> None:
        """Completes and stores `new`. `check` is shown each version that loses time to it."""
        start = begin_of(new)
        if replaced:
            start = min(start, begin_of(self._past.numbered(_origin(replaced)) or replaced))
        # All that may yet be current must be marked, and have the memory's key.
        marks_all = not self._last.timed or new.key != self._last.key
        if marks_all:
            start = min(start, times.now())
        old, horizon = self._stretch(start, replaced, None if replaced or marks_all else new)
        claims = _claims(old)
        if replaced:
            _give_way(claims, replaced, new)
        turns = list(_turns(sorted([*claims, new], key=order), horizon))
        if check:
            own = [turn for turn in turns if turn.claim is new]
            for version in old:
                begin, until = begin_of(version), until_of(version)
                if any(max(turn.begin, begin) < min(turn.until, until) for turn in own):
                    check(version)
        versions = self._store(old, turns, horizon, new.key, {new.version: vectors})
        new.CopyFrom(versions[new.version])

    def shrink(self, left_of: Callable[[Memory], Memory | None]) -> None:
        """Lays out what is left of each version, as if the rest had never been."""
        old, horizon = self._stretch(-NEVER, None, None)
        if claims := list(filter(None, map(left_of, _claims(old)))):
            self._store(old, list(_turns(claims, horizon)), horizon, self._last.key, {})
        else:
            self._transaction.delete(self._last_kind, self._last)

    def _stretch(
        self, start: int, replaced: Memory | None, new: Memory | None
    ) -> tuple[list[Memory], int]:
        """The versions that a change from `start` may touch, and when the next one begins.

        Only a new version lets it stop before the last.
        """
        last, after = self._last, b""
        earlier = chain([last] * (begin_of(last) <= start), self._past.begun_by(start))
        for version in earlier:
            is_replaced = replaced and begin_of(version) == start
            if _is_floor(version) and not is_replaced and not has_expired(version):
                begin, number = order(version)
                after = keys.position(begin, number - 1)
                break
        found: list[Memory] = []
        for version in chain(self._past.after(after), [last]):
            if has_expired(version) and version is not last:
                continue
            if new and _is_floor(version):
                beyond = end_of(new) if version.resumes else begin_of(new)
                if begin_of(version) > beyond:
                    return found, begin_of(version)
            kind = self._last_kind if version is last else self._past_kind
            self._stored[version.version] = kind, version
            found.append(kind.public(copy_of(version)))
        return found, NEVER

    def _store(
        self,
        old: list[Memory],
        turns: list[_Turn],
        horizon: int,
        key: str,
        fresh: dict[int, bytes | None],
    ) -> dict[int, Memory]:
        """Writes what differs from before, and returns the versions by number."""
        transaction, last, now = self._transaction, self._last, times.now()
        count = max([last.version_count, *fresh])
        vectors = {n: transaction.vectors(*stored) for n, stored in self._stored.items()} | fresh
        copies = {(v.resumes, begin_of(v)): v for v in old if v.resumes}
        versions: list[Memory] = []
        for claim, begin, until, is_resumed in turns:
            version: Memory = copy_of(claim)
            times.set_time(version.valid_from, begin)
            version.ClearField("valid_until")
            if until != NEVER:
                times.set_time(version.valid_until, until)
            if is_resumed:
                version.resumes = _origin(claim)
                known = copies.get((version.resumes, begin))
                if known and order(known) > order(versions[-1]):
                    version.version, version.etag = known.version, known.etag
                    version.update_time.CopyFrom(known.update_time)
                else:
                    count += 1
                    stamp(version, count, times.now())
                vectors[version.version] = vectors[claim.version]
            if until > now or (horizon == NEVER and len(versions) == len(turns) - 1):
                version.timed, version.key = True, key
            version.version_count = 0
            versions.append(version)
        final = versions[-1] if horizon == NEVER else copy_of(last)
        final.version_count = count
        past = {v.version: as_past(v) for v in versions if v is not final}
        for number, (kind, stored) in self._stored.items():
            if kind is self._last_kind:
                continue
            if number not in past:
                transaction.delete(kind, stored)
            elif (wanted := past.pop(number)) != stored:
                transaction.replace(kind, stored, wanted, vectors[number])
        for number, wanted in past.items():
            self._past.insert(wanted, vectors[number])
        own = vectors[final.version] if horizon == NEVER else self._vectors_of_last()
        transaction.replace(self._last_kind, last, final, own)
        return {version.version: version for version in versions}

    def _vectors_of_last(self) -> bytes | None:
        return self._transaction.vectors(self._last_kind, self._last)


def stamp(version: Memory, number: int, moment: int) -> None:
    times.set_time(version.update_time, moment)
    version.version, version.etag = number, f"{moment:x}"


def _claims(old: list[Memory]) -> list[Memory]:
    """A resumed version stands for its origin if that lies further back, or has been deleted."""
    claims: dict[int, Memory] = {}
    for version in old:
        claims.setdefault(_origin(version), copy_of(version))
    for version, following in pairwise(old):
        # What followed it has expired, which brings nothing back.
        if not following.resumes and until_of(version) < min(end_of(version), begin_of(following)):
            claim = claims[_origin(version)]
            claim.end_time.CopyFrom(version.valid_until)
            claim.lapses = True
    return list(claims.values())


def _give_way(claims: list[Memory], replaced: Memory, new: Memory) -> None:
    """Ends an updated version's claim where the update's begins, so that it never holds again."""
    origin = next(claim for claim in claims if _origin(claim) == _origin(replaced))
    is_redated = new.event_time != replaced.event_time and not new.HasField("start_time")
    if new.start_time == replaced.start_time and not is_redated:
        origin.end_time.CopyFrom(new.valid_from)
        return
    for claim in claims:
        if (claim.valid_from, claim.content) == (origin.valid_from, origin.content):
            claim.end_time.CopyFrom(claim.valid_from)
            claim.lapses = False
