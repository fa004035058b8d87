import asyncio

import msgspec
import pytest

from domain.chat.reactions import canonical_emoji
from domain.core.errors import ApiError
from harness.waiting import until
from storage.chat.reactions import ReactionStore
from storage.chat.records import Entry
from storage.mongo import Mongo
from tests.support.clients import code_of, unique
from tests.support.load import projected
from tests.support.reference import ReferenceClient


def stored_anywhere(db, text):
    return any(text in str(row) for name in ("messages", "message_terms", "chats", "jobs") for row in db[name].find())


async def test_an_edit_shows_in_history_quotes_and_the_preview(ann, bob, server):
    chat, typo = await ann.private(bob), unique("typo")
    client = await ReferenceClient(bob).connect()
    message = await ann.send(chat, typo)
    await ann.on(message, "message.edit", text=typo + "2")
    edited = await ann.on(message, "message.edit", text="fixed")
    assert (edited["text"], edited["seq"], edited["updated_seq"]) == ("fixed", 2, 4) and edited["edited_at"]
    assert await ann.on(message, "message.edit", text="fixed") == edited
    assert (await bob.chat(chat))["last_message"] == edited
    assert await code_of(bob.on(message, "message.edit", text="mine now")) == "forbidden"
    await bob.send(chat, reply_to_id=message["message_id"])
    await ann.on(message, "message.edit", text="final")
    assert (await bob.history(chat))[-1]["reply_to"]["text"] == "final"
    await client.assert_equals_fresh_read()
    await projected(server.db, chat)
    await client.assert_equals_fresh_read()
    assert not stored_anywhere(server.db, typo)


async def test_deleted_text_is_gone_from_every_surface(ann, bob, server):
    chat, secret = await ann.private(bob), unique("secret")
    message = await ann.send(chat, secret, client_id="k", custom={"copy": secret})
    await ann.on(message, "message.edit", text=f"{secret} again")
    await bob.send(chat, "a reply", reply_to_id=message["message_id"])
    await bob.on(message, "message.react", emoji="👍")
    await bob.on(message, "message.pin")
    await projected(server.db, chat)
    tombstone = await ann.on(message, "message.delete")
    assert (tombstone["text"], tombstone["reactions"]) == (None, {}) and tombstone["deleted_at"]
    for _ in ("from the log", "from the projection"):
        surfaces = [
            await bob.history(chat),
            await bob.call("chat.list"),
            await bob.call("sync", chats={chat: 0}),
            await bob.call("message.search", query=secret),
            await ann.call("message.sent.list"),
            await ann.send(chat, secret, client_id="k"),
        ]
        assert secret not in str(surfaces)
        assert (await bob.chat(chat))["pinned_message_ids"] == []
        await projected(server.db, chat)
    assert not stored_anywhere(server.db, secret)
    assert await ann.on(message, "message.delete") == tombstone
    assert await code_of(ann.on(message, "message.edit", text="back")) == "conflict"
    assert await code_of(bob.on(message, "message.react", emoji="👍")) == "conflict"


async def test_a_deleted_message_does_not_stay_unread(ann, bob, other_node):
    chat = await ann.private(bob)
    sockets = [await bob.connect(), await bob.via(other_node).connect()]
    first, second = await ann.send(chat, "first"), await ann.send(chat, "second")
    await ann.on(second, "message.delete")
    for seen in [await bob.chat(chat)] + [await socket.expect("chat.state") for socket in sockets]:
        assert (seen["unread_count"], seen["last_message"]) == (1, first)


async def test_the_preview_falls_back_over_any_number_of_tombstones(ann, bob):
    chat = await ann.private(bob)
    kept = await ann.send(chat, "kept")
    doomed = await asyncio.gather(*(ann.send(chat) for _ in range(70)))
    await asyncio.gather(*(ann.on(message, "message.delete") for message in doomed))
    assert (await bob.chat(chat))["last_message"] == kept
    await ann.on(kept, "message.delete")
    assert (await bob.chat(chat))["last_message"] is None


async def test_who_may_delete(ann, bob, eve):
    group, private = await ann.group(bob, eve), await ann.private(bob)
    message = await bob.send(group)
    assert await code_of(eve.on(message, "message.delete")) == "forbidden"
    assert (await ann.on(message, "message.delete"))["deleted_at"]
    assert await code_of(ann.on(await bob.send(private), "message.delete")) == "forbidden"
    assert await code_of(ann.on((await ann.history(group))[0], "message.delete")) == "invalid"
    assert await code_of(bob.call("message.delete", chat_id=private, message_id=message["message_id"])) == "not_found"


async def test_each_person_has_one_reaction(ann, bob, server):
    chat = await ann.private(bob)
    message = await ann.send(chat)
    await ann.on(message, "message.react", emoji="❤")
    for _ in range(2):
        assert (await bob.on(message, "message.react", emoji="❤️"))["reactions"] == {"❤️": 2}
    await projected(server.db, chat)
    assert (await bob.on(message, "message.react", emoji="👍🏽"))["reactions"] == {"❤️": 1, "👍🏽": 1}
    assert (await bob.history(chat))[0]["my_reaction"] == "👍🏽"
    await ann.on(message, "message.unreact")
    assert (await ann.on(message, "message.unreact"))["reactions"] == {"👍🏽": 1}
    (reaction,) = (await ann.on(message, "message.reaction.list"))["reactions"]
    assert (reaction["user"]["user_id"], reaction["emoji"]) == (bob.id, "👍🏽")
    seen = await bob.chat(chat)
    assert (seen["head_seq"], seen["unread_count"]) == (6, 1)


