"""What goes through search's door, in and out. All of it is plain data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from memgrpc.api import Proto
from memgrpc.search._wire import Hit
from memgrpc.search.arrays import Ints
from memgrpc.search.schema import Schema
from memgrpc.store.vectors import Quantised, Space
from memgrpc.text.cues import Asks
from memgrpc.text.query_syntax import Syntax
from memgrpc.v1.common_pb2 import Filter

K = TypeVar("K", bound=Schema)
NEVER = 2**63 - 1  # the value of a time that is not set
CURRENT_FROM = "current from"  # a number of the kinds that a source with a stand_in names
_ROUNDING = 1e-6  # so that a least similarity of 1 finds an equal text


class Between(NamedTuple):
    """A time field, or one of the schema's numbers, is from low to high."""

    column: str
    low: int = -NEVER
    high: int = NEVER


class Reached(NamedTuple):
    """A time field is now or earlier."""

    column: str


class Among(NamedTuple):
    """One of the schema's facets or numbers has any of these values."""

    column: str
    values: Sequence[Hashable]


class Globs(NamedTuple):
    """A facet holds a path that these lines of a .gitignore match."""

    column: str
    lines: tuple[str, ...]


class Besides(NamedTuple):
    """The record is at none of these positions."""

    positions: set[bytes]


Condition: TypeAlias = Between | Reached | Among | Globs | Besides


class Source(NamedTuple, Generic[K]):
    """A kind of record to read, and what its records must meet besides the filter."""

    kind: K
    conditions: tuple[Condition, ...] = ()
    grouped: bool = False  # rank each of the kind's groups as one record
    lenient: bool = False  # pass over the filter's fields that the kind lacks
    # Reads only what the clock makes current. This kind has what holds while a record waits.
    stand_in: K | None = None


Sources: TypeAlias = Sequence[tuple[int, Source[K]]]  # each in a partition


class Scale(NamedTuple):
    """An embedder's usual cosines: of unrelated texts, and of a question and its answer."""

    unrelated: float
    related: float


class Relevance(NamedTuple):
    """What is needed to tell whether records bear on a query."""

    scale: Scale | None  # with none, cosines are not to be trusted, and words decide
    has_subject: bool  # or else, like "and why?", it can only follow up
    is_personal: bool  # the query speaks of something of the user's own
    # For a follow-up: the terms and the vector of the query joined with the turns before it.
    joined: tuple[dict[str, float], tuple[Space, Quantised] | None] | None = None


@dataclass(slots=True)
class Plan:
    """A query, ready to run. With no text and no vector, it finds the latest records."""

    text: str
    terms: dict[str, float]  # each with its share
    vector: tuple[Space, Quantised] | None
    filter: Filter
    min_similarity: float | None
    limit: int
    around: int  # how many turns to bring from either side of each hit
    max_bytes: int  # of all the records that it brings
    fused: bool  # or else one ranker's own scores order the hits, with no signals
    k: float
    keyword_weight: float  # zero leaves the ranker out
    semantic_weight: float
    disabled: frozenset[str]  # signals, by name
    reference_time: int
    zone: tzinfo
    asks: Asks
    wants: int = 0  # of two statements: 1 the newer, -1 the older, 0 neither
    is_readable: bool = True  # by the embedder, which knows most of its words
    names_a_time: bool = False  # its text mentions a date, and signals are on
    is_only_a_time: bool = False  # as "what did we discuss yesterday" is
    related: dict[str, bytes] = field(default_factory=dict)  # to terms: each a key and a cosine
    history_terms: dict[str, float] = field(default_factory=dict)
    history_vector: Quantised | None = None
    syntax: Syntax = field(default_factory=Syntax)
    relevance: Relevance | None = None  # if given, only what bears on the query is found

    @property
    def has_signals(self) -> bool:
        return self.fused and "all" not in self.disabled

    @property
    def least_cosine(self) -> float | None:
        return None if self.min_similarity is None else self.min_similarity - _ROUNDING


class Found(NamedTuple, Generic[K]):
    hits: list[Hit[K]]
    warnings: list[str]
    laps: list[tuple[str, float]]  # when each stage ended, but for the last


class Order(NamedTuple):
    """A stretch of a list that is sorted by a time, and then by when each record was stored."""

    newest_first: bool
    by: str = "event_time"
    last: int = 0  # leave out all but so many at the end of the list
    after: bytes = b""  # the position that it starts beyond
    skip: int = 0
    limit: int = NEVER
    max_bytes: int = NEVER  # it ends with the record that passes this, but not with the first


class Listing(NamedTuple):
    items: list[tuple[bytes, Proto]]  # each record, after its position
    total: int  # in the whole list


class Group(NamedTuple):
    """The records that share a value of a facet."""

    size: int
    first: bytes  # the position of the oldest
    last: bytes
    numbers: Ints  # one for each record, oldest first


class Span(NamedTuple):
    """The same, in a list of such groups."""

    position: bytes
    value: Hashable
    size: int
    start_time: int
    end_time: int


class Neighbours(NamedTuple):
    records: list[Proto]  # the latest of those that were asked for, newest first
    pairs: list[tuple[int, int, float]]  # the places of two records, and their cosine
    total: int  # of the records that were asked for
    embedded: int  # of those here


class Theme(NamedTuple, Generic[K]):
    terms: list[str]
    size: int
    start_time: int
    end_time: int
    central: list[Hit[K]]
