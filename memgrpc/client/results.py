"""What the clients return: views of reply messages, with Python's own types.

A view has each field of its message. Times are aware datetimes in UTC, enums are lower-case
words, `x_json` is parsed and named `x`, and what is unset is None. The annotations below name the
commonest fields; the proto files describe them all.
"""

import functools
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any, Generic, TypeVar

from memgrpc import times
from memgrpc.api import Proto, enum_word
from memgrpc.descriptors import is_repeated
from memgrpc.v1.recall_pb2 import RecallHit

log = logging.getLogger("memgrpc")

# Nested messages whose fields are read as if they were the outer message's own.
_INLINED = (
    *(field.name for field in RecallHit.DESCRIPTOR.oneofs_by_name["record"].fields),
    *("match", "provenance", "scope", "info", "file", "token"),
)


class Result:
    def __init__(self, proto: Proto) -> None:
        self.proto = proto

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name != "proto":
            for path, read in _readers(self.proto.DESCRIPTOR, name):
                message = self.proto
                for step in path:
                    if not message.HasField(step):
                        break
                    message = getattr(message, step)
                else:
                    value = self.__dict__[name] = read(message)
                    return value
        raise AttributeError(f"{type(self).__name__} has no field {name!r}")

    def __dir__(self) -> list[str]:
        return [*self._names(), "proto", "to_dict"]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._subject() == other._subject()

    def __repr__(self) -> str:
        values = ((name, getattr(self, name)) for name in self._names())
        shown = (f"{name}={value!r}" for name, value in values if value not in (None, "", [], {}))
        return f"{type(self).__name__}({', '.join(shown)})"

    def to_dict(self) -> dict[str, Any]:
        """Ready for json.dumps."""
        return {name: _plain(getattr(self, name)) for name in self._names()}

    def _subject(self) -> Proto:
        return self.proto

    def _names(self) -> list[str]:
        fields = (field for message in _layers(self.proto) for field in message.DESCRIPTOR.fields)
        names = (field.name.removesuffix("_json") for field in fields)
        return [name for name in dict.fromkeys(names) if name not in _INLINED]


class _OftenRead:
    """A field that most programs read, fetched without the search that __getattr__ makes."""

    def __init__(self) -> None:
        self._shortcuts: dict[type[Proto], Callable[[Proto], Any]] = {}

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Result | None, owner: type | None = None) -> Any:
        if result is None:
            return self
        proto = result.proto
        try:
            value = self._shortcuts[type(proto)](proto)
        except KeyError:
            self._shortcuts[type(proto)] = _shortcut(proto.DESCRIPTOR, self._name)
            value = None
        # An empty value may be that of a part which is unset, and so has no such field.
        return value or Result.__getattr__(result, self._name)


def _often_read() -> Any:
    return _OftenRead()


class Record(Result):
    id: str = _often_read()
    metadata: dict[str, Any]
    event_time: datetime
    create_time: datetime
    source: str
    agent: str
    trust: str


class Memory(Record):
    content: str = _often_read()
    bank: str
    category: str
    tags: list[str]
    importance: int
    key: str
    pinned: bool
    source_ids: list[str]
    expire_time: datetime | None
    due_time: datetime | None
    complete_time: datetime | None
    start_time: datetime | None
    end_time: datetime | None
    version: int
    etag: str
    valid_from: datetime
    valid_until: datetime | None
    writer: str


class Remembered(Memory):
    """A memory as it was just written."""

    outcome: str  # "created", "superseded", "backdated", "scheduled" or "duplicate"
    similar: list["Hit"]

    def _subject(self) -> Proto:
        return self.proto.memory


class MemoryGroup(Result):
    """Iterating over it gives its memories."""

    kind: str  # "duplicate" or "conflict"
    reason: str
    memories: list[Memory]

    @property
    def ids(self) -> list[str]:
        return [memory.id for memory in self.memories]

    def __iter__(self) -> Iterator[Memory]:
        return iter(self.memories)

    def __len__(self) -> int:
        return len(self.memories)


class Review(list[MemoryGroup]):
    def __init__(self, reply: Proto) -> None:
        super().__init__(map(MemoryGroup, reply.groups))
        self.total_size: int = reply.total_size
        self.reviewed_count: int = reply.reviewed_count
        self.warnings: list[str] = list(reply.warnings)


class Message(Record):
    conversation_id: str
    role: str
    speaker: str
    content: str = _often_read()  # its text

    @property
    def tool_calls(self) -> list[dict[str, Any]] | None:
        return self.to_chat().get("tool_calls")

    @property
    def tool_call_id(self) -> str | None:
        return self.to_chat().get("tool_call_id")

    def to_chat(self) -> dict[str, Any]:
        """As it was given, in OpenAI's or Anthropic's form."""
        return chat_dict(self.proto)


