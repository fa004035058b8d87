import asyncio

from harness.media_files import picture
from tests.support.clients import code_of, refusal
from tests.support.reference import ReferenceClient


def ids(users):
    return [user["user_id"] for user in users]


async def roles(user, chat):
    members = await user.pages("chat.member.list", "members", chat_id=chat, limit=2)
    return {member["user"]["user_id"]: member["role"] for member in members}


async def test_a_pair_has_one_private_chat_even_in_a_race(ann, bob, other_node):
    attempts = [a.private(b) for _ in range(8) for a, b in ((ann, bob), (bob.via(other_node), ann))]
    (chat,) = set(await asyncio.gather(*attempts))
    seen = await bob.chat(chat)
    assert (seen["peer"]["user_id"], seen["member_count"], seen["head_seq"]) == (ann.id, 2, 1)
    assert await bob.history(chat) == []


async def test_creating_a_chat_checks_its_members(ann, bob, eve):
    for members in ([], ["me"], [bob.id, eve.id]):
        assert (await refusal(ann.call("chat.create", chat_type="private", member_ids=members)))[
            "field"
        ] == "member_ids"
    assert await code_of(ann.call("chat.create", chat_type="group", member_ids=[bob.id, "nobody"])) == "not_found"
    assert (await bob.call("chat.list"))["chats"] == []
    group = await ann.call("chat.create", chat_type="group", member_ids=[bob.id, bob.id, ann.id])
    assert (group["member_count"], group["role"]) == (2, "admin")


async def test_a_private_chat_has_fixed_members(ann, bob, eve):
    chat = await ann.private(bob)
    assert await code_of(ann.call("chat.member.add", chat_id=chat, user_ids=[eve.id])) == "invalid"
    assert await code_of(ann.call("chat.member.remove", chat_id=chat, user_id="me")) == "invalid"


async def test_a_socket_hears_chats_made_after_it_connected(ann, bob):
    socket = await bob.connect()
    chat = await ann.group(bob)
    message = await ann.send(chat)
    assert (await socket.entry(chat, 2))["message"] == message
    created = await socket.entry(chat, 1)
    assert (ids(created["added"]), created["system"]["system_event"]["event"]) == ([ann.id, bob.id], "created")


async def test_every_chat_operation_hides_the_chat_from_an_outsider(ann, bob, eve, contract):
    chat = await ann.group(bob)
    message = await ann.send(chat, "secret")
    values = {
        "chat_id": chat,
        "from_chat_id": chat,
        "message_id": message["message_id"],
        "user_id": bob.id,
        "user_ids": [eve.id],
        "seq": 1,
        "text": "x",
        "client_id": "x",
        "emoji": "👍",
        "role": "admin",
        "invite_id": "x",
        "query": "secret",
        "media_id": (await eve.upload(picture()))["media_id"],
    }
    socket, tried = await eve.connect(), 0
    for name, (_, _, spec) in contract.routes.items():
        body = spec.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
        fields = {parameter["name"] for parameter in spec["parameters"]} | set(body.get("properties", ()))
        if "chat_id" in fields:
            request = {field: values[field] for field in fields & values.keys()}
            assert (name, await code_of(socket.call(name, **request))) == (name, "not_found")
            tried += 1
    assert tried > 20
    assert (await eve.call("sync", chats={chat: 0}))["chats"] == []


async def test_a_newcomer_sees_nothing_from_before_joining(ann, bob, eve):
    chat = await ann.group(bob)
    old = await ann.send(chat, "before")
    client = await ReferenceClient(eve).connect()
    await ann.call("chat.member.add", chat_id=chat, user_ids=[eve.id])
    joined = await eve.chat(chat)
    assert (joined["first_seq"], joined["unread_count"], joined["last_message"]) == (3, 0, None)

    await ann.on(old, "message.edit", text="before, edited")
    await bob.on(old, "message.react", emoji="👍")
    await ann.on(old, "message.pin")
    reply = await bob.send(chat, "a reply", reply_to_id=old["message_id"])
    assert reply["reply_to"]["text"] == "before, edited"
    await client.assert_equals_fresh_read()

    replay = (await eve.call("sync", chats={chat: 0}))["chats"][0]["entries"]
    assert [entry["kind"] for entry in replay] == ["members", "skip", "skip", "chat", "message"]
    assert replay == client.socket.received("chat.entry", chat_id=chat)
    everything = str([replay, await eve.history(chat), await eve.chat(chat)])
    assert "before" not in everything and old["message_id"] not in everything
    assert await code_of(eve.on(old, "message.get")) == "not_found"
    assert await code_of(eve.send(chat, reply_to_id=old["message_id"])) == "not_found"


