"""Who may do what in a chat. Pure functions of its state, so an append can apply them at its own seq."""

from collections.abc import Container

from domain.chat.log.fold import ChatState
from domain.chat.log.states import no_such_chat
from domain.core.errors import ApiError
from storage.chat.records import MemberState, MessageEntry, Role

MAX_MEMBERS = 10_000


def member(state: ChatState, user_id: str) -> MemberState:
    standing = state.members.get(user_id)
    if standing is None:
        raise no_such_chat()
    return standing


def participant(state: ChatState, user_id: str) -> MemberState:
    """A member who may reach the others."""
    standing = member(state, user_id)
    if state.head.blocked:
        raise ApiError("forbidden", "One of you has blocked the other.")
    if state.head.closed_by and state.head.closed_by != (user_id,):
        raise ApiError("forbidden", "This person does not take messages from you.")
    return standing


def group_member(state: ChatState, user_id: str) -> MemberState:
    standing = member(state, user_id)
    if state.head.chat_type != "group":
        raise ApiError("invalid", "This applies to groups only, and the chat is private.", "chat_id")
    return standing


def group_admin(state: ChatState, user_id: str, action: str) -> MemberState:
    group_member(state, user_id)
    return manager(state, user_id, action)


def manager(state: ChatState, user_id: str, action: str) -> MemberState:
    """An admin of a group, or either side of a private chat."""
    standing = participant(state, user_id)
    if state.head.chat_type == "group" and standing.role != "admin":
        raise ApiError("forbidden", f"Only an admin of the group may {action}.")
    return standing


def accepted(state: ChatState, user_id: str) -> None:
    if state.head.requested_of not in (None, user_id):
        raise ApiError("forbidden", "They have not accepted your message request yet.")


def poster(state: ChatState, user_id: str) -> MemberState:
    return manager(state, user_id, "post here") if state.head.admins_only else participant(state, user_id)


def may_delete(state: ChatState, user_id: str, message: MessageEntry) -> None:
    if message.sender_id != user_id and member(state, user_id).role != "admin":
        raise ApiError("forbidden", "Only its sender or an admin of the group may delete a message.")


def has_other_admin(state: ChatState, user_id: str, inactive: Container[str]) -> bool:
    admins = (other for other, standing in state.members.items() if standing.role == "admin")
    return any(other != user_id and other not in inactive for other in admins)


def heirs(state: ChatState, leaver_id: str) -> list[str]:
    """The other admins and then the other members, longest-standing first."""
    ranks = ((standing.role != "admin", standing.first_seq, other) for other, standing in state.members.items())
    return [other for _, _, other in sorted(ranks) if other != leaver_id]


def succession(state: ChatState, leaver_id: str, inactive: Container[str]) -> dict[str, Role] | None:
    """When the last active admin goes, the first active heir takes over; if none is active, the first."""
    if state.members[leaver_id].role != "admin":
        return None
    heir = min(heirs(state, leaver_id), key=lambda other: other in inactive, default=None)
    return {heir: "admin"} if heir and state.members[heir].role != "admin" else None


def no_such_message(field: str = "message_id") -> ApiError:
    return ApiError("not_found", "This chat has no such message that you can see.", field)
