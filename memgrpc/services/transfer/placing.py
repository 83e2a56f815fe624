"""Puts one imported record into a transaction, unless it is there already."""

from dataclasses import dataclass
from datetime import tzinfo

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.engine import Transaction, copy_of
from memgrpc.engine.kinds import GIST, KIND_NAMED
from memgrpc.engine.kinds.chain import has_expired
from memgrpc.engine.kinds.kind import Arrival
from memgrpc.errors import AlreadyExists, NotFound, invalid, quoted
from memgrpc.services.profile.buffer import USAGE_FIELDS, job_key, touch_user, usage_counter
from memgrpc.services.transfer.checking import day_of
from memgrpc.services.workspace import files
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import StoredFile
from memgrpc.v1.profile_pb2 import Job, User
from memgrpc.v1.transfer_pb2 import FileText, Record


@dataclass
class Placer:
    """Its methods return whether they added the record, and raise if they refuse it."""

    transaction: Transaction
    zone: tzinfo
    is_trial: bool
    warnings: set[str]
    protect_trusted: bool

    def place(self, record: Record, vectors: bytes | None) -> bool:
        name = record.WhichOneof("value") or ""
        value, transaction = copy_of(getattr(record, name)), self.transaction
        value.DiscardUnknownFields()
        match name:
            case "user":
                fields = ("data_json", "create_time", "update_time")
                user = User(**{field: getattr(value, field) for field in fields})
                return self._put_if_absent(keys.USER, user)
            case "job":
                return self._job(value)
            case "usage":
                return self._usage(value)
            case "file":
                return self._file(value)
        kind = KIND_NAMED[name]
        if kind.expires and has_expired(value):
            self.warnings.add("memories that have expired were left out")
            return False
        arrival = Arrival(
            record, value, vectors, self.is_trial, self.warnings, self.protect_trusted
        )
        added = kind.place(transaction, arrival)
        if added and kind.of_profile and kind is not GIST and not transaction.get(keys.USER):
            touch_user(transaction)
        return added

    def _job(self, job: Job) -> bool:
        there = self.transaction.get(job_key(job))
        if there and Job.FromString(there).id != job.id:
            raise AlreadyExists("another job has the same create_time")
        return self._put_if_absent(job_key(job), job)

    def _usage(self, usage: Proto) -> bool:
        counts = {usage_counter(day_of(usage.date), n): getattr(usage, n) for n in USAGE_FIELDS}
        transaction = self.transaction
        if any(transaction.snapshot.count(c) or c in transaction.batch.counts for c in counts):
            return False
        for counter, count in counts.items():
            transaction.count(counter, count)
        return any(counts.values())

    def _file(self, given: FileText) -> bool:
        transaction, file = self.transaction, given.file
        if not transaction.get(keys.WORKSPACE):
            if self.is_trial:
                return True
            raise NotFound(f"file.workspace {quoted(given.workspace)} names no workspace")
        if transaction.get(keys.FILES + keys.digest(file.path)):
            return False
        parsed = files.Parsed(StoredFile(file=file))
        if file.passage_count or given.content:
            moment, zone = times.micros(file.event_time), self.zone
            try:
                parsed = files.parse_file(
                    given.workspace, file.path, given.content.encode(), moment, zone
                )
            except ValueError as error:
                raise invalid("file.content", f"cannot be read: {error}") from None
            # These are of the file's own bytes, which may have had another encoding.
            own = parsed.stored.file
            own.etag, own.size_bytes = file.etag or own.etag, file.size_bytes or own.size_bytes
        else:
            parsed.stored.file.passage_count = 0
        files.FileWriter().apply(transaction, [], [parsed])
        return True

    def _put_if_absent(self, key: bytes, value: Proto) -> bool:
        if self.transaction.get(key) is not None:
            return False
        self.transaction.put(key, value.SerializeToString())
        return True
