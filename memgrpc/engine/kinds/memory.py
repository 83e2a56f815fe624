"""Memories, and how their versions follow one another.

Versions are ordered by valid_from, then by number. Each holds until the next begins, and the last
is current. The current one is a MEMORY record, and the others are MEMORY_VERSION records.
In a timed memory the last is still the MEMORY record, but the clock says which is current.
"""

from collections.abc import Iterable, Iterator, Set
from datetime import tzinfo
from itertools import chain, islice
from typing import Any, NamedTuple

from memgrpc import times
from memgrpc.api import enum_word
from memgrpc.engine.checks import Checks, check_range, check_time
from memgrpc.engine.kinds.chain import (
    Chain,
    as_past,
    has_expired,
    lookups_of,
    memory_id_of,
    order,
    version_id,
)
from memgrpc.engine.kinds.kind import PROVENANCE_FACETS, Arrival, Kind
from memgrpc.engine.kinds.timeline import Timeline, begin_of, end_of, has_period, holds, stamp
from memgrpc.engine.transaction import Transaction, copy_of, new_record
from memgrpc.errors import AlreadyExists, FailedPrecondition, invalid, quoted
from memgrpc.search import CURRENT_FROM, NEVER, Among, Between, Reached, Source
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot
from memgrpc.times import micros
from memgrpc.v1.common_pb2 import TRUST_LEVEL_USER, TrustLevel
from memgrpc.v1.memory_pb2 import Memory

DEFAULT_BANK, DEFAULT_CATEGORY, DEFAULT_IMPORTANCE = "general", "note", 5


def visible(past: Iterable[Memory]) -> Iterator[Memory]:
    """The past versions that have not expired, as callers see them."""
    return (MEMORY_VERSION.public(old) for old in past if not has_expired(old))


def new_memory(given: Memory) -> Memory:
    memory = with_defaults(new_record(given))
    memory.valid_from.CopyFrom(memory.event_time)
    if memory.HasField("start_time"):
        times.set_time(memory.valid_from, micros(memory.start_time))
        if not given.HasField("event_time"):
            memory.event_time.CopyFrom(memory.valid_from)
    if memory.timed or memory.merged_from:  # a version that was read, and is sent again
        clear_lineage(memory)
    return memory


def clear_lineage(memory: Memory) -> None:
    memory.timed, memory.resumes, memory.lapses, memory.merged_from = False, 0, False, ""


def is_dated(given: Memory) -> bool:
    return given.HasField("event_time") or given.HasField("start_time")


def check_period(field: str, memory: Memory, may_be_empty: bool = False) -> None:
    """For a version that has its valid_from."""
    begin = begin_of(memory)
    start = f"the time from which this version holds, {times.to_datetime(begin).isoformat()}"
    if end_of(memory) < begin + (not may_be_empty):
        raise invalid(f"{field}.end_time", f"must be after {start}")
    expires = memory.HasField("start_time") and memory.HasField("expire_time")
    if expires and micros(memory.expire_time) <= begin:
        raise invalid(f"{field}.expire_time", f"must be after {start}")


def has_same_period(one: Memory, other: Memory) -> bool:
    return (one.start_time, end_of(one)) == (other.start_time, end_of(other))


def with_defaults(memory: Memory) -> Memory:
    memory.bank = memory.bank or DEFAULT_BANK
    memory.category = memory.category or DEFAULT_CATEGORY
    memory.importance = memory.importance or DEFAULT_IMPORTANCE
    memory.provenance.trust = memory.provenance.trust or TRUST_LEVEL_USER
    return memory


def check_memory(checks: Checks, field: str, memory: Memory, needs_content: bool = True) -> None:
    checks.text(f"{field}.content", memory.content, "max_content_bytes", needs_content)
    checks.record(field, memory)
    for name in ("bank", "category", "key"):
        if value := getattr(memory, name):
            checks.name(f"{field}.{name}", value)
    if memory.tags:
        checks.names(f"{field}.tags", memory.tags, "max_tags")
    if memory.source_ids:
        checks.names(f"{field}.source_ids", memory.source_ids, "max_batch")
    if memory.HasField("importance"):
        check_range(f"{field}.importance", memory.importance, 1, 10)
    for name in ("expire_time", "due_time", "complete_time", "start_time", "end_time"):
        if memory.HasField(name):
            check_time(f"{field}.{name}", memory, name)


