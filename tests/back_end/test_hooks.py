"""Masking, and what hooks and webhooks say of the app's own ids."""

import json

from harness.waiting import until
from tests.back_end.helpers import ids, managed
from tests.integration.tokens import APP, token
from tests.stories.helpers import tell
from tests.support.clients import code_of


def mask(data):
    return json.loads(json.dumps({"text": data["text"], "custom": data["custom"]}).replace("555-0100", "hidden"))


async def test_the_hook_masks_all_that_people_write(world, launch, backend):
    api = world.api(node := launch(**backend.settings("HUBBUB_HOOK_URL", HUBBUB_HOOK_TIMEOUT_MS=10_000)))
    ann, bob = await api.new_user(external_id="customer-1"), await api.new_user()
    backend.answer, number, custom = mask, "555-0100", {"phone": "555-0100"}
    chat = (await managed(api, ann, bob, external_id="listing-1"))["chat_id"]
    message = await (await ann.connect()).send(chat, f"{number} @{bob.user['username']}", custom=custom)
    assert message["text"].startswith("hidden @") and message["custom"] == {"phone": "hidden"}
    assert message["entities"][0]["offset"] == len("hidden ")
    assert (await backend.expect("message.before_send"))["external_ids"] == {ann.id: "customer-1", chat: "listing-1"}
    assert (await ann.on(message, "message.edit", custom=custom | {"a": 1}))["text"] == message["text"]
    assert (await ann.on(message, "message.edit", text=number))["custom"] == {"phone": "hidden", "a": 1}
    own = await ann.call("chat.create", chat_type="group", title=number, custom=custom)
    assert (await ann.call("chat.update", chat_id=own["chat_id"], title=f"Ring {number}"))["title"] == "Ring hidden"
    profile = await ann.call("user.update", display_name=number, bio=f"Ring {number}", city=None, custom=custom)
    assert (profile["display_name"], profile["bio"]) == ("hidden", "Ring hidden")
    assert set(ids(backend.of_type("profile.before_send"), "field")) == {"display_name", "bio", "custom"}
    await api.call("auth.register", username=f"a{number}", display_name=number, password="correct horse")
    post = await ann.post(number, custom=custom)
    await ann.call("post.update", post_id=post, caption=f"Ring {number}")
    await bob.call("comment.create", post_id=post, text=number)
    await ann.call("location.create", name="Shop", address=number)
    stickers = [
        {"type": "text", "text": f"Ring\n{number}"},
        {"type": "poll", "question": "Which?", "options": [number, "No"]},
    ]
    story = await tell(ann, stickers=stickers)
    assert story["stickers"][1]["options"] == ["hidden", "No"]
    await ann.call("highlight.create", title=number, story_ids=[story["story_id"]])
    await bob.call("story.reply", story_id=story["story_id"], text=number, client_id="r")
    await api.admin.acting(ann.id).send(chat, number)
    assert [each.get("by_back_end") for each in backend.of_type("message.before_send")][-2:] == [None, True]
    assert number not in str([list(node.db[name].find()) for name in node.db.list_collection_names()])


async def test_the_hook_can_refuse_a_removal_a_kind_and_a_file_name(world, launch, backend):
    api = world.api(launch(**backend.settings("HUBBUB_HOOK_URL", HUBBUB_HOOK_TIMEOUT_MS=10_000)))
    ann, custom = await api.new_user(custom={"restricted": True}), {"a": 1}
    chat = (await ann.call("chat.create", chat_type="group", custom=custom))["chat_id"]
    post = await ann.post(custom=custom)
    message, file = await ann.send(chat, custom=custom), await ann.upload(b"text", name="call me.txt")
    backend.answer = lambda data: {"allow": not (data["custom"] == {} or data.get("kind") or data.get("file_names"))}
    for refused in (
        ann.call("user.update", custom=None),
        ann.call("chat.update", chat_id=chat, custom={}),
        ann.on(message, "message.edit", custom=None),
        ann.call("post.update", post_id=post, custom=None),
        ann.call("post.update", post_id=post, kind="workout"),
        ann.post(kind="workout"),
        ann.send(chat, attachment_ids=[file["media_id"]]),
    ):
        assert await code_of(refused) == "forbidden"
    await ann.send(await ann.group()), await ann.post(), await ann.call("user.update", bio=None)
    backend.answer = mask
    assert not (await ann.call("user.update", custom=None))["custom"]
    assert not (await ann.call("chat.update", chat_id=chat, custom=None))["custom"]
    assert not (await ann.call("post.update", post_id=post, custom=None))["custom"]
    await api.admin.call("moderation.word.put", words=["call"])
    assert await code_of(ann.send(chat, attachment_ids=[file["media_id"]])) == "forbidden"
    assert await code_of(ann.post(kind="call")) == "forbidden"


