"""The types of notification: how each is deduped, how long it lives, and how it is pushed."""

from datetime import timedelta
from typing import Literal, NamedTuple

# A `cancel` stops a ring and a `badge` corrects the icon's number. Neither shows anything.
Style = Literal["alert", "ring", "cancel", "badge"]

RETENTION = timedelta(days=90)
_DAY = timedelta(days=1)


class Kind(NamedTuple):
    style: Style = "alert"
    grouped: bool = False  # one notification for an entity, rather than for an entity and an actor
    repeat_after: timedelta = RETENTION  # before which the same actor's repeat is dropped
    lifetime: timedelta = RETENTION
    push_lifetime: timedelta = 2 * _DAY


KINDS: dict[str, Kind] = {
    "message": Kind(push_lifetime=7 * _DAY),
    "mention": Kind(push_lifetime=7 * _DAY),
    "like": Kind(grouped=True),
    "comment": Kind(grouped=True, repeat_after=timedelta(0)),
    "tag": Kind(),
    "follow": Kind(repeat_after=7 * _DAY),
    "follow_request": Kind(repeat_after=_DAY),
    "follow_approved": Kind(repeat_after=_DAY),
    "friend_request": Kind(repeat_after=_DAY),
    "friend_accept": Kind(repeat_after=_DAY),
    "custom": Kind(),
    "call_incoming": Kind("ring"),
    "call_cancelled": Kind("cancel", lifetime=timedelta(minutes=1)),
    "call_missed": Kind(),
}

LISTED_TYPES = [name for name, kind in KINDS.items() if kind.style != "cancel"]
BADGED_TYPES = [name for name, kind in KINDS.items() if kind.style == "alert"]
