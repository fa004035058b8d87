"""Per-device logins, and the feed from which every node learns when an account's access has changed."""

import asyncio
from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec

from storage.commands import find_all, find_documents
from storage.mongo import Document, Mongo, Transaction, new_id, to_document


class Issuer(msgspec.Struct, frozen=True, gc=False):
    """An account as it was when it took a login for someone, as an admin. The login holds while it stays so."""

    id: str = msgspec.field(name="_id")
    generation: int
    term: int = 0


class Login(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    user_id: str
    token_hash: str
    generation: int
    device_name: str | None
    created_at: datetime
    last_used_at: datetime
    expires_at: datetime
    issuer: Issuer | None = None


class LiveLogin(Login):
    profile: Document = {}


class _LoginTerms(msgspec.Struct, gc=False):
    """What decides whether a login is valid."""

    id: str = msgspec.field(name="_id")
    user_id: str
    generation: int
    issuer: Issuer | None = None


class AccountChange(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    user_id: str
    at: datetime


async def note_change(mongo: Mongo, user_id: str, session: Transaction) -> None:
    change = {"$set": {"user_id": user_id}, "$currentDate": {"at": True}}
    await mongo.db.account_changes.update_one({"_id": new_id()}, change, upsert=True, session=session)


class LoginStore:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._logins = mongo.db.logins

    async def add(self, login: Login) -> None:
        await self._logins.insert_one(to_document(login))

    async def live(self, token_hashes: Collection[str], now: datetime) -> list[LiveLogin]:
        query = {"token_hash": {"$in": list(token_hashes)}, "expires_at": {"$gt": now}}
        logins = await find_all(self._logins, query, LiveLogin)
        if not logins:
            return []
        owners = {"_id": {"$in": list({login.user_id for login in logins})}}
        valid, found = await asyncio.gather(
            self._valid_ids(logins),
            find_documents(self._mongo.db.profiles, owners, projection={"custom": 0, "filter_keys": 0}),
        )
        profiles = {profile["_id"]: profile for profile in found}
        for login in logins:
            login.profile = profiles.get(login.user_id, {})
        return [login for login in logins if login.profile and login.id in valid]

    async def _valid_ids(self, logins: Sequence[Login | _LoginTerms]) -> set[str]:
        """A read of its own, because a join costs ten times as much for each login."""
        user_ids = {login.user_id for login in logins} | {login.issuer.id for login in logins if login.issuer}
        query, fields = {"_id": {"$in": list(user_ids)}}, Issuer.__struct_encode_fields__
        users = await find_all(self._mongo.db.users, query, Issuer, projection=fields)
        generations, present = {user.id: user.generation for user in users}, {None, *users}
        return {
            login.id
            for login in logins
            if login.generation == generations.get(login.user_id) and login.issuer in present
        }

    async def alive(self, login_ids: Collection[str], now: datetime) -> set[str]:
        query = {"_id": {"$in": list(login_ids)}, "expires_at": {"$gt": now}}
        fields = _LoginTerms.__struct_encode_fields__
        return await self._valid_ids(await find_all(self._logins, query, _LoginTerms, projection=fields))

    async def of_user(self, user_id: str, generation: int, now: datetime) -> list[Login]:
        """Newest first."""
        query = {"user_id": user_id, "generation": generation, "expires_at": {"$gt": now}}
        logins = await find_all(self._logins, query, Login, sort=[("_id", -1)])
        valid = await self._valid_ids(issued) if (issued := [login for login in logins if login.issuer]) else set()
        return [login for login in logins if not login.issuer or login.id in valid]

    async def with_push_device(self, user_id: str) -> set[str]:
        devices = await find_documents(self._mongo.db.user_devices, {"user_id": user_id}, projection=("login_id",))
        return {device["login_id"] for device in devices}

    async def touch(self, login_ids: Collection[str], now: datetime, expires_at: datetime) -> None:
        used = {"$max": {"last_used_at": now, "expires_at": expires_at}}
        await self._logins.update_many({"_id": {"$in": list(login_ids)}}, used)

    async def revoke(self, user_id: str, login_ids: Collection[str]) -> bool:
        async def writes(session: Transaction) -> bool:
            owned = {"_id": {"$in": list(login_ids)}, "user_id": user_id}
            if not (await self._logins.delete_many(owned, session=session)).deleted_count:
                return False
            devices = {"user_id": user_id, "login_id": {"$in": list(login_ids)}}
            await self._mongo.db.user_devices.delete_many(devices, session=session)
            await note_change(self._mongo, user_id, session)
            return True

        return await self._mongo.transact(writes)

    async def changes_since(self, since: datetime) -> list[AccountChange]:
        return await find_all(self._mongo.db.account_changes, {"at": {"$gt": since}}, AccountChange)
