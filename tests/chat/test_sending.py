import asyncio

from tests.support.clients import RefusedError, code_of, refusal


async def test_a_message_is_stored_and_reaches_every_socket(ann, bob, server):
    chat = await ann.private(bob)
    sockets = [await user.connect() for user in (ann, ann, bob)]
    message = await sockets[0].send(chat, " Hello <b>Bob</b>\n")
    assert server.db.messages.find_one({"chat_id": chat, "seq": message["seq"]})["text"] == " Hello <b>Bob</b>\n"
    for socket in sockets:
        assert (await socket.entry(chat, message["seq"]))["message"] == message
    assert await bob.history(chat) == [message]


async def test_a_retry_never_doubles_a_message(ann, bob, other_node):
    chat = await ann.private(bob)
    socket = await bob.connect()
    senders = [ann, ann.via(other_node), await ann.connect(), await ann.via(other_node).connect()]
    replies = await asyncio.gather(*(sender.send(chat, client_id="k") for sender in senders * 3))
    replies.append(await ann.send(chat, "other text", client_id="k"))
    replies.append(await ann.call("message.send", {"Idempotency-Key": "k"}, chat_id=chat, text="hello"))
    assert all(reply == replies[0] for reply in replies)

    bobs = await bob.send(chat, client_id="k")
    assert await bob.history(chat) == [replies[0], bobs]
    assert (await bob.chat(chat))["unread_count"] == 1
    await socket.entry(chat, bobs["seq"])
    assert socket.seqs(chat) == [2, 3]


async def test_a_retry_after_removal_still_learns_that_it_was_stored(ann, bob):
    chat = await ann.group(bob)
    first = await bob.send(chat, client_id="k", read_seq=1)
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    assert await bob.send(chat, client_id="k", read_seq=1) == first


async def test_one_sockets_sends_keep_their_order_without_waiting_for_acks(ann, bob):
    chat, socket = await ann.private(bob), await ann.via(checked=False).connect()
    root = await socket.send(chat, "root")
    texts = [str(number) for number in range(400)]
    await asyncio.gather(
        *(socket.send(chat, text, reply_to_id=root["message_id"] if text.endswith("77") else None) for text in texts)
    )
    assert await bob.texts(chat) == ["root", *texts]


async def test_one_bad_message_never_fails_its_batch(ann, bob, eve):
    chat = await ann.private(bob)
    good, outsider = await ann.connect(), await eve.connect()
    await good.send(chat, "old", client_id="old")
    sends = []
    for number in range(30):
        sends += [
            good.send(chat, str(number), custom={"$where": {"a.b": 2**70}}),
            good.send(chat, "a\0b"),
            good.send(chat, "old", client_id="old"),
            good.send(chat, read_seq=10**9),
            good.send("no such chat"),
            outsider.send(chat),
        ]
    outcomes = await asyncio.gather(*sends, return_exceptions=True)
    codes = [outcome.code if isinstance(outcome, RefusedError) else "ok" for outcome in outcomes]
    assert codes == ["ok", "invalid", "ok", "invalid", "not_found", "not_found"] * 30
    assert await bob.texts(chat) == ["old", *map(str, range(30))]
    assert (await bob.history(chat))[-1]["custom"] == {"$where": {"a.b": 2**70}}


async def test_message_limits(ann, bob):
    chat = await ann.private(bob)
    assert len((await ann.send(chat, "😀" * 16_000))["text"]) == 16_000
    assert (await ann.send(chat, None, custom={"sticker": 1}))["text"] is None
    for fields, field in [
        ({"text": "x" * 16_001}, "text"),
        ({"text": " \n"}, "text"),
        ({"text": None}, "text"),
        ({"client_id": None}, "client_id"),
        ({"client_id": "\x1fkey"}, "client_id"),
        ({"custom": {"a": "x" * 16_384}}, "custom"),
        ({"mention_ids": [bob.id] * 101}, "mention_ids"),
    ]:
        error = await refusal(ann.send(chat, **fields))
        assert (error["code"], error["field"]) == ("invalid", field)


