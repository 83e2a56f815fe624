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


class Extraction(NamedTuple):
    facts: list[Fact]
    summary: list[str]  # one thing each
    tags: dict[str, str]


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
