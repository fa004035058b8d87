"""The pure rules."""

import logging
import random
from datetime import UTC, datetime, timedelta

import pytest
import regex

from domain.core.errors import ApiError
from domain.core.notices import Notice
from domain.core.text.lengths import cut
from domain.notifications import push_policy
from domain.notifications.alarms import Alarms
from domain.notifications.notices import with_notice
from domain.notifications.push import Outcome, Push
from domain.notifications.quiet_hours import canonical, quiet_until
from domain.notifications.subscriptions import PushServices
from storage.notifications.preferences import QuietHours
from storage.notifications.pushes import PushRow

NOW = datetime(2026, 6, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("start", "end", "now", "until"),
    [
        ("22:00", "07:00", "2026-06-01T19:59", None),
        ("22:00", "07:00", "2026-06-01T20:00", "2026-06-02T05:00"),
        ("22:00", "07:00", "2026-06-02T04:59", "2026-06-02T05:00"),
        ("22:00", "07:00", "2026-06-02T05:00", None),
        ("13:00", "15:00", "2026-06-01T11:30", "2026-06-01T13:00"),
        ("13:00", "15:00", "2026-06-01T22:30", None),
        ("22:00", "07:00", "2026-03-28T22:00", "2026-03-29T05:00"),  # clocks go forward
        ("22:00", "02:30", "2026-03-29T00:45", "2026-03-29T01:00"),  # and jump over the end
        ("22:00", "02:30", "2026-03-28T21:00:20", "2026-03-29T01:00"),
        ("22:00", "02:30", "2026-03-29T01:00", None),
        ("02:30", "07:00", "2026-10-25T00:45", "2026-10-25T01:00"),  # clocks go back to before the start
        ("22:00", "02:30", "2026-10-25T00:10", "2026-10-25T00:30"),  # clocks go back
        ("22:00", "02:30", "2026-10-25T01:10", "2026-10-25T01:30"),
    ],
)
def test_quiet_hours_in_berlin(start, end, now, until):
    ends = quiet_until(QuietHours(start, end, "Europe/Berlin"), datetime.fromisoformat(now + "Z"))
    assert ends == (until and datetime.fromisoformat(until + "Z"))


@pytest.mark.parametrize("start", ["22:00", " 22:00:00", "22", "22.00", "2200", "10pm", "10:00 P.M.", "10:00\u202fPM"])
def test_quiet_hours_as_people_type_them(start):
    assert canonical(QuietHours(start, "12 am", "america/new york ")) == QuietHours(
        "22:00", "00:00", "America/New_York"
    )


@pytest.mark.parametrize(
    "hours",
    [("25:00", "7", "UTC"), ("13pm", "7", "UTC"), ("7", "07:00", "UTC"), ("22", "7", "../etc"), ("22", "7", "")],
)
def test_wrong_quiet_hours(hours):
    with pytest.raises(ApiError, match=r"uiet.hours"):
        canonical(QuietHours(*hours))


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://fcm.googleapis.com/fcm/send/a:b-c_d", True),
        ("https://updates.push.services.mozilla.com/wpush/v2/gAAA", True),
        ("https://jmt17.google.com/fcm/send/a:b-c_d", True),
        ("https://www.google.com/fcm/send/a:b-c_d", False),
        ("https://web.push.apple.com/QOs", True),
        ("https://wns2-par02p.notify.windows.com/w/?token=BQ%2b%3d", True),
        ("https://push.example:8443/x", True),
        ("https://push.example/x", False),
        ("http://fcm.googleapis.com/x", False),
        ("https://fcm.googleapis.com:8443/x", False),
        ("https://user@fcm.googleapis.com/x", False),
        ("https://fcm.googleapis.com@evil.example/x", False),
        ("https://evil.example\\@fcm.googleapis.com/x", False),
        ("https://evil.example#.push.apple.com/x", False),
        ("https://evil.example/.push.apple.com/x", False),
        ("https://fcm.googleapis.com.evil.example/x", False),
        ("https://evilpush.apple.com/x", False),
        ("https://fcm.googleapis.com/x\r\nHost: y", False),
        ("https://[::1]/x", False),
        ("https://10.0.0.1/x", False),
    ],
)
def test_web_push_endpoints(url, allowed):
    assert bool(PushServices(["https://push.example:8443"]).find(url)) == allowed


@pytest.mark.parametrize(
    ("kind", "later", "again"),
    [
        ("follow_request", timedelta(hours=23), False),
        ("follow_request", timedelta(hours=25), True),
        ("follow", timedelta(days=6), False),
        ("follow", timedelta(days=8), True),
        ("like", timedelta(days=89), False),
        ("like", timedelta(days=91), True),
        ("comment", timedelta(0), True),
    ],
)
def test_when_the_same_actor_may_notify_again(kind, later, again):
    notice = Notice("bob", kind, "post", "1", "ann")
    first = with_notice(None, notice, NOW)
    second = with_notice(first, notice, NOW + later)
    assert (second.version > first.version and second.actor_count == 1) if again else second is None


def test_cutting_keeps_whole_characters_and_wastes_less_than_one():
    choose = random.Random(1)
    for _ in range(500):
        characters = choose.choices(
            ["a", "é", "e\u0301", "語", "🇩🇪", "👩‍👩‍👧‍👦", "👍🏽", "\r\n"], k=choose.randint(0, 12)
        )
        text, most = "".join(characters), choose.randint(3, 80)
        kept = regex.findall(r"\X", cut(text, most))
        assert len("".join(kept).encode()) <= most
        if len(text.encode()) <= most:
            assert kept == characters
        else:
            assert kept == [*characters[: len(kept) - 1], "…"]
            assert len("".join([*characters[: len(kept)], "…"]).encode()) > most


def test_retries_back_off_and_end():
    row, push = PushRow("id", "u", "d", "fcm", 1, 1, NOW), Push("badge", {}, None, 0, "", NOW + timedelta(days=2))
    waits = []
    while (settled := push_policy.after_attempt(row, None, push, Outcome("retry", "503", 10), NOW)).state == "waiting":
        waits.append(settled.wait_seconds)
        row.attempts = settled.attempts
    least = [10, 10, 10, 16, 32, 64, 128, 256, 512, 1024, 2048]
    assert settled.state == "failed" and all(low <= wait <= low * 1.25 for wait, low in zip(waits, least, strict=True))


def test_refused_tokens_raise_an_alarm_only_when_widespread(caplog):
    alarms = Alarms()
    for result in ["refused", "sent", "sent"] * 20:
        alarms.note("apns", Outcome(result, "400 BadDeviceToken"))
    assert [record.levelno for record in caplog.records] == [logging.WARNING]
    for _ in range(20):
        alarms.note("apns", Outcome("refused", "400 BadDeviceToken"))
    assert [record.levelno for record in caplog.records] == [logging.WARNING, logging.ERROR]
