"""Lists of people."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import Id, operation
from domain.core.paging import Cursors, Page, PageRequest, TimeAndId
from domain.graph import policy
from domain.graph.access import Access
from domain.graph.profiles import as_others_see
from domain.identity.users import User
from storage.graph.relationships import Relationship, RelationshipList, RelationshipStore
from storage.identity.accounts import AccountStore

_STEPS_FOR_MUTUALS = 100, 900  # followers that a page looks at: the first, and more unless those fill it


class ListOfUser(PageRequest, kw_only=True):
    user_id: Id


class ListRequests(PageRequest, kw_only=True):
    direction: Literal["incoming", "outgoing"] = "incoming"


class ListedUser(User, kw_only=True):
    since: datetime | UnsetType = UNSET
    reason: str | UnsetType | None = UNSET  # of one's own block


class PeoplePage(Page, kw_only=True):
    users: list[ListedUser]


@dataclass
class People:
    _accounts: AccountStore
    _access: Access

    async def seen_by(self, viewer_id: str, user_ids: Sequence[str], *, as_stranger: bool = False) -> list[ListedUser]:
        """In order, and without those across a block."""
        profiles, relations = await asyncio.gather(
            self._accounts.profiles(user_ids), self._access.relationships(viewer_id, user_ids)
        )
        by_id, today = {profile.id: profile for profile in profiles}, clock.now().date()
        side_of = Relationship if as_stranger else relations.relationship
        sides = (side_of(viewer_id, id) for id in user_ids if id in by_id)
        return [
            ListedUser(**asdict(as_others_see(by_id[side.other_id], side, today))) for side in sides if not side.barred
        ]


@dataclass
class RelationshipLists:
    _people: People
    _access: Access
    _cursors: Cursors
    _accounts: AccountStore
    _relationships: RelationshipStore

    @operation("follower.list", "GET /users/{user_id}/followers", access="anyone", unversioned=True)
    async def followers(self, ctx: RequestContext, request: ListOfUser) -> PeoplePage:
        """List who follows someone, latest first."""
        return await self._page(ctx, await self._owner(ctx, request, "follower"), "follower", request)

    @operation("following.list", "GET /users/{user_id}/following", access="anyone", unversioned=True)
    async def following(self, ctx: RequestContext, request: ListOfUser) -> PeoplePage:
        """List whom someone follows, latest first."""
        return await self._page(ctx, await self._owner(ctx, request, "following"), "following", request)

    @operation("friend.list", "GET /users/{user_id}/friends", access="anyone")
    async def friends(self, ctx: RequestContext, request: ListOfUser) -> PeoplePage:
        """List someone's friends, if one may see both of their other lists."""
        return await self._page(ctx, await self._owner(ctx, request, "friend"), "friend", request)

    @operation("follow_request.list", "GET /users/me/follow-requests", unversioned=True)
    async def follow_requests(self, ctx: RequestContext, request: ListRequests) -> PeoplePage:
        """List who is asking to follow oneself, or with `outgoing` whom one has asked."""
        is_incoming = request.direction == "incoming"
        return await self._page(ctx, ctx.user_id, "requested" if is_incoming else "requesting", request)

    @operation("friend_request.list", "GET /users/me/friend-requests")
    async def friend_requests(self, ctx: RequestContext, request: ListRequests) -> PeoplePage:
        """List who is asking to be friends, or with `outgoing` whom one has asked."""
        return await self._page(ctx, ctx.user_id, "invited" if request.direction == "incoming" else "inviting", request)

    @operation("muted.list", "GET /users/me/muted")
    async def muted(self, ctx: RequestContext, request: PageRequest) -> PeoplePage:
        """List whom one has muted."""
        return await self._page(ctx, ctx.user_id, "muting", request)

    @operation("close_friend.list", "GET /users/me/close-friends")
    async def close_friends(self, ctx: RequestContext, request: PageRequest) -> PeoplePage:
        """List one's close friends."""
        return await self._page(ctx, ctx.user_id, "close", request)

    @operation("blocked.list", "GET /users/me/blocked", unversioned=True)
    async def blocked(self, ctx: RequestContext, request: PageRequest) -> PeoplePage:
        """List whom one has blocked, as a stranger would see them, with one's reasons."""
        return await self._page(ctx, ctx.user_id, "blocking", request)

    @operation("user.mutual.list", "GET /users/mutual/{user_id}", unversioned=True)
    async def mutual(self, ctx: RequestContext, request: ListOfUser) -> PeoplePage:
        """List the people who follow both oneself and someone whose followers one may see."""
        other_id, scope = await self._owner(ctx, request, "follower"), f"mutual {ctx.user_id} {request.user_id}"
        position = self._cursors.read(scope, request.cursor, tuple[str, datetime, str])
        if position is None:  # the shorter list is walked
            profiles = await self._accounts.profiles([ctx.user_id, other_id])
        walked_id = position[0] if position else min(profiles, key=lambda profile: profile.followers_count).id
        checked_id = other_id if walked_id == ctx.user_id else ctx.user_id
        shared: list[Relationship] = []
        before = position and position[1:]
        for step in _STEPS_FOR_MUTUALS:
            walked = await self._relationships.page(walked_id, "follower", before, step)
            relations = await self._access.relationships(checked_id, [side.other_id for side in walked])
            shared += [side for side in walked if relations.relationship(checked_id, side.other_id).follower]
            before = (walked[-1].follower, walked[-1].other_id) if len(walked) == step else None
            if before is None or len(shared) > request.limit:
                break
        page = shared[: request.limit]
        if len(shared) > len(page):
            before = page[-1].follower, page[-1].other_id
        users = await self._people.seen_by(ctx.user_id, [side.other_id for side in page])
        return PeoplePage(users=users, **self._cursors.page(scope, before and (walked_id, *before)))

    async def _owner(
        self, ctx: RequestContext, request: ListOfUser, which: Literal["follower", "following", "friend"]
    ) -> str:
        owner, relationship = await self._access.profile(ctx.viewer_id, ctx.resolve(request.user_id))
        if not policy.sees_list(owner, which, relationship):
            raise ApiError("forbidden", "This person does not show you this list.", "user_id")
        return owner.id

    async def _page(
        self, ctx: RequestContext, owner_id: str, which: RelationshipList, request: PageRequest
    ) -> PeoplePage:
        pager = self._cursors.open(f"{which} {ctx.viewer_id} {owner_id}", request, TimeAndId)
        found = await self._relationships.page(owner_id, which, pager.start, pager.wanted)
        sides = {side.other_id: side for side in pager.take(found, lambda side: (getattr(side, which), side.other_id))}
        users = await self._people.seen_by(ctx.viewer_id, list(sides), as_stranger=which == "blocking")
        for user in users:
            user.since = getattr(sides[user.user_id], which)
            user.reason = sides[user.user_id].block_reason if which == "blocking" else UNSET
        return PeoplePage(users=users, **pager.fields())
