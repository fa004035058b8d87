"""Creating chats, and who is in them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from heapq import nsmallest
from typing import Annotated
from weakref import WeakValueDictionary

import msgspec

from domain.chat import permissions
from domain.chat.consent import Consent
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.log.projector import Projector
from domain.chat.presenter import ChatPresenter
from domain.chat.resolved import Resolved, named_users
from domain.chat.wire import Chat, ChatRef, SystemEventName
from domain.core import clock
from domain.core.batches import in_batches
from domain.core.cards import Cards, UserCard
from domain.core.content_filter import ContentFilter
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import Limit
from domain.core.operations import Creation, Empty, Id, operation
from domain.core.paging import Cursors, LongPageRequest, Page
from domain.core.text.lengths import label
from domain.graph import policy
from domain.identity.cards import card_of, load_cards
from storage.batching import Batcher
from storage.chat.chats import ChatStore, direct_key
from storage.chat.members import MemberStore
from storage.chat.records import ChatType, Head, MembersEntry, Role
from storage.graph.relationships import Relationship, RelationshipStore
from storage.identity.accounts import AccountStore

MAX_TITLE = 100
_HEIRS_PER_READ = 200
NEW_CHATS = Limit("new chats", 2000, 3600)
MEMBER_CHANGES = Limit("changes of members", 600, 60)

UserIds = Annotated[list[Id], msgspec.Meta(max_length=permissions.MAX_MEMBERS)]


class CreateChat(Creation, kw_only=True):
    chat_type: ChatType
    member_ids: UserIds = []
    title: str | None = None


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


class _NeedsCardError(Exception):
    """The entry names someone whose card was not loaded: the chat changed after the request looked."""

    def __init__(self, user_ids: set[str]) -> None:
        self.user_ids = user_ids


def _no_such_user(user_id: str, field: str) -> ApiError:
    return ApiError("not_found", f"User not found: {user_id}", field)


def checked_title(typed: str | None) -> str | None:
    """Null, or the empty text that a form sends, is no title."""
    title = label(typed, MAX_TITLE, "title")
    if typed and not title:
        raise ApiError("invalid", "`title` has nothing in it to see. Leave it out, or give null, for none.", "title")
    return title


def fill_founding(
    state: ChatState, entry: MembersEntry, founders: list[str], title: str | None, requested_of: str | None = None
) -> bool:
    """False if the chat has been founded already. A block may precede the founding of a private one."""
    if state.members if state.head.peer_ids else state.head.seq:
        return False
    entry.added, entry.head = founders, {"member_count": len(founders)}
    if requested_of:
        entry.head["requested_of"] = requested_of
    if state.head.chat_type == "group":
        entry.roles, entry.system, entry.head["title"] = {entry.sender_id: "admin"}, "created", title
    return True


def _add(state: ChatState, entry: MembersEntry, user_ids: list[str], system: SystemEventName) -> bool:
    entry.added = [user_id for user_id in user_ids if user_id not in state.members]
    entry.head = {"member_count": state.head.member_count + len(entry.added)}
    if entry.head["member_count"] > permissions.MAX_MEMBERS:
        raise ApiError("invalid", f"A group holds at most {permissions.MAX_MEMBERS} members.", "user_ids")
    entry.system = system
    return bool(entry.added)


class _Crowd:
    """Lets those who change one chat's members at once share their writes, without holding up another chat."""

    def __init__(self, chat_id: str, members: MemberStore, projector: Projector) -> None:
        self.rows = Batcher[str, None](partial(members.prepare_rows, chat_id))
        self.projection = Batcher[int, None](lambda seqs: projector.project({chat_id: max(seqs)}))


