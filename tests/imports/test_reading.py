"""A file's lines and times."""

import json
from datetime import UTC, datetime

import pytest

from domain.core.errors import ApiError
from tests.imports.helpers import lines, read

MESSAGE = {"type": "message", "chat": "7", "sender": "1", "text": " Hé ", "created_at": "2024-01-31T12:00:00Z"}
CLEAN = lines([MESSAGE])


def at(*times):
    return lines(MESSAGE | {"created_at": time} for time in times)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n") + b"\r\n \r\n",
        CLEAN.replace(b"\n", b",\r]\r"),
        CLEAN.decode().encode("utf-16"),
        lines(
            [{"Type": "Message", "CHAT": 7, "Sender": " 1", "Text": " Hé ", "createdAt": MESSAGE["created_at"], "x": 1}]
        ),
        lines([MESSAGE | {"chat": {"$oid": "7"}, "deleted_at": None, "deleted": False}]),
    ],
    ids=range(5),
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    assert read(content) == read(CLEAN) and read(CLEAN)[0][0].text == " Hé "


@pytest.mark.parametrize(
    "time",
    [
        *(1706702400, "1706702400.0004", 1706702400000, 1706702400000.0, 1706702400000000, 1706702400000000000),
        *({"$date": "2024-01-31T12:00:00Z"}, {"$date": 1706702400000}, {"$date": {"$numberLong": "1706702400000"}}),
        *({"_seconds": 1706702400, "_nanoseconds": 0}, {"seconds": "1706702400", "nanos": 5}, 1.7067024e18),
        *("2024-01-31T12Z", "2024-W05-3T12:00:00Z", "2024-01-31T07:00:00−05:00", "2024-01-31T12:00:00.0009999Z"),
        *("12:00 Jan 31 2024", "2024-01-31 1 PM +01:00", "31. 1. 2024 12:00", "Wed, 31/01/2024, 12:00"),
        *(202401311200, "20240131120000", "20240131T120000Z", "20240131T1300+0100"),
        *("2024-01-31 12:00", "2024-01-31T13:00+01", "2024-01-31 12:00:00,000", "2024-01-31T12:00:00.000000001Z"),
        *(
            "2024-01-31T13:00:00+01:00[Europe/Paris]",
            "2024-01-31T12:00:00Z[Europe/Paris]",
            "2024-01-31 20:00 Asia/Shanghai",
        ),
        *(
            "2024-01-31 13:00:00 UTC +01:00",
            "2024-01-31 12:00:00 UTC",
            "2024-01-31 06:00:00 -0600 CST",
            "2024-01-31 17:30 GMT+5:30",
        ),
        *(
            "2024/01/31 13:00+01:00",
            "31.01.2024 12:00",
            "1/31/2024, 12:00:00\u202fPM",
            "2024年1月31日 12:00",
            "31-Jan-2024 12:00",
        ),
        *("Wed, 31 Jan 2024 12:00:00 GMT", "Wed Jan 31 12:00:00 +0000 2024", "January 31st, 2024 at 1:00 p.m. +01:00"),
        *("Wed Jan 31 2024 13:00:00 GMT+0100 (Central European Standard Time)", "2024-01-31 12:00:00 +0000 UTC"),
        *("Wed Jan 31 12:00:00 UTC 2024", "Jan 31, 2024 12:00 AM -12:00"),
    ],
    ids=str,
)
def test_a_time_with_one_meaning_is_read(time):
    rows, faults = read(at(time))
    assert ([row.created_at for row in rows], faults) == ([datetime(2024, 1, 31, 12, tzinfo=UTC)], [])


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        *((f"2024-01-31 12:00:00 {zone}", "several zones") for zone in ("CST", "IST", "EST", "(CST)")),
        *((time, "disagree") for time in ("2024-01-31 12:00 +01:00 UTC", "2024-01-31T12:00+05:00[Europe/Paris]")),
        *((time, "clocks changed") for time in ("2024-10-27T02:30[Europe/Paris]", "2024-03-31 02:30 Europe/Paris")),
        *((time, "several dates") for time in ("01/02/2024", "13/02/24", "12:30")),
        *((time, "no count") for time in (240131120000, 638422992000000000, 13351176000000000, 45322.5, 2024)),
        *((time, "future") for time in ("2999-01-01", "1969-12-31T00:00:00Z", 2024013112)),
        *(
            (time, "not a time")
            for time in ("2024-01-31T12-30-15", "2024-01-31T12-10", "2024-02-30", "2024-01", "Jan 31")
        ),
        *(
            (time, "not a time")
            for time in ("2024-01-31 13:00 PM", "2024-01-31 12:00 +01:00 +02:00", "1:" + "9" * 40, True)
        ),
        *(
            (time, "not a time")
            for time in ("2024-01-31 12:00 Europe/Nowhere", "2024-01-31 12:00 +01:75", {"$date": None})
        ),
        *((f"2024-01-31 01:00{end}", "not a time") for end in (" +01:00 PM", "-13", "-123", "Z+01:00")),
        *(("2024-01-31 12:00 +01:00 EST", "several zones"), ("2024-01-31 12:00 UTC Europe/Paris", "disagree")),
        ("01022024120000", "not a time"),
        ("2024-01-31".ljust(196) + "12:00", "at most 200"),
    ],
    ids=str,
)
def test_any_other_is_a_bad_row_that_says_why(time, cause):
    rows, (fault,) = read(at(time))
    assert (rows, fault.field) == ([], "created_at") and cause in fault.message


