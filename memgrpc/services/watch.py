"""WatchService. Each reply is one short read of the scope's log; server/streams.py strings them."""

import base64
import struct
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from memgrpc import times
from memgrpc.engine import Call, Catalogue, Checks, Kind, check_range, scope_in
from memgrpc.engine.kinds import KINDS
from memgrpc.engine.scopes import ids_reached
from memgrpc.errors import OutOfRange, invalid, quoted
from memgrpc.store.contract import Head, HistoryTrimmed, Snapshot, Store
from memgrpc.store.v1 import format_pb2
from memgrpc.v1 import watch_pb2 as pb
from memgrpc.v1.access_pb2 import Token

SCOPE_KIND = "scope"  # which is no record, but a line of the catalogue
_AT_ONCE = 1000  # changes in a reply, and revisions that are read for it
_TOKEN, _TOKEN_WITH_SCOPES = struct.Struct(">QQI"), struct.Struct(">QQIQ")
_KINDS = {kind.name: kind for kind in KINDS if kind.is_exported}  # those that a user's scope has
_OPERATIONS = {
    format_pb2.OPERATION_CREATE: pb.CHANGE_OPERATION_CREATE,
    format_pb2.OPERATION_UPDATE: pb.CHANGE_OPERATION_UPDATE,
    format_pb2.OPERATION_DELETE: pb.CHANGE_OPERATION_DELETE,
}


class _Place(NamedTuple):
    """All of this revision has been read, and so many changes of the next."""

    epoch: int  # zero if it is not known, as for a scope that does not exist yet
    revision: int
    read: int = 0
    partition: int | None = None  # beyond which scopes are new, in a stream that tells of them

    @property
    def token(self) -> str:
        packed = (
            _TOKEN.pack(*self[:3]) if self.partition is None else _TOKEN_WITH_SCOPES.pack(*self)
        )
        return base64.urlsafe_b64encode(packed).decode()


@dataclass
class WatchService:
    checks: Checks
    store: Store
    catalogue: Catalogue

    def watch(self, request: pb.WatchRequest, call: Call) -> pb.WatchResponse:
        scope, kinds, start = self.checks.scope(request.scope), _kinds(request), _start(request)
        partition = None
        if SCOPE_KIND in request.kinds:
            known = start.partition if start else None
            partition = self.catalogue.last_partition() if known is None else known
        with self.store.peek(self.catalogue.find(scope)) as snapshot:
            head = snapshot.head
            place = _within(head, start) if start else _Place(max(head.epoch, 0), head.revision)
            reply = pb.WatchResponse()
            try:
                place = _add_changes(
                    reply, snapshot, place._replace(partition=partition), kinds, call
                )
            except HistoryTrimmed:
                raise OutOfRange(
                    f"the changes after revision {place.revision} are no longer kept "
                    "(log_retention_days). Watch from now, and then read the records again",
                    reason="HISTORY_TRIMMED",
                ) from None
        place = self._add_scopes(reply, place, call.token or Token())
        reply.revision, reply.resume_token = place.revision, place.token
        reply.has_more |= place.revision < head.revision
        return reply

    def _add_scopes(self, reply: pb.WatchResponse, place: _Place, token: Token) -> _Place:
        if place.partition is None:
            return place
        reached = ids_reached(token.namespace, token.user_id)
        for entry in self.catalogue.entries_after(place.partition, *reached):
            if len(reply.changes) == _AT_ONCE:
                reply.has_more = True
                break
            place = place._replace(partition=entry.partition)
            if entry.user_id:  # and so no workspace
                reply.changes.add(
                    kind=SCOPE_KIND,
                    scope=scope_in(entry),
                    operation=pb.CHANGE_OPERATION_CREATE,
                    resume_token=place.token,
                )
        return place


def _add_changes(
    reply: pb.WatchResponse, snapshot: Snapshot, place: _Place, kinds: dict[int, Kind], call: Call
) -> _Place:
    """Returns how far it has read."""
    for revision, stored in islice(snapshot.changes(place.revision), _AT_ONCE):
        call.checkpoint()
        logged = format_pb2.LogEntry.FromString(stored)
        for at in range(place.read, len(logged.changes)):
            if len(reply.changes) == _AT_ONCE:
                return place._replace(read=at)
            change = logged.changes[at]
            if (kind := kinds.get(change.kind)) and change.operation in _OPERATIONS:
                told = reply.changes.add(
                    kind=kind.name,
                    id=kind.public_id(change.id) if kind.public_id else change.id,
                    operation=_OPERATIONS[change.operation],
                    revision=revision,
                    actor=logged.actor,
                    resume_token=place._replace(read=at + 1).token,
                )
                times.set_time(told.time, logged.time)
        place = place._replace(revision=revision, read=0)
        if reply.changes and reply.changes[-1].revision == revision:
            reply.changes[-1].resume_token = place.token  # which outlasts that revision's trimming
    return place


def _within(head: Head, start: _Place) -> _Place:
    if start.epoch not in (0, head.epoch) or start.revision > head.revision:
        raise OutOfRange(
            f"revision {start.revision} is not in this scope's history, which is at revision "
            f"{head.revision}: it is another scope's, or this one was erased, restored or moved. "
            "Watch from now, and then read the records again",
            reason="HISTORY_RESET",
        )
    return start._replace(epoch=max(head.epoch, 0))


def _start(request: pb.WatchRequest) -> _Place | None:
    if request.HasField("after"):
        check_range("after", request.after, 0, 2**63 - 1)
        return _Place(0, request.after)
    if not request.HasField("resume_token"):
        return None
    with suppress(ValueError, struct.error):
        packed = base64.urlsafe_b64decode(request.resume_token)
        place = _Place(
            *(_TOKEN if len(packed) == _TOKEN.size else _TOKEN_WITH_SCOPES).unpack(packed)
        )
        if place.token == request.resume_token:
            return place
    raise invalid("resume_token", "is not from a change or a reply of Watch")


def _kinds(request: pb.WatchRequest) -> dict[int, Kind]:
    for name in request.kinds:
        if name not in (known := [*_KINDS, SCOPE_KIND]):
            raise invalid("kinds", f"names {quoted(name)}; choose from {', '.join(known)}")
    names = request.kinds or [name for name, kind in _KINDS.items() if kind.in_watch]
    return {kind.code: kind for name, kind in _KINDS.items() if name in names}
