"""Whether a due push is sent, what it holds, and when a failed one is tried again. Pure."""

import random
from datetime import datetime

from domain.notifications.kinds import KINDS, Style
from domain.notifications.presenter import Shown
from domain.notifications.push import Outcome, Push
from domain.notifications.push_queue import CONFIRM_SECONDS
from domain.notifications.quiet_hours import quiet_until
from storage.notifications.devices import Device
from storage.notifications.notifications import notification_id
from storage.notifications.preferences import PreferencesRow
from storage.notifications.pushes import PushRow, PushState, Settled

IN_QUIET_HOURS = "quiet hours"
MAX_ATTEMPTS = 12
_MAX_BACKOFF_SECONDS = 3600
_RESERVED_PREFIXES = ("google", "gcm")  # FCM refuses such keys


def style_of(shown: Shown | None) -> Style:
    return KINDS[shown.row.notification_type].style if shown else "badge"


def ended(row: PushRow, shown: Shown | None, state: PushState, reason: str) -> Settled:
    return Settled(row, state, reason, max(row.version, shown.version if shown else 0), row.attempts)


def held_back(
    row: PushRow, shown: Shown | None, device: Device, preferences: PreferencesRow, now: datetime
) -> Settled | None:
    """What becomes of a push that is not to be sent now. `shown` is None for one that corrects the badge."""
    style = style_of(shown)
    expires_at = shown.push_expires_at if shown else row.expires_at
    if expires_at <= now:
        return ended(row, shown, "expired", row.reason)
    if shown and shown.version <= row.done_version:  # the message that was new has been deleted
        return ended(row, shown, "skipped", "withdrawn")
    if shown and (reason := _why_unwanted(shown, device, preferences)):
        return ended(row, shown, "skipped", reason)
    if shown and style == "alert" and shown.confirmed_version >= row.since_version:
        # What waited here was confirmed. The socket gets its time for what has joined it since.
        return Settled(row, "waiting", "", row.version, row.attempts, CONFIRM_SECONDS, shown.version)
    quiet = quiet_until(preferences.quiet_hours, now)
    if quiet and style in ("ring", "cancel") and not preferences.calls_in_quiet_hours:
        return ended(row, shown, "skipped", IN_QUIET_HOURS)
    if quiet and style == "alert":
        return Settled(row, "waiting", IN_QUIET_HOURS, row.version, row.attempts, (quiet - now).total_seconds())
    if device.paused_until and device.paused_until > now and style in ("alert", "badge"):
        return Settled(
            row, "waiting", row.reason, row.version, row.attempts, (device.paused_until - now).total_seconds()
        )
    return None


def _why_unwanted(shown: Shown, device: Device, preferences: PreferencesRow) -> str | None:
    kind, style = shown.row.notification_type, style_of(shown)
    is_on = preferences.push.get("call_incoming" if style == "cancel" else kind, True)
    if kind == "mention" and shown.seq:  # it is also a message
        is_on = is_on and (preferences.mentions_in_muted_chats or not shown.muted)
        is_on = is_on or (preferences.push.get("message", True) and not shown.muted)
    elif shown.muted:
        return "muted"
    if not is_on:
        return "turned off"
    if style == "cancel":
        return "acted on this device" if device.login_id in shown.row.cause_ids else None
    if shown.notification.read_at:
        return "read"
    return "confirmed" if style == "alert" and shown.is_confirmed else None


def notification_push(shown: Shown, preferences: PreferencesRow, badge: int) -> Push:
    row, actor, style = shown.row, shown.notification.actor, style_of(shown)
    data = {} if row.entity_type.startswith(_RESERVED_PREFIXES) else {f"{row.entity_type}_id": row.entity_id}
    is_call = row.notification_type.startswith("call_")
    if row.seq or row.post_id or is_call:
        data |= {name: str(value) for name, value in shown.notification.meta.items()}
    if is_call and actor:
        data["caller_name"] = actor.display_name
    data |= {
        "notification_type": row.notification_type,
        "notification_id": row.id,
        "version": str(row.version),
        "user_id": row.user_id,
        "entity_type": row.entity_type,
        "entity_id": row.entity_id,
        "badge": str(badge),
        **({"actor_id": actor.user_id} if actor else {}),
    }
    wording = shown.wording if preferences.show_previews else shown.wording.without_preview()
    # A missed call takes the place of its ring.
    collapse_key = notification_id(row.user_id, f"call {row.entity_id}") if is_call else row.id
    return Push(style, data, None if style == "cancel" else wording, badge, collapse_key, shown.push_expires_at)


def badge_push(row: PushRow, badge: int) -> Push:
    data = {"notification_type": "badge", "user_id": row.user_id, "badge": str(badge)}
    return Push("badge", data | ({"chat_id": row.chat_id} if row.chat_id else {}), None, badge, "badge", row.expires_at)


def after_attempt(row: PushRow, shown: Shown | None, push: Push, outcome: Outcome, now: datetime) -> Settled:
    attempts = row.attempts + 1
    state: PushState = "sent" if outcome.result == "sent" else "failed"
    if outcome.result == "retry" and attempts < MAX_ATTEMPTS:
        wait = max(outcome.wait_seconds, min(2**attempts, _MAX_BACKOFF_SECONDS)) * random.uniform(1, 1.25)
        if wait < (push.expires_at - now).total_seconds():
            return Settled(row, "waiting", outcome.reason, row.version, attempts, wait)
        state = "expired"
    return ended(row, shown, state, outcome.reason)._replace(attempts=attempts)
