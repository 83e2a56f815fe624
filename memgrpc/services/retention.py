"""Deletes records that are older than their kind is kept for."""

from itertools import islice, takewhile

from memgrpc import times
from memgrpc.errors import invalid, quoted
from memgrpc.search.kind import Kind
from memgrpc.services.core.transaction import Transaction
from memgrpc.services.kinds import BLOB, EVENT, GIST, KINDS, MEMORY, MEMORY_VERSION, PASSAGE
from memgrpc.services.memory_versions import Versions
from memgrpc.services.profile.events import put_event
from memgrpc.settings import Settings
from memgrpc.store import keys

# A gist goes with its event, and a passage with its file.
_KINDS = {kind.name: kind for kind in KINDS if kind not in (GIST, PASSAGE)}


def kept_for(settings: Settings) -> dict[Kind, int]:
    """In microseconds."""
    for name in settings.retention_days.keys() - _KINDS.keys():
        raise invalid("retention_days", f"names {quoted(name)}; choose from {', '.join(_KINDS)}")
    return {_KINDS[name]: int(days * times.DAY) for name, days in settings.retention_days.items()}


def delete_old(kind: Kind, before: int, transaction: Transaction) -> bool:
    """Returns whether it found any, in which case there may be more.

    Every time of a record must be that old, so that what is imported or changed today stays.
    """
    limit, snapshot = keys.position(before, 0), transaction.snapshot
    happened = takewhile(lambda item: item[0] < limit, snapshot.scan(kind.keys.records))
    stored = (
        kind.message.FromString(value)
        for position, value in happened
        if keys.time_and_sequence(position)[1] < before
        if kind is not BLOB or snapshot.get(keys.BUFFER + position) is None
    )
    changed = "valid_until" if kind is MEMORY_VERSION else "update_time"
    old = (r for r in stored if times.micros(getattr(r, changed, r.create_time)) < before)
    for record in islice(old, 1000):
        if transaction.find(kind, record.id) is None:  # reading it guards against a change
            continue
        if kind is MEMORY:
            Versions(transaction).delete(record)
        elif kind is EVENT:
            put_event(transaction, record, None, None)
        else:
            transaction.delete(kind, record)
    return bool(transaction.batch.writes)
