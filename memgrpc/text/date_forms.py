"""The ways to write a date: a pattern for each, and the days that it stands for."""

import re
from contextlib import suppress
from datetime import date, timedelta
from itertools import groupby

from memgrpc.text.periods import (
    MONTH_NAMES,
    MONTHS,
    SEASONS,
    WEEKDAYS,
    Hours,
    Period,
    around,
    days,
    months,
    named,
    stepped,
    years_around,
)

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {
    **{name: n for n, name in enumerate(f"{_ONES} {_TEENS}".split(), 1)},
    **{name: 10 * n for n, name in enumerate(_TENS.split(), 2)},
}
_VAGUE = {"a": (1, 1), "an": (1, 1), "couple": (2, 3), "few": (2, 5), "several": (3, 7)}
_DAY_WORDS = {
    "day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "day after tomorrow": 2,
}
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}
_PLACES = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
# The other units, as so many of those above or of minutes.
_MULTIPLES = {
    **dict.fromkeys(["minute", "min"], (1, "minute")),
    **dict.fromkeys(["hour", "hr", "h"], (60, "minute")),
    **dict.fromkeys(["half an hour", "half hour"], (30, "minute")),
    "d": (1, "day"),
    "fortnight": (2, "week"),
    "half a year": (6, "month"),
    "decade": (10, "year"),
}
_MOST_SLACK = timedelta(hours=6)  # either side of "so many hours ago"

UNIT = "|".join(["day", "weekend", "week", "month", "quarter", "year", *WEEKDAYS, *SEASONS])
_LENGTH = "|".join([*_DAYS_IN, *_MULTIPLES])
_WEEKDAY = "|".join(WEEKDAYS)
_FULL_MONTH = "|".join(MONTH_NAMES)
_MONTH = "|".join([*MONTH_NAMES, "sept", *MONTHS])
_YEAR = r"(?:19|20)\d\d"
_ANY_YEAR = rf"{_YEAR}|'\d\d(?!')|(?:last|this|next) year"
_OF_YEAR = rf"(?:,? ?(?:of )?({_ANY_YEAR}))"
_AMOUNT = "|".join(
    [r"\d{1,3}", f"(?:{_TENS.replace(' ', '|')})[ -](?:{_ONES.replace(' ', '|')})"]
    + [f"{word}(?![a-z])" for word in (*_NUMBERS, *_VAGUE)]
)
_ORDINAL = r"(\d{1,2})(?:st|nd|rd|th)?"
_TO = r"(?: ?[-–] ?| (?:to|through|thru|until|till) (?:the )?)"
_BETWEEN, _AND = "(?:(?<=between )|(?<=between the ))", " and (?:the )?"
_NO_OTHER_USE = rf"(?![:./]\d| ?[ap]m\b| (?:of )?(?:{_MONTH})\b)"  # as an hour, or another date
_DAYS_MONTH = rf"{_ORDINAL} (?:of )?({_MONTH})(?!\.? \d\d?\b)\.?{_OF_YEAR}?"
_MONTH_DAY = rf"({_MONTH})\.? (?:the )?{_ORDINAL}"

