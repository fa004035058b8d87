"""Reads the times in an import. A spelling that could mean two moments is an error, never a guess."""

import contextlib
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from domain.core.errors import ApiError

MAX_TIME_LENGTH = 200
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)

_NOT_A_TIME = "is not a time. Write it as 2024-01-31T12:00:00Z"
_SEVERAL_DATES = "could be several dates. Write it as 2024-01-31"
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
# Of seconds, milliseconds, microseconds and nanoseconds since 1970: the lowest that is taken, and how many make a
# second. Lower ones are dates with no punctuation, or count from another year, as .NET's ticks do.
_UNITS = (10**8, 1), (631_152 * 10**6, 10**3), (631_152 * 10**9, 10**6), (10**18, 10**9)
_UNPUNCTUATED = re.compile(r"((?:19|20)[0-9]{6})([0-9]{4}|[0-9]{6})?")

# The date stands around this, and is left to `strptime`.
_CLOCK = re.compile(
    r"""(?:(?<=\d)T|,?\s(?:at\s)?|^)
        (?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|(?<=\d{8}T)\d{4}(?:\d\d(?:[.,]\d+)?)?)
        (?:\s?(?P<half>[AP])\.?M\.?(?![A-Z]))?
        \s?(?P<utc>UTC|GMT|UT|Z)?\s?(?P<offset>[+-]\d\d?(?::?[0-5]\d)?(?![\d:]))?
        (?:\s?\((?P<comment>[^()]+)\)|\s?\[!?(?P<bracketed>[\w/+-]+)\](?:\[u-ca=\w+\])?|\s(?P<name>[A-Z][\w/+-]*))?
        (?=\s|$)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(?:st|nd|rd|th)\b", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[\s,./年月日-]+")
_YEAR_LAST = re.compile(r"(\d\d?) (\d\d?) (\d\d|\d{4})")
_YEAR_LAST_IN_FILE = re.compile(rb'(?<!\\)"created.?at"\s*:\s*"\s*(\d\d?)[./-](\d\d?)[./-]\d{4}', re.IGNORECASE)
_DATE_FORMATS = "%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d"


class _BadTimeError(Exception):
    """Its text follows the time in a sentence."""


def milliseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


@lru_cache(4096)
def _dates(text: str, formats: tuple[str, ...]) -> set[date]:
    """All that it could be."""
    found = set()
    for each in formats:
        with contextlib.suppress(ValueError):
            found.add(datetime.strptime(text, each).replace(tzinfo=UTC).date())
    return found


def _counted(number: str) -> datetime:
    count = Decimal(number)
    for lowest, per_second in _UNITS:
        if lowest <= count < per_second * 10**10:
            return EPOCH + timedelta(microseconds=round(count * 10**6 / per_second))
    raise _BadTimeError("is no count of seconds, milliseconds, microseconds or nanoseconds since 1970")


def _unwrapped(given: object) -> object:
    """MongoDB and Firestore export a time as an object."""
    match given:
        case {"$date": inner} | {"$numberLong": inner}:
            return _unwrapped(inner)
        case {"_seconds": int(seconds), "_nanoseconds": int(nanos)} | {
            "seconds": int(seconds),
            "nanoseconds": int(nanos),
        }:
            return f"{seconds}.{nanos:09}"
    return given


def _in_zone(clock: datetime, found: re.Match[str]) -> datetime:
    """`clock` has no zone yet."""
    name = found["bracketed"] or found["name"] or found["comment"] or ""
    zone = ZoneInfo(name) if "/" in name else UTC if name.upper() in ("UTC", "GMT") else None
    if offset := found["offset"]:
        digits = offset[1:].replace(":", "")
        moment = datetime.fromisoformat(f"{clock.isoformat()}{offset[0]}{digits.zfill(2 if len(digits) < 3 else 4)}")
        if found["utc"] in ("Z", "z") or (zone and moment.astimezone(zone).utcoffset() != moment.utcoffset()):
            raise _BadTimeError("has an offset and a zone that disagree")
        return moment
    if name and not zone:
        raise _BadTimeError(
            f"is not a time that is sure: a name such as {name} can mean several zones. Give an offset, such as -06:00"
        )
    moment = clock.replace(tzinfo=UTC if found["utc"] else zone or UTC)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise _BadTimeError("falls where the clocks changed. Give its offset")
    return moment


class TimeReader:
    def __init__(self, content: bytes, day_first: bool | None, now: datetime) -> None:
        self._content, self._day_first, self._latest = content, day_first, now + timedelta(minutes=5)

    def read(self, given: object, field: str = "created_at") -> datetime:
        """In UTC, to the millisecond."""
        text = str(_unwrapped(given) if type(given) is dict else given)
        if len(text) > MAX_TIME_LENGTH:
            raise ApiError("invalid", f"`{field}` is a time of at most {MAX_TIME_LENGTH} characters.", field)
        try:
            try:
                moment = msgspec.convert(text, datetime)  # RFC 3339, strictly
            except msgspec.ValidationError:
                moment = self._spelt_otherwise(" ".join(text.split()))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            if not EPOCH < moment < self._latest:
                raise _BadTimeError("is in the future, or before 1970")
        except (_BadTimeError, ValueError, OverflowError, OSError, ZoneInfoNotFoundError) as error:
            cause = error if isinstance(error, _BadTimeError) else _NOT_A_TIME
            raise ApiError("invalid", f"`{field}` {text[:50]!r} {cause}.", field) from None
        return moment - timedelta(microseconds=rest) if (rest := moment.microsecond % 1000) else moment

    def _spelt_otherwise(self, text: str) -> datetime:
        if run := _UNPUNCTUATED.fullmatch(text):
            text = f"{run[1]}T{run[2] or '0000'}"
        if _NUMBER.fullmatch(text):
            return _counted(text)
        if not (found := _CLOCK.search(text)):
            return datetime.fromisoformat(self._date(text).isoformat())
        day = self._date(f"{text[: found.start()]} {text[found.end() :]}")
        clock = datetime.fromisoformat(f"{day}T{'0' * (found['clock'][1] == ':')}{found['clock']}")
        if half := found["half"]:
            if not 1 <= clock.hour <= 12:
                raise _BadTimeError(_NOT_A_TIME)
            clock = clock.replace(hour=clock.hour % 12 + 12 * (half in "Pp"))
        return _in_zone(clock, found)

    def _date(self, written: str) -> date:
        text = _PUNCTUATION.sub(" ", _WEEKDAY.sub("", written)).strip()
        if text.isdigit() and len(text) == 8:
            return date.fromisoformat(text)
        formats: tuple[str, ...] = _DATE_FORMATS
        if numbers := _YEAR_LAST.fullmatch(text):
            year = "%Y" if len(numbers[3]) == 4 else "%y"
            day_first = self._order if year == "%Y" else self._day_first
            if day_first is None and year == "%y":  # it could stand first, too
                raise _BadTimeError(f"{_SEVERAL_DATES}, or set `day_first`")
            orders = ("%d %m", "%m %d") if day_first is None else ("%d %m" if day_first else "%m %d",)
            formats = tuple(f"{order} {year}" for order in orders)
        if len(found := _dates(text, formats)) != 1:
            raise _BadTimeError(
                f"{_SEVERAL_DATES}, or set `day_first`" if found else _NOT_A_TIME if text else _SEVERAL_DATES
            )
        return next(iter(found))

    @cached_property
    def _order(self) -> bool | None:
        """Whether the day comes first: as was asked, or else if the file's own dates leave no doubt."""
        if self._day_first is not None:
            return self._day_first
        dates = ((int(found[1]), int(found[2])) for found in _YEAR_LAST_IN_FILE.finditer(self._content))
        orders = {first > 12 for first, second in dates if max(first, second) > 12}
        return orders.pop() if len(orders) == 1 else None
