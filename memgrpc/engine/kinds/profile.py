"""The kinds that make up a profile: blobs, entries, and events with their gists."""

import uuid
from collections.abc import Iterable, Iterator, Set

from memgrpc.api import Proto
from memgrpc.engine.kinds.kind import PROVENANCE_FACETS, Arrival, Kind
from memgrpc.engine.kinds.sources import (
    entry_cites,
    entry_parts,
    entry_without,
    event_cites,
    event_unquoting,
    event_without,
)
from memgrpc.engine.transaction import Transaction, copy_of
from memgrpc.search import Among
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot
from memgrpc.v1.profile_pb2 import Blob, BufferedBlob, Entry, Event, Gist
from memgrpc.v1.transfer_pb2 import Record

_MOST_GISTS = 200


class _Blobs(Kind):
    """A blob that waits for a flush has a place in the buffer too."""

    def delete_derived(self, transaction: Transaction, record: Proto) -> None:
        transaction.put(keys.BUFFER + self.position(record), None)

    def withdraw(self, transaction: Transaction, record: Blob, gone: Set[str]) -> None:
        left, position = copy_of(record), self.position(record)
        del left.messages[:]
        left.messages.extend(message for message in record.messages if message.id not in gone)
        if not left.messages:
            transaction.delete(self, record)
            return
        setback = transaction.setback(key := bytes([self.code]) + position)
        transaction.replace(self, record, left, None)
        transaction.set_setback(key, setback)  # one that is set aside stays so
        if stored := transaction.get(keys.BUFFER + position):
            waiting = BufferedBlob.FromString(stored)
            before, after = (sum(len(m.content) for m in blob.messages) for blob in (record, left))
            waiting.token_count = waiting.token_count * after // (before or 1)
            transaction.put(keys.BUFFER + position, waiting.SerializeToString())

    def is_in_use(self, snapshot: Snapshot, position: bytes) -> bool:
        return snapshot.get(keys.BUFFER + position) is not None

    def exported(self, snapshot: Snapshot, position: bytes, record: Proto) -> Record:
        found = Record(blob=record)
        if buffered := snapshot.get(keys.BUFFER + position):
            found.buffered.ParseFromString(buffered)
            found.buffered.job_id = ""
        return found

    def place(self, transaction: Transaction, arrival: Arrival) -> bool:
        added, blob = super().place(transaction, arrival), arrival.value
        if added and arrival.record.HasField("buffered"):
            tokens = arrival.record.buffered.token_count
            waiting = BufferedBlob(id=blob.id, type=blob.type, token_count=tokens)
            transaction.put(keys.BUFFER + self.position(blob), waiting.SerializeToString())
        return added

    def problems(self, snapshot: Snapshot) -> Iterator[str]:
        if any(
            snapshot.get(self.keys.records + at) is None for at, _ in snapshot.scan(keys.BUFFER)
        ):
            yield "a buffered blob is missing"


class _Entries(Kind):
    def withdraw(self, transaction: Transaction, record: Entry, gone: Set[str]) -> None:
        left = entry_without(record, gone)
        self.shrink(transaction, record, left)
        # The event of a later message, which took a value back, repeats that value.
        lost = entry_parts(record) - (entry_parts(left) if left else set())
        enders = {source.message_id for value in record.history for source in value.ended_by}
        for event in EVENT.citing(transaction, enders if lost else set()):
            if (quiet := event_unquoting(event, record, lost)) != event:
                _rewrite_event(transaction, event, quiet)


class _Events(Kind):
    def withdraw(self, transaction: Transaction, record: Event, gone: Set[str]) -> None:
        _rewrite_event(transaction, record, event_without(record, gone))

    def delete_derived(self, transaction: Transaction, record: Proto) -> None:
        for gist in gists_of(record):
            if stored := transaction.find(GIST, gist.id):  # an import may have left it out
                transaction.delete(GIST, stored)


def _rewrite_event(transaction: Transaction, old: Event, left: Event | None) -> None:
    """The gists that stay keep their vectors."""
    stored = filter(None, (transaction.find(GIST, gist.id) for gist in gists_of(old)))
    known = {gist.content: (gist, transaction.vectors(GIST, gist)) for gist in stored}
    EVENT.delete_derived(transaction, old)
    EVENT.shrink(transaction, old, left)
    for gist in gists_of(left) if left else ():  # whose ids go by the numbers of their lines
        if gist.content in known:
            before, vectors = known.pop(gist.content)
            gist.create_time.CopyFrom(before.create_time)
            transaction.insert(GIST, gist, vectors)


def gists_of(event: Event) -> list[Gist]:
    lines = [line.strip() for line in event.summary.splitlines()]
    listed = [line[1:].strip() for line in lines if line.startswith("-")]
    return [
        Gist(
            id=str(uuid.UUID(bytes=keys.digest(f"{event.id} {number}"), version=4)),
            event_id=event.id,
            content=content,
            tags=event.tags,
            metadata_json=event.metadata_json,
            provenance=event.provenance,
            event_time=event.event_time,
        )
        for number, content in enumerate([line for line in listed or lines if line][:_MOST_GISTS])
    ]


def _event_text(event: Event) -> str:
    changes = (f"{c.sub_topic}: {'no longer ' * c.removed}{c.content}" for c in event.changes)
    return "\n".join([event.summary, *changes])


def _event_tags(record: Event | Gist) -> Iterable[str]:
    return {text: None for tag in record.tags for text in (tag.name, f"{tag.name}={tag.value}")}


BLOB: Kind = _Blobs(
    name="blob",
    code=6,
    message=Blob,
    text=lambda blob: "",
    facets={"type": lambda blob: [blob.type]},
    is_searched=False,
    check=lambda checks, field, blob: None,
    of_profile=True,
    cites=lambda blob: [message.id for message in blob.messages],
    has_citation_keys=False,  # most last only until their flush
)

ENTRY: Kind = _Entries(
    name="entry",
    code=7,
    message=Entry,
    text=lambda entry: entry.content,
    heading=lambda entry: f"{entry.topic} {entry.sub_topic}".replace("_", " "),
    facets={**PROVENANCE_FACETS, "ended": lambda entry: [not entry.content]},
    counters=lambda entry: [] if entry.content else [keys.ENDED_ENTRIES],
    findable=(Among("ended", [False]),),  # one that has ended is kept only for its history
    section="profile",
    credits=lambda entry, zone: [f"{entry.topic}::{entry.sub_topic}"],
    of_profile=True,
    cites=entry_cites,
    has_citation_keys=False,  # they are few, and each may cite thousands
)

EVENT: Kind = _Events(
    name="event",
    code=8,
    message=Event,
    text=_event_text,
    facets={**PROVENANCE_FACETS, "tag": _event_tags},
    section="events",
    in_context=False,  # its gists are
    of_profile=True,
    cites=event_cites,
)

GIST = Kind(
    name="gist",
    code=9,
    message=Gist,
    text=lambda gist: gist.content,
    facets=EVENT.facets,
    states_facts=True,
    section="events",
    in_recall=False,  # its event is
    in_watch=False,
    ages_by="",
    of_profile=True,
)
