"""The jobs that give captions their vectors."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from domain.core import clock
from domain.core.jobs import Unfinished, job
from domain.core.lifecycle import worker_started
from domain.core.settings import Settings
from domain.explore.arrays import Floats
from domain.explore.corpus_loader import MAX_POSTS
from domain.posts.hooks import embed_posts, embedding_policy, post_purging
from storage.explore.vectors import PostVector, VectorStore
from storage.jobs import JobStore
from storage.posts.posts import PostStore, id_in
from storage.startup_error import StartupError

_POSTS_PER_STEP = 100

Reader = Callable[[Sequence[str]], list[tuple[Floats, str | None]]]


@job("post.embed_backlog", embedding_policy)
async def embed_backlog() -> None:
    """A worker with a text model has started."""


def _text_reader(name: str) -> Reader:
    try:
        from domain.explore.text_model import TextModel
    except ImportError:
        raise StartupError(
            'HUBBUB_TEXT_MODEL needs an extra: in the checkout, run pip install ".[embeddings]".'
        ) from None
    try:
        return TextModel(name).read
    except Exception as error:  # three libraries, each with errors of its own
        raise StartupError(
            f"HUBBUB_TEXT_MODEL {name!r} cannot be loaded: {str(error).strip().partition(chr(10))[0]}"
        ) from None


def _digest(caption: str) -> str:
    return hashlib.blake2s(caption.encode(), digest_size=8).hexdigest()


@dataclass
class Embeddings:
    _settings: Settings
    _job_store: JobStore
    _posts: PostStore
    _vectors: VectorStore

    def __post_init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "embedding")
        self._model_name = self._settings.text_model or ""
        if self._model_name and self._settings.worker:
            self._read = _text_reader(self._model_name)

    @worker_started.handler
    async def start(self) -> None:
        if self._model_name:
            await self._job_store.add([replace(embed_backlog(), id=embed_backlog.name)])

    @embed_posts.handler
    async def embed(self, *, post_ids: list[str]) -> Unfinished | None:
        """It runs again after any write, in case a caption was changed or erased meanwhile."""
        posts = await self._posts.named(post_ids)
        stored = await self._vectors.named(post_ids, self._model_name)
        captions = {post.id: post.caption for post in posts.values() if post.caption}
        stale = {
            id: text for id, text in captions.items() if id not in stored or stored[id].caption_digest != _digest(text)
        }
        for post_id in stored.keys() - captions:
            await self._vectors.erase(post_id)
        if stale:
            read = await asyncio.get_running_loop().run_in_executor(self._thread, self._read, list(stale.values()))
            await self._vectors.put(
                [
                    PostVector(id, self._model_name, _digest(text), vector.astype(np.float16).tobytes(), keyword)
                    for (id, text), (vector, keyword) in zip(stale.items(), read, strict=True)
                ]
            )
        if changed := stale.keys() | (stored.keys() - captions):
            await self._posts.mark_changed(changed, clock.now())
        return Unfinished() if stale else None

    @post_purging.handler
    async def erase(self, post_id: str) -> None:
        await self._vectors.erase(post_id)

    @embed_backlog.handler
    async def embed_older(self, *, before: str | None = None, done: int = 0) -> Unfinished | None:
        """The newest public posts, from before there was a model."""
        keys = await self._posts.public(before, _POSTS_PER_STEP)
        while await self.embed(post_ids=list(map(id_in, keys))):
            pass
        done += len(keys)
        return Unfinished(before=keys[-1], done=done) if len(keys) == _POSTS_PER_STEP and done < MAX_POSTS else None
