"""Friend requests, and the private lists of muted people and close friends. Friends follow each other."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import operation
from domain.graph import transitions, wire
from domain.graph.follows import FOLLOWS, ActOnUser, someone_else
from domain.graph.relationships import Relationships
from domain.identity.cards import no_such_user
from domain.identity.users import UserRef
from storage.graph.relationships import Relationship
from storage.identity.accounts import Profile


def _answer_request(accepts: bool, side: Relationship, now: datetime) -> None:
    if not side.invited:
        raise ApiError("not_found", "This person has no pending friend request to you.", "user_id")
    side.invited = None
    if accepts:
        transitions.begin(side, now, "following", "follower")


@dataclass
class Friends:
    _relationships: Relationships

    @operation("friend_request.send", "POST /users/{user_id}/friend-request", limit=FOLLOWS)
    async def send(self, ctx: RequestContext, request: ActOnUser) -> wire.Relationship:
        """Ask to be friends. If they have asked too, that is accepted."""
        return await self._act(ctx, request, "befriend", transitions.invite)

    @operation("friend_request.cancel", "DELETE /users/{user_id}/friend-request")
    async def cancel(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Take back one's friend request. To end a friendship, unfollow."""
        return await self._act(ctx, request, "befriend", lambda side, *_: transitions.end(side, "inviting"))

    @operation("friend_request.accept", "PUT /users/me/friend-requests/{user_id}/accept")
    async def accept(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Accept a friend request: each then follows the other."""
        return await self._act(ctx, request, "befriend", partial(_answer_request, True))

    @operation("friend_request.reject", "DELETE /users/me/friend-requests/{user_id}")
    async def reject(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Reject a friend request. They are not told."""
        return await self._act(ctx, request, "befriend", partial(_answer_request, False))

    @operation("user.mute", "PUT /users/{user_id}/mute")
    async def mute(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Keep someone's posts out of one's feeds, and them out of one's suggestions. They are not told."""
        return await self._act(ctx, request, "mute", lambda side, now: transitions.begin(side, now, "muting"))

    @operation("user.unmute", "DELETE /users/{user_id}/mute")
    async def unmute(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Stop muting someone."""
        other_id = someone_else(ctx, request.user_id, "mute")
        before, after = await self._relationships.change(
            ctx.user_id, other_id, lambda side, *_: transitions.end(side, "muting")
        )
        if after.barred and not before.muting:
            raise no_such_user()
        # A mute outlasts a block, of which only the blocker is told.
        return wire.relationship_of(replace(after, blocked=None))

    @operation("close_friend.add", "PUT /users/me/close-friends/{user_id}")
    async def add_close(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Put someone on one's private list of close friends, which is an audience for posts."""
        return await self._act(ctx, request, "list", lambda side, now: transitions.begin(side, now, "close"))

    @operation("close_friend.remove", "DELETE /users/me/close-friends/{user_id}")
    async def remove_close(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Take someone off one's list of close friends."""
        return await self._act(ctx, request, "list", lambda side, *_: transitions.end(side, "close"))

    async def _act(
        self, ctx: RequestContext, request: UserRef, verb: str, act: Callable[[Relationship, datetime], None]
    ) -> wire.Relationship:
        def unless_barred(side: Relationship, now: datetime, other: Profile) -> None:
            if side.barred:
                raise no_such_user()
            act(side, now)

        change = await self._relationships.change(ctx.user_id, someone_else(ctx, request.user_id, verb), unless_barred)
        return wire.relationship_of(change.after)
