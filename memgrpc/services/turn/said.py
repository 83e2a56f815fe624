"""A conversation's messages, read from its end and only as far back as a turn needs."""

from functools import cached_property

from memgrpc.engine.chat import Chat, chat_of
from memgrpc.engine.kinds import MESSAGE, Source
from memgrpc.search import Among, Indexes, Order
from memgrpc.times import micros
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.conversation_pb2 import Message

_REPLY_ROLES = ("assistant", "tool")
_ALL = Filter()


class Said:
    """A message, whose JSON is read when it is first needed."""

    def __init__(self, message: Message) -> None:
        self.message = message

    @cached_property
    def chat(self) -> Chat:
        return chat_of(self.message)

    @property
    def is_reply(self) -> bool:
        return self.message.role in _REPLY_ROLES

    @cached_property
    def _gist(self) -> tuple[object, ...]:
        role, text, calls, results, other, media, _ = self.chat
        return role, self.message.speaker, text.strip(), calls, results, other, media

    def repeats(self, stored: "Said") -> bool:
        """Whether this message of a request is that stored one. An id or a time must agree too."""
        own, other = self.message, stored.message
        if own.id and own.id != other.id:
            return False
        if (
            not own.id
            and own.HasField("event_time")
            and micros(own.event_time) != micros(other.event_time)
        ):
            return False
        return self._gist == stored._gist


class Transcript:
    def __init__(self, indexes: Indexes, partition: int, conversation_id: str, count: int) -> None:
        self._indexes = indexes
        self._sources = [(partition, Source(MESSAGE, (Among("conversation", [conversation_id]),)))]
        self._after = b""
        self.latest: list[Said] = []  # oldest first
        self.is_whole = False
        self.read_back(count)

    def read_back(self, count: int) -> list[Said]:
        """Reads up to so many more, and returns them."""
        if self.is_whole:
            return []
        order = Order(newest_first=True, after=self._after, limit=count)
        items, total = self._indexes.records(self._sources, _ALL, order)
        earlier = [Said(message) for _, message in reversed(items)]
        self.latest = earlier + self.latest
        self.is_whole = len(items) < count or len(self.latest) >= total
        self._after = items[-1][0] if items else b""
        return earlier

    def first(self) -> Said | None:
        """The first that is no instruction, among the few that a conversation starts with."""
        start = self.latest
        if not self.is_whole:
            items, _ = self._indexes.records(self._sources, _ALL, Order(False, limit=8))
            start = [Said(message) for _, message in items]
        return next(iter(start[instructions_in(start) :]), None)


def instructions_in(messages: list[Said]) -> int:
    """How many system and developer messages they start with."""
    roles = (said.message.role for said in messages)
    return next((n for n, r in enumerate(roles) if r not in ("system", "developer")), len(messages))


def replies_start(messages: list[Said]) -> int:
    """Where the replies to the latest question start."""
    at = len(messages)
    while at and messages[at - 1].is_reply:
        at -= 1
    return at
