"""Per-device logins, and the feed that tells every node when an account's access has changed."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from storage.mongo import WHOLE_RESULT, Document, Mongo, Transaction, aggregate, find_all, new_id, to_document


class Login(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    user_id: str
    token_hash: str
    generation: int
    device_name: str | None
    created_at: datetime
    last_used_at: datetime
    expires_at: datetime


class LiveLogin(Login):
    profile: Document


class _Held(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")
    user_id: str
    generation: int


class AccountChange(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    user_id: str
    at: datetime


async def note_change(mongo: Mongo, user_id: str, session: Transaction) -> None:
    change = {"$set": {"user_id": user_id}, "$currentDate": {"at": True}}
    await mongo.db.account_changes.update_one({"_id": new_id()}, change, upsert=True, session=session)


def _join(collection: str, name: str) -> list[Document]:
    lookup = {"from": collection, "localField": "user_id", "foreignField": "_id", "as": name}
    return [{"$lookup": lookup}, {"$unwind": f"${name}"}]


class LoginStore:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._logins = mongo.db.logins

    async def add(self, login: Login) -> None:
        await self._logins.insert_one(to_document(login))

    async def live(self, token_hashes: Collection[str], now: datetime) -> list[LiveLogin]:
        pipeline = [
            {"$match": {"token_hash": {"$in": list(token_hashes)}, "expires_at": {"$gt": now}}},
            *_join("users", "user"),
            {"$match": {"$expr": {"$eq": ["$generation", "$user.generation"]}}},
            *_join("profiles", "profile"),
            {"$unset": "user"},
        ]
        return msgspec.convert(await aggregate(self._logins, pipeline), list[LiveLogin])

    async def alive(self, login_ids: Collection[str], now: datetime) -> set[str]:
        """Two reads, because a join costs ten times as much for each login."""
        logins = await find_all(
            self._logins,
            {"_id": {"$in": list(login_ids)}, "expires_at": {"$gt": now}},
            _Held,
            projection=_Held.__struct_encode_fields__,
        )
        owners = {"_id": {"$in": list({login.user_id for login in logins})}}
        cursor = self._mongo.db.users.find(owners, {"generation": 1}, batch_size=WHOLE_RESULT)
        generations = {user["_id"]: user["generation"] for user in await cursor.to_list()}
        return {login.id for login in logins if login.generation == generations.get(login.user_id)}

    async def of_user(self, user_id: str, generation: int, now: datetime) -> list[Login]:
        """Newest first."""
        query = {"user_id": user_id, "generation": generation, "expires_at": {"$gt": now}}
        return await find_all(self._logins, query, Login, sort=[("_id", -1)])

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
