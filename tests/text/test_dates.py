import random
from datetime import date, timedelta

import pytest

from memgrpc.text.dates import asked_periods, mentions
from memgrpc.text.periods import Hours

TODAY = date(2023, 8, 16)  # a Wednesday


def shown(periods):
    return " or ".join(
        "..".join(f"{offset / timedelta(hours=1):g}h" for offset in period)
        if isinstance(period, Hours)
        else f"{period.start}..{period.end - timedelta(1)}"
        for period in periods
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("what happened yesterday?", "2023-08-15..2023-08-15"),
        ("the day before yesterday", "2023-08-14..2023-08-14"),
        ("Last week's trip", "2023-08-07..2023-08-13"),
        ("last weekend", "2023-08-12..2023-08-13"),
        ("last Friday", "2023-08-11..2023-08-11"),
        ("next Wednesday", "2023-08-23..2023-08-23"),
        ("on Monday", "2023-08-14..2023-08-14 or 2023-08-21..2023-08-21"),
        ("this month", "2023-08-01..2023-08-31"),
        ("last year", "2022-01-01..2022-12-31"),
        ("last December", "2022-12-01..2022-12-31"),
        ("last summer", "2022-06-01..2022-08-31"),
        ("3 days ago", "2023-08-13..2023-08-13"),
        ("nine months ago", "2022-11-01..2022-11-30"),
        ("a couple of weeks ago", "2023-07-24..2023-08-06"),
        ("in the past 10 days", "2023-08-06..2023-08-16"),
        ("in May 2023", "2023-05-01..2023-05-31"),
        ("the last week of May, 2021", "2021-05-01..2021-05-31"),
        ("in May", "2023-05-01..2023-05-31 or 2024-05-01..2024-05-31"),
        ("on Tuesday last week", "2023-08-08..2023-08-08"),
        ("in Feb", "2023-02-01..2023-02-28 or 2024-02-01..2024-02-29"),
        ("Q2 2023", "2023-04-01..2023-06-30"),
        ("during 2019", "2019-01-01..2019-12-31"),
        ("on 8th of May, 2022", "2022-05-08..2022-05-08"),
        ("Friday, Sept. 3, 2021", "2021-09-03..2021-09-03"),
        ("2022-05-08T10:00Z", "2022-05-08..2022-05-08"),
        ("2022-05", "2022-05-01..2022-05-31"),
        ("在2022年5月8日做了什么", "2022-05-08..2022-05-08"),
        ("29.12.2023", "2023-12-29..2023-12-29"),
        ("12/29/2023", "2023-12-29..2023-12-29"),
        ("01/02/2024", "2024-02-01..2024-02-01 or 2024-01-02..2024-01-02"),
        ("29 February", "2024-02-29..2024-02-29"),
        ("the week before 9 June 2023", "2023-05-29..2023-06-04"),
        ("before 2020", "1920-01-26..2019-12-31"),
        ("since last week", "2023-08-07..2123-07-20"),
        ("between May and July 2021", "2021-05-01..2021-07-31"),
        ("last 24 hours", "-24h..0h"),
        ("in the past 3 hours", "-3h..0h"),
        ("the last twenty-four hours", "-24h..0h"),
        ("errors, last 48h", "-48h..0h"),
        ("over the past few hrs", "-5h..0h"),
        ("the last hour", "-1h..0h"),
        ("the past half hour", "-0.5h..0h"),
        ("last 90 minutes", "-1.5h..0h"),
        ("the next 12 hours", "0h..12h"),
        ("2 hours ago", "-3h..-1h"),
        ("an hour ago", "-1.5h..-0.5h"),
        ("half an hour ago", "-0.75h..-0.25h"),
        ("48 hours ago", "-54h..-42h"),
        ("since 2 hours ago", "-3h..876000h"),
        ("a fortnight ago", "2023-07-31..2023-08-06"),
        ("the last fortnight", "2023-08-02..2023-08-16"),
        ("last 7d", "2023-08-09..2023-08-16"),
        ("the next 3 days", "2023-08-16..2023-08-19"),
        ("two weeks from now", "2023-08-28..2023-09-03"),
        ("2-3 days ago", "2023-08-13..2023-08-14"),
        ("two or three months ago", "2023-05-01..2023-06-30"),
        ("twenty two years ago", "2001-01-01..2001-12-31"),
        ("half a year ago", "2023-02-01..2023-02-28"),
        ("a decade ago", "2013-01-01..2013-12-31"),
        ("the week before last", "2023-07-31..2023-08-06"),
        ("the week before last Friday", "2023-07-31..2023-08-06"),
        ("in Q2", "2023-04-01..2023-06-30 or 2024-04-01..2024-06-30"),
        ("our Q3 goals", "2023-07-01..2023-09-30"),
        ("Q2 2026", "2026-04-01..2026-06-30"),
        ("Q4'22", "2022-10-01..2022-12-31"),
        ("2022-Q1", "2022-01-01..2022-03-31"),
        ("Q2 last year", "2022-04-01..2022-06-30"),
        ("the third quarter of 2021", "2021-07-01..2021-09-30"),
        ("H2 2022", "2022-07-01..2022-12-31"),
        ("the first half of this year", "2023-01-01..2023-06-30"),
        ("last quarter", "2023-04-01..2023-06-30"),
        ("next quarter", "2023-10-01..2023-12-31"),
        ("three quarters ago", "2022-10-01..2022-12-31"),
        ("Q1-Q3 2022", "2022-01-01..2022-09-30"),
        ("from Q1 to Q2", "2023-01-01..2023-06-30"),
        ("in May last year", "2022-05-01..2022-05-31"),
        ("mid-August", "2023-08-01..2023-08-31"),
        ("in 07/2021", "2021-07-01..2021-07-31"),
        ("on 7/20", "2023-07-20..2023-07-20 or 2024-07-20..2024-07-20"),
        ("7/20", "2023-07-20..2023-07-20 or 2024-07-20..2024-07-20"),
        ("Thursday, 20/7", "2023-07-20..2023-07-20 or 2024-07-20..2024-07-20"),
        ("on 7/20/21", "2021-07-20..2021-07-20"),
        ("on 7/20/99", "1999-07-20..1999-07-20"),
        (
            "what happened on 7/8?",
            "2023-08-07..2023-08-07 or 2023-07-08..2023-07-08"
            " or 2024-07-08..2024-07-08 or 2024-08-07..2024-08-07",
        ),
        ("on 8/15-17", "2023-08-15..2023-08-17"),
        ("on 7/20-7/22", "2023-07-20..2023-07-22"),
        ("from 7/1 to 7/4", "2023-07-01..2023-07-04"),
        ("July 20-22", "2023-07-20..2023-07-22 or 2024-07-20..2024-07-22"),
        ("20-22 July", "2023-07-20..2023-07-22 or 2024-07-20..2024-07-22"),
        ("Jul 20th – 22nd, 2021", "2021-07-20..2021-07-22"),
        ("from the 20th to the 22nd of July 2021", "2021-07-20..2021-07-22"),
        ("between July 20 and 22, 2021", "2021-07-20..2021-07-22"),
        ("between 20 and 22 July 2021", "2021-07-20..2021-07-22"),
        ("July 30-August 2", "2023-07-30..2023-08-02"),
        ("July 30 to 2 August", "2023-07-30..2023-08-02"),
        ("30 Dec - 2 Jan 2022", "2021-12-30..2022-01-02"),
        ("Nov-Feb 2022", "2021-11-01..2022-02-28"),
        ("from May to July 2021", "2021-05-01..2021-07-31"),
        ("Monday through Friday", "2023-08-14..2023-08-18"),
        ("in 2019-2021", "2019-01-01..2021-12-31"),
        ("2026-07-25/26", "2026-07-25..2026-07-26"),
        ("2026-12-30/01-02", "2026-12-30..2027-01-02"),
        ("2026-07-25/2026-08-02", "2026-07-25..2026-08-02"),
        ("2026-07-25..2026-07-28", "2026-07-25..2026-07-28"),
        ("2026-07-25 to 2026-07-28", "2026-07-25..2026-07-28"),
        ("2026-07-05 - 10:30", "2026-07-05..2026-07-05"),
        ("August 16 - 3 came", "2023-08-16..2023-08-16"),
        ("August 16 - 18:00", "2023-08-16..2023-08-16"),
        ("compare May 2021 to May 2022", "2021-05-01..2021-05-31 or 2022-05-01..2022-05-31"),
        ("May I march with 2000 ants?", ""),
        ("Did April get 1999 points in v2.2023.1?", ""),
        ("31 February 2023 or 2023-13", ""),
    ],
)
def test_the_period_that_a_query_asks_about(query, expected):
    assert shown(asked_periods(query, TODAY, TODAY)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "open 24/7",
        "it is on 24/7",
        "add 1/2 cup",
        "on 3/4 of the pages",
        "it runs on 3/4 power",
        "cut it by 1/3",
        "after 1/2 hour",
        "I scored 7/20",
        "rated 9/10",
        "it rose from 3/5 to 4/5",
        "it failed on 7/20 tests",
        "split on 50/50",
        "in 6/8 time",
        "on 10.0.0.1/24",
        "since 3.5",
        "on 1.2.3",
        "on 1/2/3",
        "on v7/20",
        "we won 20-22",
        "Q2: why?",
        "the answer to Q2",
        "an H1 tag",
        "in the second quarter",
        "the third half of 2020",
        "at the last minute",
        "the last hour of the flight",
        "the battery will last 24 hours",
        "it took 3 hours",
        "this may help",
        "and ago",
    ],
)
def test_what_only_looks_like_a_date(text):
    assert not list(mentions(text, TODAY))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I landed 3 hours ago", ["2023-08-16..2023-08-16"]),
        ("no sleep in the last 24 hours", ["2023-08-15..2023-08-16"]),
        ("away 20-22 July", ["2023-07-20..2023-07-22"]),
        ("moved from May to July", ["2023-05-01..2023-05-31", "2023-07-01..2023-07-31"]),
    ],
)
def test_the_days_that_a_record_names(text, expected):
    assert [shown(mention.readings[:1]) for mention in mentions(text, TODAY)] == expected


def test_any_text_on_any_day_gives_whole_periods():
    words = (
        "last next 29 31 999 of feb may summer weeks years ago between and before 2024 friday 0 İ"
        " hours fortnight half q2 on to - 7/20 2/30 0/0 20-22 2024-02-28/31 '99 quarter year past"
    )
    rng = random.Random(0)
    for _ in range(3000):
        text = " ".join(rng.choices(words.split(), k=6))
        today = rng.choice([TODAY, date.min, date.max])
        found = [p for mention in mentions(text, today) for p in mention.readings]
        asked = asked_periods(text, today, today)
        assert all(start < end for start, end in found), text
        assert all(p.start <= p.end if isinstance(p, Hours) else p.start < p.end for p in asked), (
            text
        )
