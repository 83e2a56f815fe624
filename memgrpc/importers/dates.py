"""Reads a field that is one date or time, however it is spelled, and refuses what is unclear."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo

from memgrpc import times
from memgrpc.errors import quoted

_ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = "january february march april may june july august september october november december"
_CLOCK = re.compile(
    r"(?:(?<=\d)t|\b)(?P<hour>\d\d?)(?=:\d\d|\s?[ap]\.?m\b)(?::(?P<minute>\d\d))?"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?\s?(?:(?P<half>[ap])\.?m\b\.?)?"
    r"\s?(?P<utc>z\b|utc|gmt)?\s?(?:(?P<hours>[+-]\d\d?):?(?P<minutes>\d\d)?\b)?(?: \(.*\)| utc)?"
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|at|on|of|the)\b"
    r"|(?<=\d)(?:st|nd|rd|th)\b|[年月日]"
)
_EPOCH_DIGITS = {9: 1, 10: 1, 13: 1000, 16: 1_000_000}
_LONGEST = 100


class Dates:
    """The dates of one file. Its columns teach it their order of day and month.

    If `needed_a_column` is set once all are read, read them again: each then has the whole of
    its column to go by.
    """

    def __init__(self, zone: tzinfo, order: str | None = None) -> None:
        self.zone, self._order = zone, order
        self.needed_a_column = self.used_zone = False
        self._orders: dict[str, set[str]] = {}

    def read(self, column: str, value: object) -> datetime:
        try:
            moment = self._read(column, " ".join(str(value).split()))
            if not 1 < moment.year < 9999:
                raise ValueError("is out of range")
        except ValueError as error:
            raise ValueError(f"{column} {quoted(value)} {error}") from None
        return moment

    def _read(self, column: str, text: str) -> datetime:
        number = re.fullmatch(r"([0-9]+)(?:[.,]([0-9]+))?", text)
        if number and (per_second := _EPOCH_DIGITS.get(len(number[1]))):
            millionths = int(number[1] + (number[2] or "").ljust(6, "0")[:6])
            return times.to_datetime(millionths // per_second)
        moment = _iso(text) or self._spelled(column, text.lower())
        if moment.tzinfo:
            return moment
        self.used_zone = True
        early, late = (moment.replace(tzinfo=self.zone, fold=fold) for fold in (0, 1))
        if early.utcoffset() != late.utcoffset() and moment.time() != time():
            raise ValueError(f"falls in a change of the clocks in {self.zone}; add its offset")
        return early

    def _spelled(self, column: str, text: str) -> datetime:
        readings, clock = {}, time()
        if len(text) <= _LONGEST:
            with suppress(ValueError):
                if found := _CLOCK.search(text):
                    text, clock = text.replace(found[0], " ", 1), _clock(found)
                readings = _readings(_FILLER.sub(" ", text))
        if not readings:
            raise ValueError("is not a date; write it like 2024-03-15 or 2024-03-15T14:30:00Z")
        day = readings.get("") or self._choose(column, readings, dotted="." in text)
        return datetime.combine(day, clock)

    def _choose(self, column: str, readings: dict[str, date], dotted: bool) -> date:
        if self._order:
            if self._order not in readings:
                raise ValueError(f"is not a date in the order {self._order}")
            return readings[self._order]
        orders = self._orders.setdefault(column, set(_ORDERS))
        orders.intersection_update(readings)
        self.needed_a_column |= len(set(readings.values())) > 1
        if dotted and "dmy" in orders:  # those who write dots put the day first
            return readings["dmy"]
        days = {readings[order] for order in orders or readings}
        if len(days) > 1:
            choices = " or ".join(f"{day} ({order})" for order, day in readings.items())
            raise ValueError(f"could be {choices}; say which with --date-order")
        return days.pop()


def _iso(text: str) -> datetime | None:
    # Python takes any character between the date and the time, even a digit or a minus sign.
    form = r"(\d{4}-\d\d-\d\d|(?:19|20)\d{6})(?:(?:[T ]|(?=\d{6}$))(\d\d:?\d\d.*))?"
    if found := re.fullmatch(form, text):
        with suppress(ValueError):
            return datetime.fromisoformat("T".join(filter(None, found.groups())))
    return None


def _clock(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if found["half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + 12 * (found["half"] == "p")
    zone: tzinfo | None = UTC if found["utc"] else None
    if found["hours"]:
        zone = times.zone_named("offset", f"{found['hours'].zfill(3)}:{found['minutes'] or '00'}")
    micros = int((found["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0), micros, zone)


def _readings(text: str) -> dict[str, date]:
    """The day under each order that gives one, or under "" if the order is beyond doubt."""
    words = re.findall(r"\d+|[^\d\s,./-]+", text)
    if len(words) != 3:
        return {}
    numbers = [word for word in words if word.isdigit()]
    if len(numbers) == 2:
        (name,) = set(words) - set(numbers)
        (month,) = (n for n, full in enumerate(_MONTHS.split(), 1) if full.startswith(name))
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return {"": _day(year, str(month), day)} if len(name) >= 3 else {}
    if len(words[0]) == 4:
        return {"": _day(*words)}
    readings = {}
    for order in _ORDERS:
        with suppress(ValueError):
            readings[order] = _day(*(words[order.index(part)] for part in "ymd"))
    return readings


def _day(year: str, month: str, day: str) -> date:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        raise ValueError
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    return date(century + int(year), int(month), int(day))
