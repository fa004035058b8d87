"""Adding and removing any group's members, as the back end. Deleting a chat removes them all."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from domain.admin.chats.reading import AdminChat, admin_chat, existing_chat, require_exists
from domain.chat.log.chat_state import ChatState
from domain.chat.log.states import ChatStates
from domain.chat.member_changes import MemberChanges, fill_addition, fill_removal, fill_role, no_such_user
from domain.chat.members import AddMembers, MemberRef, SetRole
from domain.chat.resolved import MAX_NAMED_USERS
from domain.chat.wire import ChatRef
from domain.core.cards import SYSTEM
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.jobs import Jobs, Unfinished, job, prompt_job
from domain.core.operations import Empty, operation
from storage.chat.external_ids import ExternalIdStore
from storage.chat.members import MemberStore
from storage.chat.records import MembersEntry
from storage.identity.accounts import AccountStore
from storage.jobs import JobStore

_RESET: dict[str, object] = {
    "managed": False,
    "external_id": None,
    "custom": None,
    "requested_of": None,
    "closed_by": [],
    "disappear_seconds": 0,
}


@job("chat.delete")
async def delete_chat(*, chat_id: str, seq: int, external_id: str | None) -> None:
    """The back end has asked for it, at that seq."""


async def require_people(accounts: AccountStore, user_ids: Collection[str], field: str) -> None:
    living = {card.id for card in await accounts.cards(user_ids) if not card.deleted}
    if missing := next((user_id for user_id in user_ids if user_id not in living), None):
        raise no_such_user(missing, field)


@dataclass
class MemberAdmin:
    _states: ChatStates
    _changes: MemberChanges
    _members: MemberStore
    _accounts: AccountStore
    _claims: ExternalIdStore
    _job_store: JobStore
    _jobs: Jobs

    @operation("admin.chat.member.add", "POST /admin/chats/{chat_id}/members", access="admin", limit=None)
    async def add(self, ctx: RequestContext, request: AddMembers) -> AdminChat:
        """Add people to any group, whatever their privacy settings. Those who are in it stay as they are."""
        user_ids = list(dict.fromkeys(request.user_ids))
        await self._group(request.chat_id)
        await require_people(self._accounts, user_ids, "user_ids")

        def add(state: ChatState, entry: MembersEntry) -> bool:
            require_exists(state)
            return fill_addition(state, entry, user_ids, "members_added")

        return admin_chat(
            (await self._changes.append(request.chat_id, SYSTEM, add, adding=user_ids, key=ctx.new_id)).head
        )

    @operation(
        "admin.chat.member.remove", "DELETE /admin/chats/{chat_id}/members/{user_id}", access="admin", limit=None
    )
    async def remove(self, ctx: RequestContext, request: MemberRef) -> Empty:
        """Remove someone from any group. A managed one stays, with its history, when it has no members."""
        inactive = await self._changes.inactive_heirs(await self._group(request.chat_id), request.user_id)
        await self._changes.append(
            request.chat_id, SYSTEM, lambda state, entry: fill_removal(state, entry, request.user_id, inactive)
        )
        return Empty()

    @operation("admin.chat.member.update", "PATCH /admin/chats/{chat_id}/members/{user_id}", access="admin", limit=None)
    async def set_role(self, ctx: RequestContext, request: SetRole) -> Empty:
        """Make a member of any group an admin, or an admin a member."""
        inactive = await self._changes.inactive_heirs(await self._group(request.chat_id), request.user_id)
        await self._changes.append(
            request.chat_id,
            SYSTEM,
            lambda state, entry: fill_role(state, entry, request.user_id, request.role, inactive),
        )
        return Empty()

    @operation("admin.chat.delete", "DELETE /admin/chats/{chat_id}", access="admin", limit=None)
    async def delete(self, ctx: RequestContext, request: ChatRef) -> Empty:
        """Delete any chat for good. Its members lose it, its content is erased, and its `external_id` is free."""
        head = (await existing_chat(self._states, request.chat_id)).head
        jobs = [prompt_job(delete_chat(chat_id=head.id, seq=head.seq, external_id=head.external_id))]
        await self._job_store.add(jobs)
        await self._jobs.run_now(jobs)
        return Empty()

    @delete_chat.handler
    async def remove_everyone(self, *, chat_id: str, seq: int, external_id: str | None) -> Unfinished | None:
        """As many at a time as an entry names, so that each is told. The last entry starts the erasure."""

        def is_done(state: ChatState) -> bool:
            is_opened_again = state.head.peer_ids and any(each.joined_seq > seq for each in state.members.values())
            return bool(is_opened_again) or not state.head.exists

        def remove_some(state: ChatState, entry: MembersEntry) -> bool:
            entry.removed = list(islice(state.members, MAX_NAMED_USERS))
            left = len(state.members) - len(entry.removed)
            entry.head = {"member_count": left} | ({} if left else _RESET)
            return not is_done(state)

        state = await self._changes.append(chat_id, SYSTEM, remove_some)
        if not is_done(state):
            return Unfinished()
        if not state.head.exists:
            await self._members.clear_own(chat_id)
        if external_id and state.head.external_id != external_id:
            await self._claims.release(external_id, chat_id)
        return None

    async def _group(self, chat_id: str) -> ChatState:
        state = await existing_chat(self._states, chat_id)
        if state.head.peer_ids:
            raise ApiError("invalid", "This applies to groups only, and the chat is private.", "chat_id")
        return state
