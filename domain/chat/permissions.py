"""Who may do what in a chat. Pure functions of its state, so an append can apply them at its own seq."""

from collections.abc import Container, Mapping
from typing import Literal, NamedTuple

from domain.chat.log.chat_state import ChatState
from domain.chat.log.states import no_such_chat
from domain.core.cards import SYSTEM
from domain.core.errors import ApiError
from storage.chat.records import ChatType, MemberState, MessageEntry, Role

MAX_MEMBERS = 10_000

Action = Literal[
    "send",  # also editing, typing and starting a call
    "send_when_admins_only",
    "react",
    "accept",
    "pin",
    "set_disappearing",  # and `custom`
    "update_group",
    "set_avatar",
    "add_members",
    "remove_members",
    "set_roles",
    "manage_invites",
    "leave",
    "delete_others_messages",
    "publish_posts",
    "delete_others_posts",
    "choose_callees",
    "see_open_calls",
]


class Permission(NamedTuple):
    roles: Mapping[ChatType, Container[Role]]  # whatever is not listed is refused
    wording: str = "do this"  # completes "Only an admin of the group may"


_EVERYONE: Mapping[ChatType, Container[Role]] = {"private": {"member"}, "group": {"admin", "member"}}
_PEERS_AND_ADMINS: Mapping[ChatType, Container[Role]] = {"private": {"member"}, "group": {"admin"}}
_GROUP_MEMBERS: Mapping[ChatType, Container[Role]] = {"group": {"admin", "member"}}
_GROUP_ADMINS: Mapping[ChatType, Container[Role]] = {"group": {"admin"}}

PERMISSIONS: dict[Action, Permission] = {
    "send": Permission(_EVERYONE),
    "send_when_admins_only": Permission(_PEERS_AND_ADMINS, "post here"),
    "react": Permission(_EVERYONE),
    "accept": Permission(_EVERYONE),
    "pin": Permission(_PEERS_AND_ADMINS, "pin messages"),
    "set_disappearing": Permission(_PEERS_AND_ADMINS, "change its settings"),
    "update_group": Permission(_GROUP_ADMINS, "change its settings"),
    "set_avatar": Permission(_GROUP_ADMINS, "change its picture"),
    "add_members": Permission(_GROUP_ADMINS, "add members"),
    "remove_members": Permission(_GROUP_ADMINS, "remove members"),
    "set_roles": Permission(_GROUP_ADMINS, "change roles"),
    "manage_invites": Permission(_GROUP_ADMINS, "manage invites"),
    "leave": Permission(_GROUP_MEMBERS),
    "delete_others_messages": Permission(_GROUP_ADMINS),
    "publish_posts": Permission(_GROUP_MEMBERS),
    "delete_others_posts": Permission(_GROUP_ADMINS),
    "choose_callees": Permission(_GROUP_MEMBERS),
    "see_open_calls": Permission(_GROUP_MEMBERS),
}


def allows(state: ChatState, user_id: str, action: Action) -> bool:
    """By the table alone."""
    found = state.members.get(user_id)
    return found is not None and found.role in PERMISSIONS[action].roles.get(state.head.chat_type, ())


def member(state: ChatState, user_id: str) -> MemberState:
    if found := state.members.get(user_id):
        return found
    raise no_such_chat()


def require(state: ChatState, user_id: str, action: Action) -> MemberState:
    """Raises unless they are a member whom the table allows it, and who may reach the others."""
    found, head, permission = member(state, user_id), state.head, PERMISSIONS[action]
    roles = permission.roles.get(head.chat_type, ())
    if not roles and head.chat_type == "private":
        raise ApiError("invalid", "This applies to groups only, and the chat is private.", "chat_id")
    if head.blocked:
        raise ApiError("forbidden", "One of you has blocked the other.")
    if head.closed_by and head.closed_by != (user_id,):
        raise ApiError("forbidden", "This person does not take messages from you.")
    if found.role not in roles:
        raise ApiError("forbidden", f"Only an admin of the group may {permission.wording}.")
    return found


def require_sender(state: ChatState, user_id: str) -> MemberState:
    return require(state, user_id, "send_when_admins_only" if state.head.admins_only else "send")


def require_accepted(state: ChatState, user_id: str) -> None:
    if state.head.requested_of not in (None, user_id):
        raise ApiError("forbidden", "They have not accepted your message request yet.")


def require_deleter(state: ChatState, user_id: str, message: MessageEntry) -> None:
    if user_id not in (message.sender_id, SYSTEM.user_id) and not allows(state, user_id, "delete_others_messages"):
        raise ApiError("forbidden", "Only its sender or an admin of the group may delete a message.")


def has_other_admin(state: ChatState, user_id: str, inactive: Container[str]) -> bool:
    admins = (other for other, member in state.members.items() if member.role == "admin")
    return any(other != user_id and other not in inactive for other in admins)


def heirs(state: ChatState, leaver_id: str) -> list[str]:
    """The other admins and then the other members, earliest to join first."""
    ranks = ((member.role != "admin", member.joined_seq, other) for other, member in state.members.items())
    return [other for _, _, other in sorted(ranks) if other != leaver_id]


def succession(state: ChatState, leaver_id: str, inactive: Container[str]) -> dict[str, Role] | None:
    """When the last active admin goes, the first active heir takes over; if none is active, the first."""
    if state.members[leaver_id].role != "admin" or state.head.managed:
        return None
    heir = min(heirs(state, leaver_id), key=lambda other: other in inactive, default=None)
    return {heir: "admin"} if heir and state.members[heir].role != "admin" else None
