"""Numbered changes to the database. Each is safe to repeat, and to run from two processes at once."""

import asyncio
from collections.abc import Awaitable, Callable

import msgspec
import pymongo
from pymongo import IndexModel

from storage.admin import upgrade as moderation
from storage.chat import upgrade as chat
from storage.chat.backfill import fill_recent_days
from storage.commands import find_one
from storage.errors import StartupError
from storage.explore.engagements import EngagementStore
from storage.identity import public_names
from storage.mongo import Mongo, from_now, new_id
from storage.notifications import upgrade as notifications
from storage.posts import upgrade as posts

_INDEX_BUILD_SECONDS = 24 * 3600


class Deployment(msgspec.Struct):
    """What all processes on one database share."""

    version: int
    name: str  # prefixes Redis keys and channels, so that deployments can share a Redis
    epoch: str  # changes when clients' positions stop being valid
    restoring: bool = False


def _unique_when_set(field: str) -> IndexModel:
    # `$gt: ""` leaves nulls out and still serves equality; sparse and `$type` indexes do only one.
    return IndexModel(field, unique=True, partialFilterExpression={field: {"$gt": ""}})


def _present(field: str) -> dict[str, object]:
    return {field: {"$exists": True}}


async def _create_indexes(mongo: Mongo, indexes: dict[str, list[IndexModel]]) -> None:
    for collection, models in indexes.items():
        await mongo.db[collection].create_indexes(models)


async def _accounts_and_chats(mongo: Mongo) -> None:
    await _create_indexes(
        mongo,
        {
            "users": [
                IndexModel("username", unique=True),
                _unique_when_set("phone"),
                _unique_when_set("email"),
            ],
            "profiles": [IndexModel("name_terms")],
            "logins": [
                IndexModel("token_hash", unique=True),
                IndexModel([("user_id", 1), ("_id", -1)]),
                IndexModel("expires_at", expireAfterSeconds=0),
            ],
            "account_changes": [IndexModel("at", expireAfterSeconds=3600)],
            "idempotency_keys": [IndexModel("expires_at", expireAfterSeconds=0)],
            "jobs": [IndexModel([("state", 1), ("kind", 1), ("run_at", 1)])],
            "chats": [_unique_when_set("direct_key"), IndexModel("peer_ids", sparse=True)],
            "chat_members": [
                IndexModel([("chat_id", 1), ("user_id", 1)], unique=True),
                IndexModel([("user_id", 1), ("chat_id", 1)]),
            ],
            # `_id` is the chat and the seq, so it is the unique index that orders the log.
            "messages": [
                IndexModel([("chat_id", 1), ("sender_id", 1), ("client_id", 1)], unique=True, name="retry_key"),
                IndexModel("stamp"),
                IndexModel([("sender_id", 1), ("created_at", -1), ("_id", -1)], name="sent"),
                IndexModel(
                    [("chat_id", 1), ("seq", 1), ("gone_at", 1), ("sender_id", 1)],
                    partialFilterExpression=_present("gone_at"),
                    name="gone",
                ),
                IndexModel(
                    [("mention_ids", 1), ("chat_id", 1), ("seq", 1)],
                    partialFilterExpression=_present("mention_ids"),
                    name="mentions",
                ),
            ],
            "reactions": [IndexModel([("target_id", 1), ("target_type", 1), ("user_id", 1)], unique=True)],
            "message_terms": [IndexModel([("chat_id", 1), ("terms", 1), ("created_at", -1)], name="terms")],
            "chat_invites": [
                IndexModel("code", unique=True),
                IndexModel([("chat_id", 1), ("_id", -1)]),
                IndexModel("expires_at", expireAfterSeconds=0),
            ],
        },
    )


async def _notifications(mongo: Mongo) -> None:
    newest_first = [("created_at", -1), ("_id", -1)]
    await _create_indexes(
        mongo,
        {
            # `_id` is a digest of the person and the dedupe key.
            "notifications": [
                IndexModel([("user_id", 1), *newest_first], name="listed"),
                IndexModel([("user_id", 1), ("read_at", 1), *newest_first], name="unread"),
                IndexModel("route_at", sparse=True),
                IndexModel("expires_at", expireAfterSeconds=0),
            ],
            "chat_alerts": [IndexModel("run_at")],
            "user_devices": [
                IndexModel([("user_id", 1), ("last_seen_at", -1)]),
                IndexModel("tokens.key", unique=True, partialFilterExpression=_present("tokens.key")),
            ],
            "pushes": [
                IndexModel([("lane", 1), ("run_at", 1)], partialFilterExpression=_present("run_at")),
                IndexModel("expires_at", expireAfterSeconds=0),
            ],
        },
    )


