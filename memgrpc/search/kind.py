"""What the shared machinery needs to know about a kind of record."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from memgrpc.api import Proto
from memgrpc.store import keys
from memgrpc.times import micros

Values: TypeAlias = Callable[[Proto], Iterable[Hashable]]


@dataclass(frozen=True, eq=False)
class Kind:
    """Its message has at least an id, an event_time and a create_time."""

    name: str
    code: int  # in keys and the log, so it never changes
    message: type[Proto]
    text: Callable[[Proto], str]  # what is searched, and what snippets come from
    facets: Mapping[str, Values]  # what filters can test, by name
    heading: Callable[[Proto], str] = lambda record: ""  # searched with every passage of the text
    labels: Callable[[Proto], str] = lambda record: ""  # searched by keyword only
    counters: Callable[[Proto], Iterable[bytes]] = lambda record: ()  # that it adds one to
    group: str = ""  # a facet whose records can be ranked as one, by the best of them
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

    def position(self, record: Proto) -> bytes:
        sequence = micros(getattr(record, self.sequence_field))
        return keys.position(micros(record.event_time), sequence)


PROVENANCE_FACETS: dict[str, Values] = {
    "source": lambda record: [record.provenance.source],
    "agent": lambda record: [record.provenance.agent],
    "trust": lambda record: [record.provenance.trust],
}
