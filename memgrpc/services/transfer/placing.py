"""Puts one imported record into a transaction, unless it is there already."""

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.errors import AlreadyExists, NotFound, invalid, quoted
from memgrpc.search.kind import Kind
from memgrpc.services.core import Core
from memgrpc.services.core.transaction import Transaction, copy_of, new_record
from memgrpc.services.kinds import BLOB, KINDS, MEMORY, MEMORY_VERSION, TOOL_CALL, version_id
from memgrpc.services.memory_versions import Versions, has_expired
from memgrpc.services.memory_writes import apply_writes, with_defaults
from memgrpc.services.profile.buffer import USAGE_FIELDS, job_key, touch_user, usage_counter
from memgrpc.services.tool_log import with_status
from memgrpc.services.transfer.checking import day_of
from memgrpc.services.workspace import files
from memgrpc.store import keys
from memgrpc.store.v1.format_pb2 import StoredFile
from memgrpc.v1.memory_pb2 import Memory, MemoryWrite
from memgrpc.v1.profile_pb2 import BufferedBlob, User
from memgrpc.v1.transfer_pb2 import FileText, Record

KIND_NAMED = {kind.name: kind for kind in KINDS}


class Placer:
    """Its methods return whether they added the record, and raise if they refuse it."""

    def __init__(self, core: Core, transaction: Transaction, is_trial: bool) -> None:
        self._core, self._transaction, self._is_trial = core, transaction, is_trial
        self._versions = Versions(transaction)
        self.warnings: set[str] = set()

    def place(self, record: Record, vectors: bytes | None) -> bool:
        name = record.WhichOneof("value") or ""
        value, transaction = copy_of(getattr(record, name)), self._transaction
        value.DiscardUnknownFields()
        if name.startswith("memory") and has_expired(value):
            self.warnings.add("memories that have expired were left out")
            return False
        match name:
            case "memory":
                return self._memory(value, vectors)
            case "memory_version":
                return self._past_version(value, vectors)
            case "user":
                fields = ("data_json", "create_time", "update_time")
                user = User(**{field: getattr(value, field) for field in fields})
                return self._put_if_absent(keys.USER, user)
            case "job":
                return self._put_if_absent(job_key(value), value)
            case "usage":
                return self._usage(value)
            case "file":
                return self._file(value)
        added = self._record(KIND_NAMED[name], value, vectors)
        if added and name in ("blob", "entry", "event") and not transaction.get(keys.USER):
            touch_user(transaction)
        if added and name == "blob" and record.HasField("buffered"):
            tokens = record.buffered.token_count
            waiting = BufferedBlob(id=value.id, type=value.type, token_count=tokens)
            transaction.put(keys.BUFFER + BLOB.position(value), waiting.SerializeToString())
        return added

    def _record(self, kind: Kind, record: Proto, vectors: bytes | None) -> bool:
        if there := record.id and self._transaction.find(kind, record.id):
            _require_same(kind, record, [there])
            return False
        if not record.HasField("create_time"):
            record = new_record(record)
        elif not record.HasField("event_time"):
            record.event_time.CopyFrom(record.create_time)
        self._transaction.insert(
            kind, with_status(record) if kind is TOOL_CALL else record, vectors
        )
        return True

    def _memory(self, memory: Memory, vectors: bytes | None) -> bool:
        versions, is_new = self._versions, not memory.HasField("create_time")
        if there := versions.by_id(memory.id):
            _require_same(MEMORY, memory, [there, *versions.past(there)])
            if any(v != getattr(there, f.name) for f, v in memory.ListFields()):
                self.warnings.add("some memories here differ from the file's, and were left alone")
            return False
        if not is_new:
            versions.restore(_completed(memory), vectors)
            return True
        if keyed := memory.key and versions.by_key(memory.key):
            for version in [keyed, *versions.past(keyed)]:
                dated = memory.event_time if memory.HasField("event_time") else version.event_time
                if (version.content, version.event_time) == (memory.content, dated):
                    return False
            memory.id = ""  # it becomes a version of that memory
        writes = [("record", MemoryWrite(memory=memory))]
        apply_writes(self._transaction, self._core.indexes, writes, [vectors])
        return True

    def _past_version(self, past: Memory, vectors: bytes | None) -> bool:
        current = self._versions.by_id(past.id)
        if current is None and self._is_trial:
            return True
        if current is None or current.create_time != past.create_time:
            self.warnings.add("past versions of memories that are not here were left out")
            return False
        if past.version > current.version_count:
            self.warnings.add("versions that are later than those of the memory here were left out")
            return False
        past.id, past.version_count = version_id(past.id, past.version), 0
        if past.version == current.version or self._transaction.find(MEMORY_VERSION, past.id):
            return False
        self._transaction.insert(MEMORY_VERSION, _completed(past), vectors)
        return True

    def _usage(self, usage: Proto) -> bool:
        counts = {usage_counter(day_of(usage.date), n): getattr(usage, n) for n in USAGE_FIELDS}
        transaction = self._transaction
        if any(transaction.snapshot.count(c) or c in transaction.batch.counts for c in counts):
            return False
        for counter, count in counts.items():
            transaction.count(counter, count)
        return any(counts.values())

    def _file(self, given: FileText) -> bool:
        transaction, file = self._transaction, given.file
        if not transaction.get(keys.WORKSPACE):
            if self._is_trial:
                return True
            raise NotFound(f"file.workspace {quoted(given.workspace)} names no workspace")
        if transaction.get(keys.FILES + keys.digest(file.path)):
            return False
        parsed = files.Parsed(StoredFile(file=file))
        if file.passage_count or given.content:
            moment, zone = times.micros(file.event_time), self._core.planner.zone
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
        if self._transaction.get(key) is not None:
            return False
        self._transaction.put(key, value.SerializeToString())
        return True


def _require_same(kind: Kind, given: Proto, versions: list[Proto]) -> None:
    """An exported record is known by when it was made, since it may have changed since."""
    if given.HasField("create_time") and given.create_time == versions[0].create_time:
        return
    said = kind.heading(given), kind.text(given)
    if said not in [(kind.heading(version), kind.text(version)) for version in versions]:
        raise AlreadyExists(f"id {quoted(given.id)} belongs to a different {kind.label}")


def _completed(memory: Memory) -> Memory:
    for name, source in [
        ("event_time", "create_time"),
        ("update_time", "create_time"),
        ("valid_from", "event_time"),
    ]:
        stamp: Proto = getattr(memory, name)
        if not memory.HasField(name):
            stamp.CopyFrom(getattr(memory, source))
    return with_defaults(memory)
