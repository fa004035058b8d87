"""What each person wants pushed, and when."""

from dataclasses import dataclass

import msgspec
from msgspec import UNSET, UnsetType

from domain.chat.hooks import mute_changed
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Request, operation
from domain.identity.sessions import signed_out
from domain.notifications import quiet_hours
from domain.notifications.kinds import LISTED_TYPES
from domain.notifications.push_policy import IN_QUIET_HOURS
from domain.notifications.push_queue import PushQueue
from domain.notifications.wire import Category
from storage.notifications.preferences import PreferencesRow, PreferenceStore, QuietHours, TooManyCategoriesError
from storage.notifications.pushes import PushStore

MAX_CATEGORIES = 200


class NotificationPreferences(msgspec.Struct):
    push: dict[str, bool]  # by notification type
    categories: dict[str, bool]  # of the back end's notifications. One that is not here is on
    show_previews: bool
    mentions_in_muted_chats: bool
    badge_counts_muted_chats: bool
    quiet_hours: QuietHours | None
    calls_in_quiet_hours: bool


class UpdatePreferences(Request):
    push: dict[str, bool] = {}
    categories: dict[Category, bool] = {}
    show_previews: bool | UnsetType = UNSET
    mentions_in_muted_chats: bool | UnsetType = UNSET
    badge_counts_muted_chats: bool | UnsetType = UNSET
    quiet_hours: QuietHours | UnsetType | None = UNSET
    calls_in_quiet_hours: bool | UnsetType = UNSET


def _shown(row: PreferencesRow) -> NotificationPreferences:
    shown = msgspec.convert(row, NotificationPreferences, from_attributes=True)
    shown.push = {kind: row.push.get(kind, True) for kind in LISTED_TYPES}
    return shown


@dataclass
class Preferences:
    _push_queue: PushQueue
    _store: PreferenceStore
    _pushes: PushStore

    @operation("notification.preferences.get", "GET /notifications/preferences")
    async def get(self, ctx: RequestContext, request: Request) -> NotificationPreferences:
        """Read one's notification preferences."""
        return _shown((await self._store.of_users([ctx.user_id]))[ctx.user_id])

    @operation("notification.preferences.update", "PATCH /notifications/preferences")
    async def update(self, ctx: RequestContext, request: UpdatePreferences) -> NotificationPreferences:
        """Change the given preferences, and within `push` and `categories` the given keys. They govern pushes only."""
        if not request.push.keys() <= set(LISTED_TYPES):
            raise ApiError("invalid", f"The keys of `push` are among {', '.join(LISTED_TYPES)}.", "push")
        if request.quiet_hours:
            request.quiet_hours = quiet_hours.canonical(request.quiet_hours)
        fields = msgspec.to_builtins(request)
        try:
            row = await self._store.update(ctx.user_id, ctx.session.login_id, fields, MAX_CATEGORIES)
        except TooManyCategoriesError:
            raise ApiError("conflict", f"A person sets at most {MAX_CATEGORIES} `categories`.", "categories") from None
        if row is None:
            raise signed_out()
        if "quiet_hours" in fields:
            await self._pushes.release_held_back(ctx.user_id, IN_QUIET_HOURS)
        if "badge_counts_muted_chats" in fields:
            await self._push_queue.correct_badges([(ctx.user_id, None)])
        return _shown(row)

    @mute_changed.handler
    async def note_mute(self, user_id: str) -> None:
        if not (await self._store.of_users([user_id]))[user_id].badge_counts_muted_chats:
            await self._push_queue.correct_badges([(user_id, None)])
