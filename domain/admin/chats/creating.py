"""Creating and changing chats as the back end, and giving them the app's own ids."""

from dataclasses import dataclass
from typing import Any

from msgspec import UNSET, UnsetType

from domain.admin.chats.members import require_people
from domain.admin.chats.reading import AdminChat, admin_chat, existing_chat, require_exists
from domain.chat.details import OF_GROUPS, UpdateChat, checked_details, fill_details, given_fields
from domain.chat.log.chat_log import ChatLog
from domain.chat.log.chat_state import ChatState
from domain.chat.member_changes import MemberChanges, fill_founding
from domain.chat.members import CreateChat, UserIds, new_head
from domain.core.cards import SYSTEM
from domain.core.context import RequestContext
from domain.core.errors import ApiError, unavailable
from domain.core.external_ids import ExternalId
from domain.core.operations import operation
from storage.chat.chats import ChatStore
from storage.chat.external_ids import ExternalIdStore
from storage.chat.members import MemberStore
from storage.chat.records import Head, MembersEntry, SettingsEntry
from storage.graph.relationships import RelationshipStore
from storage.identity.accounts import AccountStore

_ATTEMPTS = 5
# A chat that a pair had opened themselves becomes as if the back end had made it, but for its messages.
_TAKEN_OVER: dict[str, Any] = {"managed": True, "requested_of": None, "closed_by": (), "disappear_seconds": 0}


class CreateManagedChat(CreateChat, kw_only=True):
    external_id: ExternalId | None = None
    admin_ids: UserIds = []  # of a group; they need not be in `member_ids` too


class UpdateAnyChat(UpdateChat, kw_only=True):
    external_id: ExternalId | UnsetType = UNSET  # for a chat that has none


def _has_another_id() -> ApiError:
    return ApiError(
        "conflict", "This chat has another `external_id`, and two people have one private chat.", "external_id"
    )


def _deleted() -> ApiError:
    return ApiError("conflict", "The chat that this request made has been deleted.", "idempotency_key")


@dataclass
class ChatCreating:
    _chats: ChatStore
    _claims: ExternalIdStore
    _changes: MemberChanges
    _members: MemberStore
    _log: ChatLog
    _accounts: AccountStore
    _relationships: RelationshipStore

    @operation("admin.chat.create", "POST /admin/chats", status=201, access="admin", limit=None)
    async def create(self, ctx: RequestContext, request: CreateManagedChat) -> AdminChat:
        """Create a chat, whatever its members' privacy settings. One that has this `external_id` is just returned."""
        founders = list(dict.fromkeys([*request.member_ids, *request.admin_ids]))
        head, details = new_head(ctx.new_id, request, founders)
        if head.peer_ids and request.admin_ids:
            raise ApiError("invalid", "A private chat has no admin.", "admin_ids")
        state = await self._claimant(request.external_id) if request.external_id else None
        if not (state and state.head.external_id):
            await require_people(self._accounts, founders, "member_ids")
            state = await self._found(head, request, founders, details, state)
        if state.head.chat_type != request.chat_type:
            raise ApiError(
                "conflict", f"The chat with this `external_id` is of the type {state.head.chat_type}.", "chat_type"
            )
        await self._log.project(state)  # another request may have just made it
        return admin_chat(state.head)

    @operation("admin.chat.update", "PATCH /admin/chats/{chat_id}", access="admin", limit=None)
    async def update(self, ctx: RequestContext, request: UpdateAnyChat) -> AdminChat:
        """Change any chat's title, `custom` or settings, or give an `external_id` to one that has none."""
        details, state = checked_details(given_fields(request)), await existing_chat(self._log.states, request.chat_id)
        if state.head.peer_ids and (wrong := sorted(details.keys() & OF_GROUPS)):
            raise ApiError("invalid", f"A private chat has no `{wrong[0]}`.", wrong[0])
        if request.external_id:
            holder = await self._claim(request.external_id, state.head.id)
            if holder.head.id != state.head.id:
                raise ApiError("conflict", "Another chat has this `external_id`.", "external_id")
        return admin_chat((await self._change(state.head.id, details)).head)

    async def _found(
        self,
        head: Head,
        request: CreateManagedChat,
        founders: list[str],
        details: dict[str, Any],
        state: ChatState | None,
    ) -> ChatState:
        """`state` is of a chat that has claimed the id and not yet taken it. The first request founds it."""
        if head.peer_ids and await self._relationships.barred_among(founders[0], founders[1:]):
            raise ApiError("forbidden", "One of the two has blocked the other.", "member_ids")
        chat_id = state.head.id if state else await self._chats.create_or_find(head)
        if request.external_id and not state:
            state = await self._claim(request.external_id, chat_id)
            chat_id = state.head.id
        founders = (state and state.head.peer_ids) or founders

        def fill(state: ChatState, entry: MembersEntry) -> bool:
            if not fill_founding(state, entry, founders, **details, managed=True, external_id=request.external_id):
                return False
            entry.roles = dict.fromkeys(request.admin_ids, "admin") if not state.head.peer_ids else None
            return True

        state = await self._changes.append(chat_id, SYSTEM, fill, adding=founders)
        if not state.head.exists:
            raise _deleted()
        if state.head.managed and request.external_id in (None, state.head.external_id):
            return state
        changes: dict[str, Any] = {"external_id": request.external_id} if request.external_id else {}
        # Any other chat is one that an update is just giving the id to, and stays as it is.
        if head.peer_ids and head.peer_ids == state.head.peer_ids and not state.head.managed:
            changes |= _TAKEN_OVER | {"custom": details["custom"]}
            for user_id in state.head.closed_by:  # declining a request archives it
                await self._members.set_own(chat_id, user_id, {"archived": False})
        return await self._change(chat_id, changes)

    async def _change(self, chat_id: str, details: dict[str, Any]) -> ChatState:
        external_id = details.get("external_id")

        def fill(state: ChatState, entry: SettingsEntry) -> None:
            require_exists(state)
            if external_id and state.head.external_id not in (None, external_id):
                raise _has_another_id()
            fill_details(state, entry, details)

        try:
            await self._log.change_settings(chat_id, SYSTEM, fill, project=True)
        except ApiError as error:
            if external_id and error.problem.code != "unavailable":
                await self._claims.release(external_id, chat_id)
            raise
        return (await self._log.states.fresh([chat_id]))[chat_id]

    async def _claim(self, external_id: str, chat_id: str) -> ChatState:
        """Gives the chat that has won it."""
        for _ in range(_ATTEMPTS):
            await self._claims.claim(external_id, chat_id)
            if state := await self._claimant(external_id):
                return state
            if (head := (await self._log.states.fresh([chat_id]))[chat_id].head).external_id not in (None, external_id):
                raise _has_another_id()
            if head.seq and not (head.exists or head.peer_ids):
                raise _deleted()
        raise unavailable("The chat with this `external_id` is changing too fast")

    async def _claimant(self, external_id: str) -> ChatState | None:
        """A claim that can come to nothing, which a crash or a deletion may have left, is released."""
        if (chat_id := (await self._claims.chat_ids([external_id])).get(external_id)) is None:
            return None
        state = (await self._log.states.fresh([chat_id]))[chat_id]
        is_over = not state.head.exists and state.head.seq > 0 and not state.head.peer_ids
        if is_over or state.head.external_id not in (None, external_id):
            await self._claims.release(external_id, chat_id)
            return None
        return state