async def test_a_tokens_names_are_screened_and_never_stop_a_sign_in(world, launch, backend):
    api = world.api(launch(**APP, **backend.settings("HUBBUB_HOOK_URL", HUBBUB_HOOK_TIMEOUT_MS=10_000)))

    async def exchange(name):
        return (await api.call("auth.exchange", jwt=token(name=name, preferred_username="ann")))["user"]

    backend.answer = mask
    assert (await exchange("Ann 555-0100"))["display_name"] == "Ann hidden"
    assert (await exchange("Annie 555-0100"))["display_name"] == "Annie hidden"
    backend.answer = lambda data: {"allow": False}
    user = await exchange("Rude")
    assert (user["username"], user["display_name"]) == ("ann", "Annie hidden")


async def test_the_webhook_of_a_chats_deletion_has_its_external_id(world, launch, backend):
    api = world.api(launch(**backend.settings("HUBBUB_WEBHOOK_URL")))
    chat = (await managed(api, await api.new_user(), external_id="listing-1"))["chat_id"]
    await api.admin.call("admin.chat.delete", chat_id=chat)
    await until(lambda: len(backend.of_type("chat.members_changed")) == 2)
    assert ids(backend.of_type("chat.members_changed"), "external_ids") == [{chat: "listing-1"}] * 2


async def test_a_replacement_has_a_messages_limits_and_never_lets_the_original_through(world, launch, backend):
    settings = backend.settings("HUBBUB_HOOK_URL", HUBBUB_HOOK_TIMEOUT_MS=10_000, HUBBUB_HOOK_FAILURE="allow")
    ann = await world.api(launch(**settings)).new_user()
    chat, longest = await ann.group(), {"text": "😀" * 16_000, "custom": {"a": "é" * 8000}}
    backend.answer = lambda data: longest
    assert (await ann.send(chat)).items() >= longest.items()
    for answer, code in (
        ({"text": "x" * 16_001}, "invalid"),
        ({"text": ""}, "invalid"),
        ({"custom": {"a": "x" * 17_000}}, "invalid"),
        ({"text": 7}, "unavailable"),
        ({"text": "a\0"}, "unavailable"),
        ({"allow": False, "text": "Masked"}, "forbidden"),
    ):
        backend.answer = lambda data, answer=answer: answer
        assert await code_of(ann.send(chat)) == code
    assert len(await ann.texts(chat)) == 1


async def test_webhooks_tell_of_presence_reactions_and_edits_with_the_apps_ids(world, launch, backend):
    api = world.api(launch(**backend.settings("HUBBUB_WEBHOOK_URL")))
    ann, bob = await api.new_user(external_id="a"), await api.new_user(external_id="b")
    socket = await ann.connect()
    assert await backend.expect("presence.changed") == {
        "user_id": ann.id,
        "status": "online",
        "external_ids": {ann.id: "a"},
    }
    await socket.close()
    assert (await backend.expect("presence.changed", 2))["status"] == "offline"
    chat = (await managed(api, ann, bob, external_id="c"))["chat_id"]
    await ann.send(chat, mention_ids=[bob.id])
    assert (await backend.expect("message.created"))["external_ids"] == {ann.id: "a", bob.id: "b", chat: "c"}
    post = await ann.post(kind="note")
    await ann.call("post.update", post_id=post, custom={"a": 1})
    assert (await backend.expect("post.updated")).items() >= {"kind": "note", "custom": {"a": 1}}.items()
    await bob.call("post.like", post_id=post, reaction_type="love")
    await bob.call("post.save", post_id=post)
    await bob.call("post.unlike", post_id=post)
    await backend.expect("post.reacted", 2)
    assert set(ids(backend.of_type("post.reacted"), "reaction_type")) == {"love", None}


async def test_a_notification_that_stays_unread_is_reported_once(world, launch, backend):
    settings = backend.settings(
        "HUBBUB_WEBHOOK_URL", HUBBUB_WEBHOOK_EVENTS="notification.unread", HUBBUB_UNREAD_SECONDS=4
    )
    api = world.api(node := launch(**settings))
    ann, reader, sleeper = await api.new_user(), await api.new_user(), await api.new_user(external_id="s")
    await reader.call("notification.preferences.update", categories={"offers": False})
    await reader.notify(category="offers")
    chat = await ann.group(reader, sleeper)
    for text in ("One", "Two"):
        message = await ann.send(chat, text)
    await until(lambda: node.db.notifications.count_documents({"seq": message["seq"]}) == 2)
    await reader.call("chat.read", chat_id=chat, seq=message["seq"])
    unread = await backend.expect("notification.unread")
    assert (unread["user_id"], unread["chat_id"], unread["external_ids"]) == (sleeper.id, chat, {sleeper.id: "s"})
    assert unread["notification"]["text"].endswith("Two")
    await until(lambda: not node.db.jobs.find_one({"kind": "webhook.send"}))
    assert len(backend.received) == 1
