"""Takes messages as OpenAI's and Anthropic's SDKs write them, and gives them back the same."""

from collections.abc import Mapping
from typing import Any

from memgrpc.client.requests import NewMessage, known, origin_of
from memgrpc.client.values import build, to_json
from memgrpc.client.vectors import with_vector
from memgrpc.errors import invalid, quoted
from memgrpc.v1 import conversation_pb2 as pb

Json = dict[str, Any]
_OURS = frozenset(NewMessage.__annotations__)
_PROVIDERS = (
    *("role", "content", "name", "tool_calls", "tool_call_id", "function_call"),
    *("refusal", "audio", "annotations", "reasoning", "reasoning_content"),
)
# What the SDKs' parse() helpers add to a reply, and providers do not take back.
_PARSED: Json = {"parsed": True, "tool_calls": {"__all__": {"function": {"parsed_arguments"}}}}


def message_write(given: Any) -> pb.MessageWrite:
    """For add_messages, where a name that is not known is more likely a slip than a provider's."""
    if not hasattr(given, "model_dump") and not _is_whole_reply(given):
        known(given, NewMessage, *_PROVIDERS)
    return chat_write(given, may_be_blank=False)


def chat_write(given: Any, may_be_blank: bool = True) -> pb.MessageWrite:
    """Fields that are not memgrpc's own are the provider's, and are kept."""
    given = as_dict(given)
    chat = {name: value for name, value in given.items() if name not in _OURS}
    role, content = chat.get("role"), chat.get("content")
    may_be_blank |= role == "assistant"
    is_text = isinstance(content, str) and (not may_be_blank or content.strip())
    if len(chat) == 2 and isinstance(role, str) and is_text:
        fields = chat
    else:
        fields = {"chat_json": to_json("message", chat, _dumped)}
    message = build(pb.Message, speaker=given.get("speaker"), **fields, **origin_of(given))
    return with_vector(pb.MessageWrite(message=message), given.get("vector"))


def as_dict(given: Any) -> Mapping[str, Any]:
    if hasattr(given, "model_dump"):
        given = _dumped(given)
    if not isinstance(given, (dict, Mapping)):  # the first is far quicker to test
        raise invalid("message", f"must be a dict or an SDK's message, not {quoted(given)}")
    if _is_whole_reply(given):
        return {"role": given.get("role"), "content": given.get("content")}
    return given


def _is_whole_reply(given: Any) -> bool:
    """Anthropic's, which also has its id, model and usage."""
    return isinstance(given, Mapping) and given.get("type") == "message" and "model" in given


def _dumped(value: Any) -> Any:
    if not hasattr(value, "model_dump"):
        raise TypeError(f"JSON cannot hold {quoted(value)}")
    return value.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=_PARSED)
