"""Friend requests, and the private lists of muted people and close friends. Friends follow each other."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import operation
from domain.graph import transitions, wire
from domain.graph.follows import FOLLOWS, ActOnUser, relationship_of, someone_else
from domain.graph.relationships import Relationships
from domain.identity.cards import no_such_user
from domain.identity.users import UserRef
from storage.graph.relationships import Relationship
from storage.identity.accounts import Profile


def _require_request(relationship: Relationship) -> None:
    if not relationship.invited:
        raise ApiError("not_found", "This person has no pending friend request to you.", "user_id")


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
        return await self._act(
            ctx, request, "befriend", lambda relationship, now: setattr(relationship, "inviting", None)
        )

    @operation("friend_request.accept", "PUT /users/me/friend-requests/{user_id}/accept")
    async def accept(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Accept a friend request: each then follows the other."""

        def act(relationship: Relationship, now: datetime) -> None:
            _require_request(relationship)
            transitions.befriend(relationship, now)

        return await self._act(ctx, request, "befriend", act)

    @operation("friend_request.reject", "DELETE /users/me/friend-requests/{user_id}")
    async def reject(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Reject a friend request. They are not told."""

        def act(relationship: Relationship, now: datetime) -> None:
            _require_request(relationship)
            relationship.invited = None

        return await self._act(ctx, request, "befriend", act)

    @operation("user.mute", "PUT /users/{user_id}/mute")
    async def mute(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Keep someone's posts out of one's feeds, and them out of one's suggestions. They are not told."""
        return await self._act(
            ctx, request, "mute", lambda relationship, now: setattr(relationship, "muting", relationship.muting or now)
        )

    @operation("user.unmute", "DELETE /users/{user_id}/mute")
    async def unmute(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Stop muting someone."""
        other_id = someone_else(ctx, request.user_id, "mute")
        before, after = await self._relationships.change(
            ctx.user_id, other_id, lambda relationship, *_: setattr(relationship, "muting", None)
        )
        if after.barred and not before.muting:
            raise no_such_user()
        return relationship_of(
            replace(after, blocked=None)
        )  # a mute outlasts a block, of which only the blocker is told

    @operation("close_friend.add", "PUT /users/me/close-friends/{user_id}")
    async def add_close(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Put someone on one's private list of close friends, which is an audience for posts."""
        return await self._act(
            ctx, request, "list", lambda relationship, now: setattr(relationship, "close", relationship.close or now)
        )

    @operation("close_friend.remove", "DELETE /users/me/close-friends/{user_id}")
    async def remove_close(self, ctx: RequestContext, request: UserRef) -> wire.Relationship:
        """Take someone off one's list of close friends."""
        return await self._act(ctx, request, "list", lambda relationship, now: setattr(relationship, "close", None))

    async def _act(
        self, ctx: RequestContext, request: UserRef, verb: str, act: Callable[[Relationship, datetime], None]
    ) -> wire.Relationship:
        def unless_barred(relationship: Relationship, other: Profile, now: datetime) -> None:
            if relationship.barred:
                raise no_such_user()
            act(relationship, now)

        change = await self._relationships.change(ctx.user_id, someone_else(ctx, request.user_id, verb), unless_barred)
        return relationship_of(change.after)