async def _calls(mongo: Mongo) -> None:
    newest_first = [("started_at", -1), ("_id", -1)]
    await _create_indexes(
        mongo,
        {
            "calls": [
                IndexModel("live.chat_id", unique=True, sparse=True),
                IndexModel("live.joined_ids", unique=True, sparse=True),
                IndexModel("live.user_ids", sparse=True),
                IndexModel("live.nodes", sparse=True),
                IndexModel("due_at", sparse=True),
                IndexModel([("user_ids", 1), *newest_first], name="of_user"),
                IndexModel([("chat_id", 1), *newest_first], name="of_chat"),
            ],
            "call_nodes": [IndexModel("expires_at", expireAfterSeconds=0)],
        },
    )


async def _social(mongo: Mongo) -> None:
    lists = "following follower requesting requested friend inviting invited blocking muting close"
    newest_first = [("created_at", -1), ("_id", -1)]
    await _create_indexes(
        mongo,
        {
            "ties": [
                IndexModel(
                    [("user_id", 1), (name, -1), ("other_id", -1)], partialFilterExpression=_present(name), name=name
                )
                for name in lists.split()
            ],
            "profiles": [IndexModel([("visibility", 1), ("followers_count", -1), ("_id", -1)])],
            "posts": [
                IndexModel([("author_id", 1), ("key", -1)], name="of_author"),
                IndexModel([("author_id", 1), ("key", -1)], partialFilterExpression={"pulled": True}, name="pulled"),
                IndexModel(
                    [("group_id", 1), ("key", -1)], partialFilterExpression={"group_id": {"$gt": ""}}, name="of_group"
                ),
                IndexModel(
                    [("topics", 1), ("key", -1)], partialFilterExpression={"topics": {"$gt": ""}}, name="of_topic"
                ),
                IndexModel([("key", -1)], partialFilterExpression={"discoverable": True}, name="public"),
                IndexModel(
                    [("created_at", -1), ("like_count", -1)],
                    partialFilterExpression={"discoverable": True, "like_count": {"$gt": 10}},
                    name="trending",
                ),
            ],
            "comments": [
                IndexModel([("post_id", 1), ("parent_id", 1), ("key", -1)], name="threaded"),
                IndexModel([("post_id", 1), ("key", -1)], name="flat"),
                IndexModel([("author_id", 1), ("key", -1)], name="of_author"),
            ],
            "responses": [
                IndexModel([("post_id", 1), ("target_id", 1), ("kind", 1), *newest_first], name="of_target"),
                IndexModel([("user_id", 1), ("kind", 1), *newest_first], name="of_user"),
            ],
            "locations": [IndexModel("name_terms")],
            "feed_entries": [IndexModel("expires_at", expireAfterSeconds=0)],
            "notifications": [IndexModel("post_id", sparse=True)],
        },
    )


async def _media_and_stories(mongo: Mongo) -> None:
    newest_first = [("created_at", -1), ("_id", -1)]
    await _create_indexes(
        mongo,
        {
            "attachments": [
                IndexModel([("owner_id", 1), *newest_first], name="of_owner"),
                IndexModel([("owner_id", 1), ("sha256", 1)], name="of_content"),
                IndexModel("folder"),
                IndexModel("review_at", partialFilterExpression={"review_at": {"$type": "date"}}, name="due"),
            ],
            "messages": [
                IndexModel([("chat_id", 1), ("seq", -1)], partialFilterExpression=_present("attachments"), name="media")
            ],
            "stories": [
                IndexModel([("author_id", 1), ("expires_at", -1)], name="live"),
                IndexModel(
                    [("author_id", 1), *newest_first], partialFilterExpression={"archived": True}, name="archive"
                ),
                IndexModel("erase_at", expireAfterSeconds=0, sparse=True),
            ],
            "story_views": [
                IndexModel([("story_id", 1), ("first_viewed_at", -1), ("viewer_id", -1)], name="of_story"),
                IndexModel([("viewer_id", 1), ("live_until", -1), ("story_id", 1)], name="seen"),
            ],
            "highlights": [IndexModel([("owner_id", 1), *newest_first])],
            "affinities": [IndexModel("expires_at", expireAfterSeconds=0)],
            "erased_uploads": [IndexModel("expires_at", expireAfterSeconds=0)],
            "plays": [IndexModel("expires_at", expireAfterSeconds=0)],
        },
    )
    await fill_recent_days(mongo)


