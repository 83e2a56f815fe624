from datetime import UTC, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from memgrpc import times
from memgrpc.search.signals.periods import asked_periods, closeness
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
    moments = np.array([times.from_datetime(NOW - timedelta(hours=age)) for age in AGES])
    rows = SimpleNamespace(times=moments, allowed=np.ones(len(AGES), bool), size=len(AGES))
    close = closeness(rows, asked_periods(rows, query, times.from_datetime(NOW), UTC), UTC)
    assert [age for age, value in zip(AGES, close, strict=True) if value > 0.7] == within


def test_hours_and_days_in_one_search(offline):
    ana = offline.scope("ana", "m")
    ana.remember("Deployed yesterday", event_time=NOW)
    for query in ("deployed in the last 3 hours", "deployed in the last 3 hours or on 7/24"):
        assert len(ana.search(query, reference_time=NOW)) == 1
