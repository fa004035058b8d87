"""The table of permissions, against a second copy of it."""

from datetime import UTC, datetime
from typing import get_args

import pytest

from domain.chat.log.chat_state import ChatState
from domain.chat.permissions import PERMISSIONS, Action, allows, require, require_sender
from domain.core.errors import ApiError
from storage.chat.records import Head, MemberState

OF_ANY_MEMBER = "send react accept"
OF_PEERS_AND_ADMINS = "send_when_admins_only pin set_disappearing"
OF_GROUP_MEMBERS = "leave publish_posts choose_callees see_open_calls"
OF_GROUP_ADMINS = """update_group set_avatar add_members remove_members set_roles manage_invites
    delete_others_messages delete_others_posts"""
ALLOWED = {
    ("private", "member"): f"{OF_ANY_MEMBER} {OF_PEERS_AND_ADMINS}",
    ("private", "admin"): "",
    ("group", "member"): f"{OF_ANY_MEMBER} {OF_GROUP_MEMBERS}",
    ("group", "admin"): f"{OF_ANY_MEMBER} {OF_PEERS_AND_ADMINS} {OF_GROUP_MEMBERS} {OF_GROUP_ADMINS}",
    ("group", "unknown"): "",
    ("unknown", "member"): "",
    ("unknown", "admin"): "",
}


def chat(chat_type, role="member", **fields):
    return ChatState(Head("c", chat_type, datetime.now(UTC), **fields), {"ann": MemberState(role, 1)})


def refusal(check, *arguments):
    try:
        check(*arguments)
    except ApiError as error:
        return error.problem.code, error.problem.message
    return None


def test_every_action_is_in_the_table():
    assert set(PERMISSIONS) == set(get_args(Action))


@pytest.mark.parametrize(("chat_type", "role"), ALLOWED)
def test_only_what_is_listed_is_allowed(chat_type, role):
    state, expected = chat(chat_type, role), set(ALLOWED[chat_type, role].split())
    assert {action for action in PERMISSIONS if allows(state, "ann", action)} == expected
    assert {action for action in PERMISSIONS if not refusal(require, state, "ann", action)} == expected
    assert not any(allows(state, "eve", action) for action in PERMISSIONS)
    assert {refusal(require, state, "eve", action)[0] for action in PERMISSIONS} == {"not_found"}


@pytest.mark.parametrize(
    ("state", "action", "code", "message"),
    [
        (chat("private", blocked=True), "leave", "invalid", "This applies to groups only, and the chat is private."),
        (chat("private", blocked=True), "pin", "forbidden", "One of you has blocked the other."),
        (chat("private", closed_by=("bob",)), "react", "forbidden", "This person does not take messages from you."),
        (chat("group"), "add_members", "forbidden", "Only an admin of the group may add members."),
    ],
)
def test_a_refusal_says_why(state, action, code, message):
    assert refusal(require, state, "ann", action) == (code, message)


def test_who_may_send_follows_the_chats_setting():
    assert refusal(require_sender, chat("private", closed_by=("ann",)), "ann") is None
    assert refusal(require_sender, chat("group", "admin", admins_only=True), "ann") is None
    refused = refusal(require_sender, chat("group", admins_only=True), "ann")
    assert refused == ("forbidden", "Only an admin of the group may post here.")