def chat_dict(message: Proto) -> dict[str, Any]:
    if chat_json := message.chat_json:
        return dict(json.loads(chat_json))
    return {"role": message.role, "content": message.content}


class ToolCall(Record):
    tool_name: str
    arguments: Any
    result: Any
    error: str | None
    status: str
    duration_ms: float | None
    conversation_id: str


class Hit(Record):
    """Also has every field of the record that was found."""

    score: float = _often_read()
    signals: dict[str, float]
    similarity: float | None
    keyword_rank: int | None
    keyword_score: float | None
    semantic_rank: int | None
    snippet: str = _often_read()

    content = _often_read()


class Context(Result):
    text: str
    token_count: int
    counter: str
    ids: list[str]
    omitted_pinned_ids: list[str]

    def __str__(self) -> str:
        return self.text


class Themes(list[Result]):
    def __init__(self, reply: Proto) -> None:
        super().__init__(map(Result, reply.themes))
        self.summary: str = reply.summary


H = TypeVar("H", bound=Result)


class Hits(list[H], Generic[H]):
    """The hits, best first, and how the search was answered."""

    def __init__(self, hits: Iterable[H], info: Proto) -> None:
        super().__init__(hits)
        self.keyword_only: bool = False
        self.warnings: list[str] = []
        self.stages: dict[str, float] = {}
        if info.ListFields():  # most replies have nothing to say
            self.keyword_only, self.warnings = info.keyword_only, list(info.warnings)
            self.stages = {stage.name: stage.milliseconds for stage in info.stages}
            warn_if_keyword_only(info)


def warn_if_keyword_only(info: Proto) -> None:
    if info.keyword_only:
        _warn_once(info.warnings[0])


@functools.lru_cache(16)
def _warn_once(warning: str) -> None:
    log.warning("%s", warning)


def hits_of(reply: Proto) -> Hits[Hit]:
    # A slice is the quickest way to a list: protobuf ends an iteration by raising an error.
    return Hits(map(Hit, reply.hits[:]), reply.info)


_VIEWS: dict[str, type[Result]] = {"Memory": Memory, "Message": Message, "ToolCall": ToolCall}


def view(message: Proto) -> Any:
    name = message.DESCRIPTOR.name
    if name == "Timestamp":
        return times.to_datetime(times.micros(message))
    return _VIEWS.get(name, Hit if name.endswith("Hit") else Result)(message)


def _layers(message: Proto) -> Iterator[Proto]:
    yield message
    fields = message.DESCRIPTOR.fields_by_name
    for name in _INLINED:
        if name in fields and message.HasField(name):
            yield from _layers(getattr(message, name))


@functools.lru_cache(4096)
def _readers(descriptor: Any, name: str) -> list[tuple[tuple[str, ...], Callable[[Proto], Any]]]:
    """Each place where such a message may have the field, in the order of `_layers`."""
    fields = descriptor.fields_by_name
    found: list[tuple[tuple[str, ...], Callable[[Proto], Any]]] = []
    if field := fields.get(name):
        is_plain = not (field.message_type or field.enum_type or field.has_presence)
        is_plain = is_plain and not is_repeated(field)
        found.append(
            ((), attrgetter(name) if is_plain else functools.partial(_value, field, False))
        )
    elif field := fields.get(f"{name}_json"):
        found.append(((), functools.partial(_value, field, True)))
    for step in _INLINED:
        if step in fields and fields[step].message_type:
            inner = _readers(fields[step].message_type, name)
            found += (((step, *path), read) for path, read in inner)
    return found


def _shortcut(descriptor: Any, name: str) -> Callable[[Proto], Any]:
    """Reads a field that needs no conversion, if such a message has it in just one place."""
    match _readers(descriptor, name):
        case [(path, read)] if isinstance(read, attrgetter):
            return attrgetter(".".join([*path, name]))
    return lambda message: None


def _value(field: Any, parse: bool, message: Proto) -> Any:
    value = getattr(message, field.name)
    if parse:
        return json.loads(value) if value else {} if field.name == "metadata_json" else None
    if field.message_type and field.message_type.GetOptions().map_entry:
        return dict(sorted(value.items()))
    if is_repeated(field):
        return [_single(field, item) for item in value]
    if field.has_presence and not message.HasField(field.name):
        return None
    return _single(field, value)


def _single(field: Any, value: Any) -> Any:
    if enum := field.enum_type:
        known = enum.values_by_number.get(value)  # a newer server may know more
        return enum_word(enum.name, known.name) if known else value
    return view(value) if field.message_type else value


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, datetime):
        return value.isoformat()
    return value.to_dict() if isinstance(value, Result) else value
