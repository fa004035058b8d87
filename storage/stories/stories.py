"""`stories`."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

import msgspec

from storage.commands import find_all, find_newest
from storage.media.records import MediaFacts
from storage.mongo import Mongo, Transaction
from storage.posts.posts import Audience
from storage.rows import RowStore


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


class StoryStore(RowStore[StoryRow]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.stories, StoryRow)

    async def highlight_within(
        self, transaction: Transaction, story_ids: Collection[str], highlight_id: str, *, included: bool
    ) -> None:
        change = {"$addToSet" if included else "$pull": {"highlight_ids": highlight_id}}
        await self._rows.update_many({"_id": {"$in": list(story_ids)}}, change, session=transaction)

    async def live(self, author_ids: Collection[str], now: datetime, limit: int) -> list[StoryFacts]:
        """In no order."""
        query = {"author_id": {"$in": list(author_ids)}, "expires_at": {"$gt": now}, "state": "published"}
        fields = StoryFacts.__struct_encode_fields__
        return await find_all(self._rows, query, StoryFacts, hint="live", projection=fields, limit=limit)

    async def some_by(self, author_id: str, limit: int) -> list[StoryRow]:
        query = {"author_id": author_id, "erase_at": None}
        return await find_all(self._rows, query, StoryRow, hint="live", limit=limit)

    async def archived(self, author_id: str, before: tuple[datetime, str] | None, limit: int) -> list[StoryRow]:
        query = {"author_id": author_id, "archived": True}
        return await find_newest(self._rows, query, StoryRow, before, hint="archive", limit=limit)
