"""What sort of thing a query asks for, and what sort of thing a message says. English only."""

import re
from enum import IntFlag, auto

from memgrpc.text.analyzer import FUNCTION_WORDS

_READ_CHARACTERS = 600


class Asks(IntFlag):
    WHEN = auto()
    AMOUNT = auto()
    OF_THE_PAST = auto()
    OF_THE_ASSISTANT = auto()  # what it said
    FOLLOWS_ON = auto()  # it leans on what was said before


class Says(IntFlag):
    FIRST_PERSON = auto()
    TIME = auto()
    NUMBER = auto()
    QUESTION = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[a-z]+")
_SAYS = {
    Says.FIRST_PERSON: _words("i my me we our mine"),
    Says.TIME: _words(
        "yesterday today tonight tomorrow ago last next recently week weekend month year weeks "
        "months years monday tuesday wednesday thursday friday saturday sunday since"
    ),
}
_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice)\b")
_QUESTION_MARKS = ("?", "？", "؟")
_SAID = (
    r"recommend|suggest|said|say|tell|told|mention|advi[sc]|propos|explain|wr[io]te|g[ai]ve|list"
    r"|provid|describ|outlin|offer|answer|show|sen[dt]"
)
_ASKS = {
    Asks.WHEN: re.compile(
        r"(?:^|[.?!,] )(?:since )?when\b|\bhow long\b"
        r"|\b(?:what|which) (?:day|date|month|year|time)\b"
    ),
    Asks.AMOUNT: re.compile(r"\bhow (?:many|much|old|long|often)\b"),
    Asks.OF_THE_PAST: re.compile(
        r"\b(?:what|when|where|who|why|how|which)(?: \w{1,20}){0,3} (?:did|was|were|had)\b"
        r"|\b(?:used to|ago|originally|previously|at first|first time|back then)\b"
    ),
    Asks.OF_THE_ASSISTANT: re.compile(
        rf"\b(?:did|had|have) (?:you|the assistant) (?:\w{{1,20}} )?(?:{_SAID})"
        r"|\b(?:you|assistant)(?:'ve| had| have)? (?:\w{1,18}ly |just |once )?"
        r"(?:recommended|suggested|said|told|mentioned|advised|proposed|explained|wrote|gave"
        r"|listed|provided|described)\b"
        r"|\byour (?:\w{1,20} )?(?:recommendation|suggestion|advice|answer|explanation|reply)"
    ),
    Asks.FOLLOWS_ON: re.compile(
        r"\b(?:it|its|they|them|their|this|that|these|those|he|she|him|her|his|one|ones|there"
        r"|more|else|also|too|other|same|instead|meant?)\b"
        r"|^\W{0,3}(?:and|but|so|or|what about|how about)\b"
    ),
}
_PRESENT = re.compile(r"\b(now|nowadays|current(ly)?|latest|these days|still)\b", re.IGNORECASE)
_FORMER = re.compile(
    r"\b(did(n't)? (\w+ ){1,3}used? to|(i|we|you|s?he|they|user) used to|previous(ly)?|former(ly)?"
    r"|original(ly)?|earlier|at first|in the past|back then)\b"
    r"|\bbefore( that| this| then)?\W*$|\b(did|was|were)\b.{0,80}\bbefore\b",
    re.IGNORECASE,
)
_PAST_TENSE = re.compile(r"\b(did|was|were|had)\b", re.IGNORECASE)
_SHORTEST_WHOLE_QUERY = 4  # words
# What is left of a query such as "what did we discuss yesterday", once its time is taken out.
_TALK = FUNCTION_WORDS | _words(
    "discuss discussed discussing talk talked talking say said tell told speak spoke chat chatted "
    "ask asked mention mentioned happen happened happening go going went work worked working cover "
    "covered conversation conversations discussion topics things anything everything up summarise "
    "summarize summary recap remind show please all during earlier since between until"
)


def asks(query: str) -> Asks:
    lowered, found = query[-_READ_CHARACTERS:].lower().replace("’", "'"), Asks(0)
    for cue, pattern in _ASKS.items():
        if pattern.search(lowered):
            found |= cue
    return found | Asks.FOLLOWS_ON * (len(lowered.split()) < _SHORTEST_WHOLE_QUERY)


def direction(query: str) -> int:
    """1 if the query wants the newer, -1 if it wants what was before, 0 if that cannot be told."""
    present = bool(_PRESENT.search(query))
    if _FORMER.search(query):
        return 0 if present else -1
    return 1 if present or not _PAST_TENSE.search(query) else 0


def is_only_talk(text: str) -> bool:
    return _TALK.issuperset(re.findall(r"\w+", text.lower()))


def says(message: str) -> int:
    """The flags of Says, as a plain number, since every message of a scope is read."""
    start = message[:_READ_CHARACTERS]
    words = set(_WORD.findall(start.lower()))
    found = sum(flag.value for flag, cues in _SAYS.items() if not cues.isdisjoint(words))
    found += Says.NUMBER.value * bool(_NUMBER.search(start))
    return found + Says.QUESTION.value * any(mark in message for mark in _QUESTION_MARKS)