async def test_ones_removal_is_ones_last_entry(ann, bob, eve):
    chat = await ann.group(bob, eve)
    socket = await bob.connect()
    await socket.send(chat)
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    after = await ann.send(chat, "after")
    await eve.call("chat.read", chat_id=chat, seq=after["seq"])
    await eve.call("chat.typing", chat_id=chat)
    assert await code_of(socket.send(chat)) == "not_found"
    await socket.marker(ann)
    assert [(name, event.get("seq")) for name, event in socket.events if event.get("chat_id") == chat] == [
        ("chat.entry", 2),
        ("chat.entry", 3),
    ]
    assert ids((await socket.entry(chat, 3))["removed"]) == [bob.id]
    assert (await bob.call("sync", chats={chat: 2}, only=True))["left_chat_ids"] == [chat]


async def test_rejoining_starts_afresh(ann, bob):
    chat = await ann.group(bob)
    client = await ReferenceClient(bob).connect()
    await bob.send(chat, "first time", read_seq=1)
    await bob.call("chat.member.remove", chat_id=chat, user_id="me")
    await ann.send(chat, "while away")
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])
    await ann.send(chat, "back")
    assert await bob.texts(chat) == ["back"]
    assert (await bob.chat(chat))["unread_count"] == 1
    await client.assert_equals_fresh_read()


async def test_only_admins_manage_a_group(ann, bob, eve):
    chat = await ann.group(bob)
    for operation, fields in [
        ("chat.member.add", {"user_ids": [eve.id]}),
        ("chat.member.remove", {"user_id": ann.id}),
        ("chat.member.update", {"user_id": "me", "role": "admin"}),
        ("chat.update", {"title": "Mine"}),
        ("chat.update", {"disappear_seconds": 5}),
        ("chat.invite.create", {}),
    ]:
        assert await code_of(bob.call(operation, chat_id=chat, **fields)) == "forbidden"
    assert await code_of(ann.call("chat.member.update", chat_id=chat, user_id="me", role="member")) == "conflict"
    await ann.call("chat.member.update", chat_id=chat, user_id=bob.id, role="admin")
    assert (await bob.call("chat.update", chat_id=chat, title=" Ours "))["title"] == "Ours"
    events = [message["system_event"] for message in await ann.history(chat)]
    assert [event["event"] for event in events] == ["created", "role_changed", "settings_changed"]
    assert (events[1]["roles"], events[2]["title"]) == ({bob.id: "admin"}, "Ours")


async def test_the_oldest_member_succeeds_the_last_admin(ann, bob, eve):
    chat = await ann.group(eve)
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])
    client = await ReferenceClient(eve).connect()
    await ann.call("chat.member.remove", chat_id=chat, user_id="me")
    assert await roles(bob, chat) == {eve.id: "admin", bob.id: "member"}
    await client.assert_equals_fresh_read()


async def test_admin_only_posting(ann, bob):
    chat = await ann.group(bob)
    await ann.call("chat.update", chat_id=chat, admins_only=True)
    notice = await ann.send(chat)
    assert await code_of(bob.send(chat)) == "forbidden"
    assert (await bob.on(notice, "message.react", emoji="👍"))["reactions"] == {"👍": 1}
    await ann.call("chat.update", chat_id=chat, admins_only=False)
    assert (await bob.send(chat))["text"] == "hello"


async def test_a_large_group_pages_its_members_and_keeps_marks_private(api, ann):
    others = await api.new_users(120)
    socket = await ann.connect()
    chat = await ann.group(*others)
    created = await socket.entry(chat, 1)
    assert (len(created["added"]), created["added_count"], created["member_count"]) == (100, 121, 121)
    members = await ann.pages("chat.member.list", "members", chat_id=chat, limit=50)
    assert sorted(member["user"]["user_id"] for member in members) == sorted(user.id for user in [ann, *others])
    admins = await ann.call("chat.member.list", chat_id=chat, role="admin")
    assert ids(member["user"] for member in admins["members"]) == [ann.id]

    message = await ann.send(chat)
    reader_socket = await others[0].connect()
    await others[0].call("chat.read", chat_id=chat, seq=message["seq"])
    await reader_socket.expect("chat.marks", chat_id=chat)
    await socket.marker(others[0])
    assert socket.received("chat.marks") == []
    assert (await ann.chat(chat))["others_read_seq"] is None
    assert ids((await ann.on(message, "message.reader.list"))["users"]) == [others[0].id]
