"""Cuts the value of a fact out of the words that follow its pattern."""

import re

from memgrpc.services.profile.extraction.patterns import PLACES, Pattern

_I = re.IGNORECASE
_MOST_WORDS = 9
_VALUE_END = re.compile(
    r"[:(!]|(?<!\b[A-Z])(?<!\bSt)(?<!\bDr)\.(?:\s|$)|, (?:from|either|and)\b(?! \w{1,20}$)"
    r"|,? (?:not|instead|rather than|especially|lately|nowadays|again|any ?more|(?<=\w )(?:much |far |way )?(?:more|better)(?= than|$| lately| now| these)"
    r"|but|because|so|when|while|which|who|that|where|with|since|though|although|too|as|if|now|lol|haha|than"
    r"|right now|these days|very much|a lot|all the time|every|last|this|recently|today|at the moment|currently|what|how|do you"
    r"|(?-i:[Ii]|we|he|she|they|you)|it(?:'s| is)|for (?:a|the|about|over|\d{1,4}|fun|years|its)|in my|on (?:the )?weekends?"
    r"|and (?:it|its|you|that|they|he|she|this|the|then|am|was))\b",
    _I,
)
_DANGLING = re.compile(r"(?:,? (?:and|or|of|from|like|in|at|on|to|for|about|the|an?)){1,3}$", _I)
_LIST_END = re.compile(r",| (?:and|at|for|in|from|as|to|near|on) ", _I)
_NOT_A_VALUE = re.compile(
    r"(?:you|your|u|it|its|that|this|these|those|them|him|her|his|me|my|our|myself|what|how|when|where|who|there|here|to"
    r"|all|both|some|any|every|no|not|nothing|none|one|so|too|very|being|doing|having|getting|be|do|go|have|think|know|see|hear|say"
    r"|i|we|is|are|was|were|and|called|between|lot)\b|[你他她它这那]",
    _I,
)
# What is liked about something else, or in the talk itself, is no interest of its own.
_ASPECT = re.compile(
    r"(?:the|an?) (?:[\w-]{1,20} ){0,2}?(?:option|one|version|first|second|last|former|latter|way|idea|sound|look|feel(?:ing)?|fact"
    r"|thought|concept|sense|approach|point|part|plan)\b"
    r"|(?:learning|hearing|understanding|exploring|finding out|seeing) (?:more|about|how|what|why|if|the)\b"
    r"|(?:their|everything|anything|something|whatever|why|whether|asking|knowing|admit|bother|ask|break it|more)\b"
    r"|\w{1,20} (?:it|them|those|these|him|her|you)\b|(?-i:[a-z]{3,20}ly)(?<!family)(?<!jelly)(?<!italy)$|(?:out|play|get|make|take|learn|try)$",
    _I,
)
# "The theme" is something that was just spoken of, but "the sea" needs no introduction.
_SPOKEN_OF = re.compile(
    r"the (?!(?:great )?outdoors|beach|ocean|sea\b|mountains|gym|movies|cinema|theat|opera|ballet|arts|blues|rain|snow|woods"
    r"|countryside|piano|guitar|violin|drums|cello|flute|clarinet|saxophone|trumpet|(?:\w{1,20} ){1,2}(?:(?:of|by|from|in) (?:the )?)?[A-Z\d\"])[a-z]"
)
_NARROWED = re.compile(r"\w{1,20} (?:with|that|who|where) (?!i\b|you\b)", _I)
_TITLE = re.compile(r"(?:the (?:\w{1,12} ){1,2})?(?:[\"“]([^\"“”]{1,80})[\"”]|'(.{1,80}?)'(?!\w))")
_NOT_A_PLACE = re.compile(
    r"(?:an? |the (?:past|moment|present|future|middle|same|next|basement|other)|fear|hope|peace|denial|pain)",
    _I,
)
_PASSING = re.compile(
    r"\b(?:for (?:the|a|\w+) (?:\w+ )?(?:weekend|week|day|night|conference)s?|this week|until|visiting|holiday|vacation|trip)",
    _I,
)


def value_of(pattern: Pattern, found: re.Match[str]) -> str:
    """The fact in a match, without what follows it in the sentence; empty if there is none."""
    value, topic = found["value"], pattern.slot.topic
    if pattern.kinds is PLACES and _PASSING.search(found.string):
        return ""
    if topic == "interest":
        value = _interest_in(found)
    elif found.re.pattern.endswith((".+)", ".*)")):
        value = _VALUE_END.split(value)[0]
        if pattern.replaces and topic != "contact_info":
            value = _LIST_END.split(value)[0]
        elif pattern.replaces:
            value = re.split(r" (?:and|for|from|to|in (?=\d))", value)[0]
        if _NOT_A_VALUE.match(value) or (topic == "contact_info" and _NOT_A_PLACE.match(value)):
            return ""
    value = re.sub(r"^an? (?!.*(?:kid|child|son|daughter))", "", value.strip(" ,.'\""), flags=_I)
    value = _DANGLING.sub("", " ".join(value.split()[:_MOST_WORDS]))
    return "" if _NOT_A_VALUE.fullmatch(value) else value


def thing_in(words: str) -> str:
    """What some words begin by naming; empty if that is only a pronoun or the like."""
    thing = re.split(r" (?:to|for) (?=[A-Z])|, ", _VALUE_END.split(words)[0])[0].strip(" ,.'\"")
    return "" if _NOT_A_VALUE.fullmatch(thing) else thing


def _interest_in(found: re.Match[str]) -> str:
    words = found["value"]
    if title := _TITLE.match(words):
        return title[1] or title[2]
    # "Films with subtitles" are not all films.
    narrowed = _NARROWED.match(words)
    start = narrowed.end() if narrowed else 0
    value = words[:start] + _VALUE_END.split(words[start:])[0]
    if narrowed and len(value.split()) < 4 and " with " not in value:  # cut off in the middle
        return ""
    value = re.split(r" (?:the (?:best|most)|really|is|are)\b", value)[0]
    value = re.sub(
        r"^(?:to |go(?:ing)? (?:to |on |for )?|be(?:ing)? (?=out|in |at )|do(?:ing)? |(?:all|any|most) (?:kind|sort|type)s? of |both |(?:a lot|lots|tons) (?:of|more) |all (?=\w+s\b|things))+",
        "",
        value,
    )
    if "prefer" in found[0].lower():  # to something that is not liked
        value = re.split(r" (?:over|to) ", value)[0]
    value = re.split(r" over (?=[A-Z])", value)[0]
    is_cased = not re.search(r"\bi\b", found.string)  # or else names look like other words
    if is_cased and _SPOKEN_OF.match(words) and "favo" not in found[0].lower():
        return ""
    return "" if _ASPECT.match(value) or _NOT_A_VALUE.match(value) else value