async def test_history_pages_show_each_message_once_while_the_chat_moves(ann, bob):
    chat = await ann.private(bob)
    sent = [await ann.send(chat, str(number)) for number in range(30)]
    seen, page = [], {"has_more": True, "next_cursor": None}
    while page["has_more"]:
        page = await bob.call("message.list", chat_id=chat, limit=7, cursor=page["next_cursor"])
        seen += [message["seq"] for message in page["messages"]]
        await ann.send(chat, "newer")
        await ann.on(page["messages"][-1], "message.delete")
    assert seen == [message["seq"] for message in reversed(sent)]
    between = await bob.pages("message.list", "messages", chat_id=chat, after_seq=5, before_seq=11, limit=2)
    assert [message["seq"] for message in between] == [6, 7, 8, 9, 10]
    assert (await bob.call("message.list", chat_id=chat, after_seq=20, before_seq=3))["messages"] == []


async def test_a_cursor_serves_only_its_own_list_and_viewer(ann, bob):
    chat, other = await ann.private(bob), await ann.group(bob)
    for _ in range(2):
        await ann.send(chat)
    cursor = (await ann.call("message.list", chat_id=chat, limit=1))["next_cursor"]
    for user, chat_id, given in [
        (bob, chat, cursor),
        (ann, other, cursor),
        (ann, chat, "A" + cursor),
        (ann, chat, "é!"),
    ]:
        assert (await refusal(user.call("message.list", chat_id=chat_id, cursor=given)))["field"] == "cursor"
    for limit in (0, 201):
        assert await code_of(ann.call("message.list", chat_id=chat, limit=limit)) == "invalid"


async def test_pages_of_the_longest_messages_never_overflow_a_socket(ann, bob):
    chat = await ann.private(bob)
    for _ in range(40):
        await ann.send(chat, "😀" * 16_000)
    socket = await bob.connect()
    pages = await asyncio.gather(*(socket.call("message.list", chat_id=chat, limit=200) for _ in range(20)))
    assert all(page["has_more"] and len(page["messages"]) == 8 for page in pages)
    assert len(await socket.history(chat)) == 40
    (synced,) = (await socket.call("sync", chats={chat: 0}))["chats"]
    assert synced["has_more"] and 1 < len(synced["entries"]) < 10


async def test_forwarding_copies_a_message_and_names_its_author(ann, bob, eve):
    source, target = await ann.private(bob), await bob.private(eve)
    original = await ann.send(source, "news", custom={"n": 1})
    request = {"chat_id": target, "from_chat_id": source, "message_id": original["message_id"], "client_id": "f"}
    copy = await bob.call("message.forward", **request)
    assert (copy["text"], copy["custom"], copy["forwarded_from"]["user_id"]) == ("news", {"n": 1}, ann.id)
    assert await code_of(eve.call("message.forward", **request)) == "not_found"
    assert await code_of(bob.on(copy, "message.edit", text="words she never said")) == "forbidden"
    await ann.on(original, "message.delete")
    assert await bob.call("message.forward", **request) == copy
    assert await code_of(bob.call("message.forward", **request | {"client_id": "g"})) == "not_found"
    assert await eve.history(target) == [copy]


async def test_own_sent_messages_span_the_chats_one_is_in(ann, bob):
    private, left = await ann.private(bob), await ann.group(bob)
    await bob.send(left, "in a chat since left")
    await bob.call("chat.member.remove", chat_id=left, user_id="me")
    sent = await asyncio.gather(*(bob.send(private, str(number)) for number in range(7)))
    await ann.send(private, "not his")
    await bob.on(sent[0], "message.delete")
    listed = await bob.pages("message.sent.list", "messages", limit=2)
    assert listed == sorted(sent[1:], key=lambda message: -message["seq"])


async def test_a_read_on_a_socket_sees_the_send_emitted_just_before_it(ann):
    chat, socket = await ann.group(), await ann.connect()
    for _ in range(10):
        message, page = await asyncio.gather(socket.send(chat), socket.call("message.list", chat_id=chat, limit=1))
        assert page["messages"] == [message]


async def test_short_retries_with_long_answers_never_overflow_a_socket(ann):
    chat, socket = await ann.group(), await ann.via(checked=False).connect()
    first = await ann.send(chat, "😀" * 16_000, client_id="k")
    assert await asyncio.gather(*(socket.send(chat, "x", client_id="k") for _ in range(250))) == [first] * 250


async def test_a_flag_counts_as_one_character(ann):
    assert (await ann.call("chat.create", chat_type="group", title="🇺🇸" * 100))["title"] == "🇺🇸" * 100
    assert await code_of(ann.call("chat.create", chat_type="group", title="🇺🇸" * 101)) == "invalid"
