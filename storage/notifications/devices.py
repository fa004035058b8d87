"""`user_devices`: where a person's pushes go."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Literal

import msgspec
from pymongo.errors import DuplicateKeyError

from storage.bulk import MERGED, update_each
from storage.commands import find_all, update_all
from storage.mongo import Document, Mongo, Transaction
from storage.notifications.while_signed_in import while_signed_in
from storage.rows import RowStore

Platform = Literal["android", "ios", "web"]
TokenKind = Literal["fcm_token", "fcm_installation_id", "apns_token", "voip_token", "web_push"]
ApnsEnvironment = Literal["production", "sandbox"]

UNKNOWN_BADGE = -1
REMEMBERED_ALERTS = 50


def device_key(user_id: str, device_id: str) -> str:
    return f"{user_id} {device_id}"


def token_key(value: str) -> str:
    """Short enough to index, whatever the provider's tokens look like."""
    return hashlib.sha256(value.encode()).hexdigest()


class Token(msgspec.Struct, omit_defaults=True, gc=False):
    kind: TokenKind
    key: str
    value: str  # for Web Push, the endpoint
    registered_at: datetime
    disabled: bool = False  # its provider refused it, perhaps for a wrong environment
    environment: ApnsEnvironment = "production"
    p256dh: str = ""
    auth: str = ""


class Device(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")
    user_id: str
    device_id: str
    login_id: str
    platform: Platform
    created_at: datetime
    last_seen_at: datetime
    tokens: list[Token] = []
    app_version: str | None = None
    localized: bool = False
    app: str | None = None  # whose push credentials reach it, unless the server's own do
    badge: int = 0  # what the last quiet push set, or unknown once an alert has followed it
    alerted: list[str] = []  # the notifications that it was last sent alerts of, latest first
    cleared: list[str] = []  # those of them that the last quiet push took back
    cleared_at: datetime | None = None
    paused_until: datetime | None = None  # its provider asked for a rest

    def token(self, kind: TokenKind) -> Token | None:
        return next((token for token in self.tokens if token.kind == kind and not token.disabled), None)


class DeviceStore(RowStore[Device]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.user_devices, Device)
        self._mongo = mongo

    async def put(
        self, key: str, user_id: str, login_id: str, revise: Callable[[Device | None], Device], most: int
    ) -> Device | None:
        """Any other device that holds one of its tokens is the same installation, and is removed whole.

        None if the login has ended.
        """

        async def writes(session: Transaction) -> Device:
            device = revise(await self.get(key, session))
            rivals = {"tokens.key": {"$in": [token.key for token in device.tokens], "$exists": True}}
            await self._rows.delete_many({**rivals, "_id": {"$ne": key}}, session=session)
            await self.put_within(session, device)
            others = {"user_id": device.user_id, "_id": {"$ne": key}}
            by_age = self._rows.find(others, {"_id": 1}, sort=[("last_seen_at", -1)], skip=most - 1, session=session)
            if surplus := [row["_id"] for row in await by_age.to_list()]:
                await self._rows.delete_many({"_id": {"$in": surplus}}, session=session)
            return device

        try:
            return await while_signed_in(self._mongo, user_id, login_id, writes)
        except DuplicateKeyError:  # another account registered the token at the same moment
            return await while_signed_in(self._mongo, user_id, login_id, writes)

    async def remove(self, key: str) -> None:
        await self._rows.delete_one({"_id": key})

    async def remove_signed_out(self, devices: Collection[Device]) -> None:
        """Unless another login has registered them since."""
        keys, login_ids = [device.id for device in devices], [device.login_id for device in devices]
        await self._rows.delete_many({"_id": {"$in": keys}, "login_id": {"$in": login_ids}})

    async def of_users(self, user_ids: Collection[str]) -> dict[str, list[Device]]:
        return await self._by_user(user_ids, {})

    async def showing_something(self, user_ids: Collection[str]) -> dict[str, list[Device]]:
        """A badge, or an alert."""
        all_cleared: Document = {"$setIsSubset": [{"$ifNull": [field, []]} for field in ("$alerted", "$cleared")]}
        showing = [{"badge": {"$ne": 0}}, {"$expr": {"$not": all_cleared}}]
        return await self._by_user(user_ids, {"$or": showing})

    async def _by_user(self, user_ids: Collection[str], query: Document) -> dict[str, list[Device]]:
        found: dict[str, list[Device]] = {user_id: [] for user_id in user_ids}
        for device in await find_all(self._rows, {"user_id": {"$in": list(user_ids)}, **query}, Device):
            found[device.user_id].append(device)
        return found

    async def forget_badges(self, keys: Collection[str]) -> set[str]:
        """Gives the people who had a known badge on one of these devices."""
        known = {"_id": {"$in": list(keys)}, "badge": {"$ne": UNKNOWN_BADGE}}
        if devices := await find_all(self._rows, known, Device) if keys else []:
            found = {"_id": {"$in": [device.id for device in devices]}}
            await update_all(self._rows, found, {"$set": {"badge": UNKNOWN_BADGE}})
        return {device.user_id for device in devices}

    async def note_alerts(self, alerts: Mapping[str, list[str]]) -> None:
        """For each device, the notifications that it is about to be sent. Each sets its badge too."""
        is_older = {"$not": {"$in": ["$$this", "$$new.ids"]}}
        older = {"$filter": {"input": {"$ifNull": ["$alerted", []]}, "cond": is_older}}
        latest = {"$slice": [{"$concatArrays": ["$$new.ids", older]}, REMEMBERED_ALERTS]}
        noted = {"$mergeObjects": ["$$ROOT", {"badge": UNKNOWN_BADGE, "alerted": latest}]}
        await update_each(self._rows, {key: {"ids": ids} for key, ids in alerts.items()}, noted)

    async def set_fields(self, changes: Mapping[str, Document]) -> None:
        await update_each(self._rows, changes, MERGED)

    async def drop_token(self, key: str, token: Token, registered_by: datetime) -> None:
        """Unless it has been registered again since."""
        dead = {"key": token.key, "kind": token.kind, "registered_at": {"$lte": registered_by}}
        await self._rows.update_one({"_id": key}, {"$pull": {"tokens": dead}})

    async def disable_token(self, key: str, token: Token) -> None:
        same = {"$elemMatch": {"key": token.key, "kind": token.kind, "registered_at": token.registered_at}}
        await self._rows.update_one({"_id": key, "tokens": same}, {"$set": {"tokens.$.disabled": True}})
