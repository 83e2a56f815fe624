"""Merges facts into a profile's entries, and takes them back."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from memgrpc import times
from memgrpc.engine import copy_of
from memgrpc.pacing import checkpoint
from memgrpc.services.profile.config import ProfileConfig, Slot
from memgrpc.services.profile.entries import KEPT, add_to_history, new_entry, revise
from memgrpc.services.profile.extraction import Fact, Retraction
from memgrpc.services.profile.wording import Wording
from memgrpc.settings import Settings
from memgrpc.text.analyzer import fold
from memgrpc.times import micros
from memgrpc.v1.profile_pb2 import EarlierValue, Entry, EntrySource, ProfileChange

SEPARATOR = "; "
OVERFLOW = "other"  # the sub-topic that takes what is past a topic's cap
_SLIP_NOTICED_WITHIN = times.DAY // 96  # a quarter of an hour


class Merger:
    """Works on copies, so that a flush can be tried out before it is committed."""

    def __init__(
        self,
        entries: list[Entry],
        config: ProfileConfig,
        settings: Settings,
        count: Callable[[str], int],
        wording: Wording,
    ) -> None:
        self._config, self._settings, self._count, self._wording = config, settings, count, wording
        self.before = {entry.id: entry for entry in entries}
        # Entries that were added by hand can share a slot. The latest with content takes its facts.
        self._entries = sorted(map(copy_of, reversed(entries)), key=lambda e: bool(e.content))
        self._by_slot: dict[Slot, Entry] = {_slot_of(entry): entry for entry in self._entries}

    @property
    def profile(self) -> dict[Slot, str]:
        return {slot: entry.content for slot, entry in self._by_slot.items() if entry.content}

    @property
    def changed(self) -> list[Entry]:
        return [entry for entry in self._entries if entry != self.before.get(entry.id)]

    def merge(self, facts: Iterable[Fact | Retraction]) -> list[ProfileChange]:
        """Returns those that were news."""
        changes: list[ProfileChange] = []
        for fact in facts:
            checkpoint()
            if isinstance(fact, Retraction):
                changes += self._retract(fact)
            elif not self._config.strict or fact.slot in self._config.slots:
                fact = self._within_cap(fact._replace(content=self._fitted([fact.content])))
                if self._merge(fact):
                    changes.append(_change(fact.slot, fact.content, fact.sources))
        return changes

    def _within_cap(self, fact: Fact) -> Fact:
        if fact.slot in self._by_slot:
            return fact
        topic, sub_topic = fact.slot
        used = sum(slot.topic == topic and slot.sub_topic != OVERFLOW for slot in self._by_slot)
        if used + 1 < self._settings.max_sub_topics:
            return fact
        content = self._fitted([f"{sub_topic}: {fact.content}"])
        return fact._replace(slot=Slot(topic, OVERFLOW), content=content, replaces=False)

    def _merge(self, fact: Fact) -> bool:
        moment, said = _moment(fact.sources), _parts(fact.content)
        entry = self._by_slot.get(fact.slot)
        if entry is None:
            entry = Entry(**fact.slot._asdict(), content=fact.content)
            times.set_time(entry.event_time, moment)
            _cite(entry, fact)
            self._entries.append(self._by_slot.setdefault(fact.slot, new_entry(entry)))
            return True
        parts, latest = _parts(entry.content), max(moment, micros(entry.event_time))
        held = set(map(_key, parts))
        news = [part for part in said if _key(part) not in held]
        if not news and (not fact.replaces or len(said) == len(parts)):
            times.set_time(entry.event_time, latest)  # saying it again makes it the more recent
            if entry.sources:  # what was written by hand must not come to rest on a message
                _cite(entry, fact)
            return False
        if moment < latest and (fact.replaces or _was_ended(entry, news, moment)):
            earlier = EarlierValue(content=fact.content, sources=fact.sources)  # imported late
            times.set_time(earlier.event_time, moment)
            add_to_history(entry, earlier)
            return True
        if fact.replaces:
            is_lost = not held <= set(map(_key, said))
            _rewrite(entry, fact.content, latest, fact.sources if is_lost else [])
        else:
            _rewrite(entry, self._fitted([*parts, *news]), latest, [])
        _cite(entry, fact)
        return True

    def _retract(self, retraction: Retraction) -> Iterator[ProfileChange]:
        moment, sources = _moment(retraction.sources), retraction.sources
        # Later than that, "I meant Braga, not Porto" is about something else than the profile.
        earliest = moment - _SLIP_NOTICED_WITHIN if retraction.successor else -math.inf
        for entry in self._entries:
            slot, parts = _slot_of(entry), _parts(entry.content)
            left = {
                part: rest
                for part in parts
                if (rest := self._without(slot, part, retraction)) != part
                and earliest <= _said_at(entry, part) <= moment
            }
            if not left:
                continue
            content = self._fitted([*filter(None, (left.get(part, part) for part in parts))])
            latest = max(moment, micros(entry.event_time))
            _rewrite(entry, content, latest, sources, {} if retraction.successor else left)
            for part, rest in left.items():
                is_shortened = rest and not retraction.successor
                yield _change(slot, retraction.value if is_shortened else part, sources, True)
                if rest and retraction.successor:
                    _cite(entry, Fact(slot, rest, False, sources))
                    yield _change(slot, rest, sources)

    def _without(self, slot: Slot, part: str, retraction: Retraction) -> str:
        label = ""
        if slot.sub_topic == OVERFLOW and slot not in retraction.slots:
            sub_topic, colon, _ = part.partition(": ")
            slot, label = slot._replace(sub_topic=sub_topic), sub_topic + colon
        if slot not in retraction.slots:
            return part
        rest = self._wording.without(part.removeprefix(label), retraction)
        return rest and label + rest

    def _fitted(self, parts: list[str]) -> str:
        """The oldest parts give way; they are still in the entry's history."""
        limit = self._settings.max_slot_tokens

        def fits(first: int) -> bool:
            return self._count(SEPARATOR.join(parts[first:])) <= limit

        text = SEPARATOR.join(parts[bisect_left(range(len(parts) - 1), True, key=fits) :])
        while len(text) > 1 and self._count(text) > limit:
            text = text[: len(text) * 9 // 10]
        return text


def _slot_of(entry: Entry) -> Slot:
    return Slot(entry.topic, entry.sub_topic)


def _parts(content: str) -> list[str]:
    return content.split(SEPARATOR) if content else []


def _key(part: str) -> str:
    return fold(part).removeprefix("a ")


def _moment(sources: Iterable[EntrySource]) -> int:
    return max((micros(source.event_time) for source in sources), default=times.now())


def _change(
    slot: Slot, content: str, sources: list[EntrySource], removed: bool = False
) -> ProfileChange:
    return ProfileChange(**slot._asdict(), content=content, sources=sources, removed=removed)


def _said_at(entry: Entry, part: str) -> int:
    naming = [source for source in entry.sources if part in source.parts]
    return _moment(naming) if naming else micros(entry.event_time)


def _was_ended(entry: Entry, parts: list[str], since: int) -> bool:
    """Whether these were taken back after that time."""
    later = (old for old in entry.history if old.ended_by and _moment(old.ended_by) > since)
    return set(map(_key, parts)) <= {_key(part) for old in later for part in _parts(old.content)}


def _rewrite(
    entry: Entry,
    content: str,
    moment: int,
    ended_by: list[EntrySource],
    shortened: dict[str, str] | None = None,
) -> None:
    """Gives an entry new content, and keeps the sources of the parts that stay."""
    before = _parts(entry.content)
    revise(entry, content, moment, ended_by)
    staying = {_key(part): part for part in _parts(content)}
    for at in reversed(range(len(entry.sources))):
        source = entry.sources[at]
        # A source that an early release stored names no parts.
        names = (_key((shortened or {}).get(part, part)) for part in source.parts or before)
        if not (kept := [staying[name] for name in names if name in staying]):
            del entry.sources[at]
        elif source.parts:
            source.parts[:] = kept


def _cite(entry: Entry, fact: Fact) -> None:
    said = set(map(_key, _parts(fact.content)))
    parts = [part for part in _parts(entry.content) if _key(part) in said]
    for given in fact.sources:
        place = given.blob_id, given.message_id
        source = next((s for s in entry.sources if (s.blob_id, s.message_id) == place), None)
        if source is None:
            entry.sources.append(given)
            source = entry.sources[-1]
        source.parts[:] = list(dict.fromkeys([*source.parts, *parts]))
    del entry.sources[:-KEPT]
