"""Loads what the policy needs, for a page at a time. Requests that arrive together share their commands."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from domain.core.cards import UserCard
from domain.core.settings import Settings
from domain.graph import policy
from domain.identity.cards import card_of, no_such_user
from storage.batching import Batcher
from storage.chat.members import MemberStore
from storage.explore.engagements import EngagementStore
from storage.graph.relationships import Pair, Relationship, RelationshipStore
from storage.identity.accounts import AccountStore, Person, Profile
from storage.posts.posts import PostFacts, PostRow, PostStore
from storage.stories.stories import StoryFacts, StoryStore


class ViewerRelations(NamedTuple):
    """Some people, and how they stand to some viewers, as of one request."""

    people: Mapping[str, Person]
    relationships: Mapping[Pair, Relationship]
    memberships: Mapping[Pair, bool]  # a viewer and a group, and whether it is welcome in their feed
    public_profiles: bool

    def relationship(self, viewer_id: str, user_id: str) -> Relationship:
        if viewer_id == policy.ANONYMOUS and user_id in self.people:
            return policy.visitor_relationship(self.people[user_id], public_profiles=self.public_profiles)
        return self.relationships.get((viewer_id, user_id)) or Relationship(viewer_id, user_id)

    def sees_post(self, viewer_id: str, post: PostFacts) -> bool:
        author, in_group = self.people.get(post.author_id), (viewer_id, post.group_id) in self.memberships
        return author is not None and policy.sees_post(
            post, author.visibility, self.relationship(viewer_id, author.id), in_group=in_group
        )

    def sees_story(self, viewer_id: str, story: StoryFacts, now: datetime) -> bool:
        author = self.people.get(story.author_id)
        return author is not None and policy.sees_story(
            story, author.visibility, self.relationship(viewer_id, author.id), now
        )

    def card(self, viewer_id: str, user_id: str) -> UserCard | None:
        """None across a block, and for a deleted account."""
        person, relationship = self.people.get(user_id), self.relationship(viewer_id, user_id)
        if person is None or person.deleted or relationship.barred:
            return None
        if policy.sees_profile(person.visibility, relationship):
            return card_of(person)
        return UserCard(person.id, person.username, person.username, None, False)


@dataclass
class Access:
    _settings: Settings
    _accounts: AccountStore
    _relationship_store: RelationshipStore
    _engagements: EngagementStore
    _posts: PostStore
    _stories: StoryStore
    _members: MemberStore

    def __post_init__(self) -> None:
        self._people = Batcher(self._accounts.people)
        self._relationships = Batcher(self._relationship_store.between)
        self._groups = Batcher(self._load_groups)
        self._dismissals = Batcher(self._engagements.dismissals)
        self.posts = Batcher(self._posts.named)
        self.facts = Batcher(self._posts.facts)
        self.stories = Batcher(self._stories.named)

    async def relations(self, pairs: Iterable[Pair], posts: Iterable[tuple[str, PostFacts]] = ()) -> ViewerRelations:
        """For each viewer and person, and for each viewer and post."""
        wanted, groups = set(pairs), set()
        for viewer_id, post in posts:
            wanted.add((viewer_id, post.author_id))
            if post.group_id and viewer_id:
                groups.add((viewer_id, post.group_id))
        people, relationships, memberships = await asyncio.gather(
            self._people.get({user_id for _, user_id in wanted}),
            self._relationships.get({pair for pair in wanted if pair[0] and pair[0] != pair[1]}),
            self._groups.get(groups),
        )
        return ViewerRelations(people, relationships, memberships, self._settings.public_profiles)

    async def relationships(self, viewer_id: str, user_ids: Iterable[str]) -> ViewerRelations:
        pairs = {(viewer_id, user_id) for user_id in user_ids}
        if viewer_id == policy.ANONYMOUS:  # whose ties follow from the people themselves
            return await self.relations(pairs)
        return ViewerRelations({}, await self._relationships.get(pairs), {}, self._settings.public_profiles)

    async def visible_among(self, viewer_id: str, post_ids: Collection[str]) -> set[str]:
        stored = await self.facts.get(post_ids)
        posts = [stored[id] for id in post_ids if id in stored]
        relations = await self.relations((), ((viewer_id, post) for post in posts))
        return {post.id for post in posts if relations.sees_post(viewer_id, post)}

    async def on_offer(self, viewer_id: str, post_ids: Collection[str]) -> dict[str, PostRow]:
        """In order, without those that the viewer is "not interested" in. The caller authorises."""
        asked = viewer_id, tuple(post_ids)
        stored, dismissals = await asyncio.gather(
            self.posts.get(post_ids), self._dismissals.get([asked] if viewer_id and post_ids else ())
        )
        dismissed = dismissals.get(asked, ())
        return {id: stored[id] for id in post_ids if id in stored and id not in dismissed}

    async def profile(self, viewer_id: str, user_id: str) -> tuple[Profile, Relationship]:
        """Across a block there is no such user."""
        profile, relations = await asyncio.gather(
            self._accounts.profile(user_id), self.relationships(viewer_id, [user_id])
        )
        if profile is None or profile.deleted or relations.relationship(viewer_id, user_id).barred:
            raise no_such_user()
        return profile, relations.relationship(viewer_id, user_id)

    async def _load_groups(self, wanted: set[Pair]) -> dict[Pair, bool]:
        # A change of members is projected before it is acknowledged, so these rows are exact.
        rows = await self._members.rows({user_id for user_id, _ in wanted}, {group_id for _, group_id in wanted})
        return {(row.user_id, row.chat_id): not row.is_unwelcome for row in rows if row.first_seq}
