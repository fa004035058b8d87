"""Following, and asking to."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal

import msgspec

from domain.core import metrics
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Empty, Id, Key, operation
from domain.graph import policy, transitions, wire
from domain.graph.access import Access
from domain.graph.relationships import Relationships
from domain.identity.cards import no_such_user
from domain.identity.users import UserRef
from storage.graph.relationships import Relationship
from storage.identity.accounts import Profile

FOLLOWS = Limit("follows and friend requests", 200, 3600)


class ActOnUser(UserRef, kw_only=True):
    idempotency_key: Key | None = None  # taken, and not needed: repeating the action changes nothing


class Follow(msgspec.Struct):
    follower_id: str
    following_id: str
    status: Literal["active", "pending"]
    created_at: datetime


class FollowResult(msgspec.Struct):
    status: Literal["followed", "pending", "blocked", "already_following"]
    follow: Follow | None


def someone_else(ctx: RequestContext, user_id: Id, action: str) -> str:
    if ctx.resolve(user_id) == ctx.user_id:
        raise ApiError("invalid", f"Cannot {action} yourself", "user_id")
    return user_id


def _follow_of(side: Relationship) -> Follow | None:
    since = side.following or side.requesting
    return Follow(side.user_id, side.other_id, "active" if side.following else "pending", since) if since else None


def _answer_request(approves: bool, side: Relationship, now: datetime, other: Profile) -> None:
    if not side.requested:
        raise ApiError("not_found", "This person has no pending request to follow you.", "user_id")
    side.requested = None
    if approves:
        side.follower = now


@dataclass
class Follows:
    _relationships: Relationships
    _access: Access

    @operation("user.follow", "POST /users/{user_id}/follow", limit=FOLLOWS, unversioned=True)
    async def follow(self, ctx: RequestContext, request: ActOnUser) -> FollowResult:
        """Follow someone, or ask to if their account is not public or wants approval."""

        def act(side: Relationship, now: datetime, other: Profile) -> None:
            transitions.follow(side, now, needs_approval=policy.needs_approval(other))

        before, after = await self._relationships.change(ctx.user_id, someone_else(ctx, request.user_id, "follow"), act)
        result = FollowResult("blocked" if after.barred else "pending", _follow_of(after))
        if after.following:
            result.status = "already_following" if before.following else "followed"
        metrics.FOLLOW_OPERATIONS.labels("follow", result.status).inc()
        return result

    @operation("user.unfollow", "DELETE /users/{user_id}/follow", unversioned=True)
    async def unfollow(self, ctx: RequestContext, request: UserRef) -> Empty:
        """Stop following someone, or take back the request to."""
        other_id = someone_else(ctx, request.user_id, "unfollow")
        before, after = await self._relationships.change(
            ctx.user_id, other_id, lambda side, *_: transitions.end(side, "following", "requesting")
        )
        metrics.FOLLOW_OPERATIONS.labels("unfollow", "not_following" if before == after else "unfollowed").inc()
        return Empty()

    @operation("follow_request.approve", "PUT /users/me/follow-requests/{user_id}/approve", unversioned=True)
    async def approve(self, ctx: RequestContext, request: UserRef) -> Follow:
        """Approve someone's request to follow."""
        _, after = await self._relationships.change(ctx.user_id, request.user_id, partial(_answer_request, True))
        metrics.FOLLOW_OPERATIONS.labels("approve", "followed").inc()
        follow = _follow_of(after.mirrored())
        assert follow is not None
        return follow

    @operation("follow_request.reject", "DELETE /users/me/follow-requests/{user_id}", unversioned=True)
    async def reject(self, ctx: RequestContext, request: UserRef) -> Empty:
        """Reject someone's request to follow. They are not told, and may ask again."""
        await self._relationships.change(ctx.user_id, request.user_id, partial(_answer_request, False))
        metrics.FOLLOW_OPERATIONS.labels("reject", "rejected").inc()
        return Empty()

    @operation("follower.remove", "DELETE /users/me/followers/{user_id}")
    async def remove_follower(self, ctx: RequestContext, request: UserRef) -> Empty:
        """Make someone stop following, and take back any friend request to them. They are not told."""
        other_id = someone_else(ctx, request.user_id, "remove")
        await self._relationships.change(ctx.user_id, other_id, lambda side, *_: transitions.remove_follower(side))
        return Empty()

    @operation("user.relationship", "GET /users/{user_id}/relationship", access="anyone", unversioned=True)
    async def relationship(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Say how one stands to someone. Only the one who blocked is told `blocked`."""
        user_id = ctx.resolve(request.user_id)
        relations = await self._access.relations([(ctx.viewer_id, user_id)])
        relationship = relations.relationship(ctx.viewer_id, user_id)
        metrics.RELATIONSHIP_CHECKS.inc()
        if user_id not in relations.people or (relationship.blocked and not relationship.blocking):
            raise no_such_user()
        return wire.relationship_of(relationship)
