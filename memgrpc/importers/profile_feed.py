"""Feeds imported chats to the profile, oldest first, so that later facts replace earlier ones."""

from collections.abc import Callable
from itertools import groupby

from memgrpc import times
from memgrpc.client.blocking import Client
from memgrpc.client.steps import batches
from memgrpc.errors import FailedPrecondition
from memgrpc.importers.scratch import Scratch
from memgrpc.v1.common_pb2 import TRUST_LEVEL_UNTRUSTED, Scope
from memgrpc.v1.conversation_pb2 import Message
from memgrpc.v1.profile_pb2 import Blob, InsertBlobRequest
from memgrpc.v1.transfer_pb2 import Record

_BLOB_MESSAGES = 200
_BLOBS_AHEAD = 20  # of the extraction, since each write to a buffer reads all of it
_IN_ORDER = """SELECT scope, chat, message FROM kept
    ORDER BY scope, min(time) OVER (PARTITION BY scope, chat), chat, rowid"""


class ProfileFeed:
    def __init__(self) -> None:
        self.count = 0
        self._messages = Scratch("scope, chat, time, message")

    def add(self, record: Record) -> None:
        message = record.message
        if message.role in ("user", "assistant") and (
            message.provenance.trust != TRUST_LEVEL_UNTRUSTED
        ):
            self.count += 1
            self._messages.run(
                "INSERT INTO kept VALUES (?, ?, ?, ?)",
                record.scope.SerializeToString(),
                message.conversation_id,
                times.micros(message.event_time) if message.HasField("event_time") else times.now(),
                message.SerializeToString(),
            )

    def send(self, client: Client, advance: Callable[[int], object]) -> None:
        """Returns once the profile has read them all."""
        for stored, rows in groupby(self._messages.run(_IN_ORDER), lambda row: row[0]):
            scope = Scope.FromString(stored)
            chats = (chat for _, chat in groupby(rows, lambda row: row[1]))
            said = ((Message.FromString(row[2]) for row in chat) for chat in chats)
            blobs = (blob for chat in said for blob in batches(chat, _BLOB_MESSAGES))
            for number, messages in enumerate(blobs, 1):
                client.call(InsertBlobRequest(scope=scope, blob=Blob(messages=messages)))
                if number % _BLOBS_AHEAD == 0:
                    _flush(client, scope)
                advance(len(messages))
            _flush(client, scope)


def _flush(client: Client, scope: Scope) -> None:
    job = client.scope(scope.user_id, scope.model_id, scope.namespace or None).flush()
    if job and job.state == "failed":
        raise FailedPrecondition(
            f"the chats were imported, but the profile could not read them: {job.reason}. "
            "`memgrpc extract FILE --user USER` feeds it a file again"
        )
