"""Each stored counter beside a fresh count of the same moment, and how one is corrected."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from storage.mongo import Document, Mongo
from storage.posts.topics import count_id
from storage.snapshot_reads import DerivedKeys, Keys, Snapshot, snapshot

_TIE_COUNTERS = {"follower": "followers_count", "following": "following_count", "friend": "friends_count"}
_RESPONSE_COUNTERS = {"reaction": "like_count", "save": "save_count", "share": "share_count"}


class Counted(NamedTuple):
    """One row's counters, by their paths. One that is left out is 0."""

    collection: str
    row_id: str
    stored: dict[str, int]
    counted: dict[str, int]
    identity: Document | None = None  # the other fields of a row that exists only to count, and may be missing


def _among(field: str, ids: list[str]) -> Document:
    return {field: {"$in": ids}}


def _stored(row: Document, *fields: str) -> dict[str, int]:
    reactions = {f"reactions.{kind}": count for kind, count in row.get("reactions", {}).items()}
    return msgspec.convert({field: row.get(field, 0) for field in fields} | reactions, dict[str, int])


async def _responses(now: Snapshot, post_ids: list[str], target_ids: list[str]) -> dict[str, Counter[str]]:
    query = _among("post_id", post_ids) | _among("target_id", target_ids)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (target_id, kind, reaction), count in (
        await now.tally("responses", query, "target_id", "kind", "reaction_type")
    ).items():
        counts[target_id][_RESPONSE_COUNTERS[kind]] += count
        if reaction:
            counts[target_id][f"reactions.{reaction}"] += count
    return counts


async def _shown_replies(now: Snapshot, post_ids: list[str], comment_ids: list[str]) -> Counter[str]:
    """A tombstone is shown while a reply under it is."""
    replies = _among("post_id", post_ids) | _among("parent_id", comment_ids)
    counts = Counter(await now.tally("comments", replies | {"deleted_at": None}, "parent_id"))
    query, fields = replies | {"deleted_at": {"$ne": None}}, {"parent_id": 1}
    if tombstones := await now.find("comments", query, dict[str, str], projection=fields):
        below = await _shown_replies(now, post_ids, [row["_id"] for row in tombstones])
        counts.update(row["parent_id"] for row in tombstones if below[row["_id"]])
    return counts


def _not_being_purged(post_ids: list[str], purged_before: datetime) -> Document:
    return _among("_id", post_ids) | {"deleted_at": {"$not": {"$lte": purged_before}}}


