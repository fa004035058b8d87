"""Whether a due push is sent, what it holds, and when a failed one is tried again. Pure."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec

from domain.core.notices import Notice, NotificationType
from domain.notifications.kinds import Style
from domain.notifications.notices import address_of
from domain.notifications.presenter import Shown
from domain.notifications.push import Outcome, Push
from domain.notifications.push_queue import BADGE_LIFETIME, CONFIRM_SECONDS
from domain.notifications.quiet_hours import quiet_until
from storage.notifications.devices import Device
from storage.notifications.notifications import NotificationRow
from storage.notifications.preferences import PreferencesRow
from storage.notifications.pushes import WITHDRAWN, PushRow, PushState, Settled

IN_QUIET_HOURS = "quiet hours"
MAX_ATTEMPTS = 12
_MAX_BACKOFF_SECONDS = 3600
_LOOK_AGAIN_SECONDS = 0.2
_RECORDING_LAG = timedelta(seconds=0.5)  # from showing a push to noting it as sent
_RESERVED_PREFIXES = ("google", "gcm")  # FCM refuses such keys


def style_of(shown: Shown | None) -> Style:
    return shown.style if shown else "badge"


def ended(row: PushRow, shown: Shown | None, state: PushState, reason: str) -> Settled:
    return Settled(row, state, reason, max(row.version, shown.version if shown else 0), row.attempts)


def waiting(row: PushRow, reason: str, seconds: float) -> Settled:
    return Settled(row, "waiting", reason, row.version, row.attempts, seconds)


def held_back(
    row: PushRow, shown: Shown | None, device: Device, preferences: PreferencesRow, now: datetime
) -> Settled | None:
    """What becomes of a push that is not to be sent now. `shown` is None for one that corrects the badge."""
    style = style_of(shown)
    expires_at = shown.push_expires_at if shown else row.expires_at
    if expires_at <= now:
        return ended(row, shown, "expired", row.reason)
    if shown and shown.version <= row.done_version:  # the message that was new has been deleted
        return ended(row, shown, "skipped", WITHDRAWN)
    if style == "cancel":  # it follows its ring, whatever the preferences have become
        return None
    if shown and (reason := _why_unwanted(shown, preferences)):
        return ended(row, shown, "skipped", reason)
    if shown and style == "alert" and shown.confirmed_version >= row.since_version:
        # What waited here was confirmed. The socket gets its time for what has joined it since.
        return waiting(row, "", CONFIRM_SECONDS)._replace(since_version=shown.version)
    quiet = quiet_until(preferences.quiet_hours, now)
    if quiet and style == "ring" and not preferences.calls_in_quiet_hours:
        return ended(row, shown, "skipped", IN_QUIET_HOURS)
    if quiet and style == "alert":
        return waiting(row, IN_QUIET_HOURS, (quiet - now).total_seconds())
    if device.paused_until and device.paused_until > now and style in ("alert", "badge"):
        return waiting(row, row.reason, (device.paused_until - now).total_seconds())
    return None


def of_same_call(row: NotificationRow, kind: NotificationType) -> str:
    """The id of the person's notification of this kind."""
    return address_of(Notice(row.user_id, kind, row.entity_type, row.entity_id, row.actor_ids[0]))[1]


def cancel_held_back(row: PushRow, shown: Shown, ring: PushRow | None, missed: PushRow | None) -> Settled | None:
    """By the same device's push of the ring and, if that is a browser, of the missed call that would replace it."""
    is_missed_coming = missed and missed.state == "waiting" and not missed.reason
    if (ring and ring.lease) or is_missed_coming:  # a ring that is being sent must not arrive after this
        return waiting(row, "", _LOOK_AGAIN_SECONDS)
    if not (ring and ring.sent_at):
        return ended(row, shown, "skipped", "never rung")
    return ended(row, shown, "skipped", "replaced") if missed and missed.state == "sent" else None