# The first that matches at a place wins.
FORMS = {
    "iso_days": rf"({_YEAR})-(\d\d)-(\d\d)(?:/|\.\.|{_TO})(?:(\d\d)-)?(\d\d){_NO_OTHER_USE}(?!-\d)",
    "year_first": rf"({_YEAR})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)(?:日|t[\d:.]+z?)?|月)"
    rf"|({_YEAR})-(0\d|1[0-2])",
    "year_last": rf"(\d\d?)([./-])(\d\d?)[./-]({_YEAR})",
    "slashed_month": rf"(\d\d?)/({_YEAR})(?![./]\d)",
    "slashed": r"(\d\d?)/(\d\d?)(?:(/\d\d)|([-–]\d\d?))?(?![./]\d|%)",
    "days_month": rf"{_ORDINAL}(?:{_TO}|/){_DAYS_MONTH}|{_BETWEEN}{_ORDINAL}{_AND}{_DAYS_MONTH}",
    "month_days": rf"(?:{_MONTH_DAY}(?:{_TO}|/)|{_BETWEEN}{_MONTH_DAY}{_AND})"
    rf"{_ORDINAL}{_NO_OTHER_USE}{_OF_YEAR}?",
    "day_month": rf"{_ORDINAL} (?:of )?({_MONTH})\.?{_OF_YEAR}?",
    "month_day": rf"{_MONTH_DAY}{_OF_YEAR}?",
    # "Moved from May to July" names two months, so there only a query reads a range.
    "parts_of_year": rf"(?<!from )({_MONTH}|q[1-4]){_TO}({_MONTH}|q[1-4])"
    rf"(?!\.? \d\d?\b){_OF_YEAR}?",
    "part_of_year": rf"({_MONTH}|{'|'.join(SEASONS)})\.?,? (?:of )?({_ANY_YEAR})"
    rf"|(q[1-4]|h[12])[-/]?{_OF_YEAR}",
    "year_and_part": rf"({_YEAR})[ /-]?(q[1-4]|h[12])",
    "nth_part": rf"({'|'.join(_PLACES)})[ -](quarter|half){_OF_YEAR}",
    "day_of_week": f"({_WEEKDAY}),? (?:of )?(last|this|next) week",
    "day_word": f"({'|'.join(sorted(_DAY_WORDS, key=len, reverse=True))})",
    "two_steps": r"(weekend|week|month|quarter|year) (before last|after next)"
    rf"(?! (?:{UNIT}|{_FULL_MONTH}|night)\b)",
    "ago": rf"(?:(?:a )?({_AMOUNT})(?:(?:[-–]| to | or )({_AMOUNT}))? ?(?:of )?|(?=half ))"
    rf"(weekend|{_LENGTH})s? (ago|back|from now)",
    "recent": rf"(last|past|previous|next|coming) (?:({_AMOUNT})[ -]?(?:of )?({_LENGTH})s?"
    r"|(hour|half hour|fortnight|decade)(?! of\b))|(past) (day|week|month|quarter|year)",
    "stepped": rf"(?!this may (?!i\b|we\b))({'|'.join(_STEPS)}) ({UNIT}|{_FULL_MONTH})(?! of\b)",
    "weekday": rf"({_WEEKDAY})(?!,? (?:the )?(?:\d|{_MONTH}|before|after))",
    "month": f"({_FULL_MONTH})|(?<=in )({_MONTH})",
    "quarter": "(q[1-4])",
    "year": f"({_YEAR})年?",
}
_RELATIVE = ("day_word", "two_steps", "ago", "recent", "stepped", "weekday", "day_of_week")


def _any_word(words: set[str]) -> str:
    """Grouped by first letter, since the engine tries the choices one by one."""
    groups = groupby(sorted(words), key=lambda word: word[0])
    return "|".join(f"{first}(?:{'|'.join(word[1:] for word in same)})" for first, same in groups)


_NAMES = f"{UNIT}|{_MONTH}".split("|")
_TELLING = {*_NAMES, *(phrase.split()[-1] for phrase in [*_DAY_WORDS, *_MULTIPLES])}
_OPENING = {*_NAMES, *_NUMBERS, *_VAGUE, *_STEPS, *_PLACES, "half"}
_OPENING |= {phrase.split()[0] for phrase in _DAY_WORDS}
# Every form holds a hint and begins with an opening, and looking for those is much the quicker.
HINT_WORDS = {word + plural for word in _TELLING for plural in ("", "s")}
HINT_DIGITS = re.compile(rf"(?=[\dqh])(?<![a-z])(?:{_YEAR}|\d/\d|[qh]\d)")
OPENING = rf"(?=[qh]?\d|(?:{_any_word(_OPENING)})(?![a-z]))"


def is_relative(form: str, parts: list[str]) -> bool:
    return form in _RELATIVE or parts[-1].endswith(" year")