def holding_now(*conditions: Among | Between | Reached) -> Source[Kind]:
    """Source(MEMORY) would give each memory's last version, whether it holds now or not."""
    return Source(MEMORY, conditions, stand_in=MEMORY_VERSION)


def holding_at(moment: int | None) -> list[Source[Kind]]:
    """Where to find the versions that held at a time, or the current ones."""
    if moment is None:
        return [holding_now()]
    held = Between("valid_from", high=moment), Between("valid_until", low=moment + 1)
    return [Source(MEMORY, held), Source(MEMORY_VERSION, held)]


def open_ended() -> Source[Kind]:
    """The current memories that have no end, and no version that is yet to start."""
    return Source(MEMORY, (Reached(CURRENT_FROM), Between("valid_until", low=NEVER)))


def due_by(moment: int | None, include_completed: bool = False) -> Source[Kind]:
    """A reminder is a memory with a due time. With no moment, it is now."""
    due = Reached("due_time") if moment is None else Between("due_time", high=moment)
    return (
        holding_now(due) if include_completed else holding_now(due, Between("complete_time", NEVER))
    )


def pinned_at(moment: int | None) -> list[Source[Kind]]:
    """With no moment there are none unless the scope counts some under `keys.PINNED`."""
    pinned = Among("pinned", [True])
    return [held._replace(conditions=(*held.conditions, pinned)) for held in holding_at(moment)]


class LessTrusted(FailedPrecondition):
    reason = "LESS_TRUSTED"


class Guard(NamedTuple):
    """Stops a write from taking the place of a version that has more trust than it has."""

    trust: TrustLevel
    field: str  # of the request, which gives that trust

    @classmethod
    def of(cls, given: Memory, field: str) -> "Guard":
        return cls(given.provenance.trust or TRUST_LEVEL_USER, f"{field}.provenance.trust")

    def check(self, old: Memory) -> None:
        if old.provenance.trust > self.trust:
            ours, theirs = (
                enum_word("TrustLevel", TrustLevel.Name(level))
                for level in (self.trust, old.provenance.trust)
            )
            raise LessTrusted(
                f"{self.field} is {ours}, and protect_trusted keeps it from replacing version "
                f"{old.version} of the memory, which is {theirs}. It was not stored: give it that "
                "trust, or store it as a memory of its own",
                field=self.field,
            )


