"""What sort of thing a query asks for, and what sort of thing a message says. English only.

A pattern is tried only on a text that has one of the words without which it cannot match.
"""

import re
from enum import IntFlag, auto

from memgrpc.text._words import HAS_DIGIT, Lexicon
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


_SAYS = {
    Says.FIRST_PERSON: _words("i my me we our mine"),
    Says.TIME: _words(
        "yesterday today tonight tomorrow ago last next recently week weekend month year weeks "
        "months years monday tuesday wednesday thursday friday saturday sunday since"
    ),
}
_NUMBER_WORDS = "two three four five six seven eight nine ten twice".split()  # noqa: SIM905
_NUMBER = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b")
_SAYS_WORDS = Lexicon({**_SAYS, Says.NUMBER: _NUMBER_WORDS})
# Arithmetic on a flag takes a microsecond, so it is done on plain numbers.
_SAYS_NUMBER, _SAYS_QUESTION = Says.NUMBER.value, Says.QUESTION.value
_FOLLOWS_ON = Asks.FOLLOWS_ON.value
_EVERY_ASKS = [Asks(number) for number in range(2 ** len(Asks))]

_POINTING_BACK = (
    "it its they them their this that these those he she him her his one ones there more else also "
    "too other same instead mean meant"
)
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
    Asks.FOLLOWS_ON: re.compile(rf"\b(?:{_POINTING_BACK.replace(' ', '|')})\b"),
}
_ASKS_WORDS = Lexicon(
    {
        Asks.WHEN: _words("when long day date month year time"),
        Asks.AMOUNT: _words("many much old long often"),
        Asks.OF_THE_PAST: _words("did was were had used ago originally previously first back"),
        Asks.OF_THE_ASSISTANT: _words("you your assistant"),
        Asks.FOLLOWS_ON: _words(_POINTING_BACK),
    }
)
_ASKS_BY_NUMBER = [(flag.value, pattern) for flag, pattern in _ASKS.items()]
_GOES_ON = re.compile(r"\W{0,3}(?:and|but|so|or|what about|how about)\b")

_PRESENT = re.compile(r"\b(now|nowadays|current(ly)?|latest|these days|still)\b", re.IGNORECASE)
_FORMER = re.compile(
    r"\b(did(n't)? (\w+ ){1,3}used? to|(i|we|you|s?he|they|user) used to|previous(ly)?|former(ly)?"
    r"|original(ly)?|earlier|at first|in the past|back then)\b"
    r"|\bbefore( that| this| then)?\W*$|\b(did|was|were)\b.{0,80}\bbefore\b",
    re.IGNORECASE,
)
_PAST_TENSE = re.compile(r"\b(did|was|were|had)\b", re.IGNORECASE)
_MAY_BE_PRESENT, _MAY_BE_FORMER, _MAY_BE_PAST = 1, 2, 4
_TENSE_WORDS = Lexicon(
    {
        _MAY_BE_PRESENT: _words("now nowadays current currently latest days still"),
        _MAY_BE_FORMER: _words(
            "use used previous previously former formerly original originally earlier first past "
            "back before"
        ),
        _MAY_BE_PAST: _words("did was were had"),
    }
)

_CHANGES = (
    "now|nowadays|these days|no longer|anymore|any more|instead|new|moved|relocated|switched"
    "|changed|migrated|replaced|renamed|updated|rescheduled|postponed|quit|stopped|gave up|sold"
)
_CHANGE = re.compile(rf"\b(?:{_CHANGES})\b")
_MAY_TELL_OF_A_CHANGE = 1
_CHANGE_WORDS = Lexicon({_MAY_TELL_OF_A_CHANGE: _words(_CHANGES.replace("|", " "))})

_SHORTEST_WHOLE_QUERY = 4  # words
_LONGEST_FOLLOW_UP = 4  # words other than function words
_PERSONAL = re.compile(r"\b(?:my|our|user|(?:do|did|am|have|was|were) (?:i|we))\b")
_ASKS_HOW_TO = re.compile(r"\bhow do (?:i|we)\b")
# What is left of a query such as "what did we discuss yesterday", once its time is taken out.
_TALK = FUNCTION_WORDS | _words(
    "discuss discussed discussing talk talked talking say said tell told speak spoke chat chatted "
    "ask asked mention mentioned happen happened happening go going went work worked working cover "
    "covered conversation conversations discussion topics things anything everything up summarise "
    "summarize summary recap remind show please all during earlier since between until"
)


def asks(query: str) -> Asks:
    lowered = query[-_READ_CHARACTERS:].lower().replace("’", "'")
    possible, found = _ASKS_WORDS.flags_in(lowered), 0
    for flag, pattern in _ASKS_BY_NUMBER:
        if possible & flag and pattern.search(lowered):
            found |= flag
    if _GOES_ON.match(lowered) or len(lowered.split()) < _SHORTEST_WHOLE_QUERY:
        found |= _FOLLOWS_ON
    return _EVERY_ASKS[found]


def leans_on_history(query: str, subjects: int) -> bool:
    """Stricter than FOLLOWS_ON: with so many words of its own, it can hardly stand alone."""
    lowered = query[-_READ_CHARACTERS:].lower()
    points_back = _ASKS[Asks.FOLLOWS_ON].search(lowered) or _GOES_ON.match(lowered)
    if points_back:
        return subjects <= _LONGEST_FOLLOW_UP
    return subjects <= 1 and len(lowered.split()) < _SHORTEST_WHOLE_QUERY


def is_personal(query: str) -> bool:
    return bool(_PERSONAL.search(_ASKS_HOW_TO.sub("", query[-_READ_CHARACTERS:].lower())))


def direction(query: str) -> int:
    """1 if the query wants the newer, -1 if it wants what was before, 0 if that cannot be told."""
    # Beyond ASCII, the patterns ignore more differences of case than `lower` removes.
    possible = _TENSE_WORDS.flags_in(query.lower()) if query.isascii() else ~0
    present = possible & _MAY_BE_PRESENT and _PRESENT.search(query)
    if possible & _MAY_BE_FORMER and _FORMER.search(query):
        return 0 if present else -1
    return 1 if present or not (possible & _MAY_BE_PAST and _PAST_TENSE.search(query)) else 0


def tells_of_a_change(statement: str) -> bool:
    lowered = statement.lower()
    possible = _CHANGE_WORDS.flags_in(lowered)
    return bool(possible & _MAY_TELL_OF_A_CHANGE and _CHANGE.search(lowered))


def is_only_talk(text: str) -> bool:
    return _TALK.issuperset(re.findall(r"\w+", text.lower()))


def says(message: str) -> int:
    """The flags of Says, as a plain number, since every message of a scope is read."""
    start = message[:_READ_CHARACTERS]
    found = _SAYS_WORDS.flags_in(start.lower())
    if found & HAS_DIGIT:
        found = found & ~HAS_DIGIT | _SAYS_NUMBER
    elif found & _SAYS_NUMBER and not _NUMBER.search(start):
        found &= ~_SAYS_NUMBER
    if "?" in message or "？" in message or "؟" in message:
        found |= _SAYS_QUESTION
    return found
