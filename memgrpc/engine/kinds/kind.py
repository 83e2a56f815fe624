"""All there is to know about a kind of record. Nothing else keeps a list of kinds."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass
from datetime import tzinfo

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.engine.checks import Checks
from memgrpc.engine.transaction import Transaction, new_record
from memgrpc.errors import AlreadyExists, quoted
from memgrpc.pacing import checkpoint
from memgrpc.search import Among, Schema
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot
from memgrpc.v1.transfer_pb2 import Record

PROVENANCE_FACETS: dict[str, Callable[[Proto], Iterable[Hashable]]] = {
    "source": lambda record: [record.provenance.source],
    "agent": lambda record: [record.provenance.agent],
    "trust": lambda record: [record.provenance.trust],
}


@dataclass
class Arrival:
    """A record that is being imported."""

    record: Record
    value: Proto  # a copy of the record's value, which may be changed
    vectors: bytes | None
    is_trial: bool  # and so what came before it in the file may not have been stored
    warnings: set[str]
    protect_trusted: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Kind(Schema):
    """Most kinds need only the fields. One that is linked to others overrides methods too."""

    check: Callable[[Checks, str, Proto], None] = Checks.record  # one that a caller sent
    completed: Callable[[Proto], Proto] = lambda record: record  # with what follows from the rest
    counters: Callable[[Proto], Iterable[bytes]] = lambda record: ()  # that it adds one to
    # Keys that find it in other orders than by time. Stores of early releases may lack them.
    lookups: Callable[[Proto], list[bytes]] = lambda record: []
    embeds_later: bool = False  # in the background, so that its writer does not wait

    section: str = ""  # of a context
    credits: Callable[[Proto, tzinfo], list[str]] = lambda record, zone: []  # on its line there
    in_recall: bool = True  # when a request names no kinds
    in_context: bool = True
    in_watch: bool = True
    findable: tuple[Among, ...] = ()  # what a record must pass to be in a recall or a context

    is_exported: bool = True  # as the field of a Record that has its name
    may_be_new: bool = False  # when imported: with no create_time, as from another system
    ages_by: str = "update_time"  # for retention; with none, it goes with what it is part of
    of_profile: bool = False  # and so deleted with the profile's user

    # The ids of the messages that a record was derived from. A kind with these has `withdraw`.
    cites: Callable[[Proto], Iterable[str]] | None = None
    # Whether keys lead from each of those messages to the record. If not, all records are read.
    has_citation_keys: bool = True

    def links(self, record: Proto, position: bytes) -> dict[bytes, bytes]:
        """The keys that lead to a record, with their values."""
        links = {self.keys.ids + keys.digest(record.id): position}
        for key in self.citation_keys(record, position):
            links[key] = b""
        return links

    def citation_keys(self, record: Proto, position: bytes) -> set[bytes]:
        cited = self.cites(record) if self.cites and self.has_citation_keys else ()
        return {self.keys.citations + keys.digest(message_id) + position for message_id in cited}

    def citing(self, transaction: Transaction, message_ids: Set[str]) -> Iterator[Proto]:
        """The stored records that cite any of these, each as the transaction now has it."""
        snapshot, positions = transaction.snapshot, set()
        if not self.cites or not snapshot.count(self.keys.records):
            return
        if self.has_citation_keys:
            for message_id in message_ids:
                checkpoint()
                prefix = self.keys.citations + keys.digest(message_id)
                positions.update(snapshot.keys_under(prefix))
        else:
            for position, value in snapshot.scan(self.keys.records):
                checkpoint()
                if not message_ids.isdisjoint(self.cites(self.message.FromString(value))):
                    positions.add(position)
        for position in sorted(positions):
            if stored := transaction.get(self.keys.records + position):
                yield self.message.FromString(stored)

    def withdraw(self, transaction: Transaction, record: Proto, gone: Set[str]) -> None:
        """Removes from a record what rests on those messages alone, which may be all of it."""
        raise NotImplementedError

    def shrink(self, transaction: Transaction, old: Proto, new: Proto | None) -> None:
        """Puts what is left of a record in its place. A changed text is embedded again later."""
        if new is None:
            transaction.delete(self, old)
        else:
            is_same = (self.heading(old), self.text(old)) == (self.heading(new), self.text(new))
            transaction.replace(self, old, new, transaction.vectors(self, old) if is_same else None)

    def expiry_keys(self, record: Proto) -> list[bytes]:
        """One of these holds its id. Imported records can share the first, so there is a spare."""
        if not (self.expires and record.HasField("expire_time")):
            return []
        sequence = times.micros(getattr(record, self.sequence_field))
        usual = self.keys.expiries + keys.position(times.micros(record.expire_time), sequence)
        return [usual, usual + keys.digest(record.id)]

    def delete_derived(self, transaction: Transaction, record: Proto) -> None:
        """Deletes what cannot outlive a record."""

    def changed_at(self, transaction: Transaction, record: Proto) -> int:
        """The time from which retention counts its age."""
        return times.micros(getattr(record, self.ages_by, record.create_time))

    def is_in_use(self, snapshot: Snapshot, position: bytes) -> bool:
        """Whether retention must spare it, however old it is."""
        return False

    def stub(self, record: Proto) -> Proto:
        """What a saved reply keeps of a record: enough for `recover`, and none of its text."""
        return self.message(id=record.id, create_time=record.create_time)

    def recover(self, transaction: Transaction, stub: Proto) -> Proto | None:
        return transaction.find(self, stub.id)

    def exported(self, snapshot: Snapshot, position: bytes, record: Proto) -> Record:
        return Record(**{self.name: self.public(record)})

    def place(self, transaction: Transaction, arrival: Arrival) -> bool:
        """Returns False if the record is there already, and raises if it is refused."""
        record = arrival.value
        if there := record.id and transaction.find(self, record.id):
            self.require_same(record, [there])
            return False
        if not record.HasField("create_time"):
            record = new_record(record)
        elif not record.HasField("event_time"):
            record.event_time.CopyFrom(record.create_time)
        transaction.insert(self, self.completed(record), arrival.vectors)
        return True

    def require_same(self, given: Proto, versions: list[Proto]) -> None:
        """An exported record is known by when it was made, since it may have changed since."""
        if given.HasField("create_time") and given.create_time == versions[0].create_time:
            return
        said = self.heading(given), self.text(given)
        if said not in [(self.heading(version), self.text(version)) for version in versions]:
            raise AlreadyExists(f"id {quoted(given.id)} belongs to a different {self.label}")

    def is_linked(self, snapshot: Snapshot, position: bytes, record: Proto) -> bool:
        links = self.links(record, position).items()
        return self.position(record) == position and all(snapshot.get(k) == v for k, v in links)

    def problems(self, snapshot: Snapshot) -> Iterator[str]:
        """What is wrong in a scope, besides what is checked for every kind."""
        return iter(())
