"""Finds the lasting statements that fit no slot: instructions, decisions, constraints and plans."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memgrpc.services.profile.extraction import SUMMARY, Turn, retractions, statements
from memgrpc.services.profile.extraction.phrases import (
    ADVERBS,
    BE,
    HAVE,
    MONTH,
    MY,
    NUMBER,
    SUBJECT,
    VALUE,
    WEEKDAY,
)
from memgrpc.text.analyzer import FUNCTION_WORDS
from memgrpc.v1.profile_pb2 import EntrySource

_I = re.IGNORECASE
_MOST_WORDS = 60
_ORDER = (
    r"(?:answer|reply|respond|use|give(?! up)|include|provide|show|write|format|add|ask|call|address|suggest|recommend"
    r"|mention|explain|tell|list|cite|check|confirm|remind|send|put|start|end|avoid|book|schedule|run|commit|push|share"
    r"|keep(?! going| on| it up)|make sure|summari[sz]e|translate|speak|refer|assume|delete|convert|specify|highlight|offer"
    r"|bring up|sign|present|report|state|break|be (?:brief|concise|direct|formal|specific))\b"
)
_OPENING = r"(?:(?:and|also|but|so|oh|ok|okay|please|just),? ){0,3}"
_HENCEFORTH = r"(?:from now on|from here on|going forward|in (?:the )?future)"
_REPLIES = r"(?:answers|replies|responses|explanations|summaries|bullet points)"
_INSTRUCTION = re.compile(
    rf"{_OPENING}(?:(?:(?:i (?:want|need|would like) you to|you (?:should|must)|make sure (?:to|you)|remember to) )?"
    rf"(?:always|never|do not ever) (?:please )?{_ORDER}"
    rf"|{_HENCEFORTH},? (?:please |always |never |only |do not |i want you to )*{_ORDER}"
    rf"|(?:do not )?{_ORDER}.{{1,200}} {_HENCEFORTH}\b"
    rf"|(?:whenever|every time|any ?time|when) (?:i ask|i say|you \w{{1,20}})\b[^,]{{0,120}}, (?:please |always |never |do not )*{_ORDER}"
    rf"|do not (?:call|address) me\b|keep (?:your|all) {_REPLIES}"
    rf"|i {ADVERBS}(?:prefer|like) (?:my |your )?(?:[\w,-]{{1,20}} ){{0,3}}{_REPLIES}\b(?<!your answers)(?<!your explanations))",
    _I,
)
_TO_REMEMBER = re.compile(
    rf"{_OPENING}(?:(?:remember|keep in mind|bear in mind|do not forget)(?: that|:)|for future reference[,:]) {VALUE}",
    _I,
)
_DATE = rf"(?:{MONTH}|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|the \d\d?(?:st|nd|rd|th))"
# Today's and tomorrow's errands would be stale by the next chat.
_LATER = (
    rf"\b(?:next (?:week(?:end)?|month|year|spring|summer|autumn|fall|winter|semester|quarter|{WEEKDAY})"
    rf"|this (?:spring|summer|autumn|fall|winter|year)|in (?:{NUMBER}|a few) (?:days|weeks?|months?|years?)"
    rf"|in 20\d\d|(?:on|by) {WEEKDAY}|{_DATE})\b"
)
_OCCASION = r"(?:appointment|meeting|interview|exam|flight|trip|wedding|surgery|presentation|conference|deadline|launch|race|marathon|party|move|anniversary)"
_FOR_GOOD = r"(?:use|keep|switch|stop|quit|move|adopt|go with|stick|hire|drop|sell|buy|accept|leave|stay|focus|prioriti[sz]e|postpone|build|name|we|the)\b"
_SUM = r"(?:[$€£]\d|\d[\d,.]{0,12} ?(?:k|dollars|euros|pounds|usd|eur)\b)"
_KINDS = [
    (category, re.compile(form, _I))
    for category, forms in {
        "decision": [
            rf"{SUBJECT}have {ADVERBS}decided (?:to|that) {VALUE}",
            # "We decided to take a walk" only tells a story.
            rf"{HAVE}(?:decided (?:on|against|not to|(?:to|that) (?={_FOR_GOOD}))|chose|chosen|opted (?:for|to)|settled on|agreed (?:on|to)|switched (?:to|from)) ?(?<= ){VALUE}",
            rf"(?:{SUBJECT}will {ADVERBS}(?:go|stick)|{BE}(?:going|sticking)|\blet(?:'s| us) (?:go|stick)) with (?!my |an? friend){VALUE}",
        ],
        "constraint": [
            rf"{SUBJECT}(?:cannot|can not|must not|(?:am|are) not allowed to) (?P<value>(?:eat|drink|drive|afford|lift|swim|fly|travel|spend more|exceed|go over|work (?:on|after|before|weekends|nights))\b.*)",
            rf"{SUBJECT}(?:do not|never) (?P<value>(?:eat|drink|drive|smoke)(?: (?!much|enough|a lot|as |that|when|if).*|$))",
            rf"{MY}(?:\w{{1,20}} ){{0,2}}(?:budget|limit)(?: for(?: \w{{1,20}}){{1,4}})? is (?P<value>(?:\w{{1,20}} ){{0,3}}[$€£]?\d.*)",
            rf"{SUBJECT}(?P<value>(?:have an? (?:\w{{1,20}} )?budget of|(?:must|need to|have to|want to|am trying to) (?:keep|stay|spend)(?: \w{{1,20}}){{0,4}} (?:under|below|within)) {_SUM}.*)",
            rf"(?:{BE}(?:only |not )(?:available|free)|{SUBJECT}can only (?:meet|work|train|travel)) (?P<value>(?:on|after|before|from|between|in the|at) .+)",
        ],
        "plan": [
            rf"(?:{BE}planning (?:to|on|an?)|{SUBJECT}(?:plan (?:to|on)|intend to)|{MY}plan is to|{BE}(?:training|saving(?: up)?) for|{BE}(?:moving|relocating) to(?= (?-i:[A-Z]))) {VALUE}",
            rf"(?:{SUBJECT}will|{BE}(?:going|off|flying|moving|travell?ing|starting|leaving|getting|visiting|heading|taking|launching|running|having|hosting|attending|meeting))"
            rf" (?=.{{0,120}}?{_LATER}){VALUE}",
            rf"{SUBJECT}have (?:an?|my) (?P<value>(?:[\w'-]{{1,20}} ){{0,3}}{_OCCASION} (?=.{{0,60}}?{_LATER}).+)",
            rf"(?:{MY}|^the (?=(?:\w{{1,20}} ){{0,3}}deadline))(?P<value>(?:[\w'-]{{1,20}} ){{0,3}}{_OCCASION}(?: \w{{1,20}}){{0,4}} is (?=.{{0,30}}?{_LATER}).+)",
        ],
        "routine": [
            rf"^(?:i|we) {ADVERBS}(?P<value>(?:go|run|walk|swim|cycle|train|work|meet|visit|take|attend|volunteer|teach|play|practi[sc]e|meditate|call|wake up|get up|pick up|have)\b"
            rf".{{0,80}} (?:every (?:other )?(?:day|morning|evening|night|week(?:end|day)?|month|{WEEKDAY})|on {WEEKDAY}s|(?:once|twice|{NUMBER} times) a (?:day|week|month))\b.*)"
        ],
    }.items()
    for form in forms
]
# What leans on the talk around it says nothing by itself, and nor does talk about the talk.
_LEANING = re.compile(
    r"(?:(?!to )[\w']{1,20} ){0,2}?(?:it|that|this(?! (?:spring|summer|autumn|fall|winter|year))|these|those|them|you|your|one|something)\b"
    r"|(?:to )?(?:ask|let you|get back|keep you|talk to you|see you|the (?:first|second|third|last|former|latter)|option|few)\b",
    _I,
)
_UNSURE = re.compile(
    r"\b(?:probably|possibly|might|not sure|today|tonight|this (?:morning|afternoon|evening)|right now|for now|last (?:year|summer|night|weekend))\b",
    _I,
)
_CALLED_OFF = [
    re.compile(form, _I)
    for form in [
        rf"{HAVE}(?:cancell?ed|called off|scrapped|abandoned|dropped|decided (?:against|not to)|changed (?:my|our) minds? (?:about|on)|stopped|gave up(?: on)?|given up(?: on)?|switched from) {VALUE}",
        rf"(?:{BE}(?:not|no longer) (?=\w{{1,20}}ing\b)|{SUBJECT}will (?:not|no longer) ){VALUE}",
        r"^(?:the|my|our) (?P<value>.{1,60}?) (?:(?:is|was|got|has been) (?:cancell?ed|called off)|is off$|fell through)",
        rf"^{_OPENING}(?:(?:you can )?stop|you (?:no longer|do not) (?:need|have) to|no need to) {VALUE}",
        rf"{SUBJECT}can (?P<value>(?:eat|drink|drive|afford|lift|swim|fly|travel)\b.{{0,60}}) (?:again|now)\b",
    ]
]
_ASKING = re.compile(
    r", (?:(?:and|so) )?(?:can|could|would|will) you\b|, (?:and|so)(?: \w{1,9})?$", _I
)
_AFTERTHOUGHT = re.compile(
    r",| (?:any ?more|after all|now|again|because|instead|and)\b|(?<=\w) to (?=(?-i:[A-Z]))(?<!\bgo to )(?<!ing to )(?<!trip to )",
    _I,
)


class Note(NamedTuple):
    category: str  # empty if it is worth keeping only as the end of an earlier one
    content: str
    source: EntrySource
    ends: str = ""  # words of an earlier one that it takes back


def notes_in(turns: list[Turn]) -> list[Note]:
    notes: list[Note] = []
    latest = 0  # how many of them are from the last sentence
    for turn in turns:
        if turn.role == "assistant":
            continue
        text = statements.in_first_person(turn.text) if turn.role == SUMMARY else turn.text
        for sentence in statements.own_sentences(text):
            if retractions.correction_in(sentence) == ("", ""):
                del notes[len(notes) - latest :]
            found = [Note(*note[:2], turn.source, note[2]) for note in _in_sentence(sentence)]
            notes += found
            latest = len(found)
    return notes


def is_instruction(sentence: str) -> bool:
    return bool(_INSTRUCTION.match(sentence)) and not sentence.endswith("?")


def _in_sentence(sentence: str) -> Iterator[tuple[str, str, str]]:
    """Each note's category, its content and what it ends."""
    whole = sentence.rstrip(".!")
    if is_instruction(sentence):
        if _says_enough(whole, 3):
            yield "instruction", whole, ""
        return
    if (asked := _TO_REMEMBER.match(whole)) and "?" not in whole:
        if _says_enough(asked["value"], 2) and not _LEANING.match(asked["value"].split()[0]):
            yield "note", asked["value"], ""
        return
    for clause in statements.clauses(sentence):
        category, ends = _category(clause), _ended(clause)
        if category or ends:
            yield category, _ASKING.split(clause)[0], ends


def _category(clause: str) -> str:
    for category, regex in _KINDS:
        if (found := regex.search(clause)) and not statements.is_hedged(clause[: found.start()]):
            value = found["value"]
            is_denied = value.startswith(("not ", "no longer ")) and category == "plan"
            if _says_enough(value, 1) and not (
                is_denied or _LEANING.match(value) or _UNSURE.search(clause)
            ):
                return category
    return ""


def _ended(clause: str) -> str:
    for regex in _CALLED_OFF:
        if (found := regex.search(clause)) and not statements.is_hedged(clause[: found.start()]):
            return "" if _UNSURE.search(clause) else _AFTERTHOUGHT.split(found["value"])[0]
    denial = retractions.denial_in(clause)
    return denial.statement if denial and denial.is_former else ""


def _says_enough(text: str, fewest: int) -> bool:
    words = text.lower().split()
    return len(words) <= _MOST_WORDS and sum(w not in FUNCTION_WORDS for w in words) >= fewest
