"""WatchService. Each reply is one short read of the scope's log; server/streams.py strings them."""

import base64
import struct
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from memgrpc import times
from memgrpc.engine import Call, Catalogue, Checks, Kind, check_range
from memgrpc.engine.kinds import KINDS
from memgrpc.errors import OutOfRange, invalid, quoted
from memgrpc.store.contract import Head, HistoryTrimmed, Snapshot, Store
from memgrpc.store.v1 import format_pb2
from memgrpc.v1 import watch_pb2 as pb

_AT_ONCE = 1000  # changes in a reply, and revisions that are read for it
_TOKEN = struct.Struct(">QQI")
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

    @property
    def token(self) -> str:
        return base64.urlsafe_b64encode(_TOKEN.pack(*self)).decode()


@dataclass
class WatchService:
    checks: Checks
    store: Store
    catalogue: Catalogue

    def watch(self, request: pb.WatchRequest, call: Call) -> pb.WatchResponse:
        scope, kinds, start = self.checks.scope(request.scope), _kinds(request), _start(request)
        with self.store.peek(self.catalogue.find(scope)) as snapshot:
            head = snapshot.head
            place = _within(head, start) if start else _Place(max(head.epoch, 0), head.revision)
            try:
                return _changes_after(snapshot, place, kinds, call)
            except HistoryTrimmed:
                raise OutOfRange(
                    f"the changes after revision {place.revision} are no longer kept "
                    "(log_retention_days). Watch from now, and then read the records again",
                    reason="HISTORY_TRIMMED",
                ) from None


def _changes_after(
    snapshot: Snapshot, place: _Place, kinds: dict[int, Kind], call: Call
) -> pb.WatchResponse:
    reply = pb.WatchResponse()
    for revision, stored in islice(snapshot.changes(place.revision), _AT_ONCE):
        call.checkpoint()
        logged = format_pb2.LogEntry.FromString(stored)
        for at in range(place.read, len(logged.changes)):
            if len(reply.changes) == _AT_ONCE:
                return _ending_at(reply, place._replace(read=at), snapshot.head)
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
        place = _Place(place.epoch, revision)
        if reply.changes and reply.changes[-1].revision == revision:
            reply.changes[-1].resume_token = place.token  # which outlasts that revision's trimming
    return _ending_at(reply, place, snapshot.head)


def _ending_at(reply: pb.WatchResponse, place: _Place, head: Head) -> pb.WatchResponse:
    reply.revision, reply.resume_token = place.revision, place.token
    reply.has_more = place.revision < head.revision
    return reply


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
        place = _Place(*_TOKEN.unpack(base64.urlsafe_b64decode(request.resume_token)))
        if place.token == request.resume_token:
            return place
    raise invalid("resume_token", "is not from a change or a reply of Watch")


def _kinds(request: pb.WatchRequest) -> dict[int, Kind]:
    for name in request.kinds:
        if name not in _KINDS:
            raise invalid("kinds", f"names {quoted(name)}; choose from {', '.join(_KINDS)}")
    named = [_KINDS[name] for name in request.kinds]
    return {kind.code: kind for kind in named or (k for k in _KINDS.values() if k.in_watch)}
