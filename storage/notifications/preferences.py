"""`notification_preferences`: a row for each person who has changed any."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from storage.commands import find_named
from storage.mongo import Mongo, Transaction, update_and_read
from storage.notifications.while_signed_in import while_signed_in

_MERGED = "push", "categories"


class TooManyCategoriesError(Exception):
    pass


class QuietHours(msgspec.Struct, forbid_unknown_fields=True):
    start: str
    end: str
    time_zone: str


class PreferencesRow(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    push: dict[str, bool] = {}  # by type; a missing one is on
    categories: dict[str, bool] = {}  # of the back end's notifications; likewise
    show_previews: bool = True
    mentions_in_muted_chats: bool = True
    badge_counts_muted_chats: bool = True
    quiet_hours: QuietHours | None = None
    calls_in_quiet_hours: bool = False


class PreferenceStore:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._preferences = mongo.db.notification_preferences

    async def of_users(self, user_ids: Collection[str]) -> dict[str, PreferencesRow]:
        stored = await find_named(self._preferences, user_ids, PreferencesRow)
        return {user_id: PreferencesRow(user_id) for user_id in user_ids} | stored

    async def update(
        self, user_id: str, login_id: str, fields: Mapping[str, Any], most_categories: int
    ) -> PreferencesRow | None:
        """None if the login has ended. The keys of `push` and `categories` are changed one by one."""
        changes = {name: value for name, value in fields.items() if name not in _MERGED}
        changes |= {f"{name}.{key}": wanted for name in _MERGED for key, wanted in fields[name].items()}

        async def writes(session: Transaction) -> PreferencesRow:
            row = await update_and_read(
                self._preferences, {"_id": user_id}, {"$set": changes}, upsert=True, session=session
            )
            if len((preferences := msgspec.convert(row, PreferencesRow)).categories) > most_categories:
                raise TooManyCategoriesError
            return preferences

        return await while_signed_in(self._mongo, user_id, login_id, writes)