async def _explore(mongo: Mongo) -> None:
    await _create_indexes(
        mongo,
        {
            "engagements": [
                IndexModel(
                    [("user_id", 1), ("at", -1), ("post_id", 1), ("signals", 1), ("reacted_at", 1)], name="of_user"
                ),
                IndexModel("at", name="by_time"),
                IndexModel([("at", -1)], partialFilterExpression=_present("reacted_at"), name="reactions"),
            ],
            "posts": [IndexModel("filed_at", sparse=True)],
            "erased_posts": [IndexModel("at", expireAfterSeconds=86400)],
            "ties": [
                IndexModel(
                    [("user_id", 1), ("blocked", -1), ("other_id", -1)],
                    partialFilterExpression=_present("blocked"),
                    name="blocked",
                )
            ],
        },
    )
    await EngagementStore(mongo).derive_from_responses()


async def _integration_and_moderation(mongo: Mongo) -> None:
    expiring = IndexModel("expires_at", expireAfterSeconds=0)
    await _create_indexes(
        mongo,
        {
            "users": [
                _unique_when_set("external_id"),
                IndexModel("departed_as", partialFilterExpression={"departed_as": {"$gt": ""}}),
            ],
            "codes": [expiring, IndexModel("user_id")],
            "messages": [IndexModel("forwarded_from_id", sparse=True)],
            "pushes": [IndexModel("user_id")],
            "reports": [
                expiring,
                IndexModel([("status", 1), ("_id", 1)]),
                *(IndexModel(field) for field in ("target_id", "subject_id", "reporter_id")),
            ],
            "audit_log": [expiring],
        },
    )


async def _require_no_node_of_format_7(mongo: Mongo) -> None:
    """It would not record what the rules of format 8 read. Its lease has no `lease_until`, and lasts 5 s."""
    is_held = {"$and": [{"$gt": ["$expires_at", "$$NOW"]}, {"$lt": ["$expires_at", from_now(60)]}]}
    for _ in range(12):  # one that was killed is given time to lapse
        if not await mongo.db.call_nodes.find_one({"lease_until": None, "$expr": is_held}):
            return
        await asyncio.sleep(0.5)
    raise StartupError("An earlier Hubbub is using this database. Stop all its nodes and workers, and try again.")


async def _safe_defaults(mongo: Mongo) -> None:
    await _require_no_node_of_format_7(mongo)
    for upgrade in (chat.upgrade, public_names.upgrade, moderation.upgrade, notifications.upgrade, posts.upgrade):
        await upgrade(mongo)


MIGRATIONS: list[Callable[[Mongo], Awaitable[None]]] = [
    _accounts_and_chats,
    _notifications,
    _calls,
    _social,
    _media_and_stories,
    _explore,
    _integration_and_moderation,
    _safe_defaults,
]
LATEST = len(MIGRATIONS)


async def _read(mongo: Mongo) -> Deployment | None:
    deployment = await find_one(mongo.db.meta, {"_id": "deployment"}, Deployment)
    if deployment and deployment.restoring:
        raise StartupError(
            "A restore into this database is running or was cut off. Let it finish, or repeat it with --start-over."
        )
    if deployment and deployment.version > LATEST:
        raise StartupError(
            f"The database is at format {deployment.version}, written by a newer Hubbub; "
            f"this one reads up to format {LATEST}. Upgrade Hubbub."
        )
    return deployment


async def require_current(mongo: Mongo) -> Deployment:
    deployment = await _read(mongo)
    if deployment is None or deployment.version < LATEST:
        raise StartupError("The database has pending migrations. Run `hubbub migrate` first.")
    return deployment


async def migrate(mongo: Mongo) -> list[int]:
    """Apply what is pending, and return the numbers applied."""
    deployment = await _read(mongo)
    pending = list(range(deployment.version + 1 if deployment else 1, LATEST + 1))
    for number in pending:
        with pymongo.timeout(_INDEX_BUILD_SECONDS):
            await MIGRATIONS[number - 1](mongo)
        await mongo.db.meta.update_one(
            {"_id": "deployment"},
            {"$max": {"version": number}, "$setOnInsert": {"name": new_id(), "epoch": new_id()}},
            upsert=True,
        )
    return pending
