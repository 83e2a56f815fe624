"""AdminService's methods for what has been set aside."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from memgrpc.api import Proto
from memgrpc.engine import (
    Call,
    Catalogue,
    Checks,
    Page,
    ScopeId,
    ScopeMissing,
    Transaction,
    Writer,
    scope_in,
)
from memgrpc.engine.kinds import PASSAGE
from memgrpc.errors import NotFound, quoted
from memgrpc.maintenance.attempts import kind_of
from memgrpc.maintenance.background import Background
from memgrpc.services.profile.buffer import Buffer
from memgrpc.services.profile.flusher import Flusher
from memgrpc.services.workspace.sync import read_again
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.v1.format_pb2 import CatalogueEntry, Setback
from memgrpc.v1 import admin_pb2 as pb

_SCOPE_BYTES = 8  # of an item's id; the rest is its input's key


@dataclass
class SetAside:
    checks: Checks
    store: Store
    catalogue: Catalogue
    writer: Writer
    background: Background
    flusher: Flusher

    def failures(self, partitions: list[int]) -> list[str]:
        """Why background work fails in these scopes."""
        return self.background.reasons(set(partitions))

    def summary(self, namespace: str, user_id: str, count: int) -> str:
        first = next((item for _, item in self._items(namespace, user_id, b"")), None)
        if first is None:
            return ""
        job = pb.SetAsideJob.Name(first.job).removeprefix("SET_ASIDE_JOB_").lower()
        others = f", and {count - 1:,} more" if count > 1 else ""
        return (
            f"set aside by {job}: {first.kind} {quoted(first.record_id)} ({first.reason}){others}; "
            "see `memgrpc aside list`"
        )

    def list_items(self, request: pb.ListSetAsideItemsRequest) -> pb.ListSetAsideItemsResponse:
        self._check(request)
        page = Page(self.checks, request, by_name=True)
        items = self._items(request.namespace, request.user_id, page.after)
        return page.fill(pb.ListSetAsideItemsResponse(), items)

    def retry(
        self, request: pb.RetrySetAsideItemRequest, call: Call
    ) -> pb.RetrySetAsideItemResponse:
        def change(transaction: Transaction, key: bytes, item: pb.SetAsideItem) -> None:
            if item.job == pb.SET_ASIDE_JOB_FLUSH:
                Buffer(transaction).take_back(key[1:])
            elif item.job == pb.SET_ASIDE_JOB_SYNC:
                read_again(transaction, item.record_id)
            elif item.job == pb.SET_ASIDE_JOB_EMBEDDING and (kind := kind_of(key)):
                record = kind.message.FromString(transaction.get(kind.keys.records + key[1:]))
                transaction.set_vectors(kind, record, None)

        reply = pb.RetrySetAsideItemResponse()
        self._settle(request, call, change, reply)
        return reply

    def delete(
        self, request: pb.DeleteSetAsideItemRequest, call: Call
    ) -> pb.DeleteSetAsideItemResponse:
        def change(transaction: Transaction, key: bytes, item: pb.SetAsideItem) -> None:
            kind = kind_of(key)
            if not kind:
                return
            is_part = kind is PASSAGE or kind.owner  # of a file, or of a memory's history
            if not is_part or item.job != pb.SET_ASIDE_JOB_EMBEDDING:
                stored = transaction.get(kind.keys.records + key[1:])
                transaction.delete(kind, kind.message.FromString(stored))

        reply = pb.DeleteSetAsideItemResponse()
        self._settle(request, call, change, reply)
        return reply

    def _settle(
        self,
        request: Proto,
        call: Call,
        change: Callable[[Transaction, bytes, pb.SetAsideItem], None],
        reply: Proto,
    ) -> None:
        """Takes the item off the list, in one commit with the change."""
        self._check(request)
        problem = f"item_id {quoted(request.item_id)} names nothing that is set aside"
        missing, named = NotFound(problem, field="item_id"), b""
        with suppress(ValueError):
            named = bytes.fromhex(request.item_id[:200])
        prefix, key = named[:_SCOPE_BYTES], named[_SCOPE_BYTES:]
        reached = self.catalogue.reached(request.namespace, request.user_id)
        entry = next((entry for entry in reached if _id_prefix(entry) == prefix), None)
        if entry is None:
            raise missing

        def plan(transaction: Transaction) -> Proto:
            setback = transaction.setback(key)
            if not setback or not setback.HasField("item"):
                raise missing
            transaction.set_setback(key, None)
            change(transaction, key, setback.item)
            return reply

        once = self.writer.once(call, request, plan)
        try:
            self.writer.apply(entry.partition, call.actor, once, alone=True)
        except ScopeMissing:
            raise missing from None
        self.flusher.attend(ScopeId(entry.namespace, entry.user_id, entry.model_id))

    def _check(self, request: Proto) -> None:
        self.checks.name("namespace", request.namespace)
        self.checks.name("user_id", request.user_id)

    def _items(
        self, namespace: str, user_id: str, after: bytes
    ) -> Iterator[tuple[bytes, pb.SetAsideItem]]:
        holding = set(self.store.holding(keys.SETBACKS))
        for entry in self.catalogue.reached(namespace, user_id):
            place = keys.position(0, entry.partition)
            if entry.partition not in holding or place < after[: len(place)]:
                continue
            start = after[len(place) :] + b"\0" if after.startswith(place) else b""
            while some := self._some(entry.partition, start):
                start = some[-1][0] + b"\0"
                for key, stored in some:
                    if (setback := Setback.FromString(stored)).HasField("item"):
                        setback.item.id = (_id_prefix(entry) + key).hex()
                        setback.item.scope.CopyFrom(scope_in(entry))
                        yield place + key, setback.item

    def _some(self, partition: int, start: bytes) -> list[tuple[bytes, bytes]]:
        with self.store.peek(partition) as snapshot:
            return list(islice(snapshot.scan(keys.SETBACKS, start), 128))


def _id_prefix(entry: CatalogueEntry) -> bytes:
    return keys.digest(repr((entry.namespace, entry.user_id, entry.model_id)))[:_SCOPE_BYTES]
