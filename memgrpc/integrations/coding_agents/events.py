"""Reads a program's event into one form, which is masked and cut to size, and so fit to keep."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from memgrpc.integrations.coding_agents.hook import Envelope
from memgrpc.integrations.coding_agents.programs import PROGRAMS, Given, Moment, ToolUse, text_in
from memgrpc.masking import mask, mask_json
from memgrpc.projects import project_of
from memgrpc.surrogates import well_formed

OPT_OUT_FILE = ".memgrpc-off"
_MESSAGE_CHARACTERS, _TOOL_CHARACTERS, _MOST_MEMBERS = 32_000, 4_000, 20
_NOT_THE_USER = "<task-notification>"  # Claude Code sends a background job's output as a prompt


@dataclass
class Event:
    program: str
    name: str  # the program's own name for it
    moment: Moment
    microseconds: int
    namespace: str
    user: str
    own_model: str  # names the scope of the user's own preferences
    project: str  # names the project's scope
    chat: str
    text: str = ""
    tool: ToolUse | None = None
    is_resumed: bool = False
    in_subagent: bool = False
    id: str = ""  # of the record that it becomes, so that it is stored once however often it comes

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> "Event":
        fields = json.loads(text)
        return Event(**fields | {"tool": fields["tool"] and ToolUse(**fields["tool"])})

    def output(self, context: str = "") -> str:
        return PROGRAMS[self.program].output(self.name, context)


def read_event(envelope: Envelope) -> Event | None:
    """None if there is nothing to do. Raises ValueError if it is not one of the program's."""
    program, given = PROGRAMS[envelope.program], _parsed(envelope.event)
    name = text_in(given, "hook_event_name", required=True)
    moment = program.moments.get(name)
    if not moment or not (folders := program.folders(given)):
        return None
    if any(map(has_opted_out, {*folders, envelope.start_folder} - {""})):
        return None
    folder = folders[0]
    if envelope.start_folder and Path(folder).is_relative_to(envelope.start_folder):
        folder = envelope.start_folder  # the agent's `cd` does not change the chat's project
    event = Event(
        envelope.program,
        name,
        "compaction" if moment == "start" and given.get("source") == "compact" else moment,
        int(envelope.nanoseconds) // 1000,
        envelope.namespace,
        envelope.user,
        envelope.model,
        project_of(folder).model_id,
        chat=text_in(given, program.chat_field) or text_in(given, "session_id", required=True),
        is_resumed=given.get("source") in ("resume", "fork"),
        in_subagent=bool(given.get("agent_id")),
    )
    if moment == "tool":
        event.tool = _fit_to_keep(program.tool_use(given))
        if program.is_own_tool(event.tool.name):
            return None  # its result would keep a copy of a memory that is later deleted
    elif moment in ("prompt", "reply"):
        text = text_in(given, "prompt" if moment == "prompt" else program.reply_field)
        if event.in_subagent or text.lstrip().startswith(_NOT_THE_USER):
            return None
        event.text = _cut(mask(text).strip(), _MESSAGE_CHARACTERS)
    event.id = _id_of(event, given.get("tool_use_id") or given.get(program.turn_field))
    return event


def has_opted_out(folder: str) -> bool:
    """The file counts in the folder or above it, and for a worktree in the main checkout too."""
    places = [Path(folder).resolve(), Path(project_of(folder).root)]
    return any((each / OPT_OUT_FILE).exists() for own in places for each in (own, *own.parents))


def _parsed(event: bytes) -> Given:
    try:
        given = well_formed(json.loads(event.decode("utf-8-sig", "replace"), parse_constant=str))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the event is not JSON: {error}") from None
    if not isinstance(given, dict):
        raise ValueError("the event is not a JSON object")
    return given


def _id_of(event: Event, programs_id: Any) -> str:
    """The program's id makes it the same when both a user's and a project's hook send the event."""
    facts = asdict(event) | {"microseconds": programs_id or event.microseconds}
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def _fit_to_keep(use: ToolUse) -> ToolUse:
    """Masking comes first, since the half of a secret that a cut leaves has no known shape."""
    use.arguments, use.result = (
        _cut_json(mask_json(use.arguments)),
        _cut_json(mask_json(use.result)),
    )
    use.error = use.error and _cut(mask(use.error), _TOOL_CHARACTERS)
    return use


def _cut_json(value: Any) -> Any:
    """An object keeps its short members whole, and the long ones share the room that is left."""
    if len(_as_text(value)) <= _TOOL_CHARACTERS:
        return value
    if not isinstance(value, dict) or len(value) > _MOST_MEMBERS:
        return _cut(_as_text(value), _TOOL_CHARACTERS)
    room, members = _TOOL_CHARACTERS, {}
    for done, key in enumerate(sorted(value, key=lambda key: len(_as_text(value[key])))):
        text, share = _as_text(value[key]), room // (len(value) - done)
        members[key] = value[key] if len(text) <= share else _cut(text, share)
        room -= min(len(text), share)
    return {_cut(key, 100): members[key] for key in value}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _cut(text: str, most: int) -> str:
    """Keeps both ends, since a command's verdict and a prompt's question often come last."""
    if len(text) <= most:
        return text
    half = (most - 40) // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters cut]\n{text[-half:]}"
