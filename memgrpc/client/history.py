"""Takes the turns before a query from strings, or from any chat library's messages."""

from collections.abc import Mapping
from typing import Any

from memgrpc.client.values import listed
from memgrpc.errors import invalid, quoted

_SENT_TURNS = 16  # more than any server reads
# A system prompt or a tool's result says nothing of the subject.
_UNSAID = ("system", "developer", "tool", "function", "reasoning")


def said_in(turns: Any) -> list[str]:
    said = [_said(f"history[{at}]", turn) for at, turn in enumerate(listed("history", turns) or ())]
    return [text for text in said if text][-_SENT_TURNS:]


def _said(field: str, turn: Any) -> str:
    if isinstance(turn, str):
        return turn
    # LangChain's messages, and the Responses API's other items, have a type and no role.
    role, content = _field(turn, "role") or _field(turn, "type"), _field(turn, "content")
    if role is None and content is None:
        raise invalid(field, f"must be text or a message, not {quoted(turn)}")
    if role in _UNSAID or content is None:
        return ""
    if isinstance(content, str):
        return content
    if not isinstance(content, list | tuple):
        raise invalid(field, f"must have text or a list of parts as content, not {quoted(content)}")
    parts = (part if isinstance(part, str) else _field(part, "text") for part in content)
    return "\n".join(part for part in parts if isinstance(part, str) and part)


def _field(message: Any, name: str) -> Any:
    return message.get(name) if isinstance(message, Mapping) else getattr(message, name, None)
