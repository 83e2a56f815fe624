"""A conversation's messages, read from its end and only as far back as a turn needs."""

from functools import cached_property

from memgrpc.engine.chat import Chat, chat_of
from memgrpc.engine.kinds import MESSAGE, Source
from memgrpc.models.token_counting import Counter
from memgrpc.pacing import checkpoint
from memgrpc.search import Among, Indexes, Order
from memgrpc.times import micros
from memgrpc.v1.common_pb2 import Filter
from memgrpc.v1.conversation_pb2 import Message

INSTRUCTING_ROLES = ("system", "developer")
SPEAKING_ROLES = ("user", "assistant")
RESULT_ROLES = ("tool", "function")
ROLES = (*SPEAKING_ROLES, *INSTRUCTING_ROLES, *RESULT_ROLES)
_REPLY_ROLES = ("assistant", "tool")
_ALL = Filter()
_MESSAGE_TOKENS = 4  # for its role and the marks around it
_MEDIA_TOKENS = 800  # a picture's cost depends on the model, and not on the length of its data
_CHARACTERS_PER_TOKEN = 20  # at the very most; spares counting a text that cannot fit


class Said:
    """A message, whose JSON is read when it is first needed."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self.is_reply = message.role in _REPLY_ROLES
        self._counted = "", 0

    @cached_property
    def chat(self) -> Chat:
        return chat_of(self.message)

    @cached_property
    def size(self) -> int:
        return self.message.ByteSize()

    def tokens(self, counter: Counter, most: int) -> int:
        """What it takes of a window. One that is far over `most` is not counted exactly."""
        name, tokens = self._counted
        if name != counter.name:
            chat = self.chat
            text = " ".join(filter(None, [chat.text, *chat.other, chat.thoughts]))
            if len(text) > most * _CHARACTERS_PER_TOKEN:
                return most + 1
            checkpoint()
            tokens = _MESSAGE_TOKENS + counter.count(text) + _MEDIA_TOKENS * len(chat.media)
            self._counted = counter.name, tokens
        return tokens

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
    def __init__(
        self, indexes: Indexes, partition: int, name: str, latest: list[Said], is_whole: bool
    ) -> None:
        self._indexes = indexes
        self._sources = [(partition, Source(MESSAGE, (Among("conversation", [name]),)))]
        self.latest, self.is_whole = latest, is_whole  # oldest first

    def read_back(self, count: int) -> list[Said]:
        """Reads up to so many more, and returns them."""
        if self.is_whole:
            return []
        after = MESSAGE.position(self.latest[0].message) if self.latest else b""
        order = Order(newest_first=True, after=after, limit=count)
        items, _ = self._indexes.records(self._sources, _ALL, order)
        earlier = [Said(message) for _, message in reversed(items)]
        self.latest = earlier + self.latest
        self.is_whole = len(items) < count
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
    return next((n for n, r in enumerate(roles) if r not in INSTRUCTING_ROLES), len(messages))


def replies_start(messages: list[Said]) -> int:
    """Where the replies to the latest question start."""
    at = len(messages)
    while at and messages[at - 1].is_reply:
        at -= 1
    return at
