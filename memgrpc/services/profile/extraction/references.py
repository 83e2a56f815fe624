"""Puts the thing itself in place of the pronoun in "I saw Dune, and I loved it"."""

import re
from collections.abc import Iterable, Iterator

from memgrpc.services.profile.extraction.phrases import (
    ADVERBS,
    DISLIKE,
    FOND,
    LIKE,
    LIKED,
    PRAISE,
    SUBJECT,
)

_I = re.IGNORECASE
_OPINION = re.compile(
    rf"\b(?:{LIKE}|{LIKED}|loving|liking|enjoying|appreciate|{DISLIKE}|{FOND}|find|found|gone off) "
    r"(?P<pronoun>(?:it|them|him|her)(?=$|,| (?:now|anymore|any more|a lot|so|too|again|these|lately|really|quite|pretty|very|and)\b)"
    r"|(?:his|her|their) (?:work|writing|books|novels|music|songs|films|movies|acting|style|voice|stuff)\b"
    r"|(?:that|this) (?:album|song|band|movie|film|show|book|novel|place)\b)",
    _I,
)
# Only the object of one of these is taken, since "it" after any other is as often the whole clause.
_INTRODUCED = re.compile(
    rf"{SUBJECT}(?:have {ADVERBS})?(?:(?:been|was) {ADVERBS})?"
    r"(?:(?:finished|started) (?:reading |watching )?|(?:re-?)?(?:read|reading|watched|watching|listen(?:ed|ing) to) "
    r"|(?:saw|seen|tried|visited|discovered|rediscovered|got back from|came back from|went to|took up|taken up|changed my mind (?:about|on)) "
    rf"|(?:(?:never )?used to|did not(?: used? to)?) {ADVERBS}(?:not )?(?:{LIKE}|{DISLIKE}|care for|avoid|be (?:not )?{FOND}) )"
    r"(?:(?:a lot of|lots of|some|(?:something|an? \w{1,12}) by) )?(?P<thing>[\"“'].{2,60}?[\"”'](?!\w)|(?!to |an? )[^,;]{2,60}?)"
    r"(?=$|,| (?:and|last|this|yesterday|recently|lately|today|again|for|with|at|before|when|a few)\b)",
    _I,
)
_RELATIVE = re.compile(
    r"(?P<thing>\b[A-Z][\w'.-]{0,20}(?: (?:(?:of|the|and|in|on) ){0,2}[A-Z][\w'.-]{0,20}){0,6})\"?,? "
    rf"(?:which|whom?) (?P<opinion>(?i:{SUBJECT}(?:{LIKE}|{LIKED})))$"
)
_FAN = re.compile(r"\bi am (?:now )?an? (?:\w{1,9} )?fan(?: now)?$", _I)
_PRAISED = re.compile(
    rf"(?:^|\band |, )(?:it|they)(?:'s| is| was| are| were) {ADVERBS}{PRAISE}\b", _I
)
_VAGUE = re.compile(
    r"(?:it|that|this|these|those|them|you|your|my|what|how|the (?-i:[a-z]{1,20}(?![a-z]| [A-Z\"])))",
    _I,
)


def resolved(clauses: Iterable[str], before: str) -> Iterator[str]:
    """The clauses of one sentence. `before` is the last clause of the sentence before."""
    thing = _introduced(before)
    for clause in clauses:
        if thing and (opinion := _OPINION.search(clause)):
            yield clause[: opinion.start("pronoun")] + thing + clause[opinion.end("pronoun") :]
            continue
        yield f"I love {thing}" if thing and _FAN.search(clause) else clause
        if relative := _RELATIVE.search(clause):
            yield f"{relative['opinion']} {relative['thing']}"
        earlier, thing = thing, _introduced(clause)
        if (praised := _PRAISED.search(clause)) and (own := thing if praised.start() else earlier):
            yield f"I loved {own}"


def _introduced(clause: str) -> str:
    found = _INTRODUCED.search(clause)
    return found["thing"] if found and not _VAGUE.match(found["thing"]) else ""
