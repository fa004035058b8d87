"""Marks the profiles of format 7 that have an `external_id`, and brings their posts in line."""

from functools import partial

from storage.commands import find_ids
from storage.identity.accounts import AccountStore
from storage.mongo import BY_ID, Mongo, Transaction
from storage.posts.discoverability import Discoverability
from storage.posts.posts import PostStore
from storage.posts.topics import TopicStore

_ACCOUNTS_PER_STEP = 1000


async def upgrade(mongo: Mongo) -> None:
    accounts, after_id = AccountStore(mongo), ""
    now = (await mongo.client.admin.command("hello"))["localTime"]

    async def sync(user_id: str, transaction: Transaction) -> bool:
        author = (await accounts.profiles_within(transaction, [user_id]))[user_id]
        return await Discoverability(PostStore(mongo), TopicStore(mongo), accounts).sync_some(transaction, author, now)

    while user_ids := await find_ids(
        mongo.db.users,
        {"_id": {"$gt": after_id}, "external_id": {"$gt": ""}},
        sort=BY_ID,
        hint=BY_ID,
        limit=_ACCOUNTS_PER_STEP,
    ):
        await mongo.db.profiles.update_many({"_id": {"$in": user_ids}}, {"$set": {"external": True}})
        for user_id in await find_ids(mongo.db.profiles, {"_id": {"$in": user_ids}, "has_posted": True}):
            while await mongo.transact(partial(sync, user_id)):
                pass
        after_id = user_ids[-1]
