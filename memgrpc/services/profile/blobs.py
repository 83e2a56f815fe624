"""ProfileService's methods for blobs, the buffer and jobs."""

import uuid
from dataclasses import dataclass
from typing import NamedTuple

from memgrpc import times
from memgrpc.engine import Call, Checks, Embedding, Reader, Transaction, Writer, copy_of, new_record
from memgrpc.engine.chat import read_chat
from memgrpc.engine.kinds import BLOB, ROLES, Source
from memgrpc.engine.transaction import missing
from memgrpc.errors import invalid, quoted
from memgrpc.search import Among, Order
from memgrpc.services.profile.buffer import (
    BUFFERED_TYPES,
    Buffer,
    add_usage,
    touch_user,
    waiting_tokens,
)
from memgrpc.services.profile.flusher import Flusher
from memgrpc.store import keys
from memgrpc.v1 import profile_pb2 as pb


class Buffered(NamedTuple):
    job_id: str  # of the flush that it started, if it filled the buffer
    changes_plans: bool  # or else the flusher will come by in time without being told


def put_blob(transaction: Transaction, flusher: Flusher, blob: pb.Blob, tokens: int) -> Buffered:
    """Gives a blob its id and times, and stores it. For a transaction that runs alone."""
    blob.id, now = str(uuid.uuid4()), times.now()
    times.set_time(blob.event_time, now)
    times.set_time(blob.create_time, now)
    transaction.insert(BLOB, blob, None)
    if not transaction.get(keys.USER):
        touch_user(transaction)
    add_usage(transaction, insert_count=1)
    if blob.type not in BUFFERED_TYPES:
        return Buffered("", False)
    position, own = (
        BLOB.position(blob),
        pb.BufferedBlob(id=blob.id, type=blob.type, token_count=tokens),
    )
    waiting = waiting_tokens(transaction.snapshot)
    if sum(waiting) + tokens < flusher.settings.flush_tokens:  # which spares reading the jobs
        transaction.put(keys.BUFFER + position, own.SerializeToString())
        return Buffered("", not waiting)
    buffer = Buffer(transaction)
    buffer.put(position, own)
    return Buffered(buffer.start_job().id if flusher.due_time(buffer) == 0 else "", True)


@dataclass
class BlobMethods:
    checks: Checks
    writer: Writer
    reader: Reader
    embedding: Embedding
    flusher: Flusher

    def insert_blob(self, request: pb.InsertBlobRequest, call: Call) -> pb.InsertBlobResponse:
        scope, given = self.checks.scope(request.scope), self._checked_blob(request.blob)
        count = self.embedding.counter().count
        tokens = count(given.summary) + sum(count(message.content) for message in given.messages)

        def plan(transaction: Transaction) -> pb.InsertBlobResponse:
            blob = copy_of(given)
            for message in blob.messages:
                message.CopyFrom(new_record(message))
            job_id, _ = put_blob(transaction, self.flusher, blob, tokens)
            return pb.InsertBlobResponse(
                blob_id=blob.id, message_ids=[m.id for m in blob.messages], job_id=job_id
            )

        reply = self.writer.write(call, scope, request, plan, alone=True)
        self.flusher.attend(scope)
        return reply

    def get_blob(self, request: pb.GetBlobRequest, call: Call) -> pb.GetBlobResponse:
        with self.writer.read(self.checks.scope(request.scope)) as transaction:
            return pb.GetBlobResponse(blob=transaction.require(BLOB, request.blob_id, "blob_id"))

    def list_blobs(self, request: pb.ListBlobsRequest, call: Call) -> pb.ListBlobsResponse:
        source = Source(BLOB, (Among("type", [request.type]),) if request.type else ())
        return self.reader.page(request, pb.ListBlobsResponse, [source], Order(newest_first=False))

    def delete_blob(self, request: pb.DeleteBlobRequest, call: Call) -> pb.DeleteBlobResponse:
        def plan(transaction: Transaction) -> pb.DeleteBlobResponse:
            transaction.delete(BLOB, transaction.require(BLOB, request.blob_id, "blob_id"))
            return pb.DeleteBlobResponse()

        scope = self.checks.scope(request.scope)
        reply = self.writer.write(call, scope, request, plan, alone=True)
        self.flusher.attend(scope)
        return reply

    def flush_buffer(self, request: pb.FlushBufferRequest, call: Call) -> pb.FlushBufferResponse:
        def plan(transaction: Transaction) -> pb.FlushBufferResponse:
            buffer = Buffer(transaction)
            if buffer.waiting:
                buffer.start_job()
            return pb.FlushBufferResponse(job_id=buffer.running[-1].id if buffer.running else "")

        scope = self.checks.scope(request.scope)
        reply = self.writer.write(call, scope, request, plan, alone=True)
        self.flusher.attend(scope)
        return reply

    def get_job(self, request: pb.GetJobRequest, call: Call) -> pb.GetJobResponse:
        while True:
            with self.flusher.progress:
                jobs = self.get_buffer(pb.GetBufferRequest(scope=request.scope), call).jobs
                job = next((job for job in jobs if job.id == request.job_id), None)
                if job is None:
                    raise missing("job_id", request.job_id, "job")
                if not request.wait or job.state != pb.JOB_STATE_RUNNING:
                    return pb.GetJobResponse(job=job)
                self.flusher.progress.wait(0.25)
            call.checkpoint()

    def get_buffer(self, request: pb.GetBufferRequest, call: Call) -> pb.GetBufferResponse:
        with self.writer.read(self.checks.scope(request.scope)) as transaction:
            buffer = Buffer(transaction)
        return pb.GetBufferResponse(blobs=buffer.blobs.values(), jobs=buffer.jobs)

    def _checked_blob(self, given: pb.Blob) -> pb.Blob:
        checks = self.checks
        blob: pb.Blob = copy_of(given)
        blob.type = blob.type or "chat"
        checks.name("blob.type", blob.type)
        for kind, field in (("chat", "messages"), ("summary", "summary")):
            if bool(getattr(blob, field)) != (blob.type == kind):
                raise invalid(
                    f"blob.{field}", f"is required for a blob of type {kind}, and for no other"
                )
        checks.within("blob.messages", len(blob.messages), "max_batch", "items")
        for at, message in enumerate(blob.messages):
            read_chat(checks, f"blob.messages[{at}]", message)
        text = blob.summary + "".join(message.content for message in blob.messages)
        checks.text("blob", text, "max_content_bytes")
        for at, message in enumerate(blob.messages):
            checks.record(f"blob.messages[{at}]", message)
            message.role = message.role.lower()
            if message.role not in ROLES:  # or the user's words could be passed over, and deleted
                problem = f"is {quoted(message.role)}; choose from {', '.join(ROLES)}"
                raise invalid(f"blob.messages[{at}].role", problem)
            checks.name(f"blob.messages[{at}].speaker", message.speaker)
        for field, limit in (
            ("data_json", "max_content_bytes"),
            ("metadata_json", "max_metadata_bytes"),
        ):
            if getattr(blob, field):
                checks.json(f"blob.{field}", getattr(blob, field), limit)
        return blob
