"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.chat.log import IN_HISTORY
from storage.chat.upgrade import upgrade
from storage.commands import in_pages
from storage.filter_keys import HAS_FILTER_KEYS, set_keys
from storage.mongo import Document, Mongo
from storage.schema import EXPIRING, NEWEST_FIRST, Migration, not_empty, present, unique_when_set

_BASELINE = {
    "chats": [unique_when_set("direct_key"), IndexModel("peer_ids", sparse=True)],
    "chat_members": [
        IndexModel([("chat_id", 1), ("user_id", 1)], unique=True),
        IndexModel([("user_id", 1), ("chat_id", 1)]),
    ],
    # `_id` is the chat and the seq, so it is the unique index that orders the log.
    "messages": [
        IndexModel([("chat_id", 1), ("sender_id", 1), ("client_id", 1)], unique=True, name="retry_key"),
        IndexModel("stamp"),
        IndexModel([("sender_id", 1), *NEWEST_FIRST], name="sent"),
        IndexModel(
            [("chat_id", 1), ("seq", 1), ("gone_at", 1), ("sender_id", 1)],
            partialFilterExpression=present("gone_at"),
            name="gone",
        ),
        IndexModel(
            [("mention_ids", 1), ("chat_id", 1), ("seq", 1)],
            partialFilterExpression=present("mention_ids"),
            name="mentions",
        ),
        IndexModel([("chat_id", 1), ("seq", -1)], partialFilterExpression=present("attachments"), name="media"),
        IndexModel("forwarded_from_id", sparse=True),
    ],
    "reactions": [IndexModel([("target_id", 1), ("target_type", 1), ("user_id", 1)], unique=True)],
    "message_terms": [IndexModel([("chat_id", 1), ("terms", 1), ("created_at", -1)], name="terms")],
    "chat_invites": [IndexModel("code", unique=True), IndexModel([("chat_id", 1), ("_id", -1)]), EXPIRING],
    "log_writers": [],
}

_FORMAT_8 = {
    "chats": [
        IndexModel([("last_activity_at", -1), ("_id", -1)]),
        IndexModel("direct_key", partialFilterExpression=not_empty("direct_key"), name="pair"),
    ],
    "messages": [IndexModel([("chat_id", 1), ("seq", 1)], partialFilterExpression=IN_HISTORY, name="history")],
}

_FORMAT_10 = {
    "chats": [
        IndexModel(
            [("filter_keys", 1), ("last_activity_at", -1), ("_id", -1)],
            partialFilterExpression=HAS_FILTER_KEYS,
            name="filtered",
        )
    ],
    "messages": [
        IndexModel(
            [("chat_id", 1), ("filter_keys", 1), ("seq", 1)], partialFilterExpression=HAS_FILTER_KEYS, name="filtered"
        )
    ],
    "chat_external_ids": [],
}


async def _index_custom(mongo: Mongo) -> None:
    log = mongo.db.messages
    async for rows in in_pages(log, {"custom": {"$gt": ""}}, Document, projection=("chat_id", "kind", "custom")):
        await set_keys(log, rows)


MIGRATIONS = [
    Migration(7, _BASELINE, shard_keys={"messages": "chat_id"}),
    Migration(
        8,
        _FORMAT_8,
        upgrade,
        shard_keys={"chats": "_id", "chat_members": "chat_id", "message_terms": "chat_id"},
        dropped_indexes={"chats": ["direct_key_1"]},  # a unique index would keep heads from being sharded
    ),
    Migration(10, _FORMAT_10, _index_custom),
]
