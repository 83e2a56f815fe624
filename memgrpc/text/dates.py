"""Finds the dates that a text names, such as "in May 2023" or "last week".

It reads English, and dates in digits in any language. `date_forms` has the ways to write one; this
module judges by the words around one whether it is a date, and what a query asks of it.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo
from itertools import islice
from typing import NamedTuple

from memgrpc import times
from memgrpc.text import date_forms
from memgrpc.text._words import HAS_DIGIT, Lexicon
from memgrpc.text.date_forms import FORMS, HINT_DIGITS, HINT_WORDS, OPENING, UNIT
from memgrpc.text.periods import WEEKDAYS, Hours, Period, stepped
from memgrpc.text.scanning import short_matches

_HAS_HINT_WORD = 1
_HINTS = Lexicon({_HAS_HINT_WORD: HINT_WORDS})
_PATTERNS = {name: re.compile(f"(?:{form})(?![a-z0-9])") for name, form in FORMS.items()}
_ANY = re.compile(
    f"(?<![a-z0-9_])(?:(?<![./-])|(?<=mid-)){OPENING}(?:"
    + "|".join(f"(?P<{name}>{form})" for name, form in FORMS.items())
    + ")(?![a-z0-9])"
)
_TIGHT_JOINT = re.compile(r"-|(?<=\d)(?:/|\.\.)(?=\d{4})")  # after which _ANY does not look
_JOINT = re.compile(
    r" ?[-–] ?|(?<=\d)(?:/|\.\.)|,? (?:(and|or)|(to)|until|till|through|thru) (?:the )?"
)
_LEAD_IN = re.compile(rf"\b(?:({UNIT}) )?(before|after|since|between|from) (?:the )?$")

_EITHER = "since|before|after|until|till|from|between"
# Alone, these forms are as often a name, a verb, a number, a score or the label of a question.
_NEEDS_BEFORE = {
    form: re.compile(rf"\b(?:{_EITHER}|{words})[ -]$")
    for form, words in {
        "month": "in|during|of|and|to|early|mid|late",
        "year": "in|during|of|and|to|early|mid|late",
        "quarter": "in|during|of|for|by|our|the|this|early|mid|late",
        "slashed_month": "in|during",
        "slashed": f"on|by|due|dated|as of|(?:{'|'.join(WEEKDAYS)}),?",
    }.items()
}
_OF_AMOUNTS_TOO = re.compile(r"\b(?:by|from|between) $")
_FRACTION = re.compile(r"1/2|[12]/3|[1-3]/4|[1-5]/5|[1357]/8|(?:[1-9]|10)/10|(?:[13579]|1[135])/16")
_MEASURE = re.compile(
    r'"|[ -](?:of|an?|cup|tsp|tbsp|inch|inche|mile|lb|oz|hour|star|point|scale|time|test|day)s?\b'
)
_CLAUSE_GOES_ON = re.compile(
    r"$|[^ a-z]| (?:[^a-z]|(?:at|in|on|and|or|to|for|with|about|when|i|we|you|he|she|they|the)\b)"
)
_BEFORE_A_VERB = re.compile(
    r"(?:\b(?:will|would|can|could|should|may|might|must|to|not|they|only|usually)|n['’]t|['’]ll) $"
)
_LOOK_BACK = 25  # characters
_MOST_MENTIONS = 50
_FAR = timedelta(days=36_500)


class Mention(NamedTuple):
    start: int  # in the text
    end: int
    readings: list[Period]  # the likeliest first; "in May" and 01/02/2024 each have two
    is_relative: bool
    hours: Hours | None = None  # more exactly, if it is told by the clock


def may_mention(text: str) -> bool:
    """A quick test, which most texts that name no date fail."""
    return _has_hint(_lowered(text))


def mentions(text: str, today: date, latest: date | None = None) -> Iterator[Mention]:
    """Relative dates count from today. Dates with no year lie around latest, or else today."""
    lowered = _lowered(text)
    if not _has_hint(lowered):
        return
    last = None
    for first in islice(short_matches(_ANY, lowered), _MOST_MENTIONS):
        if last and first.start() < last.end:
            continue
        form = first.lastgroup or ""
        found = _PATTERNS[form].match(lowered, first.start())
        goes_on = last and _JOINT.fullmatch(lowered, last.end, first.start())
        if not found or not _is_a_date(form, found, bool(goes_on)):
            continue
        if mention := _read(form, found, today, latest or today):
            yield (last := mention)
            if mention := _end_of_range(lowered, last.end, today, latest or today):
                yield (last := mention)


def asked_periods(query: str, today: date, latest: date) -> list[Period | Hours]:
    """The periods that a query is about, heeding "before", "since", "between" and the like."""
    lowered, found = _lowered(query), list(mentions(query, today, latest))
    periods: list[Period | Hours] = []
    while found:
        mention = found.pop(0)
        lead = _LEAD_IN.search(lowered, max(0, mention.start - _LOOK_BACK), mention.start)
        unit, word = lead.groups() if lead else (None, None)
        joint = _JOINT.fullmatch(lowered, mention.end, found[0].start) if found else None
        start, end = mention.readings[0]
        try:
            if hours := mention.hours:
                since = Hours(hours.start, _FAR) if word in ("after", "since") else hours
                periods.append(Hours(-_FAR, hours.end) if word == "before" else since)
            elif unit and word in ("before", "after"):
                periods.append(stepped(unit, 1 if word == "after" else -1, start))
            elif word == "before":
                periods.append(Period(start - _FAR, start))
            elif word in ("after", "since"):
                periods.append(Period(end if word == "after" else start, end + _FAR))
            elif joint and _makes_a_range(word, joint, mention):
                periods.append(_range(query, mention, found.pop(0), today))
            else:
                periods += mention.readings
        except (ValueError, OverflowError):
            continue
    return periods


def stated_time(value: object, zone: tzinfo) -> int | None:
    """The time in a field of a file or request; None unless it is one clear date."""
    if isinstance(value, int | float) and 1e8 <= value < 1e14:  # since 1970, in s or ms
        return int(value * (times.SECOND if value < 1e11 else 1000))
    text = str(value).strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        found = mentions(text, date(2000, 1, 1)) if re.search(r"\d{4}", text) else ()
        readings = {period for mention in found for period in mention.readings}
        return readings.pop().micros(zone)[0] if len(readings) == 1 else None
    if not 1 < moment.year < 9999:
        return None
    return times.from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=zone))


def _lowered(text: str) -> str:
    return text.replace("İ", "I").lower()  # the one letter that changes length


def _has_hint(lowered: str) -> bool:
    found = _HINTS.flags_in(lowered)
    return any(short_matches(HINT_DIGITS, lowered)) if found == HAS_DIGIT else bool(found)


def _is_a_date(form: str, found: re.Match[str], follows_a_date: bool) -> bool:
    text, start = found.string, found.start()
    before = max(0, start - _LOOK_BACK), start
    if form == "recent":  # "it will last 3 hours"
        return not (found[0].startswith("last") and _BEFORE_A_VERB.search(text, *before))
    if form not in _NEEDS_BEFORE or found[0].endswith("年"):
        return True
    is_led = follows_a_date or bool(_NEEDS_BEFORE[form].search(text, *before))
    if form != "slashed":
        return is_led
    if found[0] == "24/7" or _MEASURE.match(text, found.end()):
        return False
    if _FRACTION.fullmatch(found[0]):  # "on 3/4 we left", but not "on 3/4 power" or "cut by 3/4"
        ends = _CLAUSE_GOES_ON.match(text, found.end())
        return bool(is_led and ends and not _OF_AMOUNTS_TOO.search(text, *before))
    return is_led or found[0] == text


def _read(form: str, found: re.Match[str], today: date, latest: date) -> Mention | None:
    parts = [part for part in found.groups() if part]
    try:
        read = date_forms.read(form, parts, today, latest)
        if isinstance(read, Hours):
            return Mention(*found.span(), [read.as_days(today)], True, read)
    except (ValueError, OverflowError):  # no such day, or outside the calendar
        return None
    return Mention(*found.span(), read, date_forms.is_relative(form, parts)) if read else None


def _end_of_range(text: str, at: int, today: date, latest: date) -> Mention | None:
    """Elsewhere, what follows a hyphen or a slash is part of a name or a path."""
    if joint := _TIGHT_JOINT.match(text, at):
        for form, pattern in _PATTERNS.items():
            if found := pattern.match(text, joint.end()):
                return _read(form, found, today, latest)
    return None


def _makes_a_range(lead_in: str | None, joint: re.Match[str], first: Mention) -> bool:
    if joint[1]:
        return bool(lead_in) and joint[1] == "and"
    start, end = first.readings[0]  # a bare "to" also compares: "May 2021 to May 2023"
    return bool(lead_in or not joint[2] or end - start == timedelta(1))


def _range(query: str, first: Mention, last: Mention, today: date) -> Period:
    """In "from May to July 2023", the first date takes its year from the second."""
    ranges, cut = [], max(0, first.start - _LOOK_BACK)
    for end in last.readings:
        again = mentions(query[cut : last.end], today, end.start)
        starts = next(
            (other for other in again if cut + other.start == first.start), first
        ).readings
        start = max((period for period in starts if period.start <= end.start), default=min(starts))
        ranges.append(Period(min(start.start, end.start), max(start.end, end.end)))
    # The likeliest, unless another is far shorter: 7/1 to 7/4 is not January to April.
    shortest = min(end - start for start, end in ranges)
    return next(period for period in ranges if period.end - period.start <= 2 * shortest)
