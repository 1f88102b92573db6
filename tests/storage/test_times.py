import pytest

from storage.times import find_time, iso, parse_time


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *(
            (day, "2026-07-03T23:59:59.999999Z")
            for day in ("2026-07-03", "2026/7/3", "20260703", "3 July 2026", "Jul 3, 2026")
        ),
        *(
            (time, "2026-07-03T01:46:10Z")
            for time in ("2026-07-03T014610Z", "2026-07-03 01:46:10 utc", "20260703_014610")
        ),
        ("2026-07-03T12:00+05:00", "2026-07-03T07:00:00Z"),
        ("2026-07-03T12:00:00 05:00", "2026-07-03T07:00:00Z"),
    ],
)
def test_usual_spellings_are_read(text, meant):
    assert iso(parse_time(text, end_of_day=True)) == meant


@pytest.mark.parametrize("text", ["07/03/2026", "2026-02-30", "2026-07-03T25:00", "2026-07-03T12:00+99:00", "", "42"])
def test_what_is_ambiguous_or_impossible_is_refused(text):
    assert parse_time(text, end_of_day=True) is None


def test_a_date_is_found_inside_a_file_name():
    assert iso(find_time("sub-agents_2026-07-03 (1).md")) == "2026-07-03T00:00:00Z"
