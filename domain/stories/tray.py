"""Whose stories one can watch, best first. It is worked out for each request."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

import msgspec

from domain.core import clock
from domain.core.cards import UserCard
from domain.core.context import RequestContext
from domain.core.limits import Limit
from domain.core.operations import Request, operation
from domain.core.paging import within_budget
from domain.explore.ranker import Ranker
from domain.graph.access import Access
from domain.graph.interactions import Interactions
from domain.identity.cards import card_of
from domain.stories import ranking
from domain.stories.presenter import is_visible
from storage.chat.chats import ChatStore
from storage.graph.affinities import Affinity, AffinityStore
from storage.graph.relationships import RelationshipStore
from storage.stories.stories import StoryFacts, StoryStore
from storage.stories.views import ViewStore

TRAY_READS = Limit("reads of the story tray", 120, 60)
MAX_AUTHORS = 1000
_MAX_STORIES = 20_000


class TrayItem(msgspec.Struct):
    user: UserCard
    has_unseen: bool
    latest_story_at: datetime
    story_count: int
    score: float
    prediction: float  # its term in the score


class OwnStories(msgspec.Struct):
    story_count: int
    latest_story_at: datetime | None


class Tray(msgspec.Struct):
    tray: list[TrayItem]
    own_story: OwnStories


@dataclass
class Trays:
    _chats: ChatStore
    _access: Access
    _interactions: Interactions
    _ranker: Ranker
    _relationships: RelationshipStore
    _stories: StoryStore
    _story_views: ViewStore
    _affinities: AffinityStore

    @operation("story.tray", "GET /stories/tray", limit=TRAY_READS)
    async def tray(self, ctx: RequestContext, request: Request) -> Tray:
        """List the followed, unmuted people who have live stories that one may see, closest and newest first."""
        user_id, now = ctx.user_id, clock.now()
        followed, _ = await asyncio.gather(
            self._relationships.others([user_id], "following"), self._interactions.flush()
        )
        by_author: dict[str, list[StoryFacts]] = {}
        for story in await self._stories.live([user_id, *(pair[1] for pair in followed)], now, _MAX_STORIES):
            by_author.setdefault(story.author_id, []).append(story)
        own = [story.created_at for story in by_author.pop(user_id, ())]
        return Tray(await self._ranked(user_id, by_author, now), OwnStories(len(own), max(own, default=None)))

    async def _ranked(self, user_id: str, by_author: dict[str, list[StoryFacts]], now: datetime) -> list[TrayItem]:
        relations, seen, affinities, message_days = await asyncio.gather(
            self._access.relations((user_id, author_id) for author_id in by_author),
            self._story_views.seen_live(user_id, now),
            self._affinities.towards(user_id, by_author),
            self._chats.recent_days(user_id, by_author),
        )
        relationships = {author_id: relations.relationship(user_id, author_id) for author_id in by_author}
        predictions = await self._ranker.predict_story_watching(user_id, relationships)
        items, today = [], now.toordinal()
        for author_id, stories in by_author.items():
            visible = [story for story in stories if is_visible(story, user_id, relations, now)]
            if (relationship := relationships[author_id]).muting or not visible:
                continue
            affinity, is_mutual = affinities.get(author_id) or Affinity(author_id), bool(relationship.friend)
            viewing, prediction = ranking.viewing(affinity.story_views, today), predictions[author_id]
            closeness = ranking.closeness(affinity, message_days.get(author_id, ()), is_mutual=is_mutual, today=today)
            latest_at = max(story.created_at for story in visible)
            has_unseen = any(story.id not in seen for story in visible)
            score = ranking.tray_score(viewing, closeness, prediction, latest_at, now, has_unseen=has_unseen)
            card = card_of(relations.people[author_id])
            items.append(TrayItem(card, has_unseen, latest_at, len(visible), score, prediction))
        items.sort(key=lambda item: (item.score, item.user.user_id), reverse=True)
        return within_budget(items[:MAX_AUTHORS])
