"""Appends the entries that change who is in a chat, for its members and for the back end alike."""

from collections.abc import Callable, Collection, Container
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from domain.chat import permissions
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.log.projector import Projector
from domain.chat.resolved import Resolved, named_users
from domain.chat.wire import SystemEventName
from domain.core.batches import in_batches
from domain.core.cards import Cards, UserCard
from domain.core.errors import ApiError
from domain.identity.cards import load_cards
from storage.batching import Batcher
from storage.chat.members import MemberStore
from storage.chat.records import MembersEntry, Role
from storage.identity.accounts import AccountStore

_HEIRS_PER_READ = 200

FillMembers = Callable[[ChatState, MembersEntry], bool]  # False if no entry is needed


class _NeedsCardError(Exception):
    """The entry names someone whose card was not loaded: the chat changed after the request looked."""

    def __init__(self, user_ids: set[str]) -> None:
        self.user_ids = user_ids


def no_such_user(user_id: str, field: str) -> ApiError:
    return ApiError("not_found", f"User not found: {user_id}", field)


def too_many_members(field: str) -> ApiError:
    return ApiError("invalid", f"A group holds at most {permissions.MAX_MEMBERS} members.", field)


def fill_founding(state: ChatState, entry: MembersEntry, founders: list[str], title: str | None, **fields: Any) -> bool:
    """False if the chat has been founded already. A block, or a deletion, may precede the founding of a private one.

    `fields` are the head's, and are set unless they are empty.
    """
    if state.members if state.head.peer_ids else state.head.seq:
        return False
    entry.added = founders
    entry.head = {"member_count": len(founders)} | {name: value for name, value in fields.items() if value}
    if state.head.chat_type == "group":
        entry.system, entry.head["title"] = "created", title
        entry.roles = None if fields.get("managed") else {entry.sender_id: "admin"}
    return True


def fill_addition(state: ChatState, entry: MembersEntry, user_ids: list[str], system: SystemEventName) -> bool:
    entry.added = [user_id for user_id in user_ids if user_id not in state.members]
    entry.head = {"member_count": state.head.member_count + len(entry.added)}
    if entry.head["member_count"] > permissions.MAX_MEMBERS:
        raise too_many_members("user_ids")
    entry.system, entry.with_history = system, state.head.history == "all"
    return bool(entry.added)


def fill_removal(state: ChatState, entry: MembersEntry, user_id: str, inactive: Container[str]) -> bool:
    if user_id not in state.members:
        return False
    entry.removed, entry.roles = [user_id], permissions.succession(state, user_id, inactive)
    entry.head = {"member_count": state.head.member_count - 1}
    entry.system = "member_left" if user_id == entry.sender_id else "member_removed"
    return True


def fill_role(state: ChatState, entry: MembersEntry, user_id: str, role: Role, inactive: Container[str]) -> bool:
    if user_id not in state.members:
        raise ApiError("not_found", "This person is not in the group.", "user_id")
    if role == "member" and not (state.head.managed or permissions.has_other_admin(state, user_id, inactive)):
        raise ApiError("conflict", "A group needs an admin. Make someone else one first.", "role")
    entry.roles, entry.system = {user_id: role}, "role_changed"
    return state.members[user_id].role != role


class _Crowd:
    """Lets those who change one chat's members at once share their writes, without holding up another chat."""

    def __init__(self, chat_id: str, members: MemberStore, projector: Projector) -> None:
        self.rows = Batcher[str, None](partial(members.prepare_rows, chat_id))
        self.projection = Batcher[int, None](lambda seqs: projector.project({chat_id: max(seqs)}))


@dataclass
class MemberChanges:
    _members: MemberStore
    _log: ChatLog
    _accounts: AccountStore

    def __post_init__(self) -> None:
        self._crowds: WeakValueDictionary[str, _Crowd] = WeakValueDictionary()

    async def append(
        self,
        chat_id: str,
        actor: UserCard,
        fill: FillMembers,
        *,
        adding: Collection[str] = (),
        cards: Cards | None = None,
        key: str = "",
    ) -> ChatState:
        """Append a `members` entry if `fill` finds one needed, and answer only once member rows show it."""
        known = (cards or {}) | {actor.user_id: actor}

        def build(state: ChatState, entry: MembersEntry) -> Resolved | None:
            if not fill(state, entry):
                return None
            named = named_users(entry)
            if not named <= known.keys():
                raise _NeedsCardError(named - known.keys())
            return Resolved(entry, None, None, {user_id: known[user_id] for user_id in named})

        crowd = self._crowds.setdefault(chat_id, _Crowd(chat_id, self._members, self._log.projector))
        if adding:
            await crowd.rows.ask(adding)
        while True:
            try:
                _, state = await self._log.change(chat_id, actor.user_id, MembersEntry, build, key)
            except _NeedsCardError as needed:
                known |= await load_cards(self._accounts, needed.user_ids)
                if missing := needed.user_ids - known.keys():
                    raise no_such_user(missing.pop(), "user_id") from None
            else:
                await crowd.projection.ask([state.head.seq])
                return state

    async def inactive_heirs(self, state: ChatState, user_id: str) -> set[str]:
        """If this person is an admin: those who cannot take over, as far as the first who can."""
        inactive = set[str]()
        if user_id in state.members and state.members[user_id].role == "admin" and not state.head.managed:
            for some in in_batches(permissions.heirs(state, user_id), _HEIRS_PER_READ):
                active = await self._accounts.active_among(some)
                inactive |= set(some) - active
                if active:
                    break
        return inactive