class CounterAudit:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self.profile_ids = Keys(mongo, "profiles")
        self.post_ids = Keys(mongo, "posts")
        self.comment_ids = Keys(mongo, "comments")
        self.story_ids = Keys(mongo, "stories")
        counted = {"$unionWith": {"coll": "topic_counts", "pipeline": [{"$group": {"_id": "$topic"}}]}}
        self.topic_names = DerivedKeys(
            mongo, "posts", [{"$unwind": "$topics"}, {"$group": {"_id": "$topics"}}, counted]
        )
        owners: list[Document] = [{"$sort": {"owner_id": 1}}, {"$group": {"_id": "$owner_id"}}]
        self.owner_ids = DerivedKeys(mongo, "attachments", [*owners, {"$unionWith": "media_usage"}])

    async def profiles(self, ids: list[str]) -> list[Counted]:
        async with snapshot(self._mongo) as now:
            rows = await now.named("profiles", ids, dict[str, Any])
            counts = {
                counter: await now.tally("ties", _among("user_id", ids) | {which: {"$exists": True}}, "user_id")
                for which, counter in _TIE_COUNTERS.items()
            }
            counts["posts_count"] = await now.tally(
                "posts", _among("author_id", ids) | {"deleted_at": None}, "author_id"
            )
        return [
            Counted(
                "profiles",
                row["_id"],
                _stored(row, *counts),
                {counter: by_user.get(row["_id"], 0) for counter, by_user in counts.items()},
            )
            for row in rows
        ]

    async def posts(self, ids: list[str], purged_before: datetime) -> list[Counted]:
        counters = "comment_count", *_RESPONSE_COUNTERS.values()
        async with snapshot(self._mongo) as now:
            query, fields = _not_being_purged(ids, purged_before), [*counters, "reactions"]
            rows = await now.find("posts", query, dict[str, Any], projection=fields)
            counts = await _responses(now, ids, ids)
            comments = await now.tally("comments", _among("post_id", ids) | {"deleted_at": None}, "post_id")
        return [
            Counted("posts", id, _stored(row, *counters), {**counts[id], "comment_count": comments.get(id, 0)})
            for row in rows
            for id in [row["_id"]]
        ]

    async def comments(self, ids: list[str], purged_before: datetime) -> list[Counted]:
        counters = "like_count", "reply_count"
        async with snapshot(self._mongo) as now:
            fields = [*counters, "reactions", "post_id"]
            rows = await now.find("comments", _among("_id", ids), dict[str, Any], projection=fields)
            post_ids = list({row["post_id"] for row in rows})
            kept = await now.tally("posts", _not_being_purged(post_ids, purged_before), "_id")
            counts, replies = await _responses(now, post_ids, ids), await _shown_replies(now, post_ids, ids)
        return [
            Counted("comments", id, _stored(row, *counters), {**counts[id], "reply_count": replies[id]})
            for row in rows
            if row["post_id"] in kept
            for id in [row["_id"]]
        ]

    async def topics(self, names: list[str]) -> list[Counted]:
        by_author: list[Document] = [
            {"$match": {"topics": {"$in": names, "$gt": ""}, "discoverable": True}},
            {"$unwind": "$topics"},
            {"$match": _among("topics", names)},
            {"$group": {"_id": ["$topics", "$author_id", {"$eq": ["$external", True]}], "count": {"$sum": 1}}},
        ]
        slots = {"$or": [{"_id": {"$gte": f"{name} ", "$lt": f"{name}!"}} for name in names]}
        counts = Counter[str]()
        async with snapshot(self._mongo) as now:
            stored = await now.tally("topic_counts", slots, "_id", of="$count")
            async for row in now.stream("posts", by_author):
                counts[count_id(*row["_id"])] += row["count"]
        return [
            Counted(
                "topic_counts",
                id,
                {"count": stored.get(id, 0)},
                {"count": counts[id]},
                {"topic": id.rpartition(" ")[0]},
            )
            for id in sorted(stored.keys() | counts.keys())
        ]

    async def quotas(self, owner_ids: list[str]) -> list[Counted]:
        async with snapshot(self._mongo) as now:
            stored = await now.tally("media_usage", _among("_id", owner_ids), "_id", of="$bytes")
            charged = _among("owner_id", owner_ids) | {"status": {"$ne": "failed"}}
            counts = await now.tally("attachments", charged, "owner_id", of="$size")
        return [
            Counted("media_usage", id, {"bytes": stored.get(id, 0)}, {"bytes": counts.get(id, 0)}, {})
            for id in owner_ids
        ]

    async def votes(self, story_ids: list[str]) -> list[Counted]:
        async with snapshot(self._mongo) as now:
            polls = _among("_id", story_ids) | {"stickers.type": "poll"}
            rows = await now.find("stories", polls, dict[str, Any], projection=["stickers"])
            voted = _among("story_id", [row["_id"] for row in rows]) | {"votes": {"$exists": True}}
            by_option: list[Document] = [
                {"$match": voted},
                {"$set": {"votes": {"$objectToArray": "$votes"}}},
                {"$unwind": "$votes"},
                {"$group": {"_id": ["$story_id", "$votes.k", "$votes.v"], "count": {"$sum": 1}}},
            ]
            counts: dict[str, dict[str, int]] = defaultdict(dict)
            async for tally in now.stream("story_views", by_option):
                story_id, sticker, option = tally["_id"]
                counts[story_id][f"stickers.{sticker}.votes.{option}"] = tally["count"]
        return [
            Counted(
                "stories",
                row["_id"],
                {
                    f"stickers.{at}.votes.{option}": count
                    for at, sticker in enumerate(row["stickers"])
                    for option, count in enumerate(sticker["votes"])
                },
                counts[row["_id"]],
            )
            for row in rows
        ]

    async def correct(self, row: Counted, counter: str, step: int) -> None:
        """By a step, which is still right after whatever the server has counted since."""
        query: Document = {"_id": row.row_id}
        if row.collection == "stories":
            query[counter] = {"$exists": True}  # a story that has ended has no stickers
        change = {"$inc": {counter: step}, "$set": row.identity or {}}
        await self._mongo.db[row.collection].update_one(query, change, upsert=row.identity is not None)