@dataclass
class Members:
    _content_filter: ContentFilter
    _chats: ChatStore
    _relationships: RelationshipStore
    _members: MemberStore
    _consent: Consent
    _presenter: ChatPresenter
    _log: ChatLog
    _accounts: AccountStore
    _cursors: Cursors

    def __post_init__(self) -> None:
        self._crowds: WeakValueDictionary[str, _Crowd] = WeakValueDictionary()

    @operation("chat.create", "POST /chats", status=201, limit=NEW_CHATS)
    async def create(self, ctx: RequestContext, request: CreateChat) -> Chat:
        """Create a group, or open the private chat with one other person; if that exists, it is returned."""
        others = [user_id for user_id in dict.fromkeys(map(ctx.resolve, request.member_ids)) if user_id != ctx.user_id]
        title = checked_title(request.title)
        self._content_filter.check_words(title)
        head = Head(ctx.new_id, request.chat_type, clock.now())
        if request.chat_type == "private":
            if len(others) != 1:
                raise ApiError(
                    "invalid", "A private chat takes exactly one other person in `member_ids`.", "member_ids"
                )
            if title:
                raise ApiError("invalid", "A private chat has no title.", "title")
            head.peer_ids = sorted([ctx.user_id, *others])
            head.direct_key = direct_key(*head.peer_ids)
        if len(others) >= permissions.MAX_MEMBERS:
            raise ApiError("invalid", f"A group holds at most {permissions.MAX_MEMBERS} members.", "member_ids")
        founders = [ctx.user_id, *others]
        cards, to_ask = await self._invitable(ctx, founders, "member_ids", may_ask=bool(head.peer_ids))

        def fill_first(state: ChatState, entry: MembersEntry) -> bool:
            if state.head.blocked:
                raise _no_such_user(others[0], "member_ids")
            return fill_founding(state, entry, founders, title, to_ask[0] if to_ask else None)

        # Until its first entry the chat is visible to nobody, so a crash before that leaves a retry to finish it.
        chat_id = await self._chats.create_or_find(head)
        # A block from now on finds the chat, and one since the check above is found here.
        if head.peer_ids and await self._relationships.barred_among(ctx.user_id, others):
            raise _no_such_user(others[0], "member_ids")
        await self._members.prepare_rows(chat_id, founders)
        await self._change(chat_id, ctx, cards, fill_first)
        await self._consent.review_added(chat_id, others)
        return await self._presenter.chat(ctx.user_id, chat_id)

    @operation("chat.member.add", "POST /chats/{chat_id}/members", limit=MEMBER_CHANGES)
    async def add(self, ctx: RequestContext, request: AddMembers) -> Chat:
        """Add people to a group, as its admin. They see nothing from before they joined."""
        user_ids = list(dict.fromkeys(map(ctx.resolve, request.user_ids)))

        def add(state: ChatState, entry: MembersEntry) -> bool:
            permissions.require(state, ctx.user_id, "add_members")
            return _add(state, entry, user_ids, "members_added")

        view = await self._log.states.view(ctx.user_id, request.chat_id)
        permissions.require(view.state, ctx.user_id, "add_members")
        cards, _ = await self._invitable(ctx, user_ids, "user_ids")
        await self._members.prepare_rows(request.chat_id, user_ids)
        await self._change(request.chat_id, ctx, cards, add, ctx.new_id)
        await self._consent.review_added(request.chat_id, user_ids)
        return await self._presenter.chat(ctx.user_id, request.chat_id)

    async def join(self, ctx: RequestContext, chat_id: str, check: Callable[[ChatState], None]) -> Chat:
        """Add the caller, if `check` accepts the state just before."""

        def join(state: ChatState, entry: MembersEntry) -> bool:
            if ctx.user_id not in state.members:
                check(state)
            return _add(state, entry, [ctx.user_id], "member_joined")

        crowd = self._crowd(chat_id)
        await crowd.rows.ask([ctx.user_id])
        await self._change(chat_id, ctx, {}, join, ctx.new_id)
        return await self._presenter.chat(ctx.user_id, chat_id)

    @operation("chat.member.remove", "DELETE /chats/{chat_id}/members/{user_id}", limit=MEMBER_CHANGES)
    async def remove(self, ctx: RequestContext, request: MemberRef) -> Empty:
        """Remove someone from a group as its admin, or leave it (`me`). An active member succeeds the last admin."""
        user_id = ctx.resolve(request.user_id)
        inactive = await self._inactive_heirs(ctx, request.chat_id, user_id)

        def remove(state: ChatState, entry: MembersEntry) -> bool:
            permissions.require(state, ctx.user_id, "leave" if user_id == ctx.user_id else "remove_members")
            if user_id not in state.members:
                return False
            entry.removed, entry.roles = [user_id], permissions.succession(state, user_id, inactive)
            entry.head = {"member_count": state.head.member_count - 1}
            entry.system = "member_left" if user_id == ctx.user_id else "member_removed"
            return True

        await self._change(request.chat_id, ctx, await load_cards(self._accounts, [user_id]), remove)
        return Empty()

    @operation("chat.member.update", "PATCH /chats/{chat_id}/members/{user_id}", limit=MEMBER_CHANGES)
    async def set_role(self, ctx: RequestContext, request: SetRole) -> Empty:
        """Make a member an admin, or an admin a member."""
        user_id = ctx.resolve(request.user_id)
        inactive = await self._inactive_heirs(ctx, request.chat_id, user_id)

        def set_role(state: ChatState, entry: MembersEntry) -> bool:
            permissions.require(state, ctx.user_id, "set_roles")
            if user_id not in state.members:
                raise ApiError("not_found", "This person is not in the group.", "user_id")
            if request.role == "member" and not permissions.has_other_admin(state, user_id, inactive):
                raise ApiError("conflict", "A group needs an admin. Make someone else one first.", "role")
            entry.roles, entry.system = {user_id: request.role}, "role_changed"
            return state.members[user_id].role != request.role

        await self._change(request.chat_id, ctx, await load_cards(self._accounts, [user_id]), set_role)
        return Empty()

    @operation("chat.member.list", "GET /chats/{chat_id}/members")
    async def list_members(self, ctx: RequestContext, request: ListMembers) -> MemberPage:
        """List a chat's members, longest-standing first."""
        members = (await self._log.states.view(ctx.user_id, request.chat_id)).state.members
        pager = self._cursors.open(f"members {ctx.user_id} {request.chat_id} {request.role}", request, tuple[int, str])
        keys = ((each.joined_seq, user_id) for user_id, each in members.items() if request.role in (None, each.role))
        found = nsmallest(pager.wanted, (key for key in keys if not pager.start or key > pager.start))
        user_ids = [user_id for _, user_id in pager.take(found, lambda key: key)]
        cards = await load_cards(self._accounts, user_ids)
        shown = [Member(cards[user_id], members[user_id].role, members[user_id].joined_at) for user_id in user_ids]
        return MemberPage(members=shown, **pager.fields())

    def _crowd(self, chat_id: str) -> _Crowd:
        """It lasts while a caller keeps it."""
        return self._crowds.setdefault(chat_id, _Crowd(chat_id, self._members, self._log.projector))

    async def _inactive_heirs(self, ctx: RequestContext, chat_id: str, user_id: str) -> set[str]:
        """If this person is an admin: those who cannot take over, as far as the first who can."""
        state, inactive = (await self._log.states.view(ctx.user_id, chat_id)).state, set[str]()
        if user_id in state.members and state.members[user_id].role == "admin":
            for some in in_batches(permissions.heirs(state, user_id), _HEIRS_PER_READ):
                active = await self._accounts.active_among(some)
                inactive |= set(some) - active
                if active:
                    break
        return inactive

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
                raise _no_such_user(user_id, field)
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

    async def _change(
        self,
        chat_id: str,
        ctx: RequestContext,
        cards: Cards,
        fill: Callable[[ChatState, MembersEntry], bool],
        key: str = "",
    ) -> None:
        """Append a `members` entry if `fill` finds one needed, and answer only once member rows show it."""
        cards[ctx.user_id] = ctx.session.card

        def build(state: ChatState, entry: MembersEntry) -> Resolved | None:
            if not fill(state, entry):
                return None
            named = named_users(entry)
            if not named <= cards.keys():
                raise _NeedsCardError(named - cards.keys())
            return Resolved(entry, None, None, {user_id: cards[user_id] for user_id in named})

        crowd = self._crowd(chat_id)
        while True:
            try:
                _, state = await self._log.change(chat_id, ctx.user_id, MembersEntry, build, key)
                return await crowd.projection.ask([state.head.seq])
            except _NeedsCardError as needed:
                cards |= await load_cards(self._accounts, needed.user_ids)
                if missing := needed.user_ids - cards.keys():
                    raise _no_such_user(missing.pop(), "user_id") from None
