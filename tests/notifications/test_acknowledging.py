"""Which version of a notification an acknowledgement confirms."""

import asyncio

import pytest

from tests.support.clients import unique
from tests.support.devices import android


@pytest.mark.parametrize("late", ["one", "two", "another device's", "all"])
async def test_a_late_acknowledgement_by_id_leaves_the_next_message_to_be_pushed(api, ann, pushes, late):
    account = {"username": unique(), "password": "correct horse"}
    bob = api.signed_in(await api.call("auth.register", **account))
    tablet = api.signed_in(await api.call("auth.login", login=account["username"], password=account["password"]))
    chat, socket = await bob.private(ann), await bob.connect()
    await ann.send(chat, "first")
    choice = {"notification_ids": [(await socket.expect("notification"))["notification_id"]]}
    if late == "two":
        await socket.expect("notification", version=(await ann.send(chat, "second"))["seq"])
    elif late == "another device's":
        await tablet.call("notification.ack", **choice)
    token, last = await android(bob), await ann.send(chat, "last")
    await socket.expect("notification", version=last["seq"])
    for _ in range(1 + (late == "two")):
        await socket.call("notification.ack", **{"all": True} if late == "all" else choice)
    await pushes.expect(token, seconds=8, message_id=last["message_id"])


async def is_confirmed(user, id):
    return (await user.call("notification.delivery", notification_id=id))["confirmed"]


@pytest.mark.parametrize("cause", ["a version that got none", "another login"])
async def test_acknowledgements_by_id_do_not_stay_behind(api, ann, cause):
    bob = await api.new_user()
    tablet = api.signed_in(await api.admin.to(bob, "admin.user.login"))
    chat, socket = await bob.private(ann), await bob.connect()

    async def news():
        return (await socket.expect("notification", version=(await ann.send(chat))["seq"]))["notification_id"]

    id = await news()
    if cause == "another login":
        await tablet.call("notification.ack", notification_ids=[id])
    await socket.call("notification.ack", notification_ids=[await news()])
    await asyncio.sleep(3.1)  # the silence that shows that no other is on its way
    await socket.call("notification.ack", notification_ids=[await news()])
    assert await is_confirmed(bob, id)


async def test_what_was_listed_can_be_acknowledged(ann, bob):
    chat, socket = await bob.private(ann), await bob.connect()
    for _ in range(2):
        await socket.expect("notification", version=(await ann.send(chat))["seq"])
    (listed,) = await bob.notifications()
    await bob.call("notification.ack", all=True)
    assert await is_confirmed(bob, listed["notification_id"])
