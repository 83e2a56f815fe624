"""Deletes records that have expired, or are older than their kind is kept for.

Each step returns whether it found any, in which case there may be more.
"""

from itertools import islice, takewhile

from memgrpc import times
from memgrpc.engine import Kind, Transaction
from memgrpc.engine.kinds import KINDS
from memgrpc.errors import invalid, quoted
from memgrpc.settings import Settings
from memgrpc.store import keys

_AT_ONCE = 1000
_KINDS = {kind.name: kind for kind in KINDS if kind.ages_by}


def kept_for(settings: Settings) -> dict[Kind, int]:
    """In microseconds."""
    for name in settings.retention_days.keys() - _KINDS.keys():
        raise invalid("retention_days", f"names {quoted(name)}; choose from {', '.join(_KINDS)}")
    return {_KINDS[name]: int(days * times.DAY) for name, days in settings.retention_days.items()}


def delete_expired(kind: Kind, transaction: Transaction) -> bool:
    for record_id in islice(kind.expired_ids(transaction.snapshot), _AT_ONCE):
        if record := transaction.find(kind, record_id):
            transaction.delete(kind, record)
    return bool(transaction.batch.writes)


def delete_old(kind: Kind, before: int, transaction: Transaction) -> bool:
    """Every time of a record must be that old, so that what is imported or changed today stays."""
    limit, snapshot = keys.position(before, 0), transaction.snapshot
    happened = takewhile(lambda item: item[0] < limit, snapshot.scan(kind.keys.records))
    stored = (
        kind.message.FromString(value)
        for position, value in happened
        if keys.time_and_sequence(position)[1] < before
        if not kind.is_in_use(snapshot, position)
    )
    old = (r for r in stored if times.micros(getattr(r, kind.ages_by, r.create_time)) < before)
    for record in islice(old, _AT_ONCE):
        if transaction.find(kind, record.id):  # reading it guards against a change
            transaction.delete(kind, record)
    return bool(transaction.batch.writes)
