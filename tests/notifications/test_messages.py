"""Notifications about chats."""

import asyncio

from harness.waiting import until
from tests.notifications.helpers import TOMORROW


async def texts(user, **filters):
    return [notification["text"] for notification in await user.notifications(**filters)]


async def shows(user, *wanted):
    async def has_them():
        return sorted(await texts(user)) == sorted(wanted)

    await until(has_them, what=wanted)


async def test_a_chats_messages_share_one_notification(server, ann, bob):
    chat, socket = await ann.private(bob), await bob.connect()
    await ann.send(chat, "first")
    first = await socket.expect("notification", text="Ann: first")
    *_, last = [await ann.send(chat, f"more {number}") for number in range(20)]
    latest = await socket.expect("notification", text="Ann: more 19")
    assert latest["notification_id"] == first["notification_id"] and latest["version"] > first["version"]
    assert latest["meta"] == {"chat_id": chat, "message_id": last["message_id"], "seq": last["seq"]}
    assert await bob.notifications() == [latest] and await ann.notifications() == []
    assert await bob.call("notification.count") == {"unread_count": 1, "badge": 21}

    await bob.call("chat.read", chat_id=chat, seq=last["seq"] - 1)
    assert await bob.call("notification.count") == {"unread_count": 1, "badge": 1}
    await bob.call("chat.read", chat_id=chat, seq=last["seq"])
    assert await bob.call("notification.count") == {"unread_count": 0, "badge": 0}
    await socket.expect("notification.state", notification_ids=[first["notification_id"]], unread_count=0)
    await ann.send(chat, "again")
    await socket.expect("notification", text="Ann: again", read_at=None)
    await until(lambda: not server.db.chat_alerts.find_one({"_id": chat}))


async def test_each_side_hears_of_the_others_last_message(ann, bob):
    chat = await ann.private(bob)
    await asyncio.gather(ann.send(chat, "from Ann"), bob.send(chat, "from Bob"))
    await shows(ann, "Bob: from Bob")
    await shows(bob, "Ann: from Ann")


async def test_a_large_group_costs_a_row_a_member_however_many_messages(server, api, ann):
    members = await api.via(checked=False).new_users(450)
    chat = await ann.group(*members)
    socket = await ann.connect()
    *_, last = await asyncio.gather(*(socket.send(chat) for _ in range(60)))
    rows = server.db.notifications
    await until(lambda: rows.count_documents({"entity_id": chat, "seq": last["seq"]}) == 450, 20)
    assert rows.count_documents({"entity_id": chat}) == 450


async def test_a_mention_outlasts_later_messages_and_a_mute(ann, bob, eve):
    chat = await ann.group(bob, eve, title="Club")
    await eve.call("chat.state.update", chat_id=chat, muted_until=TOMORROW)
    await ann.send(chat, "you two", mention_ids=[bob.id, eve.id])
    await ann.send(chat, "later")
    await shows(bob, "Ann mentioned you in Club: you two", "Ann in Club: later")
    await shows(eve, "Ann mentioned you in Club: you two")
    assert (await bob.call("notification.count"))["badge"] == 2


async def test_the_preview_follows_edits_and_deletions_at_once(server, ann, bob):
    chat, socket = await ann.private(bob), await bob.connect()
    first = await ann.send(chat, "first")
    for _ in range(8):
        await bob.send(chat, "between")
    second = await ann.send(chat, "secret")
    id = (await socket.expect("notification", text="Ann: secret"))["notification_id"]
    assert "secret" not in str(server.db.notifications.find_one({"_id": id}))
    await ann.on(second, "message.edit", text="edited")
    assert await texts(bob) == ["Ann: edited"]
    await ann.on(second, "message.delete")
    assert await texts(bob) == ["Ann: first"]
    await socket.expect("notification", text="Ann: first", version=second["seq"])
    await ann.on(first, "message.delete")
    await socket.expect("notification.state", removed_ids=[id], unread_count=0)
    assert await texts(bob) == []


async def test_a_deleted_mention_gives_way_to_an_earlier_one(ann, bob):
    chat = await ann.group(bob, title="Club")
    await bob.call("chat.state.update", chat_id=chat, muted_until=TOMORROW)
    await ann.send(chat, "one", mention_ids=[bob.id])
    await ann.send(chat, "no mention")
    second = await ann.send(chat, "two", mention_ids=[bob.id])
    await shows(bob, "Ann mentioned you in Club: two")
    await ann.on(second, "message.delete")
    assert await texts(bob) == ["Ann mentioned you in Club: one"]


async def test_a_disappeared_message_leaves_no_preview(ann, bob):
    chat = await ann.private(bob)
    await ann.call("chat.update", chat_id=chat, disappear_seconds=3)
    await ann.send(chat, "brief")
    await shows(bob, "Ann: brief")
    await shows(bob)


async def test_a_removed_member_loses_the_notification_and_a_newcomer_gets_none(ann, bob, eve):
    chat = await ann.group(bob, title="Club")
    await ann.send(chat, "before")
    await ann.call("chat.member.add", chat_id=chat, user_ids=[eve.id])
    await shows(bob, "Ann in Club: before")
    assert await texts(eve) == []
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    assert await bob.call("notification.count") == {"unread_count": 0, "badge": 0}
    await ann.send(chat, "after")
    await shows(eve, "Ann in Club: after")
    assert await texts(bob) == []


async def test_reads_that_race_with_notifying_leave_nothing_unread(server, api, bob):
    async def exchange(sender, pause):
        message = await sender.send(await sender.private(bob))
        await asyncio.sleep(pause)
        await bob.call("chat.read", chat_id=message["chat_id"], seq=message["seq"])
        return message["chat_id"]

    chats = await asyncio.gather(*(exchange(user, at * 0.015) for at, user in enumerate(await api.new_users(40))))
    await until(lambda: not server.db.chat_alerts.count_documents({"_id": {"$in": chats}}))
    assert (await bob.call("notification.count"))["unread_count"] == 0


async def test_a_delivered_mark_confirms_so_nothing_replays(ann, bob, eve):
    confirmed, waiting = await ann.send(await ann.private(bob)), await eve.send(await eve.private(bob))
    await shows(bob, "Ann: hello", "Eve: hello")
    await bob.call("chat.delivered", chat_id=confirmed["chat_id"], seq=confirmed["seq"])
    socket = await bob.connect()
    await socket.expect("notification", entity_id=waiting["chat_id"])
    assert socket.received("notification", entity_id=confirmed["chat_id"]) == []
