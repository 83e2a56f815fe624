"""What `turn` returns, and how its parts make a prompt."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from memgrpc.api import Proto
from memgrpc.client.results import Result, chat_dict
from memgrpc.errors import invalid

Json = dict[str, Any]
INSTRUCTING_ROLES = ("system", "developer")


class Turn(Result):
    standing: str
    recalled: str
    ids: list[str]
    stored_ids: list[str]
    replaced_ids: list[str]
    omitted_pinned_ids: list[str]
    token_count: int
    window_token_count: int
    warnings: list[str]

    def __init__(
        self, proto: Proto, instructions: Sequence[Mapping[str, Any]] = (), store_only: bool = False
    ) -> None:
        super().__init__(proto)
        self._instructions, self._store_only = instructions, store_only

    @cached_property
    def window(self) -> list[Json]:
        """The latest messages that fit, as they were given."""
        return list(map(chat_dict, self.proto.window[:]))

    @cached_property
    def overflow(self) -> list[Json]:
        """Those of the latest exchange that do not fit in the window."""
        return list(map(chat_dict, self.proto.overflow[:]))

    def messages(self, system: str | None = None) -> list[Any]:
        """The messages of a chat completion, with what seldom changes first.

        `system` defaults to the system or developer messages that the turn began with.
        """
        if self._store_only:
            raise invalid("store_only", "was set, so this turn has no prompt")
        given = [{"role": "system", "content": system}] if system else self._instructions
        leading = [dict(message) for message in given]
        if standing := self.proto.standing:
            last = leading.pop() if leading else {"role": "system"}
            leading.append(last | {"content": joined(last.get("content"), standing)})
        return leading + self._chat()

    def for_anthropic(self, system: str | None = None) -> Json:
        """The same as `system` and `messages`, the arguments of Anthropic's `messages.create`."""
        messages, parts = self.messages(system), list[Json]()
        while messages and messages[0]["role"] in INSTRUCTING_ROLES:
            content = messages.pop(0)["content"]
            parts += [{"type": "text", "text": content}] if isinstance(content, str) else content
        return {"system": parts, "messages": messages} if parts else {"messages": messages}

    def _chat(self) -> list[Json]:
        """What is recalled goes just before the question, and never between a call and its result.

        It has the user's role, since stored text must not gain the authority of the system's.
        """
        stored = self.proto.overflow[:] + self.proto.window[:]
        chat = list(map(chat_dict, stored))
        if recalled := self.proto.recalled:
            asked = (
                at
                for at in reversed(range(len(chat)))
                if stored[at].role == "user" and not _has_results(chat[at])
            )
            chat.insert(next(asked, 0), {"role": "user", "content": recalled})
        return chat


class TurnPreview(Result):
    standing_token_count: int
    standing_hits: list[Any]
    recalled_hits: list[Any]
    query: str
    silence_reason: str | None
    silence: str
    closest_hits: list[Any]

    def __init__(self, proto: Proto, instructions: Sequence[Mapping[str, Any]] = ()) -> None:
        super().__init__(proto)
        self.turn = Turn(proto.turn, instructions)


def joined(content: Any, text: str) -> Any:
    """A message's content with a paragraph added."""
    if not content:
        return text
    added = f"\n\n{text}"
    return (
        content + added if isinstance(content, str) else [*content, {"type": "text", "text": added}]
    )


def _has_results(message: Json) -> bool:
    content = message["content"]
    return isinstance(content, list) and any(part["type"] == "tool_result" for part in content)
