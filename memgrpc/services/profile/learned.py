"""Keeps a chat's lasting statements as memories, each of which cites its messages."""

from collections import defaultdict, deque

from memgrpc.engine import Reader, Transaction, copy_of
from memgrpc.engine.kinds import MEMORY, Source
from memgrpc.engine.kinds.memory import Versions, new_memory
from memgrpc.pacing import checkpoint
from memgrpc.search import Among
from memgrpc.services.profile.events import Embedded
from memgrpc.services.profile.extraction.notes import Note
from memgrpc.services.profile.wording import Wording
from memgrpc.text.analyzer import fold
from memgrpc.times import micros
from memgrpc.v1.common_pb2 import TRUST_LEVEL_USER, Filter, Provenance
from memgrpc.v1.memory_pb2 import Memory

SOURCE = "learned"
_KEPT_SOURCES = 100


def learned_memories(transaction: Transaction, reader: Reader) -> list[Memory]:
    """Oldest first. The transaction must run alone."""
    return reader.matching(transaction, Source(MEMORY, (Among("source", [SOURCE]),)), Filter())


def memory_of(note: Note) -> Memory:
    return Memory(
        content=note.content,
        category=note.category,
        event_time=note.source.event_time,
        provenance=Provenance(source=SOURCE),
        source_ids=filter(None, [note.source.message_id]),
    )


class Learner:
    def __init__(
        self, transaction: Transaction, reader: Reader, wording: Wording, vectors: Embedded
    ) -> None:
        self._transaction, self._wording, self._vectors = transaction, wording, vectors
        self._versions = Versions(transaction)
        self._known = {fold(m.content): m.id for m in learned_memories(transaction, reader)}
        self._unread = deque(self._known)  # most flushes end nothing, and need no terms
        self._saying: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by term, oldest first

    def learn(self, note: Note) -> str:
        """Returns the id of the memory that it added or gave a new version, if any."""
        checkpoint()
        said, memory = fold(note.content), new_memory(memory_of(note))
        vectors = self._vectors.of(MEMORY, memory)
        if same := self._versions.by_id(self._known.get(said, "")):
            self._cite(same, memory)
            return ""
        if ended := self._ended_by(note):
            memory.category, memory.bank = note.category or ended.category, ended.bank
            memory.key, memory.pinned = ended.key, ended.pinned
            self._versions.add(ended, memory, vectors)
            self._known.pop(fold(ended.content), None)
        elif note.category:
            self._versions.create(memory, vectors, "memory.id")
        else:
            return ""
        self._known[said] = memory.id
        self._unread.append(said)
        return memory.id

    def _cite(self, old: Memory, again: Memory) -> None:
        new = copy_of(old)
        new.source_ids[:] = [*dict.fromkeys([*old.source_ids, *again.source_ids])][-_KEPT_SOURCES:]
        self._transaction.replace(MEMORY, old, new, self._transaction.vectors(MEMORY, old))

    def _ended_by(self, note: Note) -> Memory | None:
        """The latest that it speaks of, unless that is newer or someone has vouched for it."""
        if not (wanted := self._wording.keywords(note.ends)):
            return None
        while self._unread:
            checkpoint()
            for term in self._wording.analyzer.terms(said := self._unread.popleft()):
                self._saying[term][said] = None
        holders = [self._saying[term] for term in wanted]
        rarest = min(holders, key=len)
        for said in reversed(rarest):
            is_meant = said in self._known and all(said in own for own in holders)
            memory = self._versions.by_id(self._known[said]) if is_meant else None
            if (
                memory
                and memory.provenance.trust <= TRUST_LEVEL_USER
                and micros(memory.valid_from) <= micros(note.source.event_time)
            ):
                return memory
        return None
