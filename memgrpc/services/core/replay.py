"""Makes a write with a request id happen once.

The saved reply keeps only each record's id and version, and is filled in again from the store.
So it costs little space, and text that has been forgotten does not live on in it.
"""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice, takewhile

from memgrpc import times
from memgrpc.api import METHODS, Proto
from memgrpc.errors import AlreadyExists, quoted
from memgrpc.search.kind import Kind
from memgrpc.services.core.transaction import Transaction, copy_of
from memgrpc.services.kinds import KIND_OF, MEMORY, MEMORY_VERSION, version_id
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import Replay

KEPT_FOR = times.DAY


def earlier_reply(transaction: Transaction, request: Proto) -> Proto | None:
    stored = transaction.get(keys.REPLAYS + keys.digest(request.request_id))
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
    for kind, stub in _records_in(reply):
        record = transaction.find(kind, stub.id)
        if kind is MEMORY and record and record.version != stub.version:
            record = transaction.find(MEMORY_VERSION, version_id(stub.id, stub.version))
            if record:
                record.id = stub.id
        if record and record.create_time == stub.create_time:  # not a new one under an old id
            stub.CopyFrom(record)
    return reply


def save_reply(transaction: Transaction, request: Proto, reply: Proto) -> None:
    saved = type(reply).FromString(reply.SerializeToString())
    for kind, record in _records_in(saved):
        stub = kind.message(id=record.id, create_time=record.create_time)
        if kind is MEMORY:
            stub.version = record.version
        record.CopyFrom(stub)
    replay = Replay(request_digest=_digest(request), reply=saved.SerializeToString())
    name = keys.digest(request.request_id)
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


def _digest(request: Proto) -> bytes:
    if getattr(request, "validate_only", False):  # checking a request is that same request
        request = copy_of(request)
        request.validate_only = False
    content = request.DESCRIPTOR.name.encode() + request.SerializeToString(deterministic=True)
    return blake2b(content, digest_size=16).digest()


def _records_in(message: Proto) -> Iterator[tuple[Kind, Proto]]:
    for field, value in message.ListFields():
        if field.message_type and not field.message_type.GetOptions().map_entry:
            for item in value if field.is_repeated else [value]:
                if type(item) in KIND_OF:
                    yield KIND_OF[type(item)], item
                else:
                    yield from _records_in(item)
