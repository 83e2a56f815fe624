"""Merges facts into a profile's entries, and chooses among entries."""

import uuid
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable

from memgrpc import times
from memgrpc.engine import Checks, check_range, copy_of, new_record
from memgrpc.engine.kinds import ENTRY
from memgrpc.pacing import checkpoint
from memgrpc.services.profile.config import ProfileConfig, Slot, slot_name
from memgrpc.services.profile.extraction import Fact
from memgrpc.settings import Settings
from memgrpc.store.contract import Snapshot
from memgrpc.text.analyzer import fold
from memgrpc.times import micros
from memgrpc.v1.profile_pb2 import EarlierValue, Entry, EntryChoice, ProfileChange

SEPARATOR = "; "
OVERFLOW = "other"  # the sub-topic that takes what is past a topic's cap
_KEPT = 100  # sources and earlier values


def stored_entries(snapshot: Snapshot) -> list[Entry]:
    """The latest changed first."""
    entries = [Entry.FromString(value) for _, value in snapshot.scan(ENTRY.keys.records)]
    return sorted(entries, key=lambda entry: -micros(entry.update_time))


def entry_line(entry: Entry) -> str:
    return f"{entry.topic}::{entry.sub_topic}: {entry.content}"


def new_entry(given: Entry) -> Entry:
    entry: Entry = new_record(given)
    entry.id = str(uuid.uuid4())
    entry.update_time.CopyFrom(entry.create_time)
    return entry


def revise(entry: Entry, content: str, moment: int) -> None:
    """Gives an entry new content, and keeps what it had."""
    _remember(
        entry,
        EarlierValue(content=entry.content, sources=entry.sources, event_time=entry.event_time),
    )
    entry.content = content
    entry.update_count += 1
    times.set_time(entry.event_time, moment)
    times.set_time(entry.update_time, times.now())


def _remember(entry: Entry, value: EarlierValue) -> None:
    entry.history.append(value)
    entry.history.sort(key=lambda earlier: micros(earlier.event_time))
    del entry.history[:-_KEPT]


class Merger:
    """Works on copies, so that a flush can be tried out before it is committed."""

    def __init__(
        self,
        entries: list[Entry],
        config: ProfileConfig,
        settings: Settings,
        count: Callable[[str], int],
    ) -> None:
        self._config, self._settings, self._count = config, settings, count
        self.before = {entry.id: entry for entry in entries}
        self.by_slot: dict[Slot, Entry] = {
            Slot(entry.topic, entry.sub_topic): copy_of(entry) for entry in reversed(entries)
        }

    @property
    def changed(self) -> list[Entry]:
        return [entry for entry in self.by_slot.values() if entry != self.before.get(entry.id)]

    def merge(self, facts: Iterable[Fact]) -> list[ProfileChange]:
        """Returns those that were news."""
        changes = []
        for fact in facts:
            checkpoint()
            if self._config.strict and fact.slot not in self._config.slots:
                continue
            fact = self._within_cap(fact)
            if self._merge(fact):
                changes.append(
                    ProfileChange(**fact.slot._asdict(), content=self._fitted([fact.content]))
                )
        return changes

    def _within_cap(self, fact: Fact) -> Fact:
        if fact.slot in self.by_slot:
            return fact
        topic, sub_topic = fact.slot
        used = sum(slot.topic == topic and slot.sub_topic != OVERFLOW for slot in self.by_slot)
        if used + 1 < self._settings.max_sub_topics:
            return fact
        return fact._replace(
            slot=Slot(topic, OVERFLOW), content=f"{sub_topic}: {fact.content}", replaces=False
        )

    def _merge(self, fact: Fact) -> bool:
        moment = max((micros(source.event_time) for source in fact.sources), default=times.now())
        entry = self.by_slot.get(fact.slot)
        if entry is None:
            entry = Entry(
                **fact.slot._asdict(), content=self._fitted([fact.content]), sources=fact.sources
            )
            times.set_time(entry.event_time, moment)
            self.by_slot[fact.slot] = new_entry(entry)
            return True
        parts = entry.content.split(SEPARATOR)
        is_known = fold(fact.content) in map(fold, [entry.content] if fact.replaces else parts)
        if is_known:  # saying it again still makes it the more recent
            times.set_time(entry.event_time, max(moment, micros(entry.event_time)))
        elif not fact.replaces:
            revise(
                entry, self._fitted([*parts, fact.content]), max(moment, micros(entry.event_time))
            )
        elif moment >= micros(entry.event_time):
            revise(entry, self._fitted([fact.content]), moment)
            del entry.sources[:]
        else:  # an old chat, imported late
            earlier = EarlierValue(content=self._fitted([fact.content]), sources=fact.sources)
            times.set_time(earlier.event_time, moment)
            _remember(entry, earlier)
            return True
        entry.sources.extend(source for source in fact.sources if source not in entry.sources)
        del entry.sources[:-_KEPT]
        return not is_known

    def _fitted(self, parts: list[str]) -> str:
        """The oldest parts give way; they are still in the entry's history."""
        limit = self._settings.max_slot_tokens

        def fits(first: int) -> bool:
            return self._count(SEPARATOR.join(parts[first:])) <= limit

        text = SEPARATOR.join(parts[bisect_left(range(len(parts) - 1), True, key=fits) :])
        while len(text) > 1 and self._count(text) > limit:
            text = text[: len(text) * 9 // 10]
        return text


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
