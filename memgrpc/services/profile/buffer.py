"""A scope's user, buffer and jobs, as a transaction that runs alone sees them."""

import uuid

from memgrpc import times
from memgrpc.engine import Transaction
from memgrpc.engine.kinds import BLOB, ENTRY, EVENT
from memgrpc.errors import NotFound
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot
from memgrpc.v1 import profile_pb2 as pb

BUFFERED_TYPES = ("chat", "summary")
USAGE_FIELDS = ("insert_count", "input_tokens", "output_tokens")
_KEPT_JOBS = 100
# A blob that is set aside keeps its place in the buffer, with this for the id of its job.
_SET_ASIDE = "set-aside"
_ALL_SET_ASIDE = "all of its blobs were set aside; see `memgrpc aside list`"


def read_user(snapshot: Snapshot) -> pb.User | None:
    stored = snapshot.get(keys.USER)
    if stored is None:
        return None
    user = pb.User.FromString(stored)
    user.entry_count = snapshot.count(ENTRY.keys.records) - snapshot.count(keys.ENDED_ENTRIES)
    user.event_count = snapshot.count(EVENT.keys.records)
    return user


def existing_user(snapshot: Snapshot) -> pb.User:
    user = read_user(snapshot)
    if user is None:
        raise NotFound("there is no such user", field="scope")
    return user


def touch_user(transaction: Transaction, data_json: str | None = None) -> pb.User:
    """Creates the user if need be, and notes that something of theirs has changed."""
    user, now = pb.User.FromString(transaction.get(keys.USER) or b""), times.now()
    if not user.HasField("create_time"):
        times.set_time(user.create_time, now)
    times.set_time(user.update_time, now)
    user.data_json = user.data_json if data_json is None else data_json
    transaction.put(keys.USER, user.SerializeToString())
    return user


def usage_counter(day: int, name: str) -> bytes:
    return keys.USAGE + f"{day} {name}".encode()


def add_usage(transaction: Transaction, **amounts: int) -> None:
    for name, amount in amounts.items():
        transaction.count(usage_counter(times.now() // times.DAY, name), amount)


def waiting_tokens(snapshot: Snapshot) -> list[int]:
    """Those of each blob that no job has taken."""
    blobs = [pb.BufferedBlob.FromString(value) for _, value in snapshot.scan(keys.BUFFER)]
    return [blob.token_count for blob in blobs if not blob.job_id]


class Buffer:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction, snapshot = transaction, transaction.snapshot
        # By the blob's position, and by the job's time: both oldest first.
        self.blobs = {at: pb.BufferedBlob.FromString(v) for at, v in snapshot.scan(keys.BUFFER)}
        self.jobs = [pb.Job.FromString(value) for _, value in snapshot.scan(keys.JOBS)]

    @property
    def waiting(self) -> dict[bytes, pb.BufferedBlob]:
        return {at: blob for at, blob in self.blobs.items() if not blob.job_id}

    @property
    def running(self) -> list[pb.Job]:
        return [job for job in self.jobs if job.state == pb.JOB_STATE_RUNNING]

    @property
    def last_failure(self) -> pb.Job | None:
        """The latest job to end, if it failed and something is still buffered."""
        ended = [job for job in self.jobs if job.state != pb.JOB_STATE_RUNNING]
        if not ended or ended[-1].state != pb.JOB_STATE_FAILED:
            return None
        is_left = any(blob.job_id != _SET_ASIDE for blob in self.blobs.values())
        return ended[-1] if is_left and ended[-1].reason != _ALL_SET_ASIDE else None

    def put(self, position: bytes, blob: pb.BufferedBlob | None) -> None:
        self._transaction.put(keys.BUFFER + position, blob.SerializeToString() if blob else None)
        if blob:
            self.blobs[position] = blob
        else:
            self.blobs.pop(position, None)

    def start_job(self) -> pb.Job:
        """It takes all that waits."""
        job = pb.Job(id=str(uuid.uuid4()), state=pb.JOB_STATE_RUNNING)
        times.set_time(job.create_time, times.now())
        for position, blob in self.waiting.items():
            job.blobs.append(blob)
            blob.job_id = job.id
            self.put(position, blob)
        self.jobs.append(job)
        self._save(job)
        return job

    def taken_by(self, job: pb.Job) -> list[bytes]:
        return [at for at, blob in self.blobs.items() if blob.job_id == job.id]

    def load(self, positions: list[bytes]) -> list[pb.Blob]:
        get = self._transaction.snapshot.get
        return [pb.Blob.FromString(get(BLOB.keys.records + at) or b"") for at in positions]

    def set_aside(self, position: bytes) -> None:
        self.blobs[position].job_id = _SET_ASIDE
        self.put(position, self.blobs[position])

    def take_back(self, position: bytes) -> None:
        """Starts a job for a blob that was set aside, and for all that waits."""
        self.blobs[position].job_id = ""
        self.start_job()

    def finish(self, job: pb.Job, positions: list[bytes]) -> None:
        """These blobs have been processed. The job ends with its last."""
        for position in positions:
            self.put(position, None)
        aside = {blob.id for blob in self.blobs.values() if blob.job_id == _SET_ASIDE}
        if self.taken_by(job):
            self._save(job)
        elif job.blobs and all(blob.id in aside for blob in job.blobs):
            self.end_job(job, _ALL_SET_ASIDE)
        else:
            self.end_job(job)

    def end_job(self, job: pb.Job, failure: str = "") -> None:
        job.state = pb.JOB_STATE_FAILED if failure else pb.JOB_STATE_SUCCEEDED
        job.reason = failure
        times.set_time(job.end_time, times.now())
        for position in self.taken_by(job):
            self.blobs[position].job_id = ""
            self.put(position, self.blobs[position])
        self._save(job)
        add_usage(self._transaction, input_tokens=job.input_tokens, output_tokens=job.output_tokens)
        for old in self.jobs[:-_KEPT_JOBS]:
            if old.state != pb.JOB_STATE_RUNNING:
                self._transaction.put(job_key(old), None)

    def _save(self, job: pb.Job) -> None:
        self._transaction.put(job_key(job), job.SerializeToString())


def job_key(job: pb.Job) -> bytes:
    return keys.JOBS + keys.position(times.micros(job.create_time), 0)
