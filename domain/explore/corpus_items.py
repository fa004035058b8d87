"""Turns stored posts into a corpus's items."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass

import numpy as np

from domain.core.batches import in_batches
from domain.core.settings import Settings
from domain.explore.corpus import Item
from storage.explore.vectors import VectorStore
from storage.posts.posts import Listing, PostStore

MAX_POSTS = 50_000  # of the newest public ones; those that people have engaged with come on top
_KINDS = {"text": "text", "photo": "picture", "carousel": "picture", "video": "video", "reel": "video"}
_IDS_PER_QUERY = 1000


@dataclass
class CorpusItems:
    _settings: Settings
    _posts: PostStore
    _vectors: VectorStore

    async def newest(self) -> AsyncIterator[list[Item]]:
        async for listings in self._posts.newest_listings(MAX_POSTS):
            yield await self.items(listings)

    async def named(self, post_ids: Collection[str]) -> list[Item]:
        return [
            item
            for some in in_batches(list(post_ids), _IDS_PER_QUERY)
            async for listings in self._posts.listings_named(some)
            for item in await self.items(listings)
        ]

    async def items(self, listings: list[Listing]) -> list[Item]:
        model, items = self._settings.text_model, []
        vectors = await self._vectors.named([each.id for each in listings], model) if model and listings else {}
        for each in listings:
            labels, stored = [topic[1:] for topic in each.topics if topic[0] == "#"], vectors.get(each.id)
            items.append(
                Item(
                    each.id,
                    each.author_id,
                    each.created_at.timestamp(),
                    labels or ([stored.keyword] if stored and stored.keyword else []),
                    _KINDS[each.post_type],
                    each.discoverable,
                    each.likes_hidden,
                    np.frombuffer(stored.vector, np.float16) if stored else None,
                )
            )
        return items
