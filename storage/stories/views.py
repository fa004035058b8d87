"""`story_views`: a row for each person who has seen a story, with their votes."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from storage.commands import aggregate, delete_all, find_all, find_documents, find_ids, find_one
from storage.mongo import Document, Mongo, Transaction, earlier_than
from storage.stories.stories import StoryFacts


class StoryView(msgspec.Struct):
    story_id: str
    viewer_id: str
    view_count: int
    first_viewed_at: datetime
    last_viewed_at: datetime
    votes: dict[str, int] = {}  # the option chosen, by the index of the sticker


def _view_id(story_id: str, viewer_id: str) -> str:
    return f"{story_id} {viewer_id}"


def _first_view(story: StoryFacts, viewer_id: str, now: datetime) -> Document:
    return {"story_id": story.id, "viewer_id": viewer_id, "first_viewed_at": now, "live_until": story.expires_at}


class ViewStore:
    def __init__(self, mongo: Mongo) -> None:
        self._views = mongo.db.story_views

    async def record(self, story: StoryFacts, viewer_id: str, now: datetime) -> bool:
        """True the first time."""
        change = {
            "$setOnInsert": _first_view(story, viewer_id, now),
            "$inc": {"view_count": 1},
            "$max": {"last_viewed_at": now},
        }
        result = await self._views.update_one({"_id": _view_id(story.id, viewer_id)}, change, upsert=True)
        return result.upserted_id is not None

    async def get_within(self, transaction: Transaction, story_id: str, viewer_id: str) -> StoryView | None:
        return await find_one(self._views, {"_id": _view_id(story_id, viewer_id)}, StoryView, session=transaction)

    async def vote_within(
        self, transaction: Transaction, story_id: str, viewer_id: str, sticker: int, option: int
    ) -> None:
        change = {"$set": {f"votes.{sticker}": option}}
        await self._views.update_one({"_id": _view_id(story_id, viewer_id)}, change, session=transaction)

    async def by_viewer(self, viewer_id: str, story_ids: Collection[str]) -> dict[str, StoryView]:
        query = {"_id": {"$in": [_view_id(story_id, viewer_id) for story_id in story_ids]}}
        return {view.story_id: view for view in await find_all(self._views, query, StoryView)} if story_ids else {}

    async def seen_live(self, viewer_id: str, now: datetime) -> set[str]:
        """From the index alone."""
        query = {"viewer_id": viewer_id, "live_until": {"$gt": now}}
        views = await find_documents(self._views, query, projection={"_id": 0, "story_id": 1}, hint="seen")
        return {view["story_id"] for view in views}

    async def counts(self, story_ids: Collection[str]) -> dict[str, int]:
        """Counted from the index, so that viewers of one story do not queue for its counter."""
        pipeline: list[Document] = [
            {"$match": {"story_id": {"$in": list(story_ids)}}},
            {"$group": {"_id": "$story_id", "count": {"$sum": 1}}},
        ]
        rows = await aggregate(self._views, pipeline, hint="of_story") if story_ids else []
        return {row["_id"]: row["count"] for row in rows}

    async def of_story(self, story_id: str, before: tuple[datetime, str] | None, limit: int) -> list[StoryView]:
        query = {"story_id": story_id, **(earlier_than("first_viewed_at", before, "viewer_id") if before else {})}
        order = [("first_viewed_at", -1), ("viewer_id", -1)]
        return await find_all(self._views, query, StoryView, hint="of_story", sort=order, limit=limit)

    async def some_by(self, viewer_id: str, limit: int) -> list[StoryView]:
        return await find_all(self._views, {"viewer_id": viewer_id}, StoryView, hint="seen", limit=limit)

    async def remove_within(self, transaction: Transaction, story_id: str, viewer_id: str) -> bool:
        return (
            await self._views.delete_one({"_id": _view_id(story_id, viewer_id)}, session=transaction)
        ).deleted_count == 1

    async def erase_some(self, story_id: str, limit: int) -> bool:
        """False once there are none."""
        if ids := await find_ids(self._views, {"story_id": story_id}, limit=limit):
            await delete_all(self._views, {"_id": {"$in": ids}})
        return bool(ids)