class Versions:
    """The memories of one scope, as a transaction sees them."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def by_id(self, memory_id: str) -> Memory | None:
        """An expired memory is not found, and makes room for another with its id or key."""
        memory: Memory | None = self._transaction.find(MEMORY, memory_id)
        if memory and has_expired(memory):
            self._transaction.delete(MEMORY, memory)
            return None
        return memory

    def by_key(self, key: str) -> Memory | None:
        memory_id = self._transaction.get(MEMORY.keys.names + keys.digest(key))
        return self.by_id(memory_id.decode()) if memory_id else None

    def past(self, current: Memory) -> Chain:
        return Chain(self._transaction, MEMORY_VERSION, current)

    def holding(self, last: Memory, moment: int | None = None) -> Memory | None:
        """The version that holds at a time, or the current one, as callers see it."""
        if moment is None and not last.timed:
            return last
        moment = times.now() if moment is None else moment
        found = last if begin_of(last) <= moment else next(self.past(last).begun_by(moment), None)
        if not found or not holds(found, moment) or has_expired(found):
            return None
        found.id, found.version_count = last.id, last.version_count
        return found

    def vectors(self, last: Memory, version: Memory) -> bytes | None:
        kind = MEMORY if version.version == last.version else MEMORY_VERSION
        return self._transaction.vectors(kind, version)

    def create(self, memory: Memory, vectors: bytes | None, field: str) -> None:
        self.by_id(memory.id)
        self._stamp(memory, version=1)
        memory.timed = has_period(memory)
        if memory.HasField("end_time"):
            times.set_time(memory.valid_until, end_of(memory))
        self.claim_key(memory)
        self._transaction.insert(MEMORY, memory, vectors, field)

    def claim_key(self, memory: Memory, old_key: str = "") -> None:
        if memory.key not in ("", old_key) and self.by_key(memory.key):
            raise AlreadyExists(f"key {quoted(memory.key)} belongs to another memory", field="key")

    def add(
        self,
        current: Memory,
        new: Memory,
        vectors: bytes | None,
        force: bool = False,
        guard: Guard | None = None,
        replaced: Memory | None = None,
    ) -> bool:
        """Adds a version, and returns whether it became current.

        With force it does, unless the memory is timed. An update names the version it replaces.
        """
        transaction = self._transaction
        new.id = current.id
        new.create_time.CopyFrom(current.create_time)
        self._stamp(new, current.version_count + 1)
        if current.timed or has_period(new):
            self.claim_key(new, current.key)
            if guard and replaced:
                guard.check(replaced)
            timeline = _timeline(transaction, current)
            timeline.add(new, vectors, replaced, guard.check if guard else None)
            return holds(new, times.now())
        if order(new) < order(current) and not force:
            self._backdate(current, new, vectors, guard)
            return False
        if guard:
            guard.check(current)
        retired = as_past(current)
        if order(new) < order(current):  # the new version claims their time
            past = self.past(current)
            for old in filter(None, [past.just_before(new), *past.later_than(new)]):
                self._end_by(old, new, guard)
            retired.valid_from.CopyFrom(new.valid_from)
        retired.valid_until.CopyFrom(new.valid_from)
        self.past(current).insert(retired, transaction.vectors(MEMORY, current))
        self.claim_key(new, current.key)
        transaction.replace(MEMORY, current, new, vectors)
        return True

    def _backdate(
        self, current: Memory, new: Memory, vectors: bytes | None, guard: Guard | None
    ) -> None:
        transaction, past = self._transaction, self.past(current)
        if earlier := past.just_before(new):
            self._end_by(earlier, new, guard)
        new.valid_until.CopyFrom(next(past.later_than(new), current).valid_from)
        new.version_count = 0
        transaction.insert(MEMORY_VERSION, as_past(new), vectors)
        counted = copy_of(current)
        counted.version_count = new.version
        counted.key = current.key or new.key
        self.claim_key(counted, current.key)
        transaction.replace(MEMORY, current, counted, transaction.vectors(MEMORY, current))

    def _end_by(self, old: Memory, new: Memory, guard: Guard | None) -> None:
        """Cuts a past version's validity off where a new version begins."""
        begin = micros(new.valid_from)
        if micros(old.valid_until) > begin:
            if guard and not has_expired(old):
                guard.check(old)
            cut = copy_of(old)
            times.set_time(cut.valid_from, min(micros(old.valid_from), begin))
            times.set_time(cut.valid_until, begin)
            vectors = self._transaction.vectors(MEMORY_VERSION, old)
            self._transaction.replace(MEMORY_VERSION, old, cut, vectors)

    def _stamp(self, memory: Memory, version: int) -> None:
        now = micros(memory.create_time) if version == 1 else times.now()
        stamp(memory, version, now)
        memory.version_count, memory.writer = version, self._transaction.actor
        memory.ClearField("valid_until")


def _timeline(transaction: Transaction, last: Memory) -> Timeline:
    return Timeline(transaction, (MEMORY, MEMORY_VERSION), last)


def _citing_less(memory: Memory, gone: Set[str]) -> Memory | None:
    """None if it rests on those messages alone."""
    left: Memory = copy_of(memory)
    left.source_ids[:] = [source for source in memory.source_ids if source not in gone]
    return left if left.source_ids or not memory.source_ids else None


