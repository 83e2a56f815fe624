"""Makes a write with a request id happen once.

The saved reply keeps only each record's id and version, and is filled in again from the store.
So it costs little space, and text that has been forgotten does not live on in it.
"""

from functools import cache
from hashlib import blake2b
from itertools import islice, takewhile
from typing import Any

from memgrpc import times
from memgrpc.api import METHODS, Proto
from memgrpc.descriptors import is_repeated
from memgrpc.engine.kinds import KIND_OF
from memgrpc.engine.transaction import Transaction, copy_of
from memgrpc.errors import AlreadyExists, quoted
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import Replay
from memgrpc.v1.profile_pb2 import User
from memgrpc.v1.workspace_pb2 import SyncResult

KEPT_FOR = times.DAY
_HOLDERS = {User, *KIND_OF}


def earlier_reply(transaction: Transaction, request: Proto) -> Proto | None:
    if not request.request_id:
        return None
    stored = transaction.get(keys.REPLAYS + _name(transaction, request))
    if stored is None:
        return None
    replay = Replay.FromString(stored)
    if replay.request_digest != _digest(request):
        raise AlreadyExists(
            f"request_id {quoted(request.request_id)} was used for a different request",
            reason="REQUEST_ID_REUSED",
            field="request_id",
        )
    reply = METHODS[type(request)].response.FromString(replay.reply)
    for stub in _holders_in(reply):
        found = _recovered(transaction, stub)
        if found and found.create_time == stub.create_time:  # not a new one under an old id
            stub.MergeFrom(found)
    return reply


def save_reply(transaction: Transaction, request: Proto, reply: Proto) -> None:
    saved = copy_of(reply)
    for holder in _holders_in(saved):
        if isinstance(holder, User):
            holder.ClearField("data_json")
        else:
            holder.CopyFrom(KIND_OF[type(holder)].stub(holder))
    if isinstance(result := getattr(saved, "result", None), SyncResult):
        result.ClearField("warnings")  # they name and quote files; the workspace's stats have them
    replay = Replay(request_digest=_digest(request), reply=saved.SerializeToString())
    name = _name(transaction, request)
    transaction.put(keys.REPLAYS + name, replay.SerializeToString())
    transaction.put(keys.REPLAY_TIMES + keys.position(times.now(), 0) + name, b"")


def forget_old_replies(transaction: Transaction, before: int) -> bool:
    """Returns whether it found any, in which case there may be more."""
    limit = keys.position(before, 0)
    saved = (key for key, _ in transaction.snapshot.scan(keys.REPLAY_TIMES))
    old = list(islice(takewhile(lambda key: key < limit, saved), 5000))
    for key in old:
        transaction.put(keys.REPLAY_TIMES + key, None)
        transaction.put(keys.REPLAYS + key[len(limit) :], None)
    return bool(old)


def _name(transaction: Transaction, request: Proto) -> bytes:
    """All callers share the system partition, so there each token has ids of its own."""
    owner = f"{transaction.actor}\0" if transaction.partition == keys.SYSTEM else ""
    return keys.digest(owner + request.request_id)


def _digest(request: Proto) -> bytes:
    if METHODS[type(request)].only_validates(request):  # checking a request is that same request
        request = copy_of(request)
        request.validate_only = False
    digest = blake2b(request.DESCRIPTOR.name.encode(), digest_size=16)
    digest.update(request.SerializeToString(deterministic=True))
    return digest.digest()


def _holders_in(message: Proto) -> list[Proto]:
    """The parts of a reply that hold what callers have stored."""
    if type(message) in _HOLDERS:
        return [message]
    found = []
    for name, is_list in _nested_fields(message.DESCRIPTOR):
        if is_list:
            for item in getattr(message, name)[:]:
                found += _holders_in(item)
        elif message.HasField(name):
            found += _holders_in(getattr(message, name))
    return found


@cache
def _nested_fields(descriptor: Any) -> list[tuple[str, bool]]:
    return [
        (field.name, is_repeated(field))
        for field in descriptor.fields
        if field.message_type and not field.message_type.GetOptions().map_entry
    ]


def _recovered(transaction: Transaction, stub: Proto) -> Proto | None:
    if isinstance(stub, User):
        user = User.FromString(transaction.get(keys.USER) or b"")
        return User(create_time=user.create_time, data_json=user.data_json)
    return KIND_OF[type(stub)].recover(transaction, stub)
