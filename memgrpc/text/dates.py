"""Finds the dates that a text names, such as "in May 2023" or "last week".

It reads English, and dates in digits in any language. Weeks begin on Monday, and seasons are those
of the northern hemisphere.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import islice
from typing import NamedTuple

from memgrpc import times
from memgrpc.text.scanning import short_matches

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_NUMBER_NAMES = "one two three four five six seven eight nine ten eleven twelve"
_AMOUNTS = {name: (n, n) for n, name in enumerate(_NUMBER_NAMES.split(), 1)} | {
    "a": (1, 1),
    "couple": (2, 3),
    "few": (2, 5),
    "several": (3, 7),
}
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

_MONTH = "|".join([*_MONTH_NAMES.split(), "sept", *_MONTHS])
_YEAR = r"(?:19|20)\d\d"
_UNIT = "|".join(["day", "weekend", "week", "month", "year", *_WEEKDAYS, *_SEASONS])
_AMOUNT = "|".join([r"\d{1,3}", *_AMOUNTS])
_ORDINAL = r"(\d{1,2})(?:st|nd|rd|th)?"
_IN = r"(?:in|during|of|since|before|after|until|from|between|and|to|early|mid|late)"
# The first that matches at a place wins.
_FORMS = {
    "year_first": rf"({_YEAR})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)(?:日|t[\d:.]+z?)?|月)"
    rf"|({_YEAR})-(0\d|1[0-2])",
    "year_last": rf"(\d\d?)([./-])(\d\d?)[./-]({_YEAR})",
    "day_month": rf"{_ORDINAL} (?:of )?({_MONTH})\.?(?:,? ?({_YEAR}))?",
    "month_day": rf"({_MONTH})\.? (?:the )?{_ORDINAL}(?:,? ?({_YEAR}))?",
    "part_of_year": rf"({_MONTH}|{'|'.join(_SEASONS)})\.?,? (?:of )?({_YEAR})",
    "quarter": rf"q([1-4]),? (?:of )?({_YEAR})",
    "day_of_week": f"({'|'.join(_WEEKDAYS)}),? (?:of )?(last|this|next) week",
    "day_word": f"({'|'.join(sorted(_DAY_WORDS, key=len, reverse=True))})",
    "ago": rf"(?:a )?({_AMOUNT}) (?:of )?(day|weekend|week|month|year)s? (?:ago|back)",
    "recent": rf"(?:last|past) ({_AMOUNT}) (?:of )?(day|week|month|year)s|past (week|month|year)",
    "stepped": rf"({'|'.join(_STEPS)}) ({_UNIT}|{_MONTH_NAMES.replace(' ', '|')})(?! of\b)",
    "weekday": f"({'|'.join(_WEEKDAYS)})(?!,? (?:the )?(?:\\d|{_MONTH}|before|after))",
    "month": f"({_MONTH_NAMES.replace(' ', '|')})|(?<=in )({_MONTH})",
    "year": f"({_YEAR})年?",
}
_PATTERNS = {name: re.compile(f"(?:{form})(?![a-z0-9])") for name, form in _FORMS.items()}
_ANY = re.compile(
    "(?<![a-z0-9_./-])(?:"
    + "|".join(f"(?P<{name}>{form})" for name, form in _FORMS.items())
    + ")(?![a-z0-9])"
)
# Every form holds one of these, and looking for them is much the quicker.
_HINT = re.compile(
    r"\d|day|night|morning|noon|evening|tomorrow|week|month|year|" + "|".join([*_SEASONS, *_MONTHS])
)
_AFTER_PREPOSITION = re.compile(rf"\b{_IN}[ -]$")
_LEAD_IN = re.compile(rf"\b(?:({_UNIT}) )?(before|after|since|between|from) (?:the )?$")
_JOINT = re.compile(r",? (?:and|to|until|through) (?:the )?")
_MOST_MENTIONS = 50
_FAR = timedelta(days=36_500)


class Period(NamedTuple):
    start: date
    end: date  # the day after its last

    def micros(self, zone: tzinfo) -> tuple[int, int]:
        start, end = (times.from_datetime(datetime.combine(day, time(), zone)) for day in self)
        return start, end


class Mention(NamedTuple):
    start: int  # in the text
    end: int
    readings: list[Period]  # the likeliest first; "in May" and 01/02/2024 each have two
    is_relative: bool


def mentions(text: str, today: date, latest: date | None = None) -> Iterator[Mention]:
    """Relative dates count from today. Dates with no year lie around latest, or else today."""
    lowered = text.replace("İ", "I").lower()  # the one letter that changes length
    if not any(short_matches(_HINT, lowered)):
        return
    for found in islice(short_matches(_ANY, lowered), _MOST_MENTIONS):
        form, start = found.lastgroup or "", found.start()
        parts = _PATTERNS[form].match(lowered, start)
        # Alone, these are as often a name, a verb or a number.
        alone = form in ("month", "year") and not found[0].endswith("年")
        if not parts or (
            alone and not _AFTER_PREPOSITION.search(lowered, max(0, start - 9), start)
        ):
            continue
        try:
            readings = _read(
                form, [part for part in parts.groups() if part], today, latest or today
            )
        except (ValueError, OverflowError):  # no such day, or outside the calendar
            continue
        if readings:
            relative = form in ("day_word", "ago", "recent", "stepped", "weekday", "day_of_week")
            yield Mention(start, found.end(), readings, relative)


def asked_periods(query: str, today: date, latest: date) -> list[Period]:
    """The periods that a query is about, heeding "before", "since", "between" and the like."""
    lowered, found = query.replace("İ", "I").lower(), list(mentions(query, today, latest))
    periods: list[Period] = []
    while found:
        mention = found.pop(0)
        following = found[0] if found else None
        lead = _LEAD_IN.search(lowered, max(0, mention.start - 25), mention.start)
        unit, word = lead.groups() if lead else (None, None)
        start, end = mention.readings[0]
        try:
            if unit and word in ("before", "after"):
                periods.append(_stepped(unit, 1 if word == "after" else -1, start))
            elif word == "before":
                periods.append(Period(start - _FAR, start))
            elif word in ("after", "since"):
                periods.append(Period(end if word == "after" else start, end + _FAR))
            elif word and following and _JOINT.fullmatch(lowered, mention.end, following.start):
                last = found.pop(0).readings[0]
                first = _read_again(query, mention, today, last.start)
                periods.append(Period(min(first.start, last.start), max(first.end, last.end)))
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


def _read_again(query: str, mention: Mention, today: date, latest: date) -> Period:
    """In "from May to July 2023", the first date takes its year from the second."""
    again = (other for other in mentions(query, today, latest) if other.start == mention.start)
    return min(next(again, mention).readings)


def _read(form: str, parts: list[str], today: date, latest: date) -> list[Period]:
    match form, parts:
        case "year_first", [year, month, day]:
            return [_days(date(int(year), int(month), int(day)))]
        case "year_first", [year, month]:
            return [_months(date(int(year), int(month), 1).year, int(month))]
        case "year_last", [first, separator, second, year]:
            # With dots the day comes first; with slashes it depends on the writer.
            orders = [(first, second)] if separator == "." else [(first, second), (second, first)]
            return [_days(date(int(year), int(m), int(d))) for d, m in orders if int(m) <= 12]
        case ("day_month", [day, month, *years]) | ("month_day", [month, day, *years]):
            nth = _MONTHS[month[:3]]
            if years:
                return [_days(date(int(years[0]), nth, int(day)))]
            having = [y for y in _years(latest) if int(day) <= monthrange(y, nth)[1]]
            return _around(latest, [_days(date(y, nth, int(day))) for y in having])
        case "part_of_year", [name, year]:
            return [_named(name, int(year))]
        case "quarter", [number, year]:
            return [_months(int(year), 3 * int(number) - 2, 3)]
        case "day_of_week", [name, word]:
            return [_stepped(name, 0, today + timedelta(7 * _STEPS[word]))]
        case "month", [name]:
            return _around(latest, [_named(name, year) for year in _years(latest)])
        case "year", [year]:
            return [_months(int(year), 1, 12)]
        case "day_word", [word]:
            return [_stepped("day", _DAY_WORDS[word], today)]
        case "ago", [amount, unit]:
            least, most = _AMOUNTS.get(amount) or (int(amount), int(amount))
            return [Period(_stepped(unit, -most, today).start, _stepped(unit, -least, today).end)]
        case "recent", [*amounts, unit]:
            most = (_AMOUNTS.get(amounts[0]) or (0, int(amounts[0])))[1] if amounts else 1
            days = most * {"day": 1, "week": 7, "month": 31, "year": 366}[unit]
            return [_days(today - timedelta(days), days + 1)]
        case "stepped", [word, unit]:
            return [_stepped(unit, _STEPS[word], today)]
        case "weekday", [name]:
            return _around(today, [_stepped(name, step, today) for step in (-1, 0, 1)])
    return []


def _stepped(unit: str, step: int, today: date) -> Period:
    """The unit that today is in, or one so many steps away."""
    monday = today - timedelta(today.weekday())
    if unit == "day":
        return _days(today + timedelta(step))
    if unit == "week":
        return _days(monday + timedelta(7 * step), 7)
    if unit == "weekend":
        return _days(monday + timedelta(7 * step + 5), 2)
    if unit == "month":
        return _months(today.year, today.month + step)
    if unit == "year":
        return _months(today.year + step, 1, 12)
    if unit in _WEEKDAYS:
        choices = [_days(monday + timedelta(_WEEKDAYS.index(unit) + week)) for week in (-7, 0, 7)]
    else:
        choices = [_named(unit, today.year + offset) for offset in (-2, -1, 0, 1)]
    if step < 0:
        return max(period for period in choices if period.end <= today)
    if step > 0:
        return min(period for period in choices if period.start > today)
    return choices[1] if unit in _WEEKDAYS else _around(today, choices)[0]


def _around(day: date, choices: list[Period]) -> list[Period]:
    """The period that holds the day, or else the ones before and after it, the nearer first."""
    before = [period for period in choices if period.start <= day][-1:]
    if before and day < before[0].end:
        return before
    after = [period for period in choices if period.start > day][:1]
    return sorted(before + after, key=lambda period: max(period.start - day, day - period.end))


def _years(day: date) -> range:
    return range(day.year - 1, day.year + 2)


def _named(name: str, year: int) -> Period:
    if name in _SEASONS:
        return _months(year, _SEASONS[name], 3)
    return _months(year, _MONTHS[name[:3]])


def _days(first: date, count: int = 1) -> Period:
    return Period(first, first + timedelta(count))


def _months(year: int, month: int, count: int = 1) -> Period:
    first = 12 * year + month - 1
    return Period(*(date(number // 12, number % 12 + 1, 1) for number in (first, first + count)))
