"""Counts again what posts, comments, topics and authors' profiles keep count of."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any

from storage.counter_audit import Counted, among, stored_counters
from storage.identity.audit import profile_counters
from storage.mongo import Document, Mongo
from storage.posts.responses import RESPONSE_COUNTERS
from storage.posts.topics import count_id
from storage.snapshot_reads import DerivedKeys, Keys, Snapshot


def _with_reactions(row: Document, *fields: str) -> dict[str, int]:
    reactions = {f"reactions.{kind}": count for kind, count in row.get("reactions", {}).items()}
    return stored_counters(row | reactions, *fields, *reactions)


async def _responses(now: Snapshot, post_ids: list[str], target_ids: list[str]) -> dict[str, Counter[str]]:
    query = among("post_id", post_ids) | among("target_id", target_ids)
    tallies = await now.tally("responses", query, "target_id", "kind", "reaction_type")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (target_id, kind, reaction), count in tallies.items():
        counts[target_id][RESPONSE_COUNTERS[kind]] += count
        if reaction:
            counts[target_id][f"reactions.{reaction}"] += count
    return counts


async def _shown_replies(now: Snapshot, post_ids: list[str], comment_ids: list[str]) -> Counter[str]:
    """A tombstone is shown while a reply under it is."""
    replies = among("post_id", post_ids) | among("parent_id", comment_ids)
    counts = Counter(await now.tally("comments", replies | {"deleted_at": None}, "parent_id"))
    query, fields = replies | {"deleted_at": {"$ne": None}}, {"parent_id": 1}
    if tombstones := await now.find("comments", query, dict[str, str], projection=fields):
        below = await _shown_replies(now, post_ids, [row["_id"] for row in tombstones])
        counts.update(row["parent_id"] for row in tombstones if below[row["_id"]])
    return counts


def _not_being_purged(post_ids: list[str], purged_before: datetime) -> Document:
    return among("_id", post_ids) | {"deleted_at": {"$not": {"$lte": purged_before}}}


async def count_authors(now: Snapshot, ids: list[str]) -> list[Counted]:
    counts = await now.tally("posts", among("author_id", ids) | {"deleted_at": None}, "author_id")
    return await profile_counters(now, ids, {"posts_count": counts})


async def count_posts(now: Snapshot, ids: list[str], purged_before: datetime) -> list[Counted]:
    counters = "comment_count", "repost_count", *RESPONSE_COUNTERS.values()
    query, fields = _not_being_purged(ids, purged_before), [*counters, "reactions"]
    rows = await now.find("posts", query, dict[str, Any], projection=fields)
    counts = await _responses(now, ids, ids)
    comments = await now.tally("comments", among("post_id", ids) | {"deleted_at": None}, "post_id")
    reposts = await now.tally("posts", among("repost_of_id", ids) | {"deleted_at": None}, "repost_of_id")
    for id in ids:
        counts[id].update(comment_count=comments.get(id, 0), repost_count=reposts.get(id, 0))
    return [Counted("posts", id, _with_reactions(row, *counters), counts[id]) for row in rows for id in [row["_id"]]]


async def count_comments(now: Snapshot, ids: list[str], purged_before: datetime) -> list[Counted]:
    counters = "like_count", "reply_count"
    fields = [*counters, "reactions", "post_id"]
    rows = await now.find("comments", among("_id", ids), dict[str, Any], projection=fields)
    post_ids = list({row["post_id"] for row in rows})
    kept = await now.tally("posts", _not_being_purged(post_ids, purged_before), "_id")
    counts, replies = await _responses(now, post_ids, ids), await _shown_replies(now, post_ids, ids)
    return [
        Counted("comments", id, _with_reactions(row, *counters), {**counts[id], "reply_count": replies[id]})
        for row in rows
        if row["post_id"] in kept
        for id in [row["_id"]]
    ]


def topic_names(mongo: Mongo) -> Keys:
    counted = {"$unionWith": {"coll": "topic_counts", "pipeline": [{"$group": {"_id": "$topic"}}]}}
    return DerivedKeys(mongo, "posts", [{"$unwind": "$topics"}, {"$group": {"_id": "$topics"}}, counted])


async def count_topics(now: Snapshot, names: list[str]) -> list[Counted]:
    by_author: list[Document] = [
        {"$match": {"topics": {"$in": names, "$gt": ""}, "discoverable": True}},
        {"$unwind": "$topics"},
        {"$match": among("topics", names)},
        {"$group": {"_id": ["$topics", "$author_id", {"$eq": ["$external", True]}], "count": {"$sum": 1}}},
    ]
    slots = {"$or": [{"_id": {"$gte": f"{name} ", "$lt": f"{name}!"}} for name in names]}
    stored, counts = await now.tally("topic_counts", slots, "_id", of="$count"), Counter[str]()
    async for row in now.stream("posts", by_author):
        counts[count_id(*row["_id"])] += row["count"]
    return [
        Counted(
            "topic_counts", id, {"count": stored.get(id, 0)}, {"count": counts[id]}, {"topic": id.rpartition(" ")[0]}
        )
        for id in sorted(stored.keys() | counts.keys())
    ]