def test_the_option_or_the_files_own_dates_say_whether_the_day_comes_first():
    for content, day_first in ((at("01/02/2024", "13/02/2024"), None), (at("01.02.24", "1-2-2024", "1 Feb 24"), True)):
        rows, faults = read(content, day_first)
        assert ([row.created_at.month for row in rows], faults) == ([2] * content.count(b"\n"), [])
    assert read(at("01/13/2024", "24-01-15"), True)[0] == []
    for other in (at("31/02/2020"), at("13.01.2020"), lines([MESSAGE | {"meta": {"created_at": "25/12/2019"}}])):
        assert "several dates" in read(at("1/2/2020") + other)[1][0].message


@pytest.mark.parametrize("no", ["0001-01-01T00:00:00Z", "0000-00-00 00:00:00", " ", "f", "N", 0.0, float("nan")])
def test_each_way_to_say_that_a_message_is_not_deleted(no):
    assert read(lines([MESSAGE | {"deleted_at": no}])) == read(CLEAN)


def test_what_is_not_text_spoils_only_a_field_that_is_needed():
    assert read(json.dumps(MESSAGE | {"bio": "\ud83d\0"}).encode()) == read(CLEAN)
    assert [read(json.dumps(MESSAGE | {name: "\ud83d"}).encode())[1][0].field for name in MESSAGE] == list(MESSAGE)
    assert read(lines([MESSAGE | {"id": "own", "_id": "other"}]))[0][0].id == "own"


@pytest.mark.parametrize("indent", [0, 2])
def test_pretty_printed_rows_are_one_error(indent):
    rows = [MESSAGE | {"reactions": [{"user": "1"}], "custom": {}}] * 3
    for pretty in (json.dumps(rows, indent=indent), "\n".join(json.dumps(row, indent=indent) for row in rows)):
        kept, (fault,) = read(CLEAN + pretty.encode() + b"\n" + CLEAN)
        assert len(kept) == 2 and fault.line in (2, 3) and "must fit one line" in fault.message


@pytest.mark.parametrize("damage", [b"\xc3\xd8a\x00", b"\x80", b"a"])
def test_a_damaged_file_in_utf_16_is_refused_whole(damage):
    with pytest.raises(ApiError, match="cut short or damaged"):
        read(CLEAN.decode().encode("utf-16") + damage)
