"""How a memory of mem0's is kept as one of ours, and shown again."""

import json
from base64 import b64decode, urlsafe_b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from memgrpc import times
from memgrpc.client.values import timestamp
from memgrpc.errors import invalid, quoted
from memgrpc.server.http.rest import iso
from memgrpc.v1.memory_pb2 import Memory

ENTITIES = ("user_id", "agent_id", "app_id", "run_id")
NO_USER = "mem0:no-user"  # holds the memories that were added with no user_id
EXPIRY = "expiration_date"  # no expire_time, which would delete what mem0 only hides
TAGGED = ("app_id", "run_id", EXPIRY)  # each is a tag "name:value"; other tags are categories
FIELDS = (
    *("id", "memory", *ENTITIES, "metadata", "categories"),
    *("created_at", "updated_at", EXPIRY),
)
_LABELS = tuple(f"{name}:" for name in TAGGED)


@dataclass
class Stored:
    """A memory and the user whose scope holds it. Its properties are mem0's fields."""

    owner: str
    proto: Memory

    @property
    def id(self) -> str:
        """It names the owner, since mem0's routes give an id and no user."""
        return f"{self.proto.id}~{urlsafe_b64encode(self.owner.encode()).decode().rstrip('=')}"

    @property
    def memory(self) -> str:
        return self.proto.content

    @property
    def user_id(self) -> str | None:
        return None if self.owner == NO_USER else self.owner

    @property
    def agent_id(self) -> str | None:
        return self.proto.provenance.agent or None

    @property
    def app_id(self) -> str | None:
        return self.labels.get("app_id")

    @property
    def run_id(self) -> str | None:
        return self.labels.get("run_id")

    @property
    def expiration_date(self) -> str | None:
        return self.labels.get(EXPIRY)

    @property
    def categories(self) -> list[str]:
        return [tag for tag in self.proto.tags if not tag.startswith(_LABELS)]

    @property
    def created_at(self) -> str:
        return iso(self.proto.event_time)

    @property
    def updated_at(self) -> str:
        return iso(self.proto.update_time)

    @cached_property
    def metadata(self) -> Any:
        return json.loads(self.proto.metadata_json or "null")

    @cached_property
    def labels(self) -> dict[str, str]:
        return dict(tag.split(":", 1) for tag in self.proto.tags if tag.startswith(_LABELS))

    def shown(self, fields: Iterable[str] = FIELDS) -> dict[str, Any]:
        return {name: getattr(self, name) for name in fields}


def entity_id(given: Any) -> Any:
    """Applications often pass a row's number, which a URL would carry as text too."""
    return str(given) if type(given) is int else given


def split_id(given: str) -> tuple[str, str]:
    """Our id, and its owner if it names one."""
    memory_id, _, owner = given.rpartition("~")
    with suppress(ValueError):
        if memory_id:
            return memory_id, b64decode(owner + "=" * (-len(owner) % 4), b"-_", True).decode()
    return given, ""


def tags_of(labels: Mapping[str, str | None], categories: Iterable[str] = ()) -> list[str]:
    tags = list(categories)
    for category in tags:
        if category.startswith(_LABELS):
            raise invalid("categories", f"cannot hold {quoted(category)}, whose prefix is reserved")
    return tags + [f"{name}:{labels[name]}" for name in TAGGED if labels.get(name)]


def is_expired_tag(tag: str, today: date) -> bool:
    return tag.startswith(f"{EXPIRY}:") and tag < f"{EXPIRY}:{today}"


def expiry_of(value: str | None) -> str | None:
    try:
        return None if value is None else date.fromisoformat(value).isoformat()
    except ValueError:
        raise invalid(EXPIRY, f"is {quoted(value)}, not a date such as 2030-01-31") from None


def moment_of(name: str, value: Any) -> datetime:
    """From seconds since 1970, or ISO 8601 text that is in UTC unless it says otherwise."""
    with suppress(ValueError, OverflowError):
        if type(value) in (int, float):
            return times.to_datetime(round(value * times.SECOND))
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise invalid(name, f"is {quoted(value)}, not ISO 8601 text or seconds since 1970")


def stamp_of(name: str, value: Any) -> Timestamp | None:
    return None if value is None else timestamp(name, moment_of(name, value))
