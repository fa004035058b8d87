import asyncio

import pytest

from harness.waiting import until
from tests.back_end.helpers import ids, in_seconds, managed
from tests.media.helpers import photo_id
from tests.support.clients import code_of, unique
from tests.support.devices import android
from tests.upkeep.helpers import succeeds


async def test_ten_requests_at_once_with_one_external_id_make_one_chat(api, ann, bob, other_node):
    for kind in ("group", "private"):
        outside = unique()
        nodes = [api, api.via(other_node)] * 5
        chats = await asyncio.gather(*(managed(node, ann, bob, chat_type=kind, external_id=outside) for node in nodes))
        assert all(chat == chats[0] for chat in chats) and chats[0]["head_seq"] == 1
        assert (await bob.chat(f"ext:{outside}"))["external_id"] == outside
    assert len((await ann.call("chat.list"))["chats"]) == 2
    assert await code_of(managed(api, ann, bob, chat_type="private")) == "conflict"
    assert await code_of(managed(api, ann, bob, external_id=outside)) == "conflict"
    assert (await managed(api, ann, bob, chat_type="private", external_id=None))["external_id"] == outside


async def test_of_several_ids_at_once_for_one_pair_one_wins_and_the_rest_stay_free(api, ann, bob):
    outsides = [unique() for _ in range(6)]
    attempts = (managed(api, ann, bob, chat_type="private", external_id=each) for each in outsides)
    outcomes = await asyncio.gather(*attempts, return_exceptions=True)
    assert sorted(getattr(each, "code", "made") for each in outcomes) == ["conflict"] * 5 + ["made"]
    for outside, outcome in zip(outsides, outcomes, strict=True):
        if isinstance(outcome, Exception):
            assert (await managed(api, external_id=outside))["member_count"] == 0


async def test_a_pairs_own_chat_is_taken_over_without_their_data(api, ann, bob, eve):
    chat = (await ann.call("chat.create", chat_type="private", member_ids=[bob.id], custom={"paid": True}))["chat_id"]
    taken = await managed(api, ann, bob, chat_type="private")
    assert (taken["chat_id"], taken["managed"], taken["custom"]) == (chat, True, None)
    await eve.to(ann, "user.block")
    assert await code_of(managed(api, ann, eve, chat_type="private")) == "forbidden"


@pytest.mark.parametrize("is_declined", [False, True])
async def test_a_request_that_is_taken_over_reaches_both(api, ann, bob, is_declined):
    await bob.call("user.update", messages_from="requests")
    chat = await ann.private(bob)
    await ann.send(chat)
    await bob.call("chat.update", chat_id=chat, disappear_seconds=60)
    if is_declined:
        await bob.call("chat.request.decline", chat_id=chat)
    await managed(api, ann, bob, chat_type="private")
    await bob.call("user.update", messages_from="followed")
    await ann.send(chat)
    (shown,) = (await bob.call("chat.list"))["chats"]
    assert (shown["requested_of"], shown["archived"], shown["disappear_seconds"]) == (None, False, 0)
    assert shown["unread_count"] == 2
    assert await code_of(bob.call("chat.update", chat_id=chat, disappear_seconds=1)) == "forbidden"
    await api.admin.to(ann, "admin.user.update", role="admin")
    assert (await ann.call("chat.update", chat_id=chat, custom={"a": 1}))["custom"] == {"a": 1}


async def test_a_create_that_races_an_update_for_its_id_takes_over_no_group(api, ann):
    for _ in range(10):
        chat, outside = (await ann.call("chat.create", chat_type="group", custom={"mine": True}))["chat_id"], unique()
        update = api.admin.call("admin.chat.update", chat_id=chat, external_id=outside)
        await asyncio.gather(update, managed(api, external_id=outside), return_exceptions=True)
        shown = await ann.call("chat.get", chat_id=chat)
        assert (shown["managed"], shown["custom"]) == (False, {"mine": True})


async def test_a_private_chat_that_is_made_again_keeps_nothing_of_a_members_own(api, ann, bob):
    chat = (await managed(api, ann, bob, chat_type="private"))["chat_id"]
    await ann.call("chat.state.update", chat_id=chat, draft="Old", archived=True, muted_until=in_seconds(600))
    await api.admin.call("admin.chat.delete", chat_id=chat)
    await managed(api, ann, bob, chat_type="private")
    shown = await ann.call("chat.get", chat_id=chat)
    assert (shown["draft"], shown["archived"], shown["muted_until"]) == (None, False, None)


