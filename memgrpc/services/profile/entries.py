"""Reads and revises a profile's entries, and chooses among them."""

import uuid
from collections import Counter
from collections.abc import Iterable

from memgrpc import times
from memgrpc.engine import Checks, check_range, new_record
from memgrpc.engine.kinds import ENTRY
from memgrpc.services.profile.config import slot_name
from memgrpc.store.contract import Snapshot
from memgrpc.times import micros
from memgrpc.v1.profile_pb2 import EarlierValue, Entry, EntryChoice, EntrySource

KEPT = 100  # sources and earlier values


def stored_entries(snapshot: Snapshot, include_ended: bool = False) -> list[Entry]:
    """The latest changed first."""
    entries = [Entry.FromString(value) for _, value in snapshot.scan(ENTRY.keys.records)]
    entries = [entry for entry in entries if entry.content or include_ended]
    return sorted(entries, key=lambda entry: -micros(entry.update_time))


def entry_line(entry: Entry) -> str:
    return f"{entry.topic}::{entry.sub_topic}: {entry.content}"


def new_entry(given: Entry) -> Entry:
    entry: Entry = new_record(given)
    entry.id = str(uuid.uuid4())
    entry.update_time.CopyFrom(entry.create_time)
    return entry


def revise(entry: Entry, content: str, moment: int, ended_by: Iterable[EntrySource] = ()) -> None:
    """Gives an entry new content, and keeps what it had."""
    if entry.content:
        earlier = EarlierValue(content=entry.content, sources=entry.sources, ended_by=ended_by)
        earlier.event_time.CopyFrom(entry.event_time)
        add_to_history(entry, earlier)
    entry.content = content
    entry.update_count += 1
    times.set_time(entry.event_time, moment)
    times.set_time(entry.update_time, times.now())


def add_to_history(entry: Entry, value: EarlierValue) -> None:
    entry.history.append(value)
    entry.history.sort(key=lambda earlier: micros(earlier.event_time))
    del entry.history[:-KEPT]


def chosen(checks: Checks, entries: list[Entry], choice: EntryChoice) -> list[Entry]:
    for name in ("prefer_topics", "only_topics"):
        checks.names(name, getattr(choice, name), "max_batch")
    checks.within("topic_limits", len(choice.topic_limits), "max_batch", "items")
    for limit in (choice.max_per_topic, *choice.topic_limits.values()):
        check_range("a limit on a topic", limit, 0, 2**31)
    preferred = dict.fromkeys(map(slot_name, choice.prefer_topics))
    places = {topic: place for place, topic in enumerate(preferred)}
    only = set(map(slot_name, choice.only_topics))
    limits = {slot_name(topic): limit for topic, limit in choice.topic_limits.items()}
    taken: Counter[str] = Counter()
    kept = []
    for entry in sorted(entries, key=lambda e: places.get(e.topic, len(places))):
        taken[entry.topic] += 1
        limit = limits.get(entry.topic, choice.max_per_topic or len(entries))
        if (not only or entry.topic in only) and taken[entry.topic] <= limit:
            kept.append(entry)
    return kept
