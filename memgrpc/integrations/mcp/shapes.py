"""The tools' results. Each is sent as structured content, and as its str for the model to read."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field

_SHOWN = 1000  # characters of a record's text

Category = Literal["decision", "insight", "context", "preference", "task", "note"]
Count = Annotated[int, Field(ge=1, le=1000)]
History = Annotated[
    list[str] | str | None,
    Field(
        description='The last few turns, oldest first, if the query leans on them ("and when?").'
    ),
]


def one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"


def excerpt(record: Any) -> str:
    """A record's content on one line, which says how to get the rest if it is cut."""
    if len(text := " ".join(record.content.split())) <= _SHOWN:
        return text
    how = f"read_memory with memory_id={one_line(record.id)} gives it whole"
    return f"{text[:_SHOWN]}… [cut from {len(record.content):,} characters; {how}]"


class Shape(BaseModel):
    @classmethod
    def of(cls, result: Any, **more: Any) -> Self:
        """From a client's result, by the names of the fields."""
        names = (name for name in cls.model_fields if name not in (*more, "kind", "scope"))
        return cls(
            **{name: getattr(result, name) for name in names if hasattr(result, name)}, **more
        )


class Scored(Shape):
    score: float | None = None
    similarity: float | None = None
    scope: str | None = None  # where it is kept, if there is a choice

    def scores(self) -> str:
        named = {"Score": self.score, "Similarity": self.similarity}
        return (f" | Scope: {one_line(self.scope)}" if self.scope else "") + "".join(
            f" | {name}: {value:.3f}" for name, value in named.items() if value is not None
        )


class Memory(Scored):
    kind: Literal["memory"] = "memory"
    id: str
    content: str
    category: str
    tags: list[str]
    trust: str
    event_time: datetime
    due_time: datetime | None = None
    complete_time: datetime | None = None
    pinned: bool = False
    start_time: datetime | None = None
    end_time: datetime | None = None

    def __str__(self) -> str:
        notes = " (untrusted)" if self.trust == "untrusted" else ""
        notes += " (pinned)" if self.pinned else ""
        for word, moment in (("from", self.start_time), ("until", self.end_time)):
            notes += f" ({word} {moment:%Y-%m-%d %H:%M} UTC)" if moment else ""
        if self.due_time:
            state = "done; was due" if self.complete_time else "due"
            notes += f" ({state} {self.due_time:%Y-%m-%d %H:%M} UTC)"
        return (
            f"[memory] {excerpt(self)}{notes}\n   ID: {one_line(self.id)} | Category: "
            f"{one_line(self.category)} | Tags: {one_line(', '.join(self.tags)) or 'none'} | "
            f"{self.event_time:%Y-%m-%d %H:%M} UTC{self.scores()}"
        )


class Passage(Scored):
    kind: Literal["file"] = "file"
    path: str
    title: str
    headings: list[str]
    start_line: int
    end_line: int
    snippet: str

    @classmethod
    def of(cls, result: Any, **_: Any) -> Self:
        return super().of(result)  # a file is in no scope

    def __str__(self) -> str:
        trail = " > ".join(dict.fromkeys([self.title, *self.headings]))
        return (
            f"[file] {trail}\n   File: {one_line(self.path)} | "
            f"Lines: {self.start_line}-{self.end_line}{self.scores()}\n   Snippet: {self.snippet}"
        )


class Message(Scored):
    kind: Literal["message"] = "message"
    id: str
    trust: str
    conversation_id: str
    role: str
    speaker: str
    content: str
    event_time: datetime

    def __str__(self) -> str:
        who = one_line(f"{self.conversation_id}, {self.speaker or self.role}")
        note = " (untrusted)" if self.trust == "untrusted" else ""
        return (
            f"[{self.event_time:%Y-%m-%d %H:%M}, {who}] {excerpt(self)}{note}\n"
            f"   ID: {one_line(self.id)}{self.scores()}"
        )


class Entry(Scored):
    kind: Literal["entry"] = "entry"
    id: str
    topic: str
    sub_topic: str
    content: str

    def __str__(self) -> str:
        slot = one_line(f"{self.topic}::{self.sub_topic}")
        return f"[profile] {slot}: {excerpt(self)}\n   ID: {one_line(self.id)}{self.scores()}"


class File(Shape):
    kind: Literal["listed_file"] = "listed_file"
    path: str
    title: str

    def __str__(self) -> str:
        return f"{self.title} ({one_line(self.path)})"


class Results(Shape):
    results: list[Memory | Passage | Message | Entry | File]
    warnings: list[str] = []
    next_page_token: str | None = None

    def __str__(self) -> str:
        lines = [f"{number}. {result}" for number, result in enumerate(self.results, 1)]
        notes = [f"Note: {one_line(warning)}" for warning in self.warnings[:10]]
        if self.next_page_token:
            notes.append(f'There are more. Call again with page_token="{self.next_page_token}".')
        return "\n".join([*(lines or ["Nothing found."]), *notes])


class Group(Shape):
    kind: str  # "duplicate" or "conflict"
    reason: str
    memories: list[Memory]

    def __str__(self) -> str:
        return "\n".join([f"{self.kind.capitalize()}: {self.reason}", *map(str, self.memories)])


class Groups(Shape):
    groups: list[Group]
    warnings: list[str] = []

    def __str__(self) -> str:
        parts = list(map(str, self.groups)) or ["Found no duplicates or conflicts."]
        return "\n\n".join([*parts, *(f"Note: {one_line(warning)}" for warning in self.warnings)])


class Text(Shape):
    text: str

    def __str__(self) -> str:
        return self.text


class Counts(Text):
    counts: dict[str, int]

    @classmethod
    def listing(cls, heading: str, counts: dict[str, int], *notes: str) -> Self:
        lines = (f"{one_line(name)}: {count:,}" for name, count in counts.items())
        return cls(text="\n".join([heading, *lines, *map(one_line, notes[:10])]), counts=counts)


class Done(Text):
    ids: list[str]

    @classmethod
    def of_context(cls, context: Any) -> Self:
        notes = [f"Note: {warning}" for warning in context.warnings]
        readable = (item for item in context.items if item.kind in ("memory", "message", "entry"))
        if cut := [one_line(item.id) for item in readable if item.shortened]:
            notes.append(f"Note: these are cut, and read_memory gives each whole: {', '.join(cut)}")
        return cls(text="\n".join([context.text or "Nothing found.", *notes]), ids=context.ids)
