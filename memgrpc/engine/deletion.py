"""Deletes the records that pass a filter: in one commit, unless the disk is too full for that."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from memgrpc.api import Proto
from memgrpc.engine.call import Call
from memgrpc.engine.kinds import MEMORY, Kind, Source
from memgrpc.engine.kinds.memory import holding_now
from memgrpc.engine.reader import Reader
from memgrpc.engine.transaction import Transaction
from memgrpc.engine.writer import Writer
from memgrpc.errors import NotFound, ResourceExhausted
from memgrpc.pacing import checkpoint
from memgrpc.search import NEVER, Order
from memgrpc.store import keys
from memgrpc.v1.common_pb2 import Filter

T = TypeVar("T")


def delete_matching(
    writer: Writer,
    reader: Reader,
    call: Call,
    request: Proto,
    response: Callable[..., T],
    kind: Kind,
    passing: Filter,
    if_none: NotFound | None = None,
) -> T:
    """The response gets a deleted_count."""
    scope, deleted, step = reader.checks.scope(request.scope), 0, 8

    def delete(limit: int, transaction: Transaction) -> int:
        sources = [(transaction.partition, Source(kind))]
        doomed = reader.indexes.records(sources, passing, Order(False, limit=limit)).items
        by_id = {record.id: record for _, record in doomed}
        if kind is MEMORY and transaction.snapshot.count(keys.TIMED):  # the last may not be current
            sources = [(transaction.partition, holding_now())]
            for _, held in reader.indexes.records(
                sources, passing, Order(False, limit=limit)
            ).items:
                by_id[held.id] = transaction.find(kind, held.id)
        for record in by_id.values():
            checkpoint()
            transaction.delete(kind, record)
        return len(by_id)

    def plan(transaction: Transaction) -> T:
        count = deleted + delete(NEVER, transaction)
        if if_none and not count:
            raise if_none
        return response(deleted_count=count)

    try:
        return writer.write(call, scope, request, plan, alone=True)
    except ResourceExhausted:
        partition = reader.catalogue.find(scope, call)
    while step:  # each step frees room for a larger one
        try:
            count = writer.apply(partition, call.actor, partial(delete, step), alone=True)
            deleted, step = deleted + count, 2 * step if count else 0
        except ResourceExhausted:
            step //= 2
    return writer.write(call, scope, request, plan, alone=True)