async def test_reactions_are_counted_exactly_in_a_race_between_nodes(api, ann, other_node):
    others = await api.new_users(20)
    message = await ann.send(await ann.group(*others))
    callers = [caller for user in others for caller in (user, user.via(other_node))]
    await asyncio.gather(*(caller.on(message, "message.react", emoji="🎉") for caller in callers))
    final = await ann.on(message, "message.get")
    assert (final["reactions"], final["updated_seq"]) == ({"🎉": 20}, message["seq"] + 20)


@pytest.mark.parametrize("emoji", ["👍", "👍🏽", "☝🏽", "❤️", "🇳🇿", "#️⃣", "👨‍👩‍👧", "🏳️‍🌈", "❤️‍🔥"])
def test_an_emoji_is_the_same_with_or_without_its_selectors(emoji):
    assert canonical_emoji(emoji) == canonical_emoji(emoji.replace("\ufe0f", "") + " ") == emoji


@pytest.mark.parametrize("text", ["", "a", "1", "$inc", "👍👍", "👍."])
def test_a_reaction_is_exactly_one_emoji(text):
    with pytest.raises(ApiError, match="one emoji"):
        canonical_emoji(text)


async def test_pins_are_shared_and_managed_by_admins(ann, bob):
    chat = await ann.group(bob)
    client = await ReferenceClient(bob).connect()
    first, second = await bob.send(chat), await bob.send(chat)
    assert await code_of(bob.on(first, "message.pin")) == "forbidden"
    for message in (second, first, first):
        pinned = (await ann.on(message, "message.pin"))["pinned_message_ids"]
    assert pinned == [second["message_id"], first["message_id"]]
    assert (await ann.on(second, "message.unpin"))["pinned_message_ids"] == [first["message_id"]]
    await client.assert_equals_fresh_read()


async def test_disappearing_messages_are_hidden_on_time_and_scrubbed_by_a_worker(world, launch):
    server = launch("--no-worker")
    ann, bob = await world.api(server).new_users(2)
    chat, secret = await ann.private(bob), unique("secret")
    kept = await ann.send(chat, "kept")
    await bob.call("chat.update", chat_id=chat, disappear_seconds=2)
    client = await ReferenceClient(bob).connect()
    fleeting = await asyncio.gather(*(ann.send(chat, secret, mention_ids=[bob.id]) for _ in range(60)))
    forward = {"from_chat_id": chat, "message_id": fleeting[-1]["message_id"], "client_id": "f"}
    assert await code_of(bob.call("message.forward", chat_id=await bob.group(), **forward)) in (
        "forbidden",
        "not_found",
    )

    async def assert_hidden():
        seen = await bob.chat(chat)
        assert (seen["unread_count"], seen["unread_mentions"], seen["last_message"]) == (1, 0, kept)
        assert secret not in str(
            [await bob.call("sync", chats={chat: 0}), await bob.call("message.search", query=secret)]
        )

    async def has_expired():
        return secret not in await bob.texts(chat)

    await until(has_expired)
    await assert_hidden()
    assert stored_anywhere(server.db, secret)

    launch(command="worker")
    await until(lambda: len(client.socket.received("chat.entry", kind="delete")) == 60)
    await until(lambda: not stored_anywhere(server.db, secret) and not server.db.jobs.count_documents({}))
    await assert_hidden()
    await client.assert_equals_fresh_read()


async def test_each_connected_member_is_told_their_own_count_after_a_deletion(api, ann):
    readers = await api.new_users(4)
    chat = await ann.group(*readers)
    messages = [await sender.send(chat) for sender in (ann, readers[0], ann, readers[1], ann, ann)]
    for reader, seq in zip(readers, (1, 3, 4, 6), strict=True):
        await reader.call("chat.read", chat_id=chat, seq=seq)
    for message in messages[1:3]:
        await ann.on(message, "message.delete")
    await projected(api.server.db, chat)
    sockets = [await reader.connect() for reader in readers]
    await ann.on(messages[-1], "message.delete")
    assert [(await socket.expect("chat.state"))["unread_count"] for socket in sockets] == [3, 1, 2, 0]


async def test_a_late_projector_leaves_no_reaction_on_a_deleted_message(server, ann, bob):
    chat = await ann.private(bob)
    kept, deleted = await ann.send(chat), await ann.send(chat)
    for message in (kept, deleted):
        await bob.on(message, "message.react", emoji="👍")
    last_seq = (await ann.on(deleted, "message.delete"))["updated_seq"]
    await until(lambda: server.db.chats.find_one({"_id": chat, "projected_seq": last_seq}))
    reactions = msgspec.convert(list(server.db.messages.find({"chat_id": chat, "kind": "reaction"})), list[Entry])
    mongo = await Mongo.connect(server.variables["HUBBUB_MONGO_URL"])
    await ReactionStore(mongo).project(reactions)
    await mongo.close()
    assert len(reactions) == 2 and server.db.reactions.distinct("target_id", {"user_id": bob.id}) == [
        kept["message_id"]
    ]
