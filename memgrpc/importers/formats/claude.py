"""Reads Claude's export: an array of chats, each with a list of `chat_messages`, and more files."""

from collections.abc import Iterator
from typing import Any

from memgrpc.errors import quoted
from memgrpc.importers.conversations import Conversation, branch_to
from memgrpc.importers.files import File
from memgrpc.importers.formats.chats import role_of
from memgrpc.importers.formats.claude_memory import is_memory, is_project, read_memory, read_project
from memgrpc.importers.reading import Item, Reading, member
from memgrpc.importers.samples import Sample, read_each


def recognises(sample: Sample) -> bool:
    return any(
        isinstance(each.get("chat_messages"), list) or is_memory(each) or is_project(each)
        for each in sample.objects
    )


def read(file: File, reading: Reading) -> Iterator[Item]:
    accounts: set[str] = set()

    def take(place: str, value: Any) -> Iterator[Item]:
        accounts.add(member(member(value, "account", dict), "uuid", str))
        if is_memory(value):
            return read_memory(place, value, reading)
        if is_project(value):
            return read_project(place, value, reading)
        return _conversation(place, value, reading).finish()

    yield from read_each(file, take)
    if (count := len(accounts - {""})) > 1:  # a team's export
        reading.notes[f"the chats are those of {count:,} accounts, and all go to one user"] += 1


def _conversation(place: str, chat: Any, reading: Reading) -> Conversation:
    name = member(chat, "uuid", str)
    if not name or "chat_messages" not in chat:
        raise ValueError(f"{quoted(chat)} is not a chat: it needs a uuid and chat_messages")
    conversation = Conversation("claude", name, reading, chat.get("created_at"))
    conversation.title = member(chat, "name", str)
    for key, message in _shown(chat, reading).items():
        conversation.move_to(place, message.get("created_at"))
        _add(conversation, f"{name} {key}", message)
    return conversation


def _shown(chat: dict[str, Any], reading: Reading) -> dict[str, dict[str, Any]]:
    """Newer exports say which message each one follows. The latest branch is then the chat."""
    listed = member(chat, "chat_messages", list)
    messages = {member(each, "uuid", str) or str(at): each for at, each in enumerate(listed)}
    parent_of = {key: member(each, "parent_message_uuid", str) for key, each in messages.items()}
    parents = set(parent_of.values())
    roots = parents - messages.keys()
    if len(roots) != 1 or roots == parents or not all(list(parent_of.values())[1:]):
        return messages  # the links are missing, or some are
    leaf = member(chat, "current_leaf_message_uuid", str)
    if leaf not in messages:
        leaves = [key for key in reversed(messages) if key not in parents]
        leaf = max(leaves, key=lambda key: member(messages[key], "created_at", str), default="")
    branch = branch_to(leaf, parent_of)
    if len(branch) < len(messages):
        reading.notes["a chat's edited or regenerated messages were left out"] += 1
    return {key: messages[key] for key in branch}


def _add(conversation: Conversation, key: str, message: dict[str, Any]) -> None:
    role, blocks = role_of(member(message, "sender", str)), member(message, "content", list)
    if not role:
        raise ValueError(f"the message {quoted(message)} has no sender")
    attachments = member(message, "attachments", list)
    names = [
        member(each, "file_name", str) for each in attachments + member(message, "files", list)
    ]
    names = list(dict.fromkeys(filter(None, names)))
    conversation.use_blocks(key, blocks)
    # `text` repeats the blocks, with the model's reasoning and with notices in place of tools.
    spoken = (each for each in blocks if each.get("type") in ("text", "voice_note"))
    text = "\n\n".join(filter(None, (member(each, "text", str).strip() for each in spoken)))
    if not text and not any(each.get("type") in ("thinking", "tool_use") for each in blocks):
        text = member(message, "text", str)
    conversation.say(key, role, text or " ".join(f"[{name}]" for name in names), attachments=names)
    for number, attachment in enumerate(attachments):
        text, name = (member(attachment, part, str) for part in ("extracted_content", "file_name"))
        conversation.say(f"{key} {number}", role, text, is_quotation=True, attachment=name or True)
