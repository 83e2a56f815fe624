"""Reads messages as OpenAI and Anthropic write them. The JSON itself is kept, and given back."""

import json
from typing import Any, NamedTuple

from memgrpc.engine.checks import Checks
from memgrpc.errors import invalid
from memgrpc.v1.conversation_pb2 import Message

_MEDIA = ("image", "image_url", "input_image", "input_audio", "file", "input_file", "document")
_THOUGHTS = ("reasoning", "reasoning_content")
_JSON_NAMES: dict[type, str] = {str: "text", list: "a list", dict: "an object"}


class Chat(NamedTuple):
    """What a message holds, whichever provider's form it has."""

    role: str  # "tool" for one that holds nothing but results
    text: str  # what is searched
    calls: tuple[str, ...] = ()  # the ids of the tool calls that it makes
    results: tuple[str, ...] = ()  # and of those that it answers
    other: tuple[str, ...] = ()  # the rest of what it says: arguments, and results beside text
    media: tuple[str, ...] = ()  # its pictures, sounds and files, as JSON
    thoughts: str = ""  # a model's reasoning, which applications often drop


def chat_of(message: Message) -> Chat:
    """For a message that has been checked."""
    if not message.chat_json:
        return Chat(message.role, message.content)
    return _Reading("").message(json.loads(message.chat_json))


def read_chat(checks: Checks, field: str, message: Message) -> None:
    """Checks a message's chat_json, if it has one, and sets its role and content from that."""
    if not message.chat_json:
        return
    given = checks.json(f"{field}.chat_json", message.chat_json, "max_content_bytes")
    chat = _Reading(field).message(_typed(f"{field}.chat_json", given, dict))
    message.role, message.content = chat.role, chat.text
    if given.get("name") and chat.role in ("user", "assistant") and not message.speaker:
        message.speaker = given["name"]


class _Reading:
    def __init__(self, field: str) -> None:
        self._field = field
        self._calls: list[str] = []
        self._results: list[str] = []
        self._outputs: list[str] = []
        self._other: list[str] = []
        self._media: list[str] = []
        self._thoughts: list[str] = []

    def message(self, given: dict[str, Any]) -> Chat:
        field = self._field
        role, content = _name(field, given, "role"), given.get("content")
        for name in ("name", "refusal"):
            _typed(f"{field}.{name}", given.get(name) or "", str)
        if content is None and role not in ("assistant", "function"):
            raise invalid(f"{field}.content", "is required in any message but an assistant's")
        texts = self._content(f"{field}.content", content)
        texts += filter(None, [given.get("refusal")])
        self._tool_fields(given, role)
        self._thoughts += (given[name] for name in _THOUGHTS if isinstance(given.get(name), str))
        if self._calls and role != "assistant":
            raise invalid(field, "makes a tool call, which only an assistant's message may")
        if self._results and role == "assistant":
            raise invalid(field, "holds a tool's result, which an assistant's message may not")
        if len(set(self._calls)) < len(self._calls):
            raise invalid(field, "makes two tool calls with the same id")
        # Anthropic sends results in the user's name, but they are not the user's words.
        if self._results and (role != "user" or not any(texts)):
            role, texts = "tool", texts + self._outputs
        else:
            self._other += self._outputs
        return Chat(
            role,
            "\n".join(filter(None, texts)),
            tuple(self._calls),
            tuple(self._results),
            tuple(self._other),
            tuple(self._media),
            "\n".join(self._thoughts),
        )

    def _tool_fields(self, given: dict[str, Any], role: str) -> None:
        """OpenAI's, with the older form whose calls have a name and no id."""
        field = self._field
        calls = given.get("tool_calls")
        for at, call in enumerate(_typed(f"{field}.tool_calls", calls, list) if calls else ()):
            place = f"{field}.tool_calls[{at}]"
            self._calls.append(_name(place, _typed(place, call, dict), "id"))
            form = "custom" if call.get("type") == "custom" else "function"
            self._arguments(f"{place}.{form}", call.get(form))
        if given.get("function_call") is not None:
            self._calls.append(self._arguments(f"{field}.function_call", given["function_call"]))
        if role == "function":
            self._results.append(_name(field, given, "name"))
        elif role == "tool" or given.get("tool_call_id") is not None:
            self._results.append(_name(field, given, "tool_call_id"))

    def _arguments(self, field: str, call: Any) -> str:
        name = _name(field, _typed(field, call, dict), "name")
        arguments = call.get("arguments", call.get("input", ""))
        self._other += [name, arguments if isinstance(arguments, str) else _written(arguments)]
        return name

    def _content(self, field: str, content: Any) -> list[str]:
        if content is None or isinstance(content, str):
            return [content or ""]
        if not isinstance(content, list):
            raise invalid(field, "must be text or a list of parts")
        return [self._part(f"{field}[{at}]", part) for at, part in enumerate(content)]

    def _part(self, field: str, part: Any) -> str:
        """Returns its text. A type that is not known here is kept, since providers add new ones."""
        form = _name(field, _typed(field, part, dict), "type")
        if form in ("text", "input_text", "output_text", "refusal"):
            name = "refusal" if form == "refusal" else "text"
            return str(_typed(f"{field}.{name}", part.get(name), str))
        if form == "tool_use":
            self._calls.append(_name(field, part, "id"))
            self._arguments(field, part)
        elif form == "tool_result":
            self._results.append(_name(field, part, "tool_use_id"))
            outputs = self._content(f"{field}.content", part.get("content"))
            self._outputs += outputs
        elif form in ("thinking", "redacted_thinking"):
            self._thoughts.append(str(part.get("thinking", "")))
        else:
            # Applications move their marks for a provider's cache from turn to turn.
            kept = {k: v for k, v in part.items() if "cache" not in k and v is not None}
            (self._media if form in _MEDIA else self._other).append(_written(kept))
        return ""


def _typed(field: str, value: Any, wanted: type) -> Any:
    if not isinstance(value, wanted):
        raise invalid(field, f"must be {_JSON_NAMES[wanted]}")
    return value


def _name(field: str, holder: dict[str, Any], name: str) -> str:
    if not holder.get(name):
        raise invalid(f"{field}.{name}", "is required")
    return str(_typed(f"{field}.{name}", holder[name], str))


def _written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
