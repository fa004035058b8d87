"""Invite links: codes that let whoever holds one join a group."""

import asyncio
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

import msgspec
from msgspec import Meta

from domain.chat import permissions
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.members import Members
from domain.chat.wire import Chat, ChatRef
from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Creation, Empty, Id, Request, operation
from domain.core.paging import Cursors, Page, PageRequest
from storage.batching import Batcher, batched
from storage.chat.invites import Invite, InviteStore
from storage.chat.members import MemberStore
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore

INVITES = Limit("uses of invite links", 1000, 3600)
_DAY = 86400


class CreateInvite(Creation, kw_only=True):
    chat_id: Id
    expires_in_seconds: Annotated[int, Meta(ge=1, le=365 * _DAY)] = 7 * _DAY


class ListInvites(PageRequest, kw_only=True):
    chat_id: Id


class InviteRef(ChatRef, kw_only=True):
    invite_id: Id


class InviteCode(Request):
    code: Id


class JoinByInvite(Creation, kw_only=True):
    code: Id


class InviteLink(msgspec.Struct):
    invite_id: str
    chat_id: str
    code: str
    creator_id: str
    created_at: datetime
    expires_at: datetime


class InvitePage(Page, kw_only=True):
    invites: list[InviteLink]


class InvitePreview(msgspec.Struct):
    chat_id: str
    title: str | None
    member_count: int
    expires_at: datetime


def _link(invite: Invite) -> InviteLink:
    return InviteLink(invite.id, invite.chat_id, invite.code, invite.creator_id, invite.created_at, invite.expires_at)


def _no_such_invite() -> ApiError:
    return ApiError("not_found", "This invite is unknown, expired or revoked.", "code")


def _is_backed(invite: Invite, state: ChatState) -> bool:
    """A link lasts only while its creator stays an admin. Being made one again does not bring it back."""
    creator_id = invite.creator_id
    return permissions.allows(state, creator_id, "manage_invites") and state.members[creator_id].role_seq <= invite.seq


@dataclass
class Invites:
    _members: Members
    _invites: InviteStore
    _cursors: Cursors
    _log: ChatLog
    _relationships: RelationshipStore
    _accounts: AccountStore
    _member_store: MemberStore

    def __post_init__(self) -> None:
        self._active = Batcher(self._accounts.active_among)
        self._between = batched(self._relationships.between)

    @operation(
        "chat.invite.create", "POST /chats/{chat_id}/invites", status=201, limit=INVITES, form_of="chat.member.add"
    )
    async def create(self, ctx: RequestContext, request: CreateInvite) -> InviteLink:
        """Make an invite code for a group, as its admin. It works while its creator remains an admin."""
        state = await self._as_admin(ctx, request.chat_id)
        now, code = clock.now(), secrets.token_hex(16)
        expires_at = now + timedelta(seconds=request.expires_in_seconds)
        invite = Invite(ctx.new_id, request.chat_id, code, ctx.user_id, now, expires_at, state.head.seq)
        return _link(await self._invites.add(invite))

    @operation("chat.invite.list", "GET /chats/{chat_id}/invites")
    async def list_invites(self, ctx: RequestContext, request: ListInvites) -> InvitePage:
        """List a group's invites that have not expired, lapsed or been revoked, newest first."""
        state = await self._as_admin(ctx, request.chat_id)
        pager = self._cursors.open(f"invites {ctx.user_id} {request.chat_id}", request, str)
        found = await self._invites.of_chat(request.chat_id, clock.now(), pager.start, pager.wanted)
        page = pager.take(found, lambda invite: invite.id)
        return InvitePage(invites=[_link(invite) for invite in page if _is_backed(invite, state)], **pager.fields())

    @operation("chat.invite.revoke", "DELETE /chats/{chat_id}/invites/{invite_id}")
    async def revoke(self, ctx: RequestContext, request: InviteRef) -> Empty:
        """Revoke an invite. Those who joined through it stay."""
        await self._as_admin(ctx, request.chat_id)
        if not await self._invites.revoke(request.chat_id, request.invite_id):
            raise ApiError("not_found", "This group has no such invite.", "invite_id")
        return Empty()

    @operation("chat.invite.get", "GET /invites/{code}", limit=INVITES)
    async def preview(self, ctx: RequestContext, request: InviteCode) -> InvitePreview:
        """See which group an invite leads to."""
        invite, state = await self._usable(ctx, request.code)
        return InvitePreview(invite.chat_id, state.head.title, state.head.member_count, invite.expires_at)

    @operation("chat.invite.join", "POST /invites/{code}/join", limit=INVITES)
    async def join(self, ctx: RequestContext, request: JoinByInvite) -> Chat:
        """Join the group that an invite leads to."""
        invite, before = await self._usable(ctx, request.code)

        def check(state: ChatState) -> None:
            if not _is_backed(invite, state) or ctx.user_id in before.members:  # and so was removed just now
                raise _no_such_invite()

        return await self._members.join(ctx, invite.chat_id, check)

    async def _as_admin(self, ctx: RequestContext, chat_id: str) -> ChatState:
        state = (await self._log.states.view(ctx.user_id, chat_id)).state
        permissions.require(state, ctx.user_id, "manage_invites")
        return state

    async def _usable(self, ctx: RequestContext, code: str) -> tuple[Invite, ChatState]:
        if invite := await self._invites.usable(code.strip().lower()):
            state = (await self._log.states.fresh([invite.chat_id]))[invite.chat_id]
            if _is_backed(invite, state) and await self._admits(invite, state, ctx.user_id):
                return invite, state
        raise _no_such_invite()

    async def _admits(self, invite: Invite, state: ChatState, user_id: str) -> bool:
        sides, active, removed_seq = await asyncio.gather(
            self._between.values([(user_id, invite.creator_id)]),
            self._active.ask([invite.creator_id]),
            self._removed_seq(state, user_id),
        )
        return invite.creator_id in active and not any(side.barred for side in sides) and removed_seq <= invite.seq

    async def _removed_seq(self, state: ChatState, user_id: str) -> int:
        """Of the entry that last removed someone who is not in the group now."""
        if user_id in state.members:
            return 0
        rows = await self._member_store.rows([user_id], [state.head.id])
        if rows and rows[0].is_member:  # their going is not projected yet
            await self._log.project(state)
            rows = await self._member_store.rows([user_id], [state.head.id])
        return rows[0].removed_seq if rows else 0
