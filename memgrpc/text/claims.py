"""Reads what a short statement claims, and says whether two repeat or contradict each other.

Vectors find "at 3 pm" and "at 4 pm" nearly the same, and so too a sentence and its denial. So the
words decide, and a cosine only backs them. The lists of words are English. In other languages,
what is left is the test for shared words and differing numbers.
"""

import re
from collections.abc import Iterable
from enum import Enum
from functools import cache, partial
from typing import NamedTuple

from memgrpc.text.analyzer import FUNCTION_WORDS, Analyzer, fold

RELATED = 0.55  # the least cosine at which any rule looks at one
_ALIKE, _PARAPHRASE = 0.8, 0.9
_LONGEST, _LONGEST_FRAMED = 2000, 200  # characters

_DENIAL = re.compile(
    r"\b(?:no longer|not|no|never|cannot|\w+n't|used to|stopped|quit|gave up|lost interest in"
    r"|(?P<liking>hates?|dislikes?|detests?))\b"
)
_CHANGE = re.compile(
    r"\b(?:now(?:adays)?|these days|any ?more|instead|again|moved|relocated|switched|changed"
    r"|migrated|replaced|renamed|rescheduled|postponed"
    r"|(?:raised|lowered)(?= to)|cancell?ed|took over)\b"
)
_PAST = re.compile(r"\b(?:\w\w+[^e\W]ed|was|were|had|went|ran|saw|met|bought|paid|spent|ate|got)\b")
_DAY = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|june|july|august"
    r"|september|october|november|december"
)
_NUMBER = re.compile(
    r".*\d.*|once|twice|two|three|four|five|six|seven|eight|nine|ten|first|second|third|fourth"
)
# What a subject has only one of at a time. The first of these in a statement is its frame.
_FRAME = re.compile(
    r"\b(?:(?P<home>(?:liv(?:es?|ing)|resides?|(?:is|am|are) based) in|(?:moved|relocated) to)"
    r"|(?P<employer>work(?:s|ing)? (?:at|for)|(?:has|have|got|started) a (?:new )?job at)"
    r"|(?P<job>work(?:s|ing)? as)|(?P<spouse>(?:(?:is|am) )?married to)|(?P<car>drives? an?)"
    r"|(?P<price>costs?)|(?P<weight>weighs?)"
    r"|(?P<value>(?:is|are)(?! (?:\w+ing|based|married)\b)"
    r"|(?:was |were )?(?:changed|raised|lowered|rescheduled|postponed|renamed) to|was moved to))\b"
)
_ATTRIBUTE = re.compile(r"\b(?:favou?rite|preferred|default|name)\b")
_SAME = {
    **dict.fromkeys(["love", "loves", "enjoy", "enjoys", "adore", "adores"], "like"),
    **dict.fromkeys(["he", "him", "his"], "he"),
    **dict.fromkeys(["she", "her", "hers"], "she"),
    "from": "from",
}
# Small words that turn a claim round.
_TURNING = frozenset(["from", "after", "before", "befor", "without", "against", "off", "he", "she"])
_EMPTY = (FUNCTION_WORDS | {"user", "really", "currently", "i'm", "i've"}) - _SAME.keys()
_PUNCTUATION = ".,;:!?\"'()[]“”。"


class Verdict(Enum):
    """Each value is the reason that a caller is given."""

    SAME_TEXT = "the same text"
    SAME_CLAIM = "the same claim in other words"
    DENIED = "one denies what another says"
    OTHER_VALUE = "different values for the same thing"
    CHANGED = "the later one tells of a change"

    @property
    def is_conflict(self) -> bool:
        return self not in (Verdict.SAME_TEXT, Verdict.SAME_CLAIM)


Frame = tuple[str, frozenset[str]]  # what is said of a subject, and that subject's terms


class Claim(NamedTuple):
    terms: dict[str, str]  # in order, each with its sort: "number", "day", "name" or ""
    is_denial: bool
    tells_of_a_change: bool
    is_past: bool
    frame: Frame | None
    filler: frozenset[str]  # the terms after the frame


def plain_form(text: str) -> str:
    """The same for texts that differ only in case, spacing or a last full stop."""
    return " ".join(text.casefold().split()).rstrip(".!。")