class _Current(Kind):
    def links(self, record: Memory, position: bytes) -> dict[bytes, bytes]:
        links = super().links(record, position)
        if record.key:
            links[self.keys.names + keys.digest(record.key)] = record.id.encode()
        return links

    def delete_derived(self, transaction: Transaction, record: Memory) -> None:
        for old in list(Versions(transaction).past(record).after()):
            transaction.delete(MEMORY_VERSION, old)

    def withdraw(self, transaction: Transaction, record: Memory, gone: Set[str]) -> None:
        """If the current version goes, the latest of those that stay takes its place."""
        if record.timed:
            _timeline(transaction, record).shrink(lambda version: _citing_less(version, gone))
            return
        if left := _citing_less(record, gone):
            self.shrink(transaction, record, left)
            return
        for past in reversed(list(Versions(transaction).past(record).after())):
            if not has_expired(past) and (left := _citing_less(past, gone)):
                vectors = transaction.vectors(MEMORY_VERSION, past)
                transaction.delete(MEMORY_VERSION, past)
                left.id, left.key, left.etag = record.id, record.key, f"{times.now():x}"
                left.version_count = record.version_count
                left.ClearField("valid_until")
                transaction.replace(self, record, left, vectors)
                return
        transaction.delete(self, record)

    def changed_at(self, transaction: Transaction, record: Memory) -> int:
        """A backdated version leaves update_time alone, and would be deleted with its memory."""
        if record.version == record.version_count:
            return micros(record.update_time)
        latest = transaction.find(MEMORY_VERSION, version_id(record.id, record.version_count))
        return max(micros(record.update_time), micros((latest or record).update_time))

    def stub(self, record: Memory) -> Memory:
        return Memory(id=record.id, create_time=record.create_time, version=record.version)

    def recover(self, transaction: Transaction, stub: Memory) -> Any:
        record = transaction.find(self, stub.id)
        if record and record.version != stub.version:
            past = transaction.find(MEMORY_VERSION, version_id(stub.id, stub.version))
            return past and MEMORY_VERSION.public(past)
        return record

    def place(self, transaction: Transaction, arrival: Arrival) -> bool:
        memory, versions = arrival.value, Versions(transaction)
        if there := versions.by_id(memory.id):
            self.require_same(
                memory, [there, *islice(versions.past(there).saying(memory.content), 1)]
            )
            stated = (field.name for field, _ in memory.ListFields())
            filled = with_defaults(copy_of(memory))  # a source alone says nothing of the trust
            if any(getattr(filled, name) != getattr(there, name) for name in stated):
                arrival.warnings.add(
                    "some memories here differ from the file's, and were left alone"
                )
            return False
        if memory.HasField("create_time"):  # an export's, stored as it is
            if not memory.timed:
                memory.ClearField("valid_until")
            versions.claim_key(memory)
            transaction.insert(self, _with_times(memory), arrival.vectors)
            return True
        new = new_memory(memory)
        if has_period(new):
            check_period("memory", new)
        if keyed := memory.key and versions.by_key(memory.key):
            then = micros(new.event_time) if is_dated(memory) else None
            for version in chain([keyed], versions.past(keyed).saying(memory.content, then)):
                is_of_then = then is None or version.event_time == new.event_time
                if is_of_then and version.content == new.content and has_same_period(version, new):
                    return False
            guard = Guard.of(memory, "memory") if arrival.protect_trusted else None
            versions.add(keyed, new, arrival.vectors, then is None, guard)
        else:
            versions.create(new, arrival.vectors, "record.memory.id")
        return True


