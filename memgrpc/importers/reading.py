"""What every reader yields, and what the readers of other programs' files share."""

import hashlib
import json
import re
import uuid
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from memgrpc.api import Proto
from memgrpc.client.values import build, timestamp, to_json
from memgrpc.errors import quoted
from memgrpc.importers.dates import Dates
from memgrpc.importers.scratch import Scratch
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.transfer_pb2 import Record

T = TypeVar("T", str, list[Any], dict[str, Any])

TIME_NAMES = (
    *("event_time", "timestamp", "created_at", "create_time", "created"),
    *("datetime", "date", "time"),
)
_JSON_NAMES = {str: "text", list: "a list", dict: "an object"}
_METADATA_NAMES = ("metadata", "metadata_json", "meta")

# Changing this, or how a record is digested, would make a repeated import add everything again.
_ID_NAMESPACE = uuid.UUID("6f0c1d0e-5b7a-4c52-9d1b-3e8a7c2f4b96")


class Found(NamedTuple):
    place: str  # such as "line 7"
    record: Record


class Problem(NamedTuple):
    place: str
    problem: str


Item: TypeAlias = Found | Problem


def attempt(place: str, make: Callable[..., Record | None], *arguments: Any) -> list[Item]:
    """The record, or the problem with it, or nothing if it is left out."""
    try:
        record = make(*arguments)
    except ValueError as error:
        return [Problem(place, str(error))]
    return [Found(place, record)] if record else []


def value_of(record: Record) -> Proto:
    return getattr(record, record.WhichOneof("value") or "")


def derived_id(*names: str) -> str:
    """The id of what another program knows by these names."""
    return str(uuid.uuid5(_ID_NAMESPACE, json.dumps(names)))


def member(holder: Any, name: str, wanted: type[T]) -> T:
    """A member of an object that a program wrote. One that is missing or null is empty."""
    if not isinstance(holder, dict):
        raise ValueError(f"{quoted(holder)} is not an object")
    value = holder.get(name)
    if value is None:
        return wanted()
    if not isinstance(value, wanted):
        raise ValueError(f"{name} must be {_JSON_NAMES[wanted]}, not {quoted(value)}")
    return value


@lru_cache(1024)
def folded(name: str) -> str:
    """The same for "User ID", "userId" and "user_id"."""
    return re.sub(r"[\W_]+", "", name).lower()


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def parsed(name: str, value: Any, wanted: type) -> Any:
    """A list or an object, which a table's cell holds as JSON."""
    try:
        result = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        result = None
    if not isinstance(result, wanted):
        kind = "object" if wanted is dict else "array"
        raise ValueError(f"{name} {quoted(value)} is not a JSON {kind}")
    return result


class Reading:
    """One pass over what is imported."""

    def __init__(self, dates: Dates) -> None:
        self.dates = dates
        self.notes: Counter[str] = Counter()  # what the user should know, and how often it held

    @cached_property
    def _digests(self) -> Scratch:
        return Scratch("digest BLOB PRIMARY KEY, count")

    def new_id(self, scope: Scope, *parts: Proto) -> str:
        """Follows from the parts, and from how many like them came before."""
        digest = hashlib.sha256()
        for part in parts:
            digest.update(hashlib.sha256(part.SerializeToString(deterministic=True)).digest())
        key = digest.digest() + scope.SerializeToString()
        earlier = self._digests.run("SELECT count FROM kept WHERE digest = ?", key).fetchone()
        count = earlier[0] + 1 if earlier else 1
        self._digests.run("REPLACE INTO kept VALUES (?, ?)", key, count)
        return str(uuid.uuid5(_ID_NAMESPACE, f"{digest.hexdigest()} {count}"))

    def with_id(self, record: Record) -> Record:
        value = value_of(record)
        value.id = value.id or self.new_id(record.scope, value)
        return record


class Fields:
    """A row or an object, whose fields are taken by any of their names. The rest is metadata."""

    def __init__(self, given: Any, reading: Reading) -> None:
        if not isinstance(given, Mapping):
            raise ValueError(f"{quoted(given)} is not an object")
        if repeated := getattr(given, "repeated", None):
            raise ValueError(f"{quoted(repeated)} is given twice")
        self._dates = reading.dates
        self._rest = {name: value for name, value in given.items() if not is_blank(value)}
        self._names = {folded(name): name for name in reversed(self._rest)}

    def name(self, *names: str) -> str | None:
        """The first of these that has a value, as the file spells it."""
        spelled = (self._names.get(name.replace("_", "")) for name in names)
        return next((name for name in spelled if name in self._rest), None)

    def peek(self, *names: str) -> Any:
        return self._rest.get(self.name(*names))

    def take(self, *names: str) -> Any:
        return self._rest.pop(self.name(*names), None)

    def text(self, *names: str) -> str | None:
        name, value = self.name(*names), self.take(*names)
        if type(value) not in (str, int, float, type(None)):
            raise ValueError(f"{name} must be text, not {quoted(value)}")
        return None if value is None else str(value)

    def time(self, *names: str) -> Timestamp | None:
        name, value = self.name(*names), self.take(*names)
        if name is None:
            return None
        if folded(name) == "date" and self.name("time"):
            value = f"{value} {self.take('time')}"
        return timestamp(name, self._dates.read(name, value))

    def scope(self, outer: Scope | None = None) -> Scope:
        names = ("namespace", "user_id", "model_id")
        return build(Scope, **{n: self.text(n) or getattr(outer, n, None) for n in names})

    def rest(self) -> dict[str, Any]:
        """The metadata that is given as such, and every field that was not taken."""
        name, given = self.name(*_METADATA_NAMES), self.take(*_METADATA_NAMES)
        metadata = dict(parsed(name, given, dict)) if name else {}
        for key in sorted(self._rest):
            if metadata.setdefault(key, self._rest[key]) != self._rest[key]:
                raise ValueError(f"{quoted(key)} has one value as a field and another in {name}")
        return metadata


def metadata_json(metadata: dict[str, Any]) -> str | None:
    return to_json("metadata", metadata) if metadata else None