class ClaimReader:
    """It remembers words, so keep it for one request."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._term = cache(partial(_term_of, analyzer))

    def read(self, text: str) -> Claim | None:
        """None for a question, and for a text too long to be one statement."""
        if len(text) > _LONGEST or text.rstrip().endswith("?"):
            return None
        text = " ".join(text.replace("’", "'").split())
        lowered = text.lower()
        names = {word.lower() for word in text.split()[1:] if word[0].isupper()}
        affirmed, denials = _DENIAL.subn(lambda found: "like" * bool(found["liking"]), lowered)
        stated, changes = _CHANGE.subn("", affirmed)
        frame, filler = None, {}
        if len(text) <= _LONGEST_FRAMED and (found := _FRAME.search(affirmed)):
            subject = affirmed[: found.start()]
            filler = self._terms(_CHANGE.sub("", affirmed[found.end() :]), names)
            if about := _about(found.lastgroup or "", subject, filler):
                frame = about, frozenset(self._terms(_CHANGE.sub("", subject), names)) - {"new"}
        terms, is_past = self._terms(stated, names), bool(_PAST.search(stated))
        return Claim(terms, bool(denials), bool(changes), is_past, frame, frozenset(filler))

    def _terms(self, lowered: str, names: set[str]) -> dict[str, str]:
        found = ((*self._term(word), word) for word in lowered.split())
        return {term: sort or "name" * (word in names) for term, sort, word in found if term}


def _term_of(analyzer: Analyzer, written: str) -> tuple[str, str]:
    word = fold(written.strip(_PUNCTUATION).removesuffix("'s"))
    if not word or word in _EMPTY:
        return "", ""
    if _NUMBER.fullmatch(word):
        return word, "number"
    return analyzer.stem(_SAME.get(word, word)), "day" * bool(_DAY.fullmatch(word))


def _about(relation: str, subject: str, filler: dict[str, str]) -> str:
    """Much can be said with "is", so only values of one sort compete: two days, or two numbers."""
    if not filler:
        return ""
    if relation != "value" or _ATTRIBUTE.search(subject):
        return relation
    if len(filler) > 3 or _EMPTY.issuperset(subject.split()) or subject.strip() in _SAME:
        return ""
    return next(iter(filler.values()))


def compare(newer: Claim, older: Claim, cosine: float) -> Verdict | None:
    """The cosine is zero if it is unknown, or under RELATED."""
    ours, theirs = newer.terms.keys(), older.terms.keys()
    added, dropped, shared = ours - theirs, theirs - ours, len(ours & theirs)
    is_denied = newer.is_denial != older.is_denial
    if newer.frame and newer.frame == older.frame:
        if newer.filler <= older.filler or older.filler <= newer.filler:
            if is_denied or min(len(ours), len(theirs)) * 2 >= max(len(ours), len(theirs)):
                return Verdict.DENIED if is_denied else Verdict.SAME_CLAIM
            return None
        return None if newer.is_denial or older.is_denial else Verdict.OTHER_VALUE
    if not shared:
        return None
    if not added and not dropped:
        if is_denied:
            return Verdict.DENIED
        # "Ana owes Bo" is not "Bo owes Ana".
        is_in_order = list(ours) == list(theirs) or not any(_values(newer, ours))
        return Verdict.SAME_CLAIM if is_in_order else None
    has_same_subject = next(iter(ours)) == next(iter(theirs))
    is_mostly_shared = 2 * shared >= max(len(ours), len(theirs))
    if cosine < RELATED or not has_same_subject:
        return None
    if is_denied:
        return Verdict.DENIED if is_mostly_shared and not (added and dropped) else None
    new_values, old_values = _values(newer, added), _values(older, dropped)
    if cosine >= _ALIKE and is_mostly_shared and not (new_values and old_values):
        is_reworded = cosine >= _PARAPHRASE and not new_values + old_values
        if (is_reworded or not (added and dropped)) and _TURNING.isdisjoint(added | dropped):
            return Verdict.SAME_CLAIM
    if newer.tells_of_a_change and added and dropped and 2 * shared >= len(theirs):
        return Verdict.CHANGED
    is_recount = len(new_values) == len(added) and len(old_values) == len(dropped)
    if is_recount and set(new_values) == set(old_values) != {"name"} and not older.is_past:
        # An early number is part of the subject, as in "Invoice 1041 is overdue".
        is_late = not added.intersection(list(ours)[:2]) or list(ours)[-1] in added
        return Verdict.OTHER_VALUE if is_late else None
    return None


def _values(claim: Claim, terms: Iterable[str]) -> list[str]:
    """The sorts of those that are numbers, days or names."""
    return [sort for term in terms if (sort := claim.terms[term])]
