"""Saves and recalls for a framework that keeps the order of its own chat.

An adapter turns its framework's messages into OpenAI's form with the first three functions.
"""

import uuid
from collections.abc import Iterable
from typing import Any, NamedTuple

from memgrpc.client.operations import ScopeOperations
from memgrpc.client.steps import Steps
from memgrpc.integrations.link import Link, or_warn
from memgrpc.integrations.plain_values import shortened
from memgrpc.text_files import cut

Json = dict[str, Any]
LONGEST_QUERY = 4096
_UNNAMED = "unnamed"
_EARLIER_TURNS = 6
_MOST_IN_A_TURN = 1000
_WIDEST_WINDOW = 1_000_000
_MESSAGE_TOKENS, _CHARACTERS_PER_TOKEN = 4, 4


class Recalled(NamedTuple):
    standing: str = ""
    recalled: str = ""


def question(text: str) -> Json:
    """It has no text if the user sent only a picture."""
    return {"role": "user", "content": shortened(text) if text.strip() else []}


def reply(text: str = "", calls: Iterable[tuple[str, str, str]] = ()) -> Json:
    """Each call is an id, a tool's name and its arguments as JSON.

    Some models give their calls no id, or all the same one. The server would refuse the chat.
    """
    made: dict[str, Json] = {}
    for given_id, name, arguments in calls:
        call_id = given_id or _UNNAMED
        if call_id in made:
            call_id = f"{call_id}-{uuid.uuid4()}"
        function = {"name": name or _UNNAMED, "arguments": shortened(arguments)}
        made[call_id] = {"id": call_id, "type": "function", "function": function}
    message: Json = {"role": "assistant", "content": shortened(text) or None}
    return message | {"tool_calls": list(made.values())} if made else message


def tool_result(call_id: str, text: str) -> Json:
    return {"role": "tool", "tool_call_id": call_id or _UNNAMED, "content": shortened(text)}


def appending(
    scope: ScopeOperations, conversation_id: str, chat: list[Json], profile: bool
) -> Steps[None]:
    """Each message has an id, so that a turn takes none for a retry, and replaces no reply."""
    named = [{"id": str(uuid.uuid4())} | message for message in chat]
    for at in range(0, len(named), _MOST_IN_A_TURN):
        part = named[at : at + _MOST_IN_A_TURN]
        yield from ScopeOperations.turn.steps(
            scope, conversation_id, part, store_only=True, profile=profile
        )


async def save(link: Link, conversation_id: str, chat: list[Json], profile: bool) -> None:
    with or_warn("these messages were not saved"):
        await link.run(appending(link.scope, conversation_id, chat, profile))


async def recall(
    link: Link, conversation_id: str | None, shown: list[Json], max_tokens: int
) -> Recalled:
    """What memory adds to the chat that the model is `shown`.

    Name the conversation if it ends with those messages, which are then not recalled as well.
    """
    spoken = [message for message in shown if message["role"] != "tool" and message["content"]]
    while spoken and spoken[-1]["role"] != "user":
        spoken.pop()
    texts = [cut(message["content"], LONGEST_QUERY) for message in spoken[-_EARLIER_TURNS - 1 :]]
    size = sum(_MESSAGE_TOKENS + len(m["content"] or "") // _CHARACTERS_PER_TOKEN for m in shown)
    with or_warn("this chat goes through without memory"):
        steps = ScopeOperations.turn.steps(
            link.scope,
            conversation_id or str(uuid.uuid4()),
            max_tokens=max_tokens,
            window_tokens=min(size + 1, _WIDEST_WINDOW),
            query=texts.pop() if texts else "",
            history=texts,
        )
        turn = await link.run(steps)
        return Recalled(turn.standing, turn.recalled)
    return Recalled()
