"""What an index needs to know about a kind of record. engine.Kind adds the rest."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import takewhile
from typing import TypeAlias

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.store import keys
from memgrpc.store._fields import text_of
from memgrpc.store.contract import Snapshot
from memgrpc.v1.common_pb2 import Filter

Values: TypeAlias = Callable[[Proto], Iterable[Hashable]]

# The facet that each field of a Filter tests. The other fields apply to every kind.
FACETS = {
    "banks": "bank",
    "categories": "category",
    "tags": "tag",
    "any_tags": "tag",
    "keys": "key",
    "pinned": "pinned",
    "min_importance": "importance",
    "sources": "source",
    "agents": "agent",
    "trust_levels": "trust",
    "min_trust": "trust",
    "conversation_ids": "conversation",
    "roles": "role",
    "speakers": "speaker",
    "tool_names": "tool",
    "tool_status": "status",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Schema:
    """Its message has at least an id, an event_time and a create_time."""

    name: str
    code: int  # in keys and the log, so it never changes
    message: type[Proto]
    text: Callable[[Proto], str]  # what is searched, and what snippets come from
    heading: Callable[[Proto], str] = lambda record: ""  # searched with every passage of the text
    labels: Callable[[Proto], str] = lambda record: ""  # searched by keyword only
    # If those three are just these fields, with the text last, search takes them without parsing.
    searched_fields: tuple[str, ...] = ()
    facets: Mapping[str, Values]  # what filters can test, by name
    numbers: Mapping[str, Callable[[Proto], int]] = field(default_factory=dict)  # besides its times
    group: str = ""  # a facet whose records can be ranked as one, by the best of them
    owner: "Schema | None" = None  # what its facet "owner" names, and whose end is its own
    public_id: Callable[[str], str] | None = None  # from the stored one, if the two differ
    sequence_field: str = "create_time"  # a time that no two records of the kind share
    is_searched: bool = True  # or else it is never embedded
    expires: bool = False  # by its expire_time
    states_facts: bool = False  # which a later record may correct
    is_turn: bool = False  # of a conversation, with a conversation_id, role and speaker

    @cached_property
    def keys(self) -> keys.KindKeys:
        return keys.KindKeys(self.code)

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @cached_property
    def text_in(self) -> Callable[[bytes], str]:
        """Gives the text of an encoded record."""
        if not self.searched_fields:
            return lambda stored: self.text(self.message.FromString(stored))
        fields = self.message.DESCRIPTOR.fields_by_name
        return partial(text_of, fields[self.searched_fields[-1]].number)

    def position(self, record: Proto) -> bytes:
        sequence = times.micros(getattr(record, self.sequence_field))
        return keys.position(times.micros(record.event_time), sequence)

    def said_at(self, record: Proto) -> int:
        """When its text was written, which for a reworded memory is after its event time."""
        return times.micros(getattr(record, "valid_from", record.event_time))

    def public(self, record: Proto) -> Proto:
        """Changes a stored record into what callers see."""
        if self.public_id:
            record.id = self.public_id(record.id)
        return record

    def unsupported_fields(self, wanted: Filter) -> list[str]:
        names = (field.name for field, _ in wanted.ListFields())
        return [name for name in names if name in FACETS and FACETS[name] not in self.facets]

    def first_expiry(self, snapshot: Snapshot) -> int | None:
        """The earliest expire_time of the stored records, which may have passed."""
        for key, _ in snapshot.scan(self.keys.expiries) if self.expires else ():
            return keys.time_and_sequence(key[: keys.POSITION_BYTES])[0]
        return None

    def expired_ids(self, snapshot: Snapshot) -> Iterator[str]:
        """The records that have expired but are not yet deleted."""
        now = keys.position(times.now() + 1, 0)
        due = takewhile(lambda item: item[0] < now, snapshot.scan(self.keys.expiries))
        return (record_id.decode() for _, record_id in due)
