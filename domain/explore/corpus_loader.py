"""Turns stored posts into a corpus's posts."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass

import numpy as np

from domain.core.batches import in_batches
from domain.core.settings import Settings
from domain.core.text.folding import fold
from domain.explore.corpus import CorpusPost
from storage.explore.vectors import PostVector, VectorStore
from storage.posts.posts import PostStore, PostSummary, hashtags_of

MAX_POSTS = 50_000  # of the newest public ones; those that people have engaged with come on top
_KINDS = {"text": "text", "photo": "picture", "carousel": "picture", "video": "video", "reel": "video"}
_IDS_PER_QUERY = 1000


def _corpus_post(post: PostSummary, text: PostVector | None) -> CorpusPost:
    labels = hashtags_of(post) or ({fold(text.keyword): text.keyword} if text and text.keyword else {})
    vector = np.frombuffer(text.vector, np.float16) if text else None
    created, kind = post.created_at.timestamp(), _KINDS[post.post_type]
    return CorpusPost(post.id, post.author_id, created, labels, kind, post.discoverable, post.likes_hidden, vector)


@dataclass
class CorpusLoader:
    _settings: Settings
    _posts: PostStore
    _vectors: VectorStore

    async def newest(self, limit: int = MAX_POSTS) -> AsyncIterator[list[CorpusPost]]:
        async for summaries in self._posts.newest_summaries(limit):
            yield await self.convert(summaries)

    async def named(self, post_ids: Collection[str]) -> list[CorpusPost]:
        return [
            post
            for some in in_batches(list(post_ids), _IDS_PER_QUERY)
            for post in await self.convert(await self._posts.summaries_named(some))
        ]

    async def convert(self, summaries: list[PostSummary]) -> list[CorpusPost]:
        model = self._settings.text_model
        vectors = await self._vectors.named([each.id for each in summaries], model) if model and summaries else {}
        return [_corpus_post(each, vectors.get(each.id)) for each in summaries]
