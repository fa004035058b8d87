"""`story_views`: a row for each person who has seen a story, with their votes."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from storage.commands import aggregate, find_all, find_documents, find_newest
from storage.mongo import Document, Mongo, Transaction
from storage.rows import RowStore
from storage.stories.stories import StoryFacts


class StoryView(msgspec.Struct):
    story_id: str
    viewer_id: str
    view_count: int
    first_viewed_at: datetime
    last_viewed_at: datetime
    votes: dict[str, int] = {}  # the option chosen, by the index of the sticker


def view_id(story_id: str, viewer_id: str) -> str:
    return f"{story_id} {viewer_id}"


class ViewStore(RowStore[StoryView]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.story_views, StoryView)

    async def record(self, story: StoryFacts, viewer_id: str, now: datetime) -> bool:
        """True the first time."""
        first = {"story_id": story.id, "viewer_id": viewer_id, "first_viewed_at": now, "live_until": story.expires_at}
        change = {"$setOnInsert": first, "$inc": {"view_count": 1}, "$max": {"last_viewed_at": now}}
        result = await self._rows.update_one({"_id": view_id(story.id, viewer_id)}, change, upsert=True)
        return result.upserted_id is not None

    async def vote_within(self, transaction: Transaction, id: str, sticker: int, option: int) -> None:
        await self._rows.update_one({"_id": id}, {"$set": {f"votes.{sticker}": option}}, session=transaction)

    async def by_viewer(self, viewer_id: str, story_ids: Collection[str]) -> dict[str, StoryView]:
        views = await self.named([view_id(story_id, viewer_id) for story_id in story_ids])
        return {view.story_id: view for view in views.values()}

    async def seen_live(self, viewer_id: str, now: datetime) -> set[str]:
        """From the index alone."""
        query = {"viewer_id": viewer_id, "live_until": {"$gt": now}}
        views = await find_documents(self._rows, query, projection={"_id": 0, "story_id": 1}, hint="seen")
        return {view["story_id"] for view in views}

    async def counts(self, story_ids: Collection[str]) -> dict[str, int]:
        """Counted from the index, so that viewers of one story do not queue for its counter."""
        pipeline: list[Document] = [
            {"$match": {"story_id": {"$in": list(story_ids)}}},
            {"$group": {"_id": "$story_id", "count": {"$sum": 1}}},
        ]
        # Being ready to spill would make MongoDB weigh each row, at seven times the cost.
        rows = await aggregate(self._rows, pipeline, hint="of_story") if story_ids else []
        return {row["_id"]: row["count"] for row in rows}

    async def of_story(self, story_id: str, before: tuple[datetime, str] | None, limit: int) -> list[StoryView]:
        query, by = {"story_id": story_id}, ("first_viewed_at", "viewer_id")
        return await find_newest(self._rows, query, StoryView, before, by, hint="of_story", limit=limit)

    async def some_by(self, viewer_id: str, limit: int) -> list[StoryView]:
        return await find_all(self._rows, {"viewer_id": viewer_id}, StoryView, hint="seen", limit=limit)
