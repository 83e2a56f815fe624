from datetime import UTC, timedelta

import pytest

from memgrpc import times
from memgrpc.search.signals.periods import asked_periods
from tests.support import at

NOW = at(2026, 7, 25, 1, 30)
AGES = [0, 2, 4, 23, 25, 100]  # hours


@pytest.mark.parametrize(
    ("query", "within"),
    [
        ("the past 3 hours", [0, 2]),
        ("last 24 hours", [0, 2, 4, 23]),
        ("2 hours ago", [2]),
        ("since 4 hours ago", [0, 2, 4]),
        ("yesterday", [2, 4, 23, 25]),
        ("July 20-22", [100]),
    ],
)
def test_hours_count_from_now_and_days_from_midnight(query, within):
    now = times.from_datetime(NOW)
    periods = asked_periods(query, now, now, UTC)
    moments = {age: times.from_datetime(NOW - timedelta(hours=age)) for age in AGES}
    assert [age for age in AGES if any(p.start <= moments[age] < p.end for p in periods)] == within


def test_hours_and_days_in_one_search(offline):
    ana = offline.scope("ana", "m")
    ana.remember("Deployed yesterday", event_time=NOW)
    for query in ("deployed in the last 3 hours", "deployed in the last 3 hours or on 7/24"):
        assert len(ana.search(query, reference_time=NOW)) == 1
