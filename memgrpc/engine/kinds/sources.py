"""What is left of an entry or an event once some of the messages that it cites are gone."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain

from memgrpc.engine.transaction import copy_of
from memgrpc.v1.profile_pb2 import EarlierValue, Entry, EntrySource, Event, ProfileChange

SEPARATOR = "; "  # of an entry's parts
_BY_HAND = ""  # stands for a source that is no message, and so is never gone


def entry_cites(entry: Entry) -> set[str]:
    earlier = (chain(value.sources, value.ended_by) for value in entry.history)
    return _ids(chain(entry.sources, *earlier)) - {_BY_HAND}


def event_cites(event: Event) -> set[str]:
    return _ids(chain(event.sources, *(change.sources for change in event.changes))) - {_BY_HAND}


def entry_parts(entry: Entry) -> set[str]:
    """All that it says or has said."""
    return {*_parts(entry), *(part for value in entry.history for part in _parts(value))}


def entry_without(entry: Entry, gone: Set[str]) -> Entry | None:
    """The entry as if those messages had never been said, or None if there would be none."""
    present = EarlierValue(content=entry.content, sources=entry.sources)
    present.event_time.CopyFrom(entry.event_time)
    values = [*entry.history, present]
    left: list[EarlierValue] = []
    is_reopened = False  # all that ended the last of `left` is gone
    for value, parts in zip(values, _lasting_parts(values, gone), strict=True):
        own = EarlierValue(
            content=SEPARATOR.join(parts),
            sources=_without(value.sources, gone),
            event_time=value.event_time,
            ended_by=_without(value.ended_by, gone),
        )
        last = left[-1] if left else None
        if last and not last.ended_by and _adds_nothing(own, last, value, is_reopened):
            known = _ids(last.sources)
            last.sources.extend(s for s in own.sources if s.message_id not in known)
            last.ended_by.extend(own.ended_by)
        elif parts or (last and last.content):  # an empty value marks a time with none
            left.append(own)
        else:
            continue
        is_reopened = bool(value.ended_by) and not own.ended_by
    if not left:
        return None
    *history, present = left
    new: Entry = copy_of(entry)
    new.content = present.content
    new.event_time.CopyFrom(present.event_time)
    new.update_count = max(0, entry.update_count - (len(entry.history) - len(history)))
    del new.sources[:], new.history[:]
    new.sources.extend(present.sources)
    new.history.extend(value for value in history if value.content)
    return new


def _adds_nothing(
    own: EarlierValue, last: EarlierValue, whole: EarlierValue, is_reopened: bool
) -> bool:
    """Whether the value before holds on in this one's place."""
    if is_reopened:
        return all(part in _parts(last) or _is_rest(part, own, last) for part in _parts(own))
    return own.content != whole.content and own.content in ("", last.content)


def _is_rest(part: str, own: EarlierValue, last: EarlierValue) -> bool:
    """Whether it is only what was left of a longer part, as "sushi" of "sushi and pizza"."""
    naming = _ids(source for source in own.sources if part in source.parts)
    return bool(naming) and naming <= _ids(last.sources)


def _lasting_parts(values: Sequence[EarlierValue], gone: Set[str]) -> Iterator[list[str]]:
    """Of each value, the parts that rest on something else too."""
    before: dict[str, set[str]] = {}
    earlier: set[str] = set()
    for value in values:
        # Early releases named no parts. There a new part came from the sources that are new.
        vague = _ids(source for source in value.sources if not source.parts)
        guess = vague - earlier or vague or {_BY_HAND}
        grounds = {}
        for part in _parts(value):
            naming = _ids(source for source in value.sources if part in source.parts)
            carried = before.get(part, set()) if value.sources else set()
            grounds[part] = naming | carried or guess
        yield [part for part in _parts(value) if not grounds[part] <= gone]
        before, earlier = grounds, _ids(value.sources)


def event_without(event: Event, gone: Set[str]) -> Event | None:
    """None if nothing is left to tell."""
    new: Event = copy_of(event)
    del new.changes[:], new.sources[:]
    new.sources.extend(_without(event.sources, gone))
    for change in event.changes:
        if (left := _without(change.sources, gone)) or not change.sources:
            kept = new.changes.add()
            kept.CopyFrom(change)
            del kept.sources[:]
            kept.sources.extend(left)
    if len(new.sources) < len(event.sources):
        new.summary = "\n".join(_lasting_lines(event, new.sources))
        # Nothing says which message a tag came from, and its value may quote one.
        del new.tags[:]
        new.tags.extend(tag for tag in event.tags if tag.value in new.summary)
    return new if new.summary or new.changes else None


def event_unquoting(event: Event, entry: Entry, lost: Set[str]) -> Event | None:
    """Without the news that these parts of an entry were taken back."""
    new: Event = copy_of(event)
    for change in reversed(new.changes):
        if change.removed and (change.topic, change.sub_topic) == (entry.topic, entry.sub_topic):
            change.content = SEPARATOR.join(part for part in _parts(change) if part not in lost)
            if not change.content:
                new.changes.remove(change)
    return new if new.summary or new.changes else None


def _lasting_lines(event: Event, left: Sequence[EntrySource]) -> Iterator[str]:
    """A line that no source names may retell any of them, so it goes with the first."""
    named = {part for source in left for part in source.parts}
    for line in event.summary.splitlines():
        if line.strip().removeprefix("-").strip() in named:
            yield line


def _parts(value: Entry | EarlierValue | ProfileChange) -> list[str]:
    return value.content.split(SEPARATOR) if value.content else []


def _ids(sources: Iterable[EntrySource]) -> set[str]:
    return {source.message_id for source in sources}


def _without(sources: Iterable[EntrySource], gone: Set[str]) -> list[EntrySource]:
    return [source for source in sources if source.message_id not in gone]
