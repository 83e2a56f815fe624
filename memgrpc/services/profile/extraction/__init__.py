"""Finds facts about a user in a chat: with an LLM if one is set up, and otherwise by patterns."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from memgrpc.engine import Call
from memgrpc.models.llm import Spent
from memgrpc.services.profile.config import ProfileConfig, Slot
from memgrpc.v1.profile_pb2 import EntrySource

SUMMARY = "summary"


class Turn(NamedTuple):
    role: str  # "user", "assistant" or SUMMARY, which is text about the user
    text: str
    source: EntrySource


class Fact(NamedTuple):
    slot: Slot
    content: str
    replaces: bool  # what the slot holds, or else adds to it
    sources: list[EntrySource]


class Retraction(NamedTuple):
    """Takes back what the profile says, if it does."""

    slots: tuple[Slot, ...]
    value: str  # the thing that no longer holds; if empty, all that those slots have
    sources: list[EntrySource]
    # "I used to like X" takes for granted that it was so, and may put X in other words. A plain
    # "I don't like cold pizza" may be about something else than "pizza".
    is_presupposed: bool = False
    successor: str = ""  # takes its place


class Extraction(NamedTuple):
    facts: list[Fact | Retraction]  # in the order in which they were said
    summary: list[str]  # one thing each
    tags: dict[str, str]
    sources: list[EntrySource]  # of the summary and the tags


class Extractor(Protocol):
    def extract(
        self,
        call: Call,
        turns: list[Turn],
        profile: Mapping[Slot, str],
        config: ProfileConfig,
        spent: Spent,
    ) -> Extraction:
        """Raises ModelError."""
