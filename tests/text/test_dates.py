import random
from datetime import date, timedelta

import pytest

from memgrpc.text.dates import asked_periods, mentions

TODAY = date(2023, 8, 16)  # a Wednesday


def shown(periods):
    return " or ".join(f"{start}..{end - timedelta(1)}" for start, end in periods)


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
        ("May I march with 2000 ants?", ""),
        ("Did April get 1999 points in v2.2023.1?", ""),
        ("31 February 2023 or 2023-13", ""),
    ],
)
def test_the_period_that_a_query_asks_about(query, expected):
    assert shown(asked_periods(query, TODAY, TODAY)) == expected


def test_any_text_on_any_day_gives_whole_periods():
    words = (
        "last next 29 31 999 of feb may summer weeks years ago between and before 2024 friday 0 İ"
    )
    rng = random.Random(0)
    for _ in range(3000):
        text = " ".join(rng.choices(words.split(), k=6))
        today = rng.choice([TODAY, date.min, date.max])
        found = [p for mention in mentions(text, today) for p in mention.readings]
        assert all(start < end for start, end in found + asked_periods(text, today, today)), text
