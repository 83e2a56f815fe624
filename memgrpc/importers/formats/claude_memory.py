"""Reads what Claude's export holds beside the chats: its memory of the user, and the projects."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memgrpc.client.values import build, timestamp
from memgrpc.errors import quoted
from memgrpc.importers.conversations import Conversation
from memgrpc.importers.reading import Found, Item, Reading, derived_id, member, metadata_json
from memgrpc.v1.common_pb2 import Provenance
from memgrpc.v1.memory_pb2 import Memory
from memgrpc.v1.transfer_pb2 import Record

_SOURCE = "claude"
_HEADING = re.compile(r"^\*\*([^*\n]{1,100})\*\*[ \t]*$", re.MULTILINE)
# It is not always valid YAML.
_FRONT_MATTER = re.compile(r"---\n(.*?)^---$", re.DOTALL | re.MULTILINE)
_SUBJECT = re.compile(r"^(?:name|description): (.*)", re.MULTILINE)


def is_memory(value: dict[str, Any]) -> bool:
    return bool({"conversations_memory", "project_memories", "memory_files"} & value.keys()) and (
        "account_uuid" in value or "conversations_memory" in value
    )


def is_project(value: dict[str, Any]) -> bool:
    return {"uuid", "prompt_template", "docs"} <= value.keys()


def read_memory(place: str, given: dict[str, Any], reading: Reading) -> Iterator[Item]:
    account, projects = member(given, "account_uuid", str), member(given, "project_memories", dict)
    summaries = {project: member(projects, project, str) for project in projects}
    for project, summary in ({"": member(given, "conversations_memory", str)} | summaries).items():
        for heading, text in _sections(summary).items():
            memory = _memory([account, project, heading], heading, text, project=project)
            yield Found(place, Record(memory=memory))
    for file in member(given, "memory_files", list):
        path, text, subject = member(file, "path", str), member(file, "content", str), ""
        if front := _FRONT_MATTER.match(text):
            subject, text = ": ".join(_SUBJECT.findall(front[1])), text[front.end() :]
        if text.strip():
            changed = file.get("updated_at")
            time = timestamp("time", reading.dates.read("updated_at", changed)) if changed else None
            memory = _memory([account, path], subject, text, path=path)
            memory.MergeFrom(build(Memory, event_time=time))
            yield Found(place, Record(memory=memory))


def read_project(place: str, given: dict[str, Any], reading: Reading) -> Iterator[Item]:
    project, name = member(given, "uuid", str), member(given, "name", str).strip()
    if not project:
        raise ValueError(f"the project {quoted(name)} has no uuid")
    if given.get("is_starter_project"):
        reading.notes["Claude's example project was left out"] += 1
        return
    said = (member(given, part, str).strip() for part in ("description", "prompt_template"))
    if text := "\n\n".join(filter(None, said)):
        memory = _memory([project], name, text, project=project)
        memory.category = "project"
        yield Found(place, Record(memory=memory))
    documents = Conversation(_SOURCE, project, reading, given.get("created_at"))
    documents.title = name
    for number, document in enumerate(member(given, "docs", list)):
        key = f"{project} {member(document, 'uuid', str) or number}"
        text, file = (member(document, part, str) for part in ("content", "filename"))
        documents.move_to(place, document.get("created_at"))
        documents.say(key, "user", text, is_quotation=True, attachment=file or True)
    yield from documents.finish()


def _sections(summary: str) -> dict[str, str]:
    """The texts by their headings, which are lines in bold."""
    parts = ["", *_HEADING.split(summary)]
    texts: dict[str, list[str]] = defaultdict(list)
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        if text.strip():
            texts[heading].append(text.strip())
    return {heading: "\n\n".join(own) for heading, own in texts.items()}


def _memory(names: list[str], heading: str, text: str, **details: str) -> Memory:
    """Claude rewrites these texts, so each has a key, under which a later one replaces it."""
    key, content = f"claude-{derived_id(*names)}", f"{heading}\n{text.strip()}".strip()
    return build(
        Memory,
        id=derived_id(key, content),
        key=key,
        content=content,
        provenance=Provenance(source=_SOURCE),
        metadata_json=metadata_json({name: value for name, value in details.items() if value}),
    )