def _why_unwanted(shown: Shown, preferences: PreferencesRow) -> str | None:
    kind, style = shown.row.notification_type, style_of(shown)
    is_on = preferences.push.get(kind, True) and preferences.categories.get(shown.row.category or "", True)
    if kind == "mention" and shown.seq:  # it is also a message
        is_on = is_on and (preferences.mentions_in_muted_chats or not shown.muted)
        is_on = is_on or (preferences.push.get("message", True) and not shown.muted)
    elif shown.muted:
        return "muted"
    if not is_on:
        return "turned off"
    if shown.notification.read_at:
        return "read"
    return "confirmed" if style == "alert" and shown.is_confirmed else None


def notification_push(shown: Shown, preferences: PreferencesRow, badge: int, *, must_show: bool) -> Push:
    row, actor, style = shown.row, shown.notification.actor, style_of(shown)
    data = {} if row.entity_type.startswith(_RESERVED_PREFIXES) else {f"{row.entity_type}_id": row.entity_id}
    is_call = row.notification_type.startswith("call_")
    if row.seq or row.post_id or is_call:
        data |= {name: str(value) for name, value in shown.notification.meta.items()}
    elif row.meta:
        data["meta"] = row.meta
    data |= {name: value for name in ("broadcast_id", "url", "category") if (value := getattr(row, name))}
    if is_call and actor:
        data["caller_name"] = actor.display_name
    data |= {
        "notification_type": row.notification_type,
        "notification_id": row.id,
        "version": str(row.version),
        "user_id": row.user_id,
        "entity_type": row.entity_type,
        "entity_id": row.entity_id,
        "created_at": msgspec.to_builtins(row.created_at),
        "badge": str(badge),
        **({"actor_id": actor.user_id} if actor else {}),
    }
    wording = shown.wording if preferences.show_previews else shown.wording.without_preview()
    # A missed call takes the place of its ring.
    collapse_key = of_same_call(row, "call_missed") if is_call else row.id
    is_silent = style == "cancel" and not must_show
    return Push(style, data, None if is_silent else wording, badge, collapse_key, shown.push_expires_at)


def showed_what_has_gone(push: PushRow, row: NotificationRow) -> bool:
    """An actor who has left the row since, or a message that has been deleted. One on its way is taken to have."""
    if row.reworded_at:
        return bool(push.lease or (push.sent_at and push.sent_at < row.reworded_at + _RECORDING_LAG))
    return (push.version if push.lease else push.sent_version) > row.seq


def _clearing(ids: Sequence[str], as_of: datetime) -> dict[str, str]:
    return {"cleared_ids": msgspec.json.encode(ids).decode(), "cleared_at": msgspec.to_builtins(as_of)} if ids else {}


def badge_push(row: PushRow, badge: int, cleared: Sequence[str], now: datetime) -> Push:
    """Says all that earlier ones did: for an offline device FCM keeps only four collapse keys, and APNs one push."""
    data = {"notification_type": "badge", "user_id": row.user_id, "badge": str(badge), **_clearing(cleared, now)}
    return Push("badge", data | ({"chat_id": row.chat_id} if row.chat_id else {}), None, badge, "badge", row.expires_at)


def with_waiting_clearing(push: Push, device: Device, now: datetime) -> Push:
    """At Apple an alert also takes the place of a quiet push that has yet to be delivered."""
    if push.style != "alert" or device.platform != "ios" or not device.cleared_at:
        return push
    ids = [id for id in device.cleared if id != push.collapse_key and now < device.cleared_at + BADGE_LIFETIME]
    return push._replace(data={**push.data, **_clearing(ids, device.cleared_at)})


def after_attempt(row: PushRow, shown: Shown | None, push: Push, outcome: Outcome, now: datetime) -> Settled:
    attempts = row.attempts + 1
    state: PushState = "sent" if outcome.result == "sent" else "failed"
    if outcome.result == "retry" and attempts < MAX_ATTEMPTS:
        wait = max(outcome.wait_seconds, min(2**attempts, _MAX_BACKOFF_SECONDS)) * random.uniform(1, 1.25)
        if wait < (push.expires_at - now).total_seconds():
            return waiting(row, outcome.reason, wait)._replace(attempts=attempts)
        state = "expired"
    sent_version = shown.version if shown and state == "sent" else None
    return ended(row, shown, state, outcome.reason)._replace(attempts=attempts, sent_version=sent_version)
