"""`stories`."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

import msgspec

from storage.commands import find_all
from storage.media.records import MediaFacts
from storage.mongo import Document, Mongo, Transaction, earlier_than, to_document
from storage.posts.posts import Audience


class StickerRow(msgspec.Struct):
    type: Literal["poll", "text"]
    text: str  # a poll's question
    options: list[str]
    votes: list[int]
    x: float | None = None
    y: float | None = None


class StoryFacts(msgspec.Struct, gc=False, kw_only=True, omit_defaults=True):
    """What access and the tray need."""

    id: str = msgspec.field(name="_id")
    author_id: str
    audience: Audience
    created_at: datetime
    expires_at: datetime
    state: Literal["processing", "published", "deleted"]
    archived: bool = False
    highlight_ids: list[str] = []


class StoryRow(StoryFacts, kw_only=True):
    media_id: str
    media: MediaFacts | None = None
    stickers: list[StickerRow] = []
    mention_ids: list[str] = []
    erase_at: datetime | None = None


class StoryStore:
    def __init__(self, mongo: Mongo) -> None:
        self._stories = mongo.db.stories

    async def named(self, story_ids: Collection[str], transaction: Transaction | None = None) -> dict[str, StoryRow]:
        query = {"_id": {"$in": list(story_ids)}}
        found = await find_all(self._stories, query, StoryRow, session=transaction) if story_ids else []
        return {story.id: story for story in found}

    async def get(self, story_id: str, transaction: Transaction | None = None) -> StoryRow | None:
        return (await self.named([story_id], transaction)).get(story_id)

    async def put_within(self, transaction: Transaction, story: StoryRow) -> None:
        await self._stories.replace_one({"_id": story.id}, to_document(story), upsert=True, session=transaction)

    async def highlight_within(
        self, transaction: Transaction, story_ids: Collection[str], highlight_id: str, *, included: bool
    ) -> None:
        change = {"$addToSet" if included else "$pull": {"highlight_ids": highlight_id}}
        await self._stories.update_many({"_id": {"$in": list(story_ids)}}, change, session=transaction)

    async def live(self, author_ids: Collection[str], now: datetime, limit: int) -> list[StoryFacts]:
        """In no order."""
        query = {"author_id": {"$in": list(author_ids)}, "expires_at": {"$gt": now}, "state": "published"}
        fields = StoryFacts.__struct_encode_fields__
        return await find_all(self._stories, query, StoryFacts, hint="live", projection=fields, limit=limit)

    async def some_by(self, author_id: str, limit: int) -> list[StoryRow]:
        return await find_all(
            self._stories, {"author_id": author_id, "erase_at": None}, StoryRow, hint="live", limit=limit
        )

    async def archived(self, author_id: str, before: tuple[datetime, str] | None, limit: int) -> list[StoryRow]:
        query: Document = {"author_id": author_id, "archived": True}
        query |= earlier_than("created_at", before) if before else {}
        order = [("created_at", -1), ("_id", -1)]
        return await find_all(self._stories, query, StoryRow, hint="archive", sort=order, limit=limit)
