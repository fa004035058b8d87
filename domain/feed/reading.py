"""One request for a feed page: what it has read so far, and how it scores candidates."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from domain.core import clock
from domain.core.custom import matches
from domain.core.paging import PAGE_BYTES, within_budget
from domain.explore.ranker import Ranker, Reader
from domain.explore.scoring import PostScore
from domain.feed import ranking
from domain.feed.presenter import FeedPost, FeedPresenter, Shown
from domain.feed.ranking import Scored
from domain.graph.access import Access, ViewerRelations
from domain.posts.access import PostAccess, PostRelations

# Up to this many candidates are loaded whole at once. More are scored by their facts, and only a page is loaded.
MAX_LOADED_WHOLE = 60


@dataclass
class FeedSources:
    presenter: FeedPresenter
    access: PostAccess
    graph: Access
    ranker: Ranker


class Reading:
    """Scores by the default formula."""

    def __init__(self, sources: FeedSources, user_id: str, having: list[int]) -> None:
        self._sources, self.user_id = sources, user_id
        self.having = having  # filter keys
        self._shown: dict[str, Shown | None] = {}

    async def fetch(self, post_ids: Collection[str]) -> None:
        if missing := set(post_ids).difference(self._shown):
            self._shown |= await self._sources.presenter.show(self.user_id, missing)

    def shown(self, post_ids: Iterable[str]) -> Iterator[Shown]:
        """Of those that have been fetched: in order, those that have a place in the feed."""
        return filter(None, map(self._shown.__getitem__, post_ids))

    async def posts(self, post_ids: Collection[str]) -> list[FeedPost]:
        await self.fetch(post_ids)
        posts = [each.post for each in self.shown(post_ids)]
        return [post for post in posts if matches(self.having, post.custom, post.kind)] if self.having else posts

    async def scores(self, post_ids: Collection[str]) -> list[Scored]:
        if len(post_ids) > MAX_LOADED_WHOLE:
            return (await self._scores_by_facts(post_ids))[0]
        await self.fetch(post_ids)
        return [each.scored for each in self.shown(post_ids)]

    async def _scores_by_facts(self, post_ids: Collection[str]) -> tuple[list[Scored], PostRelations]:
        access = self._sources.access
        posts = await access.undismissed(access.facts, self.user_id, post_ids)
        relations, now = await access.relations([self.user_id], posts), clock.now()
        return [each for post in posts if (each := ranking.scored_for(post, self.user_id, relations, now))], relations

    def fitting(self, posts: list[FeedPost]) -> list[FeedPost]:
        """Those within a page's budget. Most pages are so far below it that they need not be encoded to tell."""
        return posts if sum(map(len, self._contents(posts))) < PAGE_BYTES / 2 else within_budget(posts)

    def etag(self, posts: Iterable[FeedPost], cursor: str | None) -> str:
        """Weak, because scores drift with the clock."""
        digest = hashlib.sha256(b"".join([(cursor or "").encode(), *self._contents(posts)]))
        return f'W/"{digest.hexdigest()[:24]}"'

    def _contents(self, posts: Iterable[FeedPost]) -> list[bytes]:
        return [shown.content for post in posts if (shown := self._shown[post.post_id])]


class PredictedReading(Reading):
    """Scores by Explore's model."""

    def __init__(self, sources: FeedSources, user_id: str, having: list[int]) -> None:
        super().__init__(sources, user_id, having)
        self._reader: Reader | None = None
        self._predicted: dict[str, PostScore] = {}

    async def posts(self, post_ids: Collection[str]) -> list[FeedPost]:
        posts, predicted = await super().posts(post_ids), self._predicted
        if authors := {post.post_id: post.user.user_id for post in posts if post.post_id not in predicted}:
            await self._predict(authors, await self._sources.graph.relationships(self.user_id, authors.values()))
        return [replace(post, score=own.score, why=own.why) for post in posts if (own := predicted.get(post.post_id))]

    async def scores(self, post_ids: Collection[str]) -> list[Scored]:
        scored, relations = await self._scores_by_facts(post_ids)
        await self._predict({each.post.id: each.post.author_id for each in scored}, relations)
        return [replace(each, score=own.score) for each in scored if (own := self._predicted.get(each.post.id))]

    async def _predict(self, authors: dict[str, str], relations: ViewerRelations) -> None:
        """`authors` has each post's, by the post's id."""
        self._reader = self._reader or await self._sources.ranker.reader(self.user_id)
        relationships = {id: relations.relationship(self.user_id, id) for id in authors.values()}
        self._predicted |= await self._reader.score(list(authors), relationships, boosted=True)
