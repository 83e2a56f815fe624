"""Extraction with no LLM: patterns find the statements, and the embedder files them.

Precision comes first. A missed fact can be said again; a wrong one is repeated in every prompt.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from memgrpc.engine import Call, Embedding
from memgrpc.models.embedder import Vector
from memgrpc.models.files import ModelError
from memgrpc.models.llm import Spent
from memgrpc.services.profile.config import DEFAULT_SLOTS, ProfileConfig, Slot
from memgrpc.services.profile.extraction import SUMMARY, Extraction, Fact, Turn, statements
from memgrpc.services.profile.extraction.patterns import (
    INTERESTS,
    OCCUPATION,
    PATTERNS,
    Pattern,
    value_of,
)
from memgrpc.text_files import cut

# The least cosines: of a value with a word of its kind, and of a statement with a description.
_KIND, _SLOT, _UNVALIDATED_SLOT, _TAG = 0.5, 0.4, 0.33, 0.27
_MOST_LINES, _FEWEST_WORDS = 40, 3
# What says the kind of an interest outright, where the thing itself may be an unknown name.
_CUES = {
    "foods": ("food", "dish", " eat", "drink", "吃"),
    "music": ("listen", "band", "singer", "song", "music", "artist", "听"),
    "movies": ("movie", "film", "show", "电影"),
    "books": ("book", "author", " read", "书"),
}


class PatternExtractor:
    def __init__(self, embedding: Embedding) -> None:
        self._embedding = embedding
        self._kind_vectors: dict[int, Vector] = {}

    def extract(
        self,
        call: Call,
        turns: list[Turn],
        profile: Mapping[Slot, str],
        config: ProfileConfig,
        spent: Spent,
    ) -> Extraction:
        said: list[tuple[Turn, str]] = []
        for turn in turns:
            call.checkpoint()
            if turn.role != "assistant":
                text = statements.in_first_person(turn.text) if turn.role == SUMMARY else turn.text
                said += [(turn, clause) for clause in statements.assertions(text)]
        facts = [
            fact for turn, clause in said for fact in self._by_pattern(call, turn, clause, config)
        ]
        positive = [
            (turn, clause) for turn, clause in said if statements.is_own_and_positive(clause)
        ]
        facts += self._by_description(call, positive, config)
        summary = _summary(turns, {fact.sources[0].message_id for fact in facts})
        return Extraction(
            facts, summary, self._tags(call, [clause for _, clause in positive], config)
        )

    def _by_pattern(
        self, call: Call, turn: Turn, clause: str, config: ProfileConfig
    ) -> Iterator[Fact]:
        call.checkpoint()
        filled = set()
        for pattern in PATTERNS:
            found = pattern.regex.search(clause)
            if not found or pattern.slot in filled or statements.is_hedged(clause[: found.start()]):
                continue
            value = value_of(pattern, found)
            slot = value and self._slot(call, pattern, value, found[0].lower())
            # With the default topics overwritten, their patterns have nowhere to go.
            if slot and (slot.topic in config.topics or config.slots.keys() >= set(DEFAULT_SLOTS)):
                filled.add(pattern.slot)
                yield Fact(
                    slot,
                    pattern.template.format(value).replace(";", ","),
                    pattern.replaces,
                    [turn.source],
                )

    def _slot(self, call: Call, pattern: Pattern, value: str, phrase: str) -> Slot | None:
        if pattern.kinds is None:
            return pattern.slot
        is_interest = pattern.kinds is INTERESTS
        if is_interest:
            for cued, cues in _CUES.items():
                if any(cue in phrase for cue in cues):
                    return pattern.slot._replace(sub_topic=cued)
        # What someone is, is said by the last word: "a retired history teacher".
        subject = value.split()[-1] if pattern.kinds is OCCUPATION else value
        words = [(kind, word) for kind, listed in pattern.kinds.items() for word in listed.split()]
        kind = next((name for name, word in words if word.lower() == subject.lower()), None)
        if kind is None:
            try:
                if id(pattern.kinds) not in self._kind_vectors:
                    texts = [word.replace("-", " ") for _, word in words]
                    self._kind_vectors[id(pattern.kinds)] = self._embed(call, texts)
                cosines = self._kind_vectors[id(pattern.kinds)] @ self._embed(call, [subject])[0]
            except ModelError:
                if not self._embedding.is_off:
                    raise  # the chat stays buffered until the embedder is back
                return pattern.slot if is_interest else None
            kind = words[int(cosines.argmax())][0]
            if cosines.max() < _KIND or not value.isascii():
                kind = "hobbies" if is_interest else ""
        return pattern.slot._replace(sub_topic=kind) if kind else None

    def _by_description(
        self, call: Call, said: list[tuple[Turn, str]], config: ProfileConfig
    ) -> Iterator[Fact]:
        """Files whole statements in the custom slot whose description they are most like."""
        custom = [
            slot
            for slot, rules in config.slots.items()
            if slot not in DEFAULT_SLOTS or rules.description
        ]
        descriptions = [
            " ".join([*slot, config.slots[slot].description or config.topics[slot.topic]]).replace(
                "_", " "
            )
            for slot in custom
        ]
        for (turn, clause), row in zip(
            said, self._cosines(call, [c for _, c in said], descriptions), strict=False
        ):
            slot = custom[int(row.argmax())]
            validated = config.validate or config.slots[slot].validate_value
            if row.max() >= (_SLOT if validated else _UNVALIDATED_SLOT):
                yield Fact(slot, clause.replace(";", ","), False, [turn.source])

    def _tags(self, call: Call, clauses: list[str], config: ProfileConfig) -> dict[str, str]:
        """A tag's value is the statement that is most like its description."""
        # A description speaks of a kind of statement, and is often less like one than the name is.
        names = [name.replace("_", " ") for name in config.event_tags]
        descriptions = [f"{name}: {about}" for name, about in config.event_tags.items()]
        columns = np.maximum(
            *(self._cosines(call, clauses, own) for own in (names, descriptions))
        ).T
        return {
            name: cut(clauses[int(column.argmax())], 128)
            for name, column in zip(config.event_tags, columns, strict=False)
            if column.max() >= _TAG
        }

    def _cosines(self, call: Call, texts: Sequence[str], descriptions: Sequence[str]) -> Vector:
        if not texts or not descriptions or self._embedding.is_off:
            return np.empty((0, 0), np.float32)
        encoder = self._embedding.encoder(call)
        readable = np.array([encoder.readability(text) > 0 for text in texts], np.float32)
        return (self._embed(call, texts) * readable[:, None]) @ self._embed(call, descriptions).T

    def _embed(self, call: Call, texts: Sequence[str]) -> Vector:
        self._embedding.encoder(call)
        embedded = self._embedding.embedder.embed_records(
            [("", text) for text in texts], call.checkpoint, owner=call.owner
        )
        return np.array([passages[0][1] for passages in embedded])


def _summary(turns: list[Turn], with_facts: set[str]) -> list[str]:
    """The user's own sentences about themself, or failing those, about anything."""
    own, others = [], []
    for turn in turns:
        for sentence in statements.sentences(turn.text) if turn.role != "assistant" else ():
            is_long = len(sentence.split()) >= _FEWEST_WORDS or not sentence.isascii()
            is_own = turn.role == SUMMARY or any(statements.assertions(sentence))
            if is_own and (is_long or turn.source.message_id in with_facts):
                own.append(sentence)
            elif is_long:
                others.append(sentence)
    lines = list(dict.fromkeys(own or others))
    longest = set(sorted(lines, key=len)[-(_MOST_LINES if own else 3) :])
    return [line for line in lines if line in longest]
