"""Extraction with no LLM: patterns find the statements, and the embedder files them.

Precision comes first. A missed fact can be said again; a wrong one is repeated in every prompt.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from memgrpc.engine import Call, Embedding, copy_of
from memgrpc.models.embedder import Vector
from memgrpc.models.files import ModelError
from memgrpc.models.llm import Spent
from memgrpc.services.profile.config import DEFAULT_SLOTS, ProfileConfig, Slot
from memgrpc.services.profile.extraction import (
    SUMMARY,
    Extraction,
    Fact,
    Retraction,
    Turn,
    notes,
    retractions,
    statements,
)
from memgrpc.services.profile.extraction.patterns import (
    DISLIKES,
    INTERESTS,
    LIKES,
    OCCUPATION,
    PATTERNS,
    Pattern,
    slots_named,
)
from memgrpc.services.profile.extraction.values import value_of
from memgrpc.text_files import cut
from memgrpc.v1.profile_pb2 import EntrySource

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
# A fact in one of these slots ends the same thing in those.
_OPPOSITES = dict.fromkeys(LIKES, DISLIKES) | dict.fromkeys(DISLIKES, LIKES)
_SCHOOL, _STATUS = slots_named("education/school education/status")
_UNNAMED_SCHOOLS = {"school", "high school", "college", "university", "student"}
_CITY, _LOCATION = slots_named("contact_info/city contact_info/location")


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
        facts: list[Fact | Retraction] = []
        positive: list[str] = []
        filled = set(profile)
        latest: list[Fact] = []  # of the user's last sentence, which the next may correct
        clause, last_turn = "", None
        for turn, sentence in _sentences(turns):
            call.checkpoint()
            before, last_turn, clause = clause * (turn is last_turn), turn, ""
            if correction := retractions.correction_in(sentence):
                facts += _corrected(correction, latest, filled, turn.source)
                latest = []
                continue
            found: list[Fact | Retraction] = []
            for clause in statements.clauses(sentence, before):
                if not retractions.still_holds(sentence):
                    found += _taken_back(clause, turn.source, config)
                if not notes.is_instruction(clause):
                    found += self._by_pattern(call, turn, clause, config)
                if statements.is_own_and_positive(clause):
                    positive.append(clause)
                    found += self._by_description(call, turn, clause, config)
            latest = [fact for fact in found if isinstance(fact, Fact)]
            filled.update(fact.slot for fact in latest)
            facts += (change for fact in found for change in _with_consequences(fact))
        with_facts = {fact.sources[0].message_id for fact in facts if isinstance(fact, Fact)}
        lines = _summary(turns, with_facts)
        tags = self._tags(call, positive, config)
        return Extraction(facts, list(lines), tags, _sources(lines))

    def _by_pattern(
        self, call: Call, turn: Turn, clause: str, config: ProfileConfig
    ) -> Iterator[Fact]:
        call.checkpoint()
        if not statements.may_be_own(clause):
            return
        filled = set()
        for pattern in PATTERNS:
            found = pattern.regex.search(clause)
            if not found or pattern.slot in filled or statements.is_hedged(clause[: found.start()]):
                continue
            if pattern.is_implied and not statements.can_imply(clause):
                continue
            value = value_of(pattern, found)
            slot = value and self._slot(call, pattern, value, found[0].lower())
            # With the default topics overwritten, their patterns have nowhere to go.
            if slot and (slot.topic in config.topics or config.slots.keys() >= set(DEFAULT_SLOTS)):
                filled.add(slot if slot == _STATUS else pattern.slot)
                yield Fact(
                    slot,
                    pattern.template.format(value).replace(";", ","),
                    pattern.replaces,
                    [turn.source],
                )

    def _slot(self, call: Call, pattern: Pattern, value: str, phrase: str) -> Slot | None:
        if pattern.slot == _SCHOOL and value.lower() in _UNNAMED_SCHOOLS:
            return _STATUS  # or "I am in college" would take the place of the college's name
        if pattern.kinds is None:
            return pattern.slot
        is_interest = pattern.kinds is INTERESTS
        if is_interest:
            for cued, cues in _CUES.items():
                if any(cue in phrase for cue in cues):
                    return pattern.slot._replace(sub_topic=cued)
        # What someone is, is said by the last word: "a retired history teacher".
        subject = value.split(" of ")[0].split()[-1] if pattern.kinds is OCCUPATION else value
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
        self, call: Call, turn: Turn, clause: str, config: ProfileConfig
    ) -> Iterator[Fact]:
        """Files a whole statement in the custom slot whose description it is most like."""
        custom = _custom_slots(config)
        descriptions = [
            " ".join([*slot, config.slots[slot].description or config.topics[slot.topic]]).replace(
                "_", " "
            )
            for slot in custom
        ]
        for row in self._cosines(call, [clause], descriptions):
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


def _sentences(turns: list[Turn]) -> Iterator[tuple[Turn, str]]:
    for turn in turns:
        if turn.role != "assistant":
            text = statements.in_first_person(turn.text) if turn.role == SUMMARY else turn.text
            yield from ((turn, sentence) for sentence in statements.own_sentences(text))


def _custom_slots(config: ProfileConfig) -> tuple[Slot, ...]:
    slots = config.slots.items()
    return tuple(slot for slot, rules in slots if rules.description or slot not in DEFAULT_SLOTS)


def _taken_back(clause: str, source: EntrySource, config: ProfileConfig) -> Iterator[Retraction]:
    yield from retractions.retractions_in(clause, source)
    if (denial := retractions.denial_in(clause)) and (custom := _custom_slots(config)):
        yield Retraction(custom, denial.statement, [source], denial.is_former)


def _with_consequences(fact: Fact | Retraction) -> Iterator[Fact | Retraction]:
    if isinstance(fact, Fact) and fact.slot in _OPPOSITES:
        yield Retraction(_OPPOSITES[fact.slot], fact.content, fact.sources)
    elif isinstance(fact, Fact) and fact.slot == _CITY:
        yield Retraction((_LOCATION,), "", fact.sources)  # which was a guess at the same thing
    yield fact


def _corrected(
    correction: retractions.Correction,
    latest: list[Fact],
    slots: set[Slot],
    source: EntrySource,
) -> Iterator[Retraction]:
    old, new = correction
    if old:
        yield Retraction(tuple(slots), old, [source], successor=new)
    elif not new:
        yield from (Retraction((fact.slot,), fact.content, [source]) for fact in latest)
    elif alike := [fact for fact in latest if _shape(fact.content) == _shape(new)]:
        yield Retraction((alike[-1].slot,), alike[-1].content, [source], successor=new)


def _shape(value: str) -> tuple[bool, bool]:
    """A number corrects a number, and a name a name."""
    return value[0].isdigit(), value[0].isupper()


def _summary(turns: list[Turn], with_facts: set[str]) -> dict[str, list[EntrySource]]:
    """The user's own sentences about themself, or failing those, about anything."""
    own: dict[str, list[EntrySource]] = {}
    others: dict[str, list[EntrySource]] = {}
    for turn in turns:
        for sentence in statements.sentences(turn.text) if turn.role != "assistant" else ():
            is_long = len(sentence.split()) >= _FEWEST_WORDS or not sentence.isascii()
            is_own = turn.role == SUMMARY or any(statements.assertions(sentence))
            if is_own and (is_long or turn.source.message_id in with_facts):
                own.setdefault(sentence, []).append(turn.source)
            elif is_long:
                others.setdefault(sentence, []).append(turn.source)
    lines = own or others
    longest = set(sorted(lines, key=len)[-(_MOST_LINES if own else 3) :])
    return {line: sources for line, sources in lines.items() if line in longest}


def _sources(lines: dict[str, list[EntrySource]]) -> list[EntrySource]:
    """Each message once, with the lines that it said."""
    found: dict[tuple[str, str], EntrySource] = {}
    for line, sources in lines.items():
        for source in sources:
            own = found.setdefault((source.blob_id, source.message_id), copy_of(source))
            if line not in own.parts:
                own.parts.append(line)
    return list(found.values())