def read(form: str, parts: list[str], today: date, latest: date) -> list[Period] | Hours:
    """From the groups that matched. Raises ValueError or OverflowError if there is no such day."""

    def in_years(years: list[str]) -> list[int] | range:
        return [_year(years[0], today)] if years else years_around(latest)

    match form, parts:
        case "iso_days", [year, month, day, *ending]:
            first = date(int(year), int(month), int(day))
            with suppress(ValueError):
                last_month, last_day = map(int, [month, *ending][-2:])
                last = date(first.year + (last_month < first.month), last_month, last_day)
                return [Period(first, max(first, last) + timedelta(1))]
            return [days(first)]
        case "year_first", [year, month, day]:
            return [days(date(int(year), int(month), int(day)))]
        case ("year_first", [year, month]) | ("slashed_month", [month, year]):
            return [months(date(int(year), int(month), 1).year, int(month))]
        case "year_last", [one, separator, other, year]:
            # With dots the day comes first; with slashes it depends on the writer.
            orders = [(one, other)] if separator == "." else [(one, other), (other, one)]
            return [days(date(int(year), int(m), int(d))) for d, m in orders if int(m) <= 12]
        case "slashed", [month, day, until] if until[0] != "/":
            return _days_of(int(month), day, until[1:], in_years([]), latest)
        case "slashed", [one, other, *years]:
            found = [
                period
                for d, m in dict.fromkeys([(one, other), (other, one)])
                for period in _days_of(int(m), d, d, in_years(years), latest)
            ]
            return sorted(found, key=lambda period: period.distance(latest))
        case "days_month", [day, until, month, *years]:
            day = min(day, until, key=int)
            return _days_of(MONTHS[month[:3]], day, until, in_years(years), latest)
        case "month_days", [month, day, until, *years]:
            return _days_of(MONTHS[month[:3]], day, until, in_years(years), latest)
        case ("day_month", [day, month, *years]) | ("month_day", [month, day, *years]):
            return _days_of(MONTHS[month[:3]], day, day, in_years(years), latest)
        case "parts_of_year", [one, other, *years]:
            return around(latest, [_parts_of(one, other, year) for year in in_years(years)])
        case ("part_of_year", [name, year]) | ("year_and_part", [year, name]):
            return [named(name, _year(year, today))]
        case "nth_part", [place, unit, year] if unit == "quarter" or _PLACES[place] <= 2:
            return [named(f"{unit[0]}{_PLACES[place]}", _year(year, today))]
        case "day_of_week", [name, word]:
            return [stepped(name, 0, today + timedelta(7 * _STEPS[word]))]
        case "month" | "quarter", [name]:
            return around(latest, [named(name, year) for year in years_around(latest)])
        case "year", [year]:
            return [months(int(year), 1, 12)]
        case "day_word", [word]:
            return [stepped("day", _DAY_WORDS[word], today)]
        case "two_steps", [unit, words]:
            return [stepped(unit, -2 if words == "before last" else 2, today)]
        case "ago", [*amounts, unit, word]:
            return _away(*_counted(amounts, unit), 1 if word == "from now" else -1, today)
        case "recent", [word, *amounts, unit]:
            _, most, unit = _counted(amounts, unit)
            return _within(most * _STEPS[word], unit, today)
        case "stepped", [word, unit]:
            return [stepped(unit, _STEPS[word], today)]
        case "weekday", [name]:
            return around(today, [stepped(name, step, today) for step in (-1, 0, 1)])
    return []


def _year(written: str, today: date) -> int:
    if written.endswith(" year"):
        return today.year + _STEPS[written.split()[0]]
    if written[0] in "'/":  # two digits, which are at most 20 years ahead
        return today.year + 20 - (today.year + 20 - int(written[1:])) % 100
    return int(written)


def _days_of(
    month: int, day: str, until: str, years: list[int] | range, latest: date
) -> list[Period]:
    """A last day that cannot be one is some other number, as in "July 20 - 3 came"."""
    choices = []
    for year in years:
        with suppress(ValueError):
            first = last = date(year, month, int(day))
            with suppress(ValueError):
                last = max(first, first.replace(day=int(until)))
            choices.append(Period(first, last + timedelta(1)))
    return around(latest, choices)


def _parts_of(first: str, last: str, year: int) -> Period:
    """The year is that of the last, as in "November to February 2024"."""
    start, end = named(first, year).start, named(last, year).end
    return Period(start if start < end else named(first, year - 1).start, end)


def _counted(amounts: list[str], unit: str) -> tuple[int, int, str]:
    """The least and the most that is meant, and of which plain unit."""
    counts: list[int] = []
    for amount in amounts or ["1"]:
        words = amount.replace("-", " ").split()
        counts += _VAGUE.get(amount) or [sum(_NUMBERS.get(word) or int(word) for word in words)]
    size, unit = _MULTIPLES.get(unit, (1, unit))
    return size * min(counts), size * max(counts), unit


def _away(least: int, most: int, unit: str, sign: int, today: date) -> list[Period] | Hours:
    if unit == "minute":  # nobody who says "two hours ago" means it to the minute
        near, far = timedelta(minutes=least), timedelta(minutes=most)
        near, far = near - min(near / 2, _MOST_SLACK), far + min(far / 2, _MOST_SLACK)
        return Hours(*sorted([sign * near, sign * far]))
    first, last = sorted([sign * least, sign * most])
    return [Period(stepped(unit, first, today).start, stepped(unit, last, today).end)]


def _within(count: int, unit: str, today: date) -> list[Period] | Hours:
    """From now to so many units ahead, or back if the count is negative."""
    if unit == "minute":
        return Hours(*sorted([timedelta(minutes=count), timedelta()]))
    first, last = sorted([today, today + timedelta(count * _DAYS_IN[unit])])
    return [Period(first, last + timedelta(1))]
