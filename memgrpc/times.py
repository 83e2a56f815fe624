"""Times as whole microseconds since 1970 in UTC, the one form that the server computes with."""

import re
import threading
import time
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from itertools import pairwise

from google.protobuf.timestamp_pb2 import Timestamp

from memgrpc.errors import invalid, quoted

SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_lock = threading.Lock()
_latest = 0


def now() -> int:
    """The time, never the same twice, so that it also orders this process's writes."""
    global _latest
    with _lock:
        _latest = max(_latest + 1, time.time_ns() // 1000)
        return _latest


def micros(stamp: Timestamp) -> int:
    return stamp.seconds * SECOND + stamp.nanos // 1000


def set_time(stamp: Timestamp, moment: int) -> None:
    stamp.seconds = moment // SECOND
    stamp.nanos = moment % SECOND * 1000


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_datetime(moment: int) -> datetime:
    return _EPOCH + timedelta(microseconds=moment)


def local_date(moment: int, zone: tzinfo) -> date:
    return to_datetime(moment).astimezone(zone).date()


def zone_named(field: str, name: str) -> tzinfo:
    """From a name such as Europe/Lisbon, or an offset such as +05:30."""
    from zoneinfo import ZoneInfo

    if name == "UTC":
        return UTC
    if offset := re.fullmatch(r"([+-])([01]\d|2[0-3]):?([0-5]\d)", name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(size if offset[1] == "+" else -size)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError):
        problem = f"is {quoted(name)}; it must be like Europe/Lisbon or +05:30"
        raise invalid(field, problem) from None


class Stopwatch:
    """It only notes the moments, since few calls are asked where their time went."""

    def __init__(self) -> None:
        self.laps = [("", time.perf_counter())]

    def lap(self, stage: str) -> None:
        """Puts the time since the last lap down to a stage."""
        self.laps.append((stage, time.perf_counter()))

    def stages(self) -> dict[str, float]:
        """The seconds of each."""
        seconds: dict[str, float] = {}
        for (_, began), (stage, ended) in pairwise(self.laps):
            seconds[stage] = seconds.get(stage, 0) + ended - began
        return seconds
