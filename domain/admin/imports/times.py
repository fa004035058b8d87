"""Reads the times in an import. A spelling that could mean two moments is an error, never a guess."""

import contextlib
import re
from collections.abc import Callable, Iterable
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
_NUMBER = re.compile(r"[1-9][0-9]*(?:\.[0-9]+)?(?:[eE]\+?[0-9]{1,2})?")
# Of seconds, milliseconds, microseconds and nanoseconds since 1970: the lowest that is taken, and how many make a
# second. Lower ones are dates with no punctuation, or count from another year, as .NET's ticks do.
_UNITS = (10**8, 1), (631_152 * 10**6, 10**3), (631_152 * 10**9, 10**6), (10**18, 10**9)
_UNPUNCTUATED = re.compile(r"((?:19|20)[0-9]{6})([0-9]{4}|[0-9]{6})?")

_PAST_MICROSECONDS = re.compile(r"(?<=\.\d{6})\d+")  # msgspec would round them, perhaps into the next millisecond

# The date stands around this, and is left to `strptime`.
_CLOCK = re.compile(
    r"""(?:(?<=\d)T|,?\s(?:at\s)?|^)
        (?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|(?<=\d{8}T)\d{4}(?:\d\d(?:[.,]\d+)?)?
            |(?<=T)\d\d(?=[Z+]|$)|\d\d?(?=\s?[AP]\.?M\b))
        (?:\s?(?P<half>[AP])\.?M\b\.?)?
        \s?(?P<utc>UTC|GMT|UT|Z(?![+-]))?\s?(?P<offset>[+-](?:\d\d(?::?[0-5]\d)?|(?<=[CT][+-])\d(?::[0-5]\d)?))?
        (?:\s?\((?P<comment>[^()]+)\)|\s?\[!?(?P<bracketed>[\w/+-]+)\](?:\[u-ca=\w+\])?
            |\s(?P<name>[A-Z]+/[\w/+-]+|(?-i:(?![AP]M)[A-Z]{2,5})))?
        (?=\s|$)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_OFFSETS_IN_USE = timedelta(hours=-12), timedelta(hours=14)
_WORDY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[\s,./年月日-]+")
_ISO_DATE = re.compile(r"\d{8}|\d{4}-?W\d\d-?\d")
_YEAR_LAST = re.compile(r"(\d\d?)([./ -])(\d\d?)\2(\d{4}|(?<=[./])\d\d)\b")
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
    """MongoDB, Firestore and Protocol Buffers export a time as an object."""
    if not isinstance(given, dict):
        return given
    match {key.lstrip("_"): value for key, value in given.items()}:
        case {"$date": inner} | {"$numberLong": inner}:
            return _unwrapped(inner)
        case {"seconds": seconds, **rest} if rest.keys() <= {"nanos", "nanoseconds"}:
            return f"{seconds}.{next(iter(rest.values()), 0)!s:0>9}"
    return given


def _in_zone(clock: datetime, found: re.Match[str]) -> datetime:
    """`clock` has no zone yet. Beside an offset, JavaScript puts a zone's name in brackets, and Go its abbreviation."""
    name, offset = found["bracketed"] or found["name"] or found["comment"] or "", found["offset"]
    zone = ZoneInfo(name) if "/" in name else UTC if name in ("UTC", "GMT") else None
    if name and not zone and not (offset and (found["comment"] or offset[1:].isdigit())):
        raise _BadTimeError(f"has {name}, and such a name can mean several zones. Give only an offset, such as -06:00")
    if offset:
        hours_padded = re.sub(r"(?<=[+-])(?=\d\b)", "0", offset)
        moment = datetime.fromisoformat(clock.isoformat() + hours_padded)
        if not _OFFSETS_IN_USE[0] <= (moment.utcoffset() or timedelta()) <= _OFFSETS_IN_USE[1]:
            raise _BadTimeError(_NOT_A_TIME)
    else:
        moment = clock.replace(tzinfo=UTC if found["utc"] else zone or UTC)
    is_zone_for_show = found["bracketed"] and not offset  # as in `Z[Europe/Paris]`
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise _BadTimeError("falls where the clocks changed. Give its offset")
    if zone and not is_zone_for_show and moment.astimezone(zone).utcoffset() != moment.utcoffset():
        raise _BadTimeError("has an offset and a zone that disagree")
    return moment


def _by_order(numbers: re.Match[str]) -> dict[bool, date]:
    """What a date with its year last can be, by whether the day comes first."""
    text, year = " ".join(numbers.group(1, 3, 4)), "%Y" if len(numbers[4]) == 4 else "%y"
    orders = {True: f"%d %m {year}", False: f"%m %d {year}"}
    return {day_first: day for day_first, order in orders.items() for day in _dates(text, (order,))}


class TimeReader:
    def __init__(self, day_first: bool | None, now: datetime, all_times: Callable[[], Iterable[object]]) -> None:
        """`all_times` gives those of the whole file. It is called if one of them leaves the day's place in doubt."""
        self._day_first, self._latest, self._all_times = day_first, now + timedelta(minutes=5), all_times

    def read(self, given: object, field: str = "created_at") -> datetime:
        """In UTC, to the millisecond."""
        text = given if type(given) is str else str(_unwrapped(given))
        if len(text) > MAX_TIME_LENGTH:
            raise ApiError("invalid", f"`{field}` is a time of at most {MAX_TIME_LENGTH} characters.", field)
        try:
            try:
                moment = msgspec.convert(
                    _PAST_MICROSECONDS.sub("", text) if "." in text else text, datetime
                )  # RFC 3339
            except msgspec.ValidationError:
                moment = self._spelt_otherwise(" ".join(text.replace("\N{MINUS SIGN}", "-").split()))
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
        day = self._date(f"{text[: found.start()]} {text[found.end() :]}".strip())
        clock = datetime.fromisoformat(f"{day}T{'0' * (found['clock'][1:2] in ':')}{found['clock']}")
        if half := found["half"]:
            if not 1 <= clock.hour <= 12:
                raise _BadTimeError(_NOT_A_TIME)
            clock = clock.replace(hour=clock.hour % 12 + 12 * (half in "Pp"))
        return _in_zone(clock, found)

    def _date(self, written: str) -> date:
        text = _WORDY.sub("", written).strip(", .").replace(". ", ".")
        if _ISO_DATE.fullmatch(text):
            return date.fromisoformat(text)
        if numbers := _YEAR_LAST.fullmatch(text):
            is_short = len(numbers[4]) == 2  # then the year could stand first, too
            readings, day_first = _by_order(numbers), self._day_first
            if day_first is None and not is_short and len(set(readings.values())) > 1:
                day_first = self._orders_shown.get(numbers[2])
            found = {day for order, day in readings.items() if day_first in (None, order)}
            if len(found) > 1 or (is_short and day_first is None):
                raise _BadTimeError(f"{_SEVERAL_DATES}, or set `day_first`")
        else:
            formats = (*_DATE_FORMATS, "%d %b %y") if self._day_first else _DATE_FORMATS
            found = _dates(_PUNCTUATION.sub(" ", text).strip(), formats)
        if len(found) != 1:
            raise _BadTimeError(_NOT_A_TIME if text else _SEVERAL_DATES)
        return next(iter(found))

    @cached_property
    def _orders_shown(self) -> dict[str, bool]:
        """By separator: whether the day comes first, where the file's own dates of that style leave no doubt."""
        shown: dict[str, set[bool]] = {}
        for numbers in filter(None, (_YEAR_LAST.match(str(time).strip()) for time in self._all_times())):
            if len(numbers[4]) == 4 and len(readings := _by_order(numbers)) == 1:
                shown.setdefault(numbers[2], set()).update(readings)
        return {separator: orders.pop() for separator, orders in shown.items() if len(orders) == 1}
