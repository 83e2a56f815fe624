"""Reads ChatGPT's export: an array of chats, each a tree of messages under `mapping`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memgrpc.errors import quoted
from memgrpc.importers.conversations import Conversation, branch_to
from memgrpc.importers.files import File
from memgrpc.importers.reading import Item, Reading, member
from memgrpc.importers.samples import Sample, read_each

# The model's reasoning, and what ChatGPT itself tells the model.
_UNSAID = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
_TEXT_NAMES = ("title", "url", "text", "result", "summary")  # of content that has no parts
# Citations and other widgets stand between characters of Unicode's private use area.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue203\ue204\ue206]")
_OLD_CITATION = re.compile(r"【\d[\d:]*†[^【】\n]*】")


def recognises(sample: Sample) -> bool:
    trees = (chat.get("mapping") for chat in sample.objects)
    nodes = (node for tree in trees if isinstance(tree, dict) for node in tree.values())
    return sample.has("mapping", "current_node") or any(
        isinstance(node, dict) and "message" in node and {"parent", "children"} & node.keys()
        for node in nodes
    )


def read(file: File, reading: Reading) -> Iterator[Item]:
    return read_each(file, lambda place, chat: _conversation(place, chat, reading).finish())


def _conversation(place: str, chat: Any, reading: Reading) -> Conversation:
    nodes = member(chat, "mapping", dict)
    if "mapping" not in chat:
        raise ValueError(f"{quoted(chat)} is not a chat: it has no mapping")
    parent_of = {key: member(node, "parent", str) for key, node in nodes.items()}
    leaf = member(chat, "current_node", str)
    if leaf not in nodes:
        parents = set(parent_of.values())
        leaf = next((key for key in reversed(nodes) if key not in parents), next(iter(nodes), ""))
    branch = branch_to(leaf, parent_of)
    if len(branch) < len(nodes):
        reading.notes["a chat's edited or regenerated messages were left out"] += 1
    name = member(chat, "conversation_id", str) or member(chat, "id", str)
    name = name or next((key for key in branch if nodes[key].get("message")), "")
    conversation = Conversation("chatgpt", name, reading, chat.get("create_time"))
    conversation.title = member(chat, "title", str)
    for key in branch:
        if message := member(nodes[key], "message", dict):
            conversation.move_to(place, message.get("create_time"))
            _add(conversation, f"{name} {key}", message)  # a branched chat copies keys
    return conversation


def _add(conversation: Conversation, key: str, message: dict[str, Any]) -> None:
    author, content = member(message, "author", dict), member(message, "content", dict)
    role, details = member(author, "role", str), member(message, "metadata", dict)
    form, recipient = member(content, "content_type", str), member(message, "recipient", str)
    if not role:
        raise ValueError(f"the message {quoted(message)} has no author")
    if role == "system" or form in _UNSAID:
        return
    text, media = _text_and_media(content)
    shown = text if text.strip() else " ".join(f"[{each}]" for each in media)
    if role == "tool":
        if shown:
            tool = member(author, "name", str)
            conversation.answer(key, shown, name=tool, failed=form == "system_error")
    elif role == "assistant" and recipient not in ("", "all"):
        conversation.call(key, recipient, text)
    elif not details.get("is_visually_hidden_from_conversation"):
        files = [member(each, "name", str) for each in member(details, "attachments", list)]
        shown = shown or " ".join(f"[{name}]" for name in files)
        if not shown and form not in ("text", "multimodal_text"):
            conversation.pass_over("a message of the type", form)
        if role == "assistant":
            shown = _OLD_CITATION.sub("", shown)
        conversation.say(key, role, shown, model=details.get("model_slug"), attachments=files)


def _text_and_media(content: dict[str, Any]) -> tuple[str, list[str]]:
    texts, media = [], []
    if "parts" not in content:
        texts = [content[name] for name in _TEXT_NAMES if isinstance(content.get(name), str)]
    for part in member(content, "parts", list):
        if isinstance(part, str):
            texts.append(part)
        elif part is not None and (spoken := member(part, "text", str)):
            texts.append(spoken)
        elif part is not None:
            media.append(member(part, "content_type", str).removesuffix("_asset_pointer") or "file")
    text = "\n".join(filter(None, texts))
    return text if text.isascii() else _WIDGET.sub(_words_of_widget, text), media


def _words_of_widget(found: re.Match[str]) -> str:
    """An entity stands for its name, as a part of the sentence. The rest only decorate it."""
    kind, _, details = (found[1] or "").partition("\ue202")
    if kind in ("entity", "product_entity"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return str(json.loads(details)[1])
    return details.partition("\ue202")[0] if kind in ("url", "link_title") else ""