class _Past(Kind):
    def withdraw(self, transaction: Transaction, record: Memory, gone: Set[str]) -> None:
        last = transaction.find(MEMORY, memory_id_of(record.id))
        if last and last.timed and not has_expired(record):
            MEMORY.withdraw(transaction, last, gone)
        else:
            self.shrink(transaction, record, _citing_less(record, gone))

    def is_linked(self, snapshot: Snapshot, position: bytes, record: Memory) -> bool:
        owner = snapshot.get(MEMORY.keys.ids + keys.digest(memory_id_of(record.id)))
        return owner is not None and super().is_linked(snapshot, position, record)

    def problems(self, snapshot: Snapshot) -> Iterator[str]:
        found = {rest for rest, _ in snapshot.scan(self.keys.lookups)}
        linked = 0
        for _, stored in snapshot.scan(self.keys.records):
            if found.issuperset(own := self.lookups(Memory.FromString(stored))):
                found.difference_update(own)
                linked += 1
        if found or linked != snapshot.count(self.keys.lookups):
            yield "its past versions and their lookup keys disagree"

    def place(self, transaction: Transaction, arrival: Arrival) -> bool:
        memory = arrival.value
        current = Versions(transaction).by_id(memory.id)
        if current is None and arrival.is_trial:
            return True
        if current is None or current.create_time != memory.create_time:
            arrival.warnings.add("past versions of memories that are not here were left out")
            return False
        if memory.version > current.version_count:
            arrival.warnings.add(
                "versions that are later than those of the memory here were left out"
            )
            return False
        past = as_past(memory)
        if past.version == current.version or transaction.find(self, past.id):
            return False
        transaction.insert(self, _with_times(past), arrival.vectors)
        return True


def _with_times(memory: Memory) -> Memory:
    for name, source in [
        ("event_time", "create_time"),
        ("update_time", "create_time"),
        ("valid_from", "event_time"),
    ]:
        if not memory.HasField(name):
            getattr(memory, name).CopyFrom(getattr(memory, source))
    return with_defaults(memory)


def _credits(memory: Memory, zone: tzinfo) -> list[str]:
    names = [memory.provenance.source or memory.provenance.agent or memory.category]
    if memory.HasField("due_time"):
        due = times.to_datetime(micros(memory.due_time)).astimezone(zone)
        names += [f"due {due:%Y-%m-%d %H:%M}", "done" * memory.HasField("complete_time")]
    if memory.HasField("end_time") and memory.valid_until == memory.end_time:
        names.append(f"until {times.local_date(end_of(memory), zone)}")
    return names


def _counters(memory: Memory) -> list[bytes]:
    """They let a context skip the search for what a scope has none of."""
    counters = [keys.REMINDERS] * memory.HasField("due_time")
    return counters + [keys.PINNED] * memory.pinned + [keys.TIMED] * memory.timed


_FACETS = {
    **PROVENANCE_FACETS,
    "bank": lambda memory: [memory.bank],
    "category": lambda memory: [memory.category],
    "tag": lambda memory: dict.fromkeys(memory.tags),
    "key": lambda memory: [memory.key],
    "pinned": lambda memory: [memory.pinned],
    "importance": lambda memory: [memory.importance],
}
_NUMBERS = {"content bytes": lambda memory: len(memory.content.encode())}
_COMMON: dict[str, Any] = {
    "message": Memory,
    "text": lambda memory: memory.content,
    "searched_fields": ("content",),
    "expires": True,
    "states_facts": True,
    "check": check_memory,
    "section": "memories",
    "credits": _credits,
    "cites": lambda memory: memory.source_ids[:],  # protobuf is slow to end an iteration
}

MEMORY: Kind = _Current(
    name="memory",
    code=1,
    facets=_FACETS,
    numbers={
        **_NUMBERS,
        "content hash": lambda memory: hash(memory.content),
        CURRENT_FROM: lambda memory: begin_of(memory) if memory.timed else -NEVER,
    },
    counters=_counters,
    may_be_new=True,
    **_COMMON,
)

# Past versions are a kind of their own, so they stay out of the current index and its statistics.
MEMORY_VERSION: Kind = _Past(
    name="memory_version",
    code=2,
    facets={**_FACETS, "owner": lambda past: [memory_id_of(past.id)]},
    numbers={**_NUMBERS, CURRENT_FROM: lambda past: begin_of(past) if past.timed else NEVER},
    counters=lambda past: [keys.PINNED] * (past.pinned and past.timed),  # it may be current
    owner=MEMORY,
    public_id=memory_id_of,
    lookups=lookups_of,
    sequence_field="update_time",
    ages_by="valid_until",
    in_watch=False,  # its memory is
    **_COMMON,
)
