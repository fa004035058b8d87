"""Counts the votes of stories' polls again."""

from collections import defaultdict
from typing import Any

from storage.counter_audit import Counted, among
from storage.mongo import Document
from storage.snapshot_reads import Snapshot


def _stored_votes(story: Document) -> dict[str, int]:
    return {
        f"stickers.{at}.votes.{option}": count
        for at, sticker in enumerate(story["stickers"])
        for option, count in enumerate(sticker["votes"])
    }


async def count_votes(now: Snapshot, story_ids: list[str]) -> list[Counted]:
    polls = among("_id", story_ids) | {"stickers.type": "poll"}
    rows = await now.find("stories", polls, dict[str, Any], projection=["stickers"])
    by_option: list[Document] = [
        {"$match": among("story_id", [row["_id"] for row in rows]) | {"votes": {"$exists": True}}},
        {"$set": {"votes": {"$objectToArray": "$votes"}}},
        {"$unwind": "$votes"},
        {"$group": {"_id": ["$story_id", "$votes.k", "$votes.v"], "count": {"$sum": 1}}},
    ]
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    async for tally in now.stream("story_views", by_option):
        story_id, sticker, option = tally["_id"]
        counts[story_id][f"stickers.{sticker}.votes.{option}"] = tally["count"]
    # A story that has ended has no stickers.
    return [Counted("stories", row["_id"], _stored_votes(row), counts[row["_id"]], may_be_dropped=True) for row in rows]
