"""Quiet hours, in a person's own time zone. Pure."""

import functools
import re
import zoneinfo
from bisect import bisect_left
from datetime import UTC, datetime, time, timedelta

from domain.core.errors import ApiError
from storage.notifications.preferences import QuietHours

_MINUTE = timedelta(minutes=1)
_TIME = re.compile(r"(\d{1,2})(?:[:.h]?([0-5]\d))?(?::00(?:\.0+)?)?\s*(?:([ap])\.?m\.?)?")


@functools.cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime"}}


def _clock_time(typed: str, name: str) -> str:
    if found := _TIME.fullmatch(typed.strip().lower()):
        hour, minute = int(found[1]), int(found[2] or 0)
        if found[3] and 1 <= hour <= 12:
            return f"{hour % 12 + 12 * (found[3] == 'p'):02}:{minute:02}"
        if not found[3] and (hour, minute) <= (24, 0):
            return f"{hour % 24:02}:{minute:02}"
    raise ApiError("invalid", f"`quiet_hours.{name}` is a time of day, such as 22:30.", "quiet_hours")


def canonical(typed: QuietHours) -> QuietHours:
    zone = _zones().get("_".join(typed.time_zone.lower().split()))
    if zone is None:
        raise ApiError("invalid", "`quiet_hours.time_zone` is an IANA name, such as Europe/Berlin.", "quiet_hours")
    hours = QuietHours(_clock_time(typed.start, "start"), _clock_time(typed.end, "end"), zone)
    if hours.start == hours.end:
        raise ApiError("invalid", "Quiet hours must end at another time than they start.", "quiet_hours")
    return hours


def _includes(hours: QuietHours, local: datetime) -> bool:
    start, end, present = time.fromisoformat(hours.start), time.fromisoformat(hours.end), local.time()
    return start <= present < end if start < end else not end <= present < start


def _clock_change(zone: zoneinfo.ZoneInfo, after: datetime, until: datetime) -> datetime | None:
    offset, first = after.astimezone(zone).utcoffset(), after.replace(second=0, microsecond=0)

    def has_changed(minutes: int) -> bool:
        return (first + minutes * _MINUTE).astimezone(zone).utcoffset() != offset

    last = (until - first) // _MINUTE
    return first + bisect_left(range(last), True, key=has_changed) * _MINUTE if has_changed(last) else None


def quiet_until(hours: QuietHours | None, now: datetime) -> datetime | None:
    """When the quiet hours that include `now` end, or None if none do."""
    if hours is None:
        return None
    zone, end = zoneinfo.ZoneInfo(hours.time_zone), time.fromisoformat(hours.end)
    if not _includes(hours, local := now.astimezone(zone)):
        return None
    day = local.date() + timedelta(days=local.time() >= end)
    # On the night that clocks go back, the end may come twice.
    ends = (datetime.combine(day, end.replace(fold=fold), zone).astimezone(UTC) for fold in (0, 1))
    until = next(moment for moment in ends if moment > now)
    # Clocks may also jump out of the quiet hours before then.
    change = _clock_change(zone, now, until)
    return change if change and not _includes(hours, change.astimezone(zone)) else until