async def test_the_back_end_changes_and_deletes_anyones_message_and_fetches_its_files(api, ann, bob):
    chat, file = (await managed(api, ann, bob))["chat_id"], await ann.upload(b"Terms", name="terms.txt")
    assert not await api.admin.gets(file["attachment"]["url"])  # which nothing holds yet
    offer = await ann.send(chat, "Offer", custom={"status": "open"}, attachment_ids=[file["media_id"]])
    notice = await api.admin.call("admin.message.send", chat_id=chat, text="Wrong", notify=True)
    quiet = await api.admin.call("admin.message.send", chat_id=chat, text="Quiet")
    await ann.call("chat.member.remove", chat_id=chat, user_id="me")
    assert await api.admin.fetch(file["attachment"]["url"]) == (200, b"Terms")
    assert "media.download" in ids((await api.admin.call("admin.audit.list", limit=50))["entries"], "operation")

    socket = await bob.connect()
    changed = await api.admin.on(offer, "admin.message.update", custom={"status": "accepted"})
    assert (changed["text"], changed["sender"]["user_id"]) == ("Offer", ann.id)
    entry = await socket.expect("chat.entry", kind="edit")
    assert (entry["actor"]["user_id"], entry["message"]["custom"]) == ("system", {"status": "accepted"})
    await api.admin.on(notice, "admin.message.update", text="Right")
    shown = await bob.call("chat.get", chat_id=chat)
    assert (shown["last_message"]["text"], shown["unread_count"]) == ("Right", 2)
    assert await code_of(bob.on(notice, "message.delete")) == "invalid"
    for message in (notice, offer, offer):
        assert (await api.admin.on(message, "admin.message.delete"))["deleted_at"]
    assert (await bob.call("chat.get", chat_id=chat))["unread_count"] == 0
    assert not await api.admin.gets(file["attachment"]["url"])
    assert await code_of(api.admin.on(offer, "admin.message.update", text="Back")) == "conflict"
    assert await code_of(api.admin.on(quiet, "admin.message.delete")) == "invalid"


async def test_a_managed_group_has_no_admin_unless_given_one_and_outlives_its_members(api, ann, bob, pushes):
    await bob.call("user.update", messages_from="followed")
    phone, chat = await android(bob), (await managed(api, ann, bob, custom={"a": 1}))["chat_id"]
    await bob.call("user.update", messages_from="requests")
    await ann.send(chat, "Hello")
    await pushes.expect(phone, chat_id=chat)
    assert set(ids((await api.admin.call("admin.chat.member.list", chat_id=chat))["members"], "role")) == {"member"}
    await api.admin.to(ann, "admin.chat.member.update", chat_id=chat, role="admin")
    assert (await ann.call("chat.update", chat_id=chat, title="Ours"))["title"] == "Ours"
    assert await code_of(ann.call("chat.update", chat_id=chat, custom={"a": 2})) == "forbidden"
    await ann.call("chat.member.remove", chat_id=chat, user_id="me")
    assert (await bob.chat(chat))["role"] == "member"
    await api.admin.to(bob, "admin.chat.member.remove", chat_id=chat)
    await until(lambda: not api.server.db.jobs.find_one({"kind": "chat.erase", "payload.chat_id": chat}))
    await api.admin.call("admin.chat.update", chat_id=chat, history="all")
    await api.admin.call("admin.chat.member.add", chat_id=chat, user_ids=[bob.id])
    assert await bob.texts(chat) == ["Hello"] and (await bob.chat(chat))["custom"] == {"a": 1}


async def test_bad_requests_name_their_field(api, ann, bob):
    private = (await managed(api, ann, bob, chat_type="private"))["chat_id"]
    taken, plain = await managed(api), await ann.group()
    for expected, attempt in (
        ("not_found", managed(api, member_ids=["nobody"])),
        ("invalid", managed(api, ann, chat_type="private")),
        ("invalid", api.admin.call("admin.chat.update", chat_id=private, title="No")),
        ("invalid", api.admin.call("admin.chat.member.add", chat_id=private, user_ids=[ann.id])),
        ("conflict", api.admin.call("admin.chat.update", chat_id=plain, external_id=taken["external_id"])),
        ("conflict", api.admin.call("admin.chat.update", chat_id=taken["chat_id"], external_id=unique())),
        ("not_found", api.admin.call("admin.message.list", chat_id="none")),
    ):
        assert await code_of(attempt) == expected
    outside = unique()
    await api.admin.call("admin.chat.update", chat_id=plain, external_id=outside)
    assert (await ann.chat(f"ext:{outside}"))["managed"] is False


async def test_history_is_for_those_who_join_while_it_is_on(api, ann, bob, eve):
    chat, word = await ann.group(), unique("w")
    old = await ann.send(chat, word, attachment_ids=[await photo_id(ann)])
    await ann.call("chat.member.add", chat_id=chat, user_ids=[eve.id])
    await ann.call("chat.update", chat_id=chat, history="all")
    socket = await bob.connect()
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])
    await ann.call("chat.update", chat_id=chat, history="joined")
    reply = await ann.send(chat, "About that", reply_to_id=old["message_id"])
    assert (await socket.entry(chat, reply["seq"]))["message"]["reply_to"]["text"] == word
    seen = await bob.chat(chat)
    assert (seen["first_seq"], seen["joined_seq"], seen["unread_count"]) == (1, 5, 1) and socket.seqs(chat) == [5, 6, 7]
    assert old in await bob.history(chat) and word not in str(await eve.history(chat))
    url = old["attachments"][0]["url"]
    assert await bob.gets(url) and not await eve.gets(url)

    async def found():
        return (await bob.call("message.search", query=word))["messages"]

    await until(found)
    assert (await eve.call("message.search", query=word))["messages"] == []
    assert (await bob.call("sync", chats={chat: 0}, only=True))["chats"][0]["reset"]
    assert ids((await bob.call("sync", chats={chat: 4}, only=True))["chats"][0]["entries"], "seq") == [5, 6, 7]


