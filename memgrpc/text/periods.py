"""Stretches of the calendar. Weeks begin on Monday, and seasons are the northern hemisphere's."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from memgrpc import times

MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
MONTHS = {name[:3]: number for number, name in enumerate(MONTH_NAMES, 1)}
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}


class Period(NamedTuple):
    start: date
    end: date  # the day after its last

    def micros(self, zone: tzinfo) -> tuple[int, int]:
        start, end = (times.from_datetime(datetime.combine(day, time(), zone)) for day in self)
        return start, end

    def distance(self, day: date) -> timedelta:
        return max(self.start - day, day - self.end)


class Hours(NamedTuple):
    """A stretch that is told by the clock, and so counts from now and not from midnight."""

    start: timedelta  # negative in the past
    end: timedelta

    def as_days(self, today: date) -> Period:
        """For a reader who knows only the day, and so takes the time to be noon."""
        first, last = (today + (timedelta(hours=12) + offset) for offset in self)
        return Period(first, last + timedelta(1))


def stepped(unit: str, step: int, today: date) -> Period:
    """The unit that today is in, or one so many steps away."""
    monday = today - timedelta(today.weekday())
    if unit == "day":
        return days(today + timedelta(step))
    if unit == "week":
        return days(monday + timedelta(7 * step), 7)
    if unit == "weekend":
        return days(monday + timedelta(7 * step + 5), 2)
    if unit == "month":
        return months(today.year, today.month + step)
    if unit == "quarter":
        return months(today.year, today.month - (today.month - 1) % 3 + 3 * step, 3)
    if unit == "year":
        return months(today.year + step, 1, 12)
    if unit in WEEKDAYS:
        choices = [days(monday + timedelta(WEEKDAYS.index(unit) + week)) for week in (-7, 0, 7)]
    else:
        choices = [named(unit, today.year + offset) for offset in (-2, -1, 0, 1)]
    if step < 0:
        return max(period for period in choices if period.end <= today)
    if step > 0:
        return min(period for period in choices if period.start > today)
    return choices[1] if unit in WEEKDAYS else around(today, choices)[0]


def around(day: date, choices: list[Period]) -> list[Period]:
    """The period that holds the day, or else the ones before and after it, the nearer first."""
    before = [period for period in choices if period.start <= day][-1:]
    if before and day < before[0].end:
        return before
    after = [period for period in choices if period.start > day][:1]
    return sorted(before + after, key=lambda period: period.distance(day))


def years_around(day: date) -> range:
    return range(day.year - 1, day.year + 2)


def named(name: str, year: int) -> Period:
    """A month, a season, a quarter such as "q2" or a half such as "h1"."""
    if name in SEASONS:
        return months(year, SEASONS[name], 3)
    if name[1].isdigit():
        length = 3 if name[0] == "q" else 6
        return months(year, length * (int(name[1]) - 1) + 1, length)
    return months(year, MONTHS[name[:3]])


def days(first: date, count: int = 1) -> Period:
    return Period(first, first + timedelta(count))


def months(year: int, month: int, count: int = 1) -> Period:
    first = 12 * year + month - 1
    return Period(*(date(number // 12, number % 12 + 1, 1) for number in (first, first + count)))
