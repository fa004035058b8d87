"""The jobs that give captions their vectors."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from domain.core import clock
from domain.core.jobs import Unfinished
from domain.explore.corpus import Floats
from domain.explore.corpus_items import MAX_POSTS
from storage.explore.vectors import PostVector
from storage.posts.posts import id_in
from storage.social_stores import SocialStores

EMBED_BACKLOG = "post.embed_backlog"
_POSTS_PER_STEP = 100

Reader = Callable[[Sequence[str]], list[tuple[Floats, str | None]]]


def _digest(caption: str) -> str:
    return hashlib.blake2s(caption.encode(), digest_size=8).hexdigest()


class Embeddings:
    def __init__(self, stores: SocialStores, model_name: str, read: Reader) -> None:
        self._stores = stores
        self._model_name = model_name
        self._read = read
        self._thread = ThreadPoolExecutor(1, "embedding")

    async def embed(self, payload: dict[str, Any]) -> Unfinished | None:
        """It runs again after any write, in case a caption was changed or erased meanwhile."""
        posts = await self._stores.posts.named(payload["post_ids"])
        stored = await self._stores.vectors.named(payload["post_ids"], self._model_name)
        captions = {post.id: post.caption for post in posts.values() if post.caption}
        stale = {
            id: text for id, text in captions.items() if id not in stored or stored[id].caption_digest != _digest(text)
        }
        for post_id in stored.keys() - captions:
            await self._stores.vectors.erase(post_id)
        if stale:
            read = await asyncio.get_running_loop().run_in_executor(self._thread, self._read, list(stale.values()))
            await self._stores.vectors.put(
                [
                    PostVector(id, self._model_name, _digest(text), vector.astype(np.float16).tobytes(), keyword)
                    for (id, text), (vector, keyword) in zip(stale.items(), read, strict=True)
                ]
            )
        if changed := stale.keys() | (stored.keys() - captions):
            await self._stores.posts.note_filed(changed, clock.now())
        return Unfinished(payload) if stale else None

    async def embed_backlog(self, payload: dict[str, Any]) -> Unfinished | None:
        """The newest public posts, from before there was a model."""
        keys = await self._stores.posts.public(payload.get("before"), _POSTS_PER_STEP)
        while await self.embed({"post_ids": list(map(id_in, keys))}):
            pass
        done = payload.get("done", 0) + len(keys)
        return (
            Unfinished({"before": keys[-1], "done": done})
            if len(keys) == _POSTS_PER_STEP and done < MAX_POSTS
            else None
        )