async def test_chats_are_listed_and_read_and_the_reading_is_audited(api, ann, bob):
    shop = unique()
    first, second = [
        await managed(api, *members, custom={"shop": shop, "n": n}) for n, members in enumerate([[ann, bob], [ann]])
    ]
    await ann.send(first["chat_id"], "Private words")

    async def listed(**filters):
        return set(ids(await api.admin.pages("admin.chat.list", "chats", limit=1, **filters), "chat_id"))

    assert await listed(custom={"shop": shop}) == await listed(user_id=ann.id) == {first["chat_id"], second["chat_id"]}
    assert (
        await listed(custom={"shop": shop, "n": 1})
        == await listed(user_id=ann.id, custom={"n": 1})
        == {second["chat_id"]}
    )
    assert "Private words" not in str(await api.admin.call("admin.chat.get", chat_id=first["chat_id"]))
    page = await api.admin.call("admin.message.list", chat_id=first["chat_id"])
    assert (
        ids(page["messages"], "text") == ["Private words", None]
        and (await bob.chat(first["chat_id"]))["unread_count"] == 1
    )
    assert (await api.admin.call("admin.audit.list"))["entries"][0]["operation"] == "admin.message.list"


async def test_a_system_message_notifies_only_when_asked(api, ann, bob, pushes):
    phone, socket = await android(bob), await ann.connect()
    for chat, title in ((await ann.private(bob), None), (await ann.group(bob, title="Order 7"), "Order 7")):
        quiet = await api.admin.call("admin.message.send", chat_id=chat, text="Packed", custom={"step": 1})
        assert quiet["custom"] == {"step": 1} and (await bob.chat(chat))["unread_count"] == 0
        request = {"chat_id": chat, "text": "Shipped", "custom": {"step": 2}, "notify": True, "idempotency_key": chat}
        loud = await api.admin.call("admin.message.send", **request)
        assert (
            loud
            == await api.admin.call("admin.message.send", **request)
            == (await socket.entry(chat, loud["seq"]))["message"]
        )
        assert (loud["message_type"], loud["system_event"]["event"]) == ("system", "notice")
        seen = await bob.chat(chat)
        assert (seen["unread_count"], seen["last_message"]) == (1, loud)
        shown = (await pushes.expect(phone, chat_id=chat)).payload["notification"]
        assert (shown.get("title"), shown["body"]) == (title, "Shipped")
        assert (await bob.call("chat.read", chat_id=chat, seq=loud["seq"]))["unread_count"] == 0
        assert await code_of(ann.on(loud, "message.delete")) == "invalid"
        assert (await bob.call("message.list", chat_id=chat, custom={"step": 1}))["messages"] == [quiet]


async def test_a_deleted_chat_is_erased_and_its_id_is_free(world, launch, tmp_path):
    api = world.api(node := launch())
    ann, bob, *crowd = await api.via(checked=False).new_users(130)
    sockets = [await each.connect() for each in (ann, crowd[-1])]
    for members, fields in (([ann, bob, *crowd], {"title": "xyzzy"}), ([ann, crowd[-1]], {"chat_type": "private"})):
        fields |= {"external_id": "xyzzy", "custom": {"a": "xyzzy"}}
        chat = (await managed(api, *members, **fields))["chat_id"]
        await ann.send(chat, "xyzzy", custom={"b": "xyzzy"})
        await api.admin.call("admin.message.send", chat_id=chat, text="xyzzy", custom={"c": "xyzzy"})
        await api.admin.call("admin.message.send", chat_id=chat, text="xyzzy", notify=True)
        await api.admin.call("admin.chat.update", chat_id=chat, custom={"d": "xyzzy"})
        await api.admin.call("admin.chat.delete", chat_id="ext:xyzzy")
        for socket in sockets:
            assert await code_of(socket.chat(chat)) == "not_found"
            await until(
                lambda s=socket, c=chat: any(
                    s.api.id in str(e.get("removed")) for e in s.received("chat.entry", chat_id=c)
                )
            )
        assert await code_of(api.admin.call("admin.chat.get", chat_id=chat)) == "not_found"
        assert await code_of(api.admin.call("admin.message.send", chat_id=chat, text="Late")) == "not_found"
        assert (await api.admin.call("admin.chat.list"))["chats"] == []
        await until(
            lambda: "xyzzy" not in str([list(node.db[name].find()) for name in node.db.list_collection_names()]), 30
        )
    assert await ann.private(crowd[-1]) == chat and await ann.history(chat) == []
    await ann.send(chat, "Anew")
    assert (await crowd[-1].chat(chat))["unread_count"] == 1
    assert ids((await api.admin.call("admin.message.list", chat_id=chat))["messages"], "text") == ["Anew"]
    assert (await managed(api, ann, external_id="xyzzy"))["head_seq"] == 1
    await succeeds("check", cwd=tmp_path, **node.variables)
