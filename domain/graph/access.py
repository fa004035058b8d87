"""Loads what the policy needs, for a page at a time. Requests that arrive together share their commands."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from domain.core.cards import UserCard
from domain.core.errors import ApiError
from domain.core.settings import Settings
from domain.graph import policy
from domain.identity.cards import card_of, no_such_user
from storage.batching import Batcher
from storage.graph.relationships import Pair, Relationship, RelationshipStore
from storage.identity.accounts import AccountStore, Person, Profile


@dataclass
class ViewerRelations:
    """Some people, and their relationships with some viewers, as of one request."""

    people: Mapping[str, Person]
    relationships: Mapping[Pair, Relationship]
    public_profiles: bool

    def relationship(self, viewer_id: str, user_id: str) -> Relationship:
        if viewer_id == policy.ANONYMOUS and user_id in self.people:
            return policy.visitor_relationship(self.people[user_id], public_profiles=self.public_profiles)
        return self.relationships.get((viewer_id, user_id)) or Relationship(viewer_id, user_id)

    def card(self, viewer_id: str, user_id: str) -> UserCard | None:
        """None across a block, and for a deleted account."""
        person, relationship = self.people.get(user_id), self.relationship(viewer_id, user_id)
        if person is None or person.deleted or relationship.barred:
            return None
        if policy.sees_profile(person.visibility, relationship):
            return card_of(person)
        return UserCard(person.id, person.username, person.username, None, False)

    def cards(self, viewer_id: str, user_ids: Iterable[str]) -> list[UserCard]:
        return [card for user_id in user_ids if (card := self.card(viewer_id, user_id))]


@dataclass
class Access:
    _settings: Settings
    _accounts: AccountStore
    _relationship_store: RelationshipStore

    def __post_init__(self) -> None:
        self._people = Batcher(self._accounts.people)
        self._relationships = Batcher(self._relationship_store.between)

    async def relations(
        self, pairs: Iterable[Pair], known: Mapping[Pair, Relationship] | None = None
    ) -> ViewerRelations:
        """For each viewer and person. `known` is for a request that has read all the relationships that count."""
        wanted = set(pairs)
        reading = self._people.get({user_id for _, user_id in wanted})
        if known is not None:
            return ViewerRelations(await reading, known, self._settings.public_profiles)
        people, relationships = await asyncio.gather(
            reading, self._relationships.get({pair for pair in wanted if pair[0] and pair[0] != pair[1]})
        )
        return ViewerRelations(people, relationships, self._settings.public_profiles)

    async def relationships(self, viewer_id: str, user_ids: Iterable[str]) -> ViewerRelations:
        """Without the people, for a caller that has them."""
        pairs = {(viewer_id, user_id) for user_id in user_ids}
        if viewer_id == policy.ANONYMOUS:  # whose relationships follow from the people themselves
            return await self.relations(pairs)
        return ViewerRelations({}, await self._relationships.get(pairs), self._settings.public_profiles)

    async def profile(self, viewer_id: str, user_id: str) -> tuple[Profile, Relationship]:
        """Across a block there is no such user."""
        profile, relations = await asyncio.gather(
            self._accounts.profile(user_id), self.relationships(viewer_id, [user_id])
        )
        if profile is None or profile.deleted or relations.relationship(viewer_id, user_id).barred:
            raise no_such_user()
        return profile, relations.relationship(viewer_id, user_id)

    async def author(self, viewer_id: str, user_id: str, content: str) -> tuple[Profile, Relationship]:
        """For a list of their `content`, which their account's level must let the viewer see."""
        author, relationship = await self.profile(viewer_id, user_id)
        if not policy.sees_posts(author.visibility, relationship):
            raise ApiError("forbidden", f"This account does not show you its {content}.", "user_id")
        return author, relationship

    async def require_users(self, viewer_id: str, user_ids: Collection[str], field: str) -> None:
        """Each must exist, and not be across a block."""
        relations = await self.relations((viewer_id, user_id) for user_id in user_ids)
        if not all(relations.card(viewer_id, user_id) for user_id in user_ids):
            raise no_such_user(field)
