import random
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import pytest

from memgrpc.importers.dates import Dates
from tests.importers.reading import Read
from tests.support import at


@pytest.mark.parametrize(
    "written",
    [
        *["2024-03-15T14:30:00Z", "2024-03-15 15:30+01:00", "2024/3/15 14:30", "20240315T143000"],
        *["15.03.2024 14:30", "3/15/2024 2:30 PM", "15/03/2024, 14:30:00", "15-Mar-24 14:30"],
        *[
            "Fri, 15 Mar 2024 09:30:00 -0500",
            "March 15th, 2024 at 2:30\u202fp.m.",
            "20240315143000",
        ],
        *["2:30 pm on 15 March, 2024", "2024-03-15 14:30:00 UTC", "2024年3月15日 14:30"],
        *["Fri Mar 15 14:30:00 2024", "Fri Mar 15 2024 20:00:00 GMT+0530 (India Standard Time)"],
        *[1710513000, 1710513000.0, "1710513000000", "2024-03-15 14:30:00 +0000 UTC"],
    ],
)
def test_spellings_of_one_moment(written):
    assert Dates(UTC).read("date", written) == at(2024, 3, 15, 14, 30)


@pytest.mark.parametrize(
    "written",
    [
        *["yesterday", "March 2024", "15 March", "45366", "2024", "2024-02-30", "1 ju 2024", True],
        *["2024-03-15 25:00", "2024-03-15 14:30 EST", "2024-03-15 or 2024-03-16", "0001-01-01"],
        *["01/02/2024", "15/03/24", "2024-03-15 14:30 pm", "202403151430", "²/²/²²", "9" * 5000],
    ],
    ids=lambda written: str(written)[:30],
)
def test_what_is_not_one_clear_date_is_refused(written):
    with pytest.raises(ValueError, match=r"^date .* (is not a date|could be|is out of range)"):
        Dates(UTC).read("date", written)


def test_the_column_or_the_option_settles_the_order(tmp_path):
    def read(*dates, **options):
        rows = "".join(f"x,{date}\n" for date in dates)
        return Read(tmp_path / "a.csv", f"text,date\n{rows}", **options)

    assert read("01/02/2024", "13/02/2024").values[0].event_time == at(2024, 2, 1)
    assert read("01/02/2024", "02/13/2024").values[0].event_time == at(2024, 1, 2)
    assert read("01.02.2024", "02.13.2024").values[0].event_time == at(2024, 1, 2)
    assert read("01.02.2024").values[0].event_time == at(2024, 2, 1)
    assert read("01/02/2024", order="mdy").values[0].event_time == at(2024, 1, 2)
    assert "order mdy" in read("13/02/2024", order="mdy").problems[0]
    (problem,) = read("01/02/2024", "13/02/2024", "02/13/2024").problems
    assert problem.startswith("line 2: date '01/02/2024' could be") and "--date-order" in problem


def test_a_time_with_no_zone_follows_the_stated_one(tmp_path):
    text = "text,Date,Time\na,2024-07-01,12:00\nb,2024-10-27,01:30\n"
    read = Read(tmp_path / "a.csv", text, zone=ZoneInfo("Europe/Lisbon"))
    assert [value.event_time for value in read.values] == [at(2024, 7, 1, 11)]
    assert "Europe/Lisbon" in read.notes and "change of the clocks" in read.problems[0]


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m-%d-%y %I:%M %p", "%a %d %b %Y %H:%M"])
def test_a_date_is_read_rightly_or_not_at_all(form):
    rng, read = random.Random(form), 0
    for _ in range(500):
        moment = at(1970, 1, 1) + timedelta(minutes=rng.randrange(50_000_000))
        try:
            found = Dates(UTC).read("date", moment.strftime(form))
        except ValueError as error:
            assert str(moment.date()) in str(error)
        else:
            assert found == moment
            read += 1
    assert read > 100
