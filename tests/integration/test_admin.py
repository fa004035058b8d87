import re

import pytest

from harness.waiting import until
from tests.calls.helpers import act, ring
from tests.support.clients import code_of, unique
from tests.support.contract import is_for_staff


async def test_no_admin_or_moderator_operation_answers_an_ordinary_token(api, ann, bob, contract):
    await api.admin.to(bob, "admin.user.update", role="moderator")
    staff = {name: route for name, route in contract.routes.items() if name.startswith(("admin.", "moderation."))}
    assert staff.keys() == {name for name, (_, _, spec) in contract.routes.items() if is_for_staff(spec)}
    assert staff.keys() == {
        name for name, (_, path, _) in contract.routes.items() if re.match("/api/v1/(admin|moderation)/", path)
    }
    socket = await bob.connect()
    for name, (method, path, _) in staff.items():
        path, is_admins = re.sub(r"{\w+}", ann.id, path), name.startswith("admin.")
        statuses = [(await caller.raw(method, path))[0] for caller in (api, ann, *[bob] * is_admins)]
        assert statuses == ([401, 401, 401] if is_admins else [401, 403]), name
        assert await code_of(socket.call(name)) == "not_found"
    assert await code_of(ann.call("user.update", role="admin")) == "invalid"


async def test_accounts_are_managed_and_each_change_is_audited(api, ann, bob):
    address, outside = f"{unique()}@example.com", unique()
    await api.admin.to(ann, "admin.user.update", role="admin")
    changed = await ann.to(
        bob,
        "admin.user.update",
        is_verified=True,
        display_name="Robert",
        email=address.upper(),
        email_verified=True,
        external_id=outside,
    )
    assert [changed["user"][name] for name in ("is_verified", "display_name", "email", "email_verified")] == [
        True,
        "Robert",
        address,
        True,
    ]
    assert (await bob.send(await bob.group()))["sender"]["is_verified"]
    for query in ({"login": address}, {"external_id": outside}):
        assert (await ann.call("admin.user.list", **query))["users"] == [changed]
    assert await code_of(ann.to(ann, "admin.user.update", email=address)) == "conflict"
    as_bob = api.signed_in(await ann.to(bob, "admin.user.login"))
    assert (await as_bob.call("user.get", user_id="me"))["user_id"] == bob.id
    await ann.to(bob, "admin.user.update", password="a new password")
    assert await code_of(as_bob.call("chat.list")) == "unauthenticated" and await api.call(
        "auth.login", login=address, password="a new password"
    )
    entries = (await api.admin.call("admin.audit.list", limit=5))["entries"]
    assert [(each["actor_id"], each["operation"].rpartition(".")[2], each["outcome"]) for each in entries] == [
        (ann.id, "update", "done"),
        (ann.id, "login", "done"),
        (ann.id, "update", "conflict"),
        (ann.id, "update", "done"),
        (None, "update", "done"),
    ]
    assert entries[0]["fields"] == {"user_id": bob.id, "password": "…"} and address not in str(entries).lower()
    await ann.to(bob, "admin.user.update", role="moderator")
    for takeover in (ann.to(bob, "admin.user.login"), ann.to(bob, "admin.user.update", password="a third password")):
        assert await code_of(takeover) == "forbidden"
    await ann.to(bob, "admin.user.update", role="admin")
    assert await code_of(ann.to(bob, "admin.user.update", role=None)) == "forbidden"
    await api.admin.to(ann, "admin.user.update", role=None)
    assert await code_of(ann.call("admin.user.list")) == "unauthenticated"


async def test_system_messages_recent_chats_and_live_calls(api, ann, bob):
    chat, socket = await ann.private(bob), await bob.connect()
    request = {"chat_id": chat, "text": "Your order has shipped", "idempotency_key": unique()}
    message = await api.admin.call("admin.message.send", **request)
    assert (
        await api.admin.call("admin.message.send", **request)
        == message
        == (await socket.entry(chat, message["seq"]))["system"]
    )
    assert await bob.history(chat) == [message] and (message["message_type"], message["text"]) == (
        "system",
        request["text"],
    )
    assert await code_of(api.admin.call("admin.message.send", chat_id="nothing", text="x")) == "not_found"

    async def is_listed():
        return chat in str(await api.admin.call("admin.chat.list", limit=5))

    await until(is_listed)
    call = await ring(socket, chat)
    assert call["call_id"] in str(await api.admin.pages("admin.call.list", "calls"))
    await act(bob, "leave", call)
    assert call["call_id"] not in str(await api.admin.pages("admin.call.list", "calls"))


@pytest.mark.parametrize(
    ("operation", "fields"),
    [
        ("admin.user.update", {"role": "moderator"}),
        ("admin.user.update", {"password": "a new password"}),
        ("moderation.standing.put", {"standing": "banned"}),
        ("admin.user.delete", {}),
    ],
)
async def test_logins_that_an_admin_took_end_with_their_power(api, other_node, ann, bob, operation, fields):
    await api.admin.to(ann, "admin.user.update", role="admin")
    taken = api.signed_in(await ann.to(bob, "admin.user.login"))
    made = api.signed_in(await ann.call("admin.user.create", username=unique()))
    await api.admin.to(ann, "admin.user.update", role="admin", bio="Still an admin")
    sockets = [await taken.connect(), await made.via(other_node).connect()]
    await api.admin.to(ann, operation, **fields)
    assert [await code_of(each.call("chat.list")) for each in (taken, made)] == ["unauthenticated"] * 2
    await until(lambda: all(socket.closed for socket in sockets))
    assert [login["current"] for login in (await bob.call("auth.login.list"))["logins"]] == [True]
    if "role" in fields:
        await api.admin.to(ann, "admin.user.update", role="admin")
        assert await code_of(taken.call("chat.list")) == "unauthenticated"
