"""The ways in which people take a fact back.

Most are the fact's own statement with a denial in it. Those are turned into that statement, so that
the patterns which find a fact also find its end.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memgrpc.services.profile.config import Slot
from memgrpc.services.profile.extraction import Retraction, statements
from memgrpc.services.profile.extraction.patterns import (
    DISLIKES,
    LIKES,
    PATTERNS,
    slots_named,
)
from memgrpc.services.profile.extraction.phrases import (
    ADVERBS,
    BE,
    FOND,
    HAVE,
    LIKED,
    MY,
    PRAISE,
    SUBJECT,
    VALUE,
)
from memgrpc.services.profile.extraction.values import thing_in, value_of
from memgrpc.v1.profile_pb2 import EntrySource

_I = re.IGNORECASE
_HOME = slots_named("contact_info/city contact_info/location contact_info/country")
_EMPLOYER, _TITLE = slots_named("work/company"), slots_named("work/title work/working_industry")
_STUDIES = slots_named("education/school education/status education/major education/courses")
_MARRIAGE, _DIET = slots_named("demographics/marital_status"), slots_named("health/diet")
_CHILDREN = slots_named("demographics/children demographics/number_of_children")
_PETS = slots_named("demographics/pets")
# To deny what is in one of these slots is to deny it in the others too.
_KIN = {_HOME[0]: _HOME, _STUDIES[0]: _STUDIES[:2]} | {
    slot: kin for kin in (LIKES, _CHILDREN) for slot in kin
}

_DEGREE = r"(?:(?:all )?that |as |too |very |much of |exactly )?"
_NOT = rf"not (?!just\b|only\b){ADVERBS}{_DEGREE}"
_FORMERLY = r"(?:once|previously|formerly|initially|originally)"
# Each with the statement that it denies, and whether it takes for granted that this once held.
_DENIALS = [
    (re.compile(pattern, _I), statement, is_former)
    for pattern, statement, is_former in [
        (rf"{SUBJECT}(?:used to think|thought) (?:that )?i {ADVERBS}{LIKED}\b", "I like", True),
        (rf"{SUBJECT}used to {ADVERBS}be ", "I am ", True),
        (rf"{SUBJECT}(?:used to|no longer) (?!not\b)", "I ", True),
        (rf"{BE}no longer {_DEGREE}", "I am ", True),
        (rf"{SUBJECT}{_FORMERLY} {ADVERBS}{LIKED}\b", "I like", True),
        (rf"{SUBJECT}(?:once )?was (?:{_FORMERLY} )?{ADVERBS}(?={FOND})", "I am ", True),
        (r"^(?:please )?forget that (?=i |my )", "", True),
        (rf"{BE}{_NOT}", "I am ", False),
        (rf"{SUBJECT}do {_NOT}care (?:for|about)", "I like", False),
        (rf"{SUBJECT}do {_NOT}", "I ", False),
        (rf"({MY}(?:\w{{1,20}} ){{1,3}}is) (?:not|no longer) ", r"\1 ", False),
        (r"我(?:已经|现在){0,2}不再?(?=喜欢|住在|在|是)", "我", False),
    ]
]
_NO_MORE = re.compile(r",? (?:any ?more|any longer|these days|nowadays|after all)\b.*|了$", _I)
_WHOLLY = re.compile(r" (?:at all|now|actually|though|either|really)$", _I)
_STILL = re.compile(r"\bstill (?:do|am|are|have)\b(?! \w)|\band (?:i )?always will\b", _I)
_LONG_AGO = re.compile(
    r"\b(?:years ago|once|twice|in (?:19|20)\d\d|back (?:in|then|when)|as a (?:kid|child|teen\w{0,5}|student)"
    r"|when i was|(?:first|previous|old|former) (?:job|company|employer))\b",
    _I,
)
_BRIEF = re.compile(
    r"\b(?:left(?! my job)|stopped|done with|tired of)\b", _I
)  # what may be only until tomorrow
_FOR_A_WHILE = re.compile(
    r"\b(?:early|late|at \d|at noon|tonight|this (?:morning|afternoon|evening)|for (?:the day|today|lunch|a (?:\w{1,9} )?(?:bit|while|moment|day|week))"
    r"|(?:minutes?|hours?) ago)",
    _I,
)
_AT_TIMES = re.compile(
    r"\b(?:when|whenever|while|until|before|sometimes|days?|times?|why|almost|nearly) $", _I
)
# To stop "hiking in the rain" is not to stop hiking.
_CIRCUMSTANCE = re.compile(r" (?:in|on|at|after|before|during) ")
_JOB = r"(?:job|position|role|post|employer)"
_FROM = rf"(?: (?:from|by|at|with) (?!(?:work|my job|the end)\b)(?:my {_JOB} at )?{VALUE})?"
_GO_OFF = (
    r"(?:gone off|went off|(?:grown|grew) (?:out of|tired of|bored (?:of|with))|outgrown|outgrew|moved (?:on|away) from"
    r"|lost (?:all |my )?(?:interest in|taste for|love for|enthusiasm for)|fall?en out of love with|fell out of love with"
    r"|(?:got|gotten) (?:over|tired of|sick of|bored (?:of|with))|cooled on|soured on|(?:switched|shifted|drifted) (?:away )?from)"
)


class _Ending(NamedTuple):
    slots: tuple[Slot, ...]
    regex: re.Pattern[str]  # with no value, it ends all that the slots hold


def _endings(slots: tuple[Slot, ...], *forms: str) -> list[_Ending]:
    return [_Ending(slots, re.compile(form, _I)) for form in forms]


_ENDINGS = [
    *_endings(
        _EMPLOYER,
        rf"{HAVE}(?:was|got|been|am being) {ADVERBS}(?:laid off|fired(?! up)|sacked|let go|made redundant)\b{_FROM}",
        rf"{HAVE}(?:(?:lost|quit|left) (?:my {_JOB}|the (?:company|firm))|resigned(?! myself| to)|handed in my (?:notice|resignation))\b{_FROM}",
        r"\b(?:laid me off|fired me(?! up)|made me redundant)\b",
        rf"{HAVE}(?:changed|switched) (?:jobs|employers|companies)\b",
        rf"{BE}(?:no longer (?:at|with) |not (?:at|with) (?=.{{1,60}} any ?more)){VALUE}",
        rf"{BE}(?:unemployed|jobless|between jobs|out of (?:work|a job))\b",
        rf"{SUBJECT}(?:no longer work (?:there|for them)|do not (?:work(?: there| for them)? any ?more|have a job)|used to work there)\b",
        r"我(?:已经|刚刚?)?(?:辞职|离职|失业|被裁员?|被解雇)了",
    ),
    *_endings(
        _EMPLOYER + _TITLE, rf"(?:{BE}|{HAVE})retired(?=$|,| (?:from|last|this|now|in|and)\b)"
    ),
    *_endings(
        _HOME,
        rf"{HAVE}moved (?:out of|away from) {VALUE}",
        rf"{HAVE}left (?P<value>.{{1,60}}) (?:for good|last year|(?:months|a year) ago)\b",
        rf"{SUBJECT}(?:no longer live|do not live|used to live) there\b",
    ),
    *_endings(
        _STUDIES,
        rf"{HAVE}dropped out(?: of (?:school|college|university))?(?=$|,| (?:last|this)\b)",
    ),
    *_endings(_STUDIES, rf"{HAVE}(?:dropped out of|transferred from) {VALUE}"),
    *_endings(
        _MARRIAGE,
        rf"{MY}(?:wife|husband|spouse|fianc[eé]e?) (?:and i (?:have )?{ADVERBS}(?:split up|broke up|broken up)|(?:died|passed away|left me$))",
        rf"{HAVE}(?:called|broke|broken) off (?:the|our|my) (?:engagement|wedding)\b",
    ),
    *_endings(_DIET, rf"{HAVE}(?:eat|started eating|am eating) meat (?:again|now)\b"),
    *_endings(_PETS, rf"{MY}(?P<value>\w{{1,20}}) (?:has )?{ADVERBS}(?:died|passed away)\b"),
    *_endings(
        _EMPLOYER + _STUDIES,
        rf"{HAVE}left (?!my |an? )(?P<value>[\w&.' -]{{1,60}}?)(?=$|,| (?:for|to join|last|in (?:\d|(?-i:[A-Z]))|recently|yesterday|and)\b)",
    ),
    *_endings(
        _EMPLOYER + _TITLE + _STUDIES + _DIET + LIKES,
        rf"{HAVE}(?:quit|gave up(?: on)?|given up(?: on)?|stopped(?= \w{{1,20}}ing\b)) (?:being |(?:working|living) (?:at|for|as|in) )?{VALUE}",
    ),
    *_endings(
        LIKES,
        rf"{HAVE}(?:{_GO_OFF}|never {ADVERBS}{LIKED}) {VALUE}",
        rf"{SUBJECT}(?:no longer (?:eat|drink) |do not {ADVERBS}(?:eat|drink|read|watch) (?=.{{1,60}} any ?more)){VALUE}",
        rf"{SUBJECT}(?:used to|no longer) {ADVERBS}(?:read|watch|follow|admire|appreciate) (?:a lot of |lots of )?{VALUE}",
        rf"{SUBJECT}used to think (?P<value>.{{1,60}}?) (?:was|were|would be) {ADVERBS}(?:{PRAISE}|great|the best|fun)\b",
        rf"{BE}(?:over|done with|tired of|sick of|bored (?:of|with)|less (?:into|keen on|interested in)|losing interest in) {VALUE}",
        rf"{MY}(?:interest in|love (?:for|of)|taste for|passion for|enthusiasm for) (?P<value>.{{1,60}}?) (?:has|is) {ADVERBS}(?:faded|waned|gone|cooled|worn off|fading|waning)",
        rf"^(?P<value>.{{1,60}}?) {ADVERBS}(?:is|are) {ADVERBS}(?:not|no longer) {ADVERBS}(?:my (?:thing|cup of tea|favou?rite|style)|for me)\b",
        rf"^(?P<value>.{{1,60}}?) {ADVERBS}(?:(?:does|do) not|no longer) {ADVERBS}(?:do(?:es)? it for|appeals? to|interests?|excites?|resonates? with) me\b",
    ),
    *_endings(LIKES + DISLIKES, rf"{HAVE}changed my mind (?:about|on) {VALUE}"),
]

_APOLOGY = r"(?:(?:oh|oops|sorry|no|wait|actually|correction|my (?:bad|mistake)|typo)\W{1,3})"
_SORRY = rf"{_APOLOGY}{{0,4}}"
_TERM = r"(?!(?:i|we|it|that|to|what)\b)[\w@.+'-]{1,40}(?: [\w'-]{1,20}){0,2}?"
_MEANT = re.compile(
    rf"(?:{_SORRY}(?:i meant|make that|no,? wait,?|i mean(?= (?-i:[A-Z\d])))|{_APOLOGY}{{1,4}}i mean) (?:to say )?(?P<new>{_TERM})[.!]?",
    _I,
)
_SWAPPED = re.compile(
    rf"(?:{_SORRY}(?:i meant?|make that)|{_APOLOGY}{{1,4}}it(?:'s| is)) (?:actually )?(?P<new>{_TERM}),? not (?P<old>{_TERM})[.!]?",
    _I,
)
_RENAMED = re.compile(
    rf"{_SORRY}(?:my (?:\w{{1,20}} ){{1,2}}is|i am|i live) not (?:in )?(?P<old>{_TERM})(?:[,;] it(?:'s| is)|,? but) (?:in )?(?=(?-i:[A-Z\d]))(?P<new>{_TERM})[.!]?",
    _I,
)
_UNSAID = re.compile(
    rf"{_SORRY}(?:(?:i (?:was|am) )?(?:just |only )?(?:kidding|joking)|jk|scratch that|i take (?:that|it) back|i lied"
    r"|(?:forget|ignore) (?:that|what i (?:just )?said)|that(?:'s| is| was) (?:not true|a lie|a joke))\W{0,9}",
    _I,
)


class Denial(NamedTuple):
    statement: str
    is_former: bool


class Correction(NamedTuple):
    old: str  # if empty, whatever was said last
    new: str  # if empty, nothing


def denial_in(clause: str) -> Denial | None:
    for regex, statement, is_former in _DENIALS:
        if (found := regex.search(clause)) and not _is_qualified(clause[: found.start()]):
            rest, cuts = _NO_MORE.subn("", clause[found.end() :])
            return Denial(found.expand(statement) + _WHOLLY.sub("", rest), is_former or cuts > 0)
    return None


def correction_in(sentence: str) -> Correction | None:
    if found := _SWAPPED.fullmatch(sentence):
        return Correction(found["old"].rstrip("."), found["new"])
    if found := _RENAMED.fullmatch(sentence):
        return Correction(found["old"], found["new"].rstrip("."))
    if found := _MEANT.fullmatch(sentence):
        return Correction("", found["new"].rstrip("."))
    return Correction("", "") if _UNSAID.fullmatch(sentence) else None


def still_holds(sentence: str) -> bool:
    """As in "I used to love jazz, and I still do"."""
    return bool(_STILL.search(sentence))


def retractions_in(clause: str, source: EntrySource) -> Iterator[Retraction]:
    if denial := denial_in(clause):
        yield from _denied(denial, source)
    for slots, regex in _ENDINGS:
        found = regex.search(clause)
        if not found or _is_qualified(clause[: found.start()]):
            continue
        if _BRIEF.search(found[0]) and _FOR_A_WHILE.search(clause, found.start()):
            continue
        if named := found.groupdict().get("value"):
            if value := thing_in(named):
                yield Retraction(slots, value, [source], not _CIRCUMSTANCE.search(value))
        elif not _LONG_AGO.search(clause):
            yield Retraction(slots, "", [source])


def _is_qualified(before: str) -> bool:
    """ "When I am not working" and "the day I quit" say nothing of how things stand."""
    return statements.is_hedged(before) or bool(_AT_TIMES.search(before))


def _denied(denial: Denial, source: EntrySource) -> Iterator[Retraction]:
    for pattern in PATTERNS:
        found = not pattern.is_implied and pattern.regex.match(denial.statement)
        if not found:
            continue
        value = value_of(pattern, found)
        if denial.is_former and pattern.slot.topic == "interest":
            value = value or thing_in(found["value"])  # "the sound of jazz" can end "jazz"
        if not value:
            continue
        # "I don't play tennis when it rains" denies less than the whole.
        if denial.is_former or denial.statement.rstrip('"').endswith(value):
            yield Retraction(
                _KIN.get(pattern.slot, (pattern.slot,)), value, [source], denial.is_former
            )
