"""Runs one job: extracts from its blobs, and applies all of the result in one commit."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.engine import Call, Embedding, Kind, Reader, Transaction, Writer, new_record
from memgrpc.engine.kinds import BLOB, ENTRY, MEMORY
from memgrpc.engine.kinds.sources import entry_cites
from memgrpc.models.files import ModelError, PromptTooLong
from memgrpc.models.llm import Spent
from memgrpc.services.profile.buffer import Buffer, touch_user
from memgrpc.services.profile.config import ProfileConfig
from memgrpc.services.profile.entries import stored_entries
from memgrpc.services.profile.events import Embedded, put_event, with_gists
from memgrpc.services.profile.extraction import SUMMARY, Extraction, Extractor, Turn
from memgrpc.services.profile.extraction.notes import Note, notes_in
from memgrpc.services.profile.learned import Learner, memory_of
from memgrpc.services.profile.merging import Merger
from memgrpc.services.profile.wording import Wording
from memgrpc.settings import Settings
from memgrpc.store.contract import Snapshot
from memgrpc.v1 import profile_pb2 as pb
from memgrpc.v1.common_pb2 import TRUST_LEVEL_UNTRUSTED

_SHORTEST_SPLIT = 200  # characters: an LLM that cannot read so few can read no chat


@dataclass
class Flush:
    settings: Settings
    writer: Writer
    reader: Reader
    embedding: Embedding
    wording: Wording
    call: Call
    partition: int
    job: pb.Job
    config: ProfileConfig

    def __post_init__(self) -> None:
        self._count, self._spent = self.embedding.counter(self.call).count, Spent()

    def run(self, extractor: Extractor, taken: list[bytes]) -> None:
        """Processes these of the job's blobs.

        Nothing is applied if a message that the extractor saw, in a blob or through the profile, is
        deleted meanwhile. The job then goes on with what is left.
        """
        with self.writer.read_partition(self.partition, peek=True) as transaction:
            buffer = Buffer(transaction)
            if not self._ending(buffer, taken):
                return
            blobs, trial = buffer.load(taken), self._merger(transaction.snapshot)
        found: list[tuple[Extraction, pb.Event]] = []
        unread = list(self._chunks(blobs))[::-1]
        while unread:
            turns = unread.pop()
            self.call.checkpoint()
            profile = trial.profile
            try:
                extraction = extractor.extract(self.call, turns, profile, self.config, self._spent)
            except PromptTooLong as error:
                unread += reversed(_halves(turns, error))
                continue
            event = pb.Event(
                summary="\n".join(f"- {' '.join(line.split())}" for line in extraction.summary),
                changes=trial.merge(extraction.facts),
                sources=extraction.sources,
                tags=[
                    pb.EventTag(name=name, value=value) for name, value in extraction.tags.items()
                ],
            )
            times.set_time(event.event_time, max(times.micros(t.source.event_time) for t in turns))
            found.append((extraction, event))
        notes = self._notes(blobs)
        records: list[tuple[Kind, Proto]] = [(ENTRY, entry) for entry in trial.changed]
        # Most that could end a memory end none, so those are left to the backfill.
        records += [(MEMORY, memory_of(note)) for note in notes if note.category]
        for _, event in found:
            if event.summary or event.changes:
                records += with_gists(event)
        vectors = Embedded(self.embedding, self.call, records)

        def plan(transaction: Transaction) -> None:
            buffer = Buffer(transaction)
            if not (job := self._ending(buffer, taken)):
                return
            merger = self._merger(transaction.snapshot)  # entries may have been edited since
            if buffer.load(taken) != blobs or not _cited(trial) <= _cited(merger):
                return
            for extraction, draft in found:
                event = new_record(draft)
                event.update_time.CopyFrom(event.create_time)
                del event.changes[:]
                event.changes.extend(merger.merge(extraction.facts))
                if event.summary or event.changes:
                    put_event(transaction, None, event, vectors)
                    job.event_ids.append(event.id)
            for entry in merger.changed:
                if old := merger.before.get(entry.id):
                    transaction.replace(ENTRY, old, entry, vectors.of(ENTRY, entry))
                else:
                    transaction.insert(ENTRY, entry, vectors.of(ENTRY, entry))
                (job.updated_entry_ids if old else job.added_entry_ids).append(entry.id)
            if notes:
                learner = Learner(transaction, self.reader, self.wording, vectors)
                job.memory_ids.extend(dict.fromkeys(filter(None, map(learner.learn, notes))))
            for blob in blobs:
                if blob.type == "chat" and not self.settings.persistent_chat_blobs:
                    transaction.delete(BLOB, blob)
            buffer.finish(job, taken)
            touch_user(transaction)

        self.writer.apply(self.partition, self.call.actor, plan, alone=True)
        self._spent = Spent()

    def fail(self, reason: str) -> None:
        def plan(transaction: Transaction) -> None:
            buffer = Buffer(transaction)
            if job := self._ending(buffer, []):
                buffer.end_job(job, reason)

        self.writer.apply(self.partition, self.call.actor, plan, alone=True)

    def _ending(self, buffer: Buffer, taken: list[bytes]) -> pb.Job | None:
        """The job with what has been spent on it, if it still runs and has these blobs."""
        job = next((job for job in buffer.running if job.id == self.job.id), None)
        if not job or not set(taken) <= set(buffer.taken_by(job)):
            return None
        for name, amount in asdict(self._spent).items():
            setattr(job, name, getattr(job, name) + amount)
        return job

    def _merger(self, snapshot: Snapshot) -> Merger:
        entries = stored_entries(snapshot, include_ended=True)
        return Merger(entries, self.config, self.settings, self._count, self.wording)

    def _notes(self, blobs: list[pb.Blob]) -> list[Note]:
        if self.config.strict or not self.settings.learn_memories:
            return []
        return notes_in([turn for blob in blobs for turn in _turns(blob)])

    def _chunks(self, blobs: list[pb.Blob]) -> Iterator[list[Turn]]:
        """All of the buffer, oldest first, in pieces that an LLM can take."""
        limit = self.settings.flush_chunk_tokens
        chunk: list[Turn] = []
        size = 0
        for whole in (turn for blob in blobs for turn in _turns(blob)):
            step = len(whole.text) if self._count(whole.text) <= limit else limit
            for start in range(0, len(whole.text), step):
                turn = whole._replace(text=whole.text[start : start + step])
                tokens = self._count(turn.text)
                if chunk and size + tokens > limit:
                    yield chunk
                    chunk, size = [], 0
                chunk.append(turn)
                size += tokens
        if chunk:
            yield chunk


def _cited(merger: Merger) -> set[str]:
    return {name for entry in merger.before.values() for name in entry_cites(entry)}


def _halves(turns: list[Turn], error: PromptTooLong) -> list[list[Turn]]:
    if half := len(turns) // 2:
        return [turns[:half], turns[half:]]
    (turn,) = turns
    text, half = turn.text, len(turn.text) // 2
    if len(text) < _SHORTEST_SPLIT:
        raise ModelError(f"{error}, even for a few words of chat: give the LLM a larger context")
    # After a sentence if one ends near the middle, or else after a word.
    ends = (text.rfind(mark, half // 2, half) + 1 for mark in (". ", "\n", "。", " "))
    at = next(filter(None, ends), half)
    return [[turn._replace(text=text[:at])], [turn._replace(text=text[at:])]]


def _turns(blob: pb.Blob) -> Iterator[Turn]:
    if blob.type == SUMMARY:
        yield Turn(
            SUMMARY, blob.summary, pb.EntrySource(blob_id=blob.id, event_time=blob.create_time)
        )
    for message in blob.messages:
        if message.content.strip() and message.provenance.trust != TRUST_LEVEL_UNTRUSTED:
            source = pb.EntrySource(
                blob_id=blob.id, message_id=message.id, event_time=message.event_time
            )
            yield Turn("user" if message.role == "user" else "assistant", message.content, source)
