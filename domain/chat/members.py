"""Creating chats, and who is in them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from heapq import nsmallest
from typing import Annotated, Any

import msgspec

from domain.chat import permissions
from domain.chat.consent import Consent
from domain.chat.details import checked_details, screened_details
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.member_changes import (
    MemberChanges,
    fill_addition,
    fill_founding,
    fill_removal,
    fill_role,
    no_such_user,
    too_many_members,
)
from domain.chat.presenter import ChatPresenter
from domain.chat.wire import Chat, ChatRef
from domain.core import clock
from domain.core.cards import Cards, UserCard
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.custom import Custom
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Creation, Empty, Id, operation
from domain.core.paging import Cursors, LongPageRequest, Page
from domain.graph import policy
from domain.identity.cards import card_of, load_cards
from storage.chat.chats import ChatStore, direct_key
from storage.chat.records import ChatType, Head, History, MembersEntry, Role
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import AccountStore

NEW_CHATS = Limit("new chats", 2000, 3600)
MEMBER_CHANGES = Limit("changes of members", 600, 60)

UserIds = Annotated[list[Id], msgspec.Meta(max_length=permissions.MAX_MEMBERS)]


class CreateChat(Creation, kw_only=True):
    chat_type: ChatType
    member_ids: UserIds = []
    title: str | None = None
    history: History | None = None
    custom: Custom | None = None


class AddMembers(Creation, kw_only=True):
    chat_id: Id
    user_ids: UserIds


class MemberRef(ChatRef, kw_only=True):
    user_id: Id


class SetRole(MemberRef, kw_only=True):
    role: Role


class ListMembers(LongPageRequest, kw_only=True):
    chat_id: Id
    role: Role | None = None


class Member(msgspec.Struct):
    user: UserCard
    role: Role
    joined_at: datetime | None


class MemberPage(Page, kw_only=True):
    members: list[Member]


def new_head(chat_id: str, request: CreateChat, founders: list[str]) -> tuple[Head, dict[str, Any]]:
    """A chat with no entry yet, and the details that its first is to give it."""
    head = Head(chat_id, request.chat_type, clock.now())
    history = request.history if request.history == "all" else None
    details = checked_details({"title": request.title, "history": history, "custom": request.custom})
    if request.chat_type == "private":
        if len(founders) != 2:
            problem = "A private chat is between two people: oneself and one in `member_ids`, or for the back end two."
            raise ApiError("invalid", problem, "member_ids")
        for name in ("title", "history"):
            if details[name]:
                raise ApiError("invalid", f"A private chat has no `{name}`.", name)
        head.peer_ids = sorted(founders)
        head.direct_key = direct_key(*founders)
    if len(founders) > permissions.MAX_MEMBERS:
        raise too_many_members("member_ids")
    return head, details


@dataclass
class Members:
    _content_filter: ContentFilter
    _chats: ChatStore
    _relationships: RelationshipStore
    _changes: MemberChanges
    _consent: Consent
    _presenter: ChatPresenter
    _log: ChatLog
    _accounts: AccountStore
    _cursors: Cursors

    @operation("chat.create", "POST /chats", status=201, limit=NEW_CHATS)
    async def create(self, ctx: RequestContext, request: CreateChat) -> Chat:
        """Create a group, or open the private chat with one other person; if that exists, it is returned."""
        others = [user_id for user_id in dict.fromkeys(map(ctx.resolve, request.member_ids)) if user_id != ctx.user_id]
        founders = [ctx.user_id, *others]
        head, details = new_head(ctx.new_id, request, founders)
        cards, to_ask = await self._invitable(ctx, founders, "member_ids", may_ask=bool(head.peer_ids))
        details = await screened_details(self._content_filter, ctx, None, details)

        def fill_first(state: ChatState, entry: MembersEntry) -> bool:
            if state.head.blocked:
                raise no_such_user(others[0], "member_ids")
            return fill_founding(state, entry, founders, **details, requested_of=to_ask[0] if to_ask else None)

        # Until its first entry the chat is visible to nobody, so a crash before that leaves a retry to finish it.
        chat_id = await self._chats.create_or_find(head)
        # A block from now on finds the chat, and one since the check above is found here.
        if head.peer_ids and await self._relationships.barred_among(ctx.user_id, others):
            raise no_such_user(others[0], "member_ids")
        await self._changes.append(chat_id, ctx.session.card, fill_first, adding=founders, cards=cards)
        await self._consent.review_added(chat_id, others)
        return await self._presenter.chat(ctx.user_id, chat_id)

    @operation("chat.member.add", "POST /chats/{chat_id}/members", limit=MEMBER_CHANGES)
    async def add(self, ctx: RequestContext, request: AddMembers) -> Chat:
        """Add people to a group, as its admin. They see what came before only if its `history` is `all`."""
        user_ids = list(dict.fromkeys(map(ctx.resolve, request.user_ids)))

        def add(state: ChatState, entry: MembersEntry) -> bool:
            permissions.require(state, ctx.user_id, "add_members")
            return fill_addition(state, entry, user_ids, "members_added")

        view = await self._log.states.view(ctx.user_id, request.chat_id)
        permissions.require(view.state, ctx.user_id, "add_members")
        cards, _ = await self._invitable(ctx, user_ids, "user_ids")
        await self._changes.append(request.chat_id, ctx.session.card, add, adding=user_ids, cards=cards, key=ctx.new_id)
        await self._consent.review_added(request.chat_id, user_ids)
        return await self._presenter.chat(ctx.user_id, request.chat_id)

    async def join(self, ctx: RequestContext, chat_id: str, check: Callable[[ChatState], None]) -> Chat:
        """Add the caller, if `check` accepts the state just before."""

        def join(state: ChatState, entry: MembersEntry) -> bool:
            if ctx.user_id not in state.members:
                check(state)
            return fill_addition(state, entry, [ctx.user_id], "member_joined")

        await self._changes.append(chat_id, ctx.session.card, join, adding=[ctx.user_id], key=ctx.new_id)
        return await self._presenter.chat(ctx.user_id, chat_id)

    @operation("chat.member.remove", "DELETE /chats/{chat_id}/members/{user_id}", limit=MEMBER_CHANGES)
    async def remove(self, ctx: RequestContext, request: MemberRef) -> Empty:
        """Remove someone from a group as its admin, or leave it (`me`). An active member succeeds the last admin."""
        user_id = ctx.resolve(request.user_id)
        view = await self._log.states.view(ctx.user_id, request.chat_id)
        inactive = await self._changes.inactive_heirs(view.state, user_id)

        def remove(state: ChatState, entry: MembersEntry) -> bool:
            permissions.require(state, ctx.user_id, "leave" if user_id == ctx.user_id else "remove_members")
            return fill_removal(state, entry, user_id, inactive)

        cards = await load_cards(self._accounts, [user_id])
        await self._changes.append(request.chat_id, ctx.session.card, remove, cards=cards)
        return Empty()

    @operation("chat.member.update", "PATCH /chats/{chat_id}/members/{user_id}", limit=MEMBER_CHANGES)
    async def set_role(self, ctx: RequestContext, request: SetRole) -> Empty:
        """Make a member an admin, or an admin a member."""
        user_id = ctx.resolve(request.user_id)
        view = await self._log.states.view(ctx.user_id, request.chat_id)
        inactive = await self._changes.inactive_heirs(view.state, user_id)

        def set_role(state: ChatState, entry: MembersEntry) -> bool:
            permissions.require(state, ctx.user_id, "set_roles")
            return fill_role(state, entry, user_id, request.role, inactive)

        cards = await load_cards(self._accounts, [user_id])
        await self._changes.append(request.chat_id, ctx.session.card, set_role, cards=cards)
        return Empty()

    @operation("chat.member.list", "GET /chats/{chat_id}/members")
    async def list_members(self, ctx: RequestContext, request: ListMembers) -> MemberPage:
        """List a chat's members, longest-standing first."""
        return await self.page((await self._log.states.view(ctx.user_id, request.chat_id)).state, ctx.user_id, request)

    async def page(self, state: ChatState, viewer_id: str, request: ListMembers) -> MemberPage:
        members = state.members
        pager = self._cursors.open(f"members {viewer_id} {request.chat_id} {request.role}", request, tuple[int, str])
        keys = ((each.joined_seq, user_id) for user_id, each in members.items() if request.role in (None, each.role))
        found = nsmallest(pager.wanted, (key for key in keys if not pager.start or key > pager.start))
        user_ids = [user_id for _, user_id in pager.take(found, lambda key: key)]
        cards = await load_cards(self._accounts, user_ids)
        shown = [Member(cards[user_id], members[user_id].role, members[user_id].joined_at) for user_id in user_ids]
        return MemberPage(members=shown, **pager.fields())

    async def _invitable(
        self, ctx: RequestContext, user_ids: list[str], field: str, *, may_ask: bool = False
    ) -> tuple[Cards, list[str]]:
        """Their cards, and those who get a request instead. A private chat that they chose stands for consent.

        A chat shows its members' names, so only those who may see a friends-only profile can start one with it.
        """
        profiles, relationships = await asyncio.gather(
            self._accounts.profiles(user_ids),
            self._relationships.between([(ctx.user_id, user_id) for user_id in user_ids]),
        )
        people, to_ask = {profile.id: profile for profile in profiles if not profile.deleted}, []
        for user_id in user_ids:
            relationship = relationships.get((ctx.user_id, user_id)) or Relationship(ctx.user_id, user_id)
            if user_id not in people or relationship.barred:
                raise no_such_user(user_id, field)
            is_shown = policy.sees_profile(people[user_id].visibility, relationship)
            reach = policy.reach(people[user_id], relationship)
            if is_shown and reach == "chat":
                continue
            existing = await self._chats.private_between(ctx.user_id, user_id)
            if existing and existing.member_count and (may_ask or await self._consent.chosen([user_id], [existing.id])):
                continue
            if not is_shown:
                raise ApiError("forbidden", f"Only their friends can bring this person into a chat: {user_id}", field)
            if reach == "none" or not may_ask:
                raise ApiError(
                    "forbidden", f"Only those whom this person follows can bring them into a chat: {user_id}", field
                )
            to_ask.append(user_id)
        return {user_id: card_of(person) for user_id, person in people.items()}, to_ask
