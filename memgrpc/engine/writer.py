"""Runs a plan of changes against a snapshot and commits it, again if another write came first."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial
from typing import TypeVar, cast

from memgrpc.api import METHODS, Proto
from memgrpc.engine import replay
from memgrpc.engine.call import BACKGROUND, Call
from memgrpc.engine.derived import withdraw_messages
from memgrpc.engine.scopes import NOWHERE, Catalogue, ScopeId, add_scope
from memgrpc.engine.transaction import PositionTaken, Transaction
from memgrpc.errors import Aborted
from memgrpc.locks import PartitionLocks
from memgrpc.store import keys
from memgrpc.store.contract import DROPPED, Batch, Conflict, Store
from memgrpc.store.v1.format_pb2 import OPERATION_DELETE

T = TypeVar("T")
_ATTEMPTS = 20
_TOGETHER = nullcontext()


class ScopeMissing(Exception):
    """The partition does not exist yet, or no longer."""


class Writer:
    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._store, self._catalogue = store, catalogue
        # Recent scopes' locks are kept, since making one costs more than taking it.
        self._lock_of = lru_cache(256)(PartitionLocks().__getitem__)
        self.on_pending: Callable[[int], None] = lambda partition: None
        self.on_commit: Callable[[int], None] = lambda partition: None

    def read(self, scope: ScopeId) -> AbstractContextManager[Transaction]:
        """A transaction that is never committed, for looking records up by id."""
        return self.read_partition(self._catalogue.find(scope))

    @contextmanager
    def read_partition(self, partition: int, peek: bool = False) -> Iterator[Transaction]:
        with (self._store.peek if peek else self._store.read)(partition) as snapshot:
            yield Transaction(partition, snapshot, actor="")

    def write(
        self,
        call: Call,
        scope: ScopeId,
        request: Proto,
        plan: Callable[[Transaction], T],
        alone: bool = False,
    ) -> T:
        """Serves a request with the plan's reply, and creates the scope if need be."""
        once = self.once(call, request, plan, even_unchanged=bool(scope.user_id))
        call.watch.lap("prepare")
        while True:
            try:
                reply = self.apply(self._catalogue.for_writer(call, scope), call.actor, once, alone)
                call.watch.lap("commit")
                return reply
            except ScopeMissing:
                self.apply(keys.SYSTEM, call.actor, partial(add_scope, call, scope))

    def write_system(
        self,
        call: Call,
        request: Proto,
        plan: Callable[[Transaction], T],
        namespace: str,
        user_id: str = "",
    ) -> T:
        """Serves a request that changes scopes, tokens or configuration."""
        once = self.once(call, request, plan)

        def logged(system: Transaction) -> T:
            system.log.namespace = namespace
            if user_id:  # as a hash, since the log outlives an erased user
                system.log.user_digest = keys.digest(user_id)
            return once(system)

        return self.apply(keys.SYSTEM, call.actor, logged, alone=True)

    def once(
        self,
        call: Call,
        request: Proto,
        plan: Callable[[Transaction], T],
        even_unchanged: bool = False,
    ) -> Callable[[Transaction], T]:
        """Makes a plan that gives a request's reply honour request_id and validate_only."""
        method = METHODS[type(request)]

        def run(transaction: Transaction) -> T:
            call.checkpoint()
            transaction.log.method = method.name
            reply = replay.earlier_reply(transaction, request)
            if reply is None:
                reply = plan(transaction)
                # Settled now, since the saved reply would make it more than a deletion.
                transaction.batch.makes_room |= _only_deletes(transaction)
                # A request that changes nothing is no reason to create a scope.
                is_kept = even_unchanged and transaction.partition != NOWHERE
                is_kept &= not self._store.write_failure  # nor to be refused for want of room
                if request.request_id and (transaction.batch.writes or is_kept):
                    replay.save_reply(transaction, request, reply)
            if method.only_validates(request):
                transaction.batch, transaction.gone_messages = Batch(), set()
                reply = method.response()
            return cast(T, reply)

        return run

    def apply(
        self, partition: int, actor: str, plan: Callable[[Transaction], T], alone: bool = False
    ) -> T:
        """A plan that reads an index or a range must run alone, which guards the whole scope.

        Other plans run together and so share a commit. One that meets a conflict is run again
        alone, so that it cannot lose for ever.
        """
        lock = self._lock_of(partition)
        # Background work visits many scopes once, and a request's scope is likely to come again.
        read = self._store.peek if actor == BACKGROUND else self._store.read
        for attempt in range(_ATTEMPTS):
            with (
                lock.writing() if alone or attempt else lock.reading(),
                self._store.alone(partition) if attempt else _TOGETHER,
            ):
                with read(partition) as snapshot:
                    head, transaction = snapshot.head, Transaction(partition, snapshot, actor)
                    try:
                        result = plan(transaction)
                        if transaction.gone_messages:
                            withdraw_messages(transaction)
                    except PositionTaken:  # by a node whose clock showed the same microsecond
                        continue
                batch = transaction.batch
                if not batch.writes and not batch.counts:
                    return result
                if partition == NOWHERE or head.epoch == DROPPED:
                    raise ScopeMissing
                batch.makes_room |= _only_deletes(transaction)
                batch.log_entry = transaction.log.SerializeToString()
                batch.expected_revision = (
                    head.revision if alone or transaction.reads_ranges else None
                )
                try:
                    self._store.commit(partition, batch)
                except Conflict:
                    continue
            self.on_commit(partition)
            if transaction.leaves_pending:
                self.on_pending(partition)
            return result
        raise Aborted("other writes kept changing the same records; try again")


def _only_deletes(transaction: Transaction) -> bool:
    """Such a write is taken even by a full store."""
    if changes := transaction.log.changes:
        if changes[0].operation != OPERATION_DELETE:  # which settles it for most writes
            return False
        return all(change.operation == OPERATION_DELETE for change in changes)
    return set(transaction.batch.writes.values()) == {None}
