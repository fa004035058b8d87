"""What a notice makes of its person's notification. Pure."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from domain.core.notices import Notice
from domain.notifications.kinds import KINDS
from storage.notifications.notifications import Address, NotificationRow, notification_id
from storage.notifications.withdrawals import Withdrawal

# An actor who is no longer among these is counted again if they repeat.
REMEMBERED_ACTORS = 200
# The process that stores a notice routes it at once. After this long, any worker does.
_ROUTING_GRACE = timedelta(seconds=3)


def address_of(notice: Notice) -> Address:
    kind = notice.notification_type
    source = notice.cause_id if kind == "custom" else "" if KINDS[kind].grouped else notice.actor_id
    return notice.user_id, notification_id(notice.user_id, f"{kind} {source} {notice.entity_type} {notice.entity_id}")


class Cause(NamedTuple):
    """A like or a comment that still stands."""

    actor_id: str
    at: datetime
    comment_id: str | None


def _as_version(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)


def _read_until(row: NotificationRow) -> int:
    return _as_version(row.read_at) if row.read_at else row.read_version


def with_notice(stored: NotificationRow | None, notice: Notice, now: datetime) -> NotificationRow | None:
    """The row afterwards, or None if the notice is a repeat."""
    kind = KINDS[notice.notification_type]
    earlier = stored if stored and stored.expires_at > now else None
    actor_ids, actor_count = (earlier.actor_ids, earlier.actor_count) if earlier else ([], 0)
    is_known = notice.actor_id in actor_ids
    cause_ids = earlier.cause_ids if earlier else []
    if notice.cause_id in cause_ids:
        return None
    if earlier and is_known and now < earlier.created_at + kind.repeat_after:
        return None
    if notice.actor_id:
        actor_ids = [notice.actor_id, *(other for other in actor_ids if other != notice.actor_id)][:REMEMBERED_ACTORS]
        actor_count += not is_known
    return NotificationRow(
        address_of(notice)[1],
        notice.user_id,
        notice.notification_type,
        notice.entity_type,
        notice.entity_id,
        # From the clock, so that it also rises past that of a row which has been removed.
        version=max(_as_version(now), stored.version + 1 if stored else 0),
        created_at=now,
        expires_at=notice.expires_at or now + kind.lifetime,
        actor_ids=actor_ids,
        actor_count=actor_count,
        post_id=notice.post_id,
        comment_id=notice.comment_id,
        text=notice.text,
        broadcast_id=notice.broadcast_id,
        title=notice.title,
        url=notice.url,
        category=notice.category,
        meta=msgspec.json.encode(notice.meta).decode() if notice.meta else None,
        cause_ids=[*filter(None, [notice.cause_id]), *cause_ids][:REMEMBERED_ACTORS],
        read_at=now if kind.style == "cancel" else None,
        read_version=_read_until(earlier) if earlier and kind.grouped else 0,
        route_at=now + _ROUTING_GRACE,
    )


def with_notices(stored: NotificationRow | None, notices: Sequence[Notice], now: datetime) -> NotificationRow | None:
    """For several at once, which make one version."""
    row = None
    for notice in notices:
        if later := with_notice(row or stored, notice, now):
            row = replace(later, version=row.version) if row else later
    return row


def without_actor(row: NotificationRow, actor_id: str, now: datetime) -> NotificationRow:
    """An actor who is not listed counts as one of those whom the row has forgotten, if there are any."""
    others = [other for other in row.actor_ids if other != actor_id]
    reworded_at = now if actor_id in row.actor_ids[:2] else row.reworded_at
    return replace(row, actor_ids=others, actor_count=max(row.actor_count - 1, len(others)), reworded_at=reworded_at)


def with_causes(row: NotificationRow, causes: Sequence[Cause], now: datetime) -> NotificationRow:
    """Given the latest that are left, newest first. It is read again if the person had seen those."""
    if not causes:
        return row
    return replace(
        row,
        actor_ids=list(dict.fromkeys([*(cause.actor_id for cause in causes), *row.actor_ids])),
        comment_id=causes[0].comment_id,
        read_at=row.read_at or (now if _as_version(causes[0].at) <= row.read_version else None),
    )


def restored(
    stored: NotificationRow | None, notice: Notice, withdrawal: Withdrawal, now: datetime
) -> NotificationRow | None:
    """For something done again after it was withdrawn. It keeps its version, so that nobody is alerted twice."""
    row = with_notice(stored, notice, now)
    if row is None:
        return None
    if stored:
        row = replace(stored, actor_ids=row.actor_ids, actor_count=row.actor_count, read_version=row.read_version)
    elif withdrawal.comes_back_unread and not withdrawal.was_acked:  # routed again, for the pushes that never went
        row = replace(row, version=withdrawal.version)
    else:
        row = replace(row, version=withdrawal.version, acked_version=withdrawal.version, route_at=None)
    is_unread = withdrawal.comes_back_unread or (stored and not stored.read_at)
    return replace(row, read_at=None if is_unread else now)
