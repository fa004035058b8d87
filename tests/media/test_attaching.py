import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from harness.media_files import sound, video
from harness.waiting import until
from tests.media.helpers import PHOTO, blobs_of, folder_of, let_a_day_pass, photo_id
from tests.support.clients import code_of, refusal, unique


async def test_a_deleted_photo_survives_nowhere(server, ann, bob, eve, other_node):
    chat, word, socket = await ann.private(bob), unique("w"), await bob.via(other_node).connect()
    message = await (await ann.connect()).send(chat, word, attachment_ids=[await photo_id(ann)])
    (photo,) = message["attachments"]
    assert (await socket.entry(chat, message["seq"]))["message"] == message and message["message_type"] == "image"
    reply = await bob.send(chat, reply_to_id=message["message_id"])
    assert reply["reply_to"]["message_type"] == "image"
    assert (await ann.call("media.status", media_id=photo["media_id"]))["attached_to"] == {
        "scope_type": "message",
        "scope_id": message["message_id"],
        "chat_id": chat,
    }
    urls, folder = [photo["url"], photo["thumbnail_url"]], folder_of(server, photo["media_id"])
    assert [await viewer.gets(url) for viewer in (bob.via(other_node), eve) for url in urls] == [
        True,
        True,
        False,
        False,
    ]
    await ann.on(message, "message.delete")
    assert not any([await viewer.gets(url) for viewer in (bob.via(other_node), ann) for url in urls])
    everything = [
        await bob.history(chat),
        await bob.call("sync", chats={chat: 0}),
        await bob.call("message.search", query=word),
        await bob.call("message.media.list", chat_id=chat),
        await bob.notifications(),
    ]
    assert not any(secret in str(everything) for secret in (word, photo["media_id"], photo["thumbhash"]))
    await until(lambda: not blobs_of(server, folder))
    assert (await ann.call("media.list"))["used_bytes"] == 0


async def test_a_groups_files_follow_its_membership(ann, bob, eve):
    chat = await ann.group(bob)
    url = (await ann.send(chat, attachment_ids=[await photo_id(ann)]))["attachments"][0]["url"]
    await ann.call("chat.member.add", chat_id=chat, user_ids=[eve.id])
    assert await bob.gets(url) and not await eve.gets(url)
    assert (await eve.call("message.media.list", chat_id=chat))["messages"] == []
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    assert not await bob.gets(url)


async def test_a_disappearing_message_takes_its_file_along(server, ann, bob):
    chat, media_id = await ann.private(bob), await photo_id(ann)
    await ann.call("chat.update", chat_id=chat, disappear_seconds=1)
    url = (await ann.send(chat, attachment_ids=[media_id]))["attachments"][0]["url"]
    await until(lambda: not server.db.attachments.find_one({"_id": media_id}))
    assert not await bob.gets(url)


async def test_only_ones_own_completed_free_upload_is_attached(world, launch, ann, bob):
    chat, media_id = await ann.private(bob), await photo_id(ann)
    assert await code_of(bob.send(chat, attachment_ids=[media_id])) == "not_found"
    assert await code_of(ann.send(await bob.group(), attachment_ids=[media_id])) == "not_found"  # which frees it again
    rivals = [ann.send(chat, attachment_ids=[media_id]) for _ in range(3)] + [ann.post(attachment_ids=[media_id])]
    outcomes = await asyncio.gather(*rivals, return_exceptions=True)
    assert sorted(getattr(outcome, "code", "") for outcome in outcomes) == ["", "conflict", "conflict", "conflict"]
    idle = await world.api(launch("--no-worker")).new_user()
    error = await refusal(idle.post(attachment_ids=[(await idle.send_file(PHOTO))["media_id"]]))
    assert error["code"] == "conflict" and "still processing" in error["message"]


async def test_a_retried_send_gives_the_first_message(server, ann, bob, other_node):
    chat, first, second = await ann.private(bob), await photo_id(ann), await photo_id(ann)
    copies = [ann.via(node).send(chat, client_id="k", attachment_ids=[first]) for node in (server, other_node) * 3]
    messages = await asyncio.gather(*copies)
    assert all(message == messages[0] for message in messages)
    assert await ann.send(chat, client_id="k", attachment_ids=[second]) == messages[0]
    assert await bob.gets(messages[0]["attachments"][0]["url"]) and await ann.post(attachment_ids=[second])
    await ann.on(messages[0], "message.delete")
    await until(lambda: not server.db.attachments.find_one({"_id": first}))
    assert (await ann.send(chat, client_id="k", attachment_ids=[first]))["deleted_at"]


async def test_a_refused_attempt_does_not_take_the_file_from_one_that_succeeds(ann, bob, other_node):
    chat = await ann.private(bob)
    for _ in range(8):
        request = {"client_id": unique(), "attachment_ids": [await photo_id(ann)]}
        attempts = ann.send(chat, reply_to_id="nothing", **request), ann.via(other_node).send(chat, **request)
        _, message = await asyncio.gather(*attempts, return_exceptions=True)
        assert await bob.gets(message["attachments"][0]["url"])


async def test_a_claim_whose_message_was_never_stored_opens_to_its_owner_alone_and_is_swept(server, ann, bob):
    chat, upload = await ann.private(bob), await ann.upload(PHOTO)
    left_by_a_crash = {"scope": {"type": "message", "id": "lost", "chat_id": chat}}
    server.db.attachments.update_one({"_id": upload["media_id"]}, {"$set": left_by_a_crash})
    assert await ann.gets(upload["media_url"]) and not await bob.gets(upload["media_url"])
    let_a_day_pass(server, upload["media_id"])
    await until(lambda: not server.db.attachments.find_one({"_id": upload["media_id"]}))


async def test_a_forwarded_photo_outlives_the_original(server, ann, bob, eve):
    chat, onward = await ann.private(bob), await bob.private(eve)
    message = await ann.send(chat, None, attachment_ids=[(await ann.upload(PHOTO, name="12 Elm St.jpg"))["media_id"]])
    request = {"chat_id": onward, "client_id": "k", "from_chat_id": chat, "message_id": message["message_id"]}
    copy = await bob.call("message.forward", **request)
    assert await bob.call("message.forward", **request) == copy
    listed = await bob.call("media.list")
    assert listed["used_bytes"] == copy["attachments"][0]["size_bytes"]
    assert (listed["uploads"][0]["file_name"], listed["uploads"][0]["sha256"]) == (None, None)
    (original,), (copied,) = message["attachments"], copy["attachments"]
    assert not await eve.gets(original["url"]) and not await ann.gets(copied["url"])
    folder = folder_of(server, original["media_id"])
    await ann.on(message, "message.delete")
    await until(lambda: not server.db.attachments.find_one({"_id": original["media_id"]}))
    await until(lambda: not server.db.jobs.find_one({"payload.folder": folder}))
    assert await eve.gets(copied["url"])
    await bob.on(copy, "message.delete")
    await until(lambda: not blobs_of(server, folder))


async def test_the_gallery_captions_and_notifications(ann, bob):
    chat = await ann.private(bob)
    photos = await ann.send(chat, "Both", attachment_ids=[await photo_id(ann), await photo_id(ann)])
    plain = await ann.send(chat)
    document = await ann.send(chat, None, attachment_ids=[(await ann.upload(b"notes"))["media_id"]])
    voice = await ann.send(chat, None, attachment_ids=[(await ann.upload(sound()))["media_id"]])
    assert await bob.pages("message.media.list", "messages", chat_id=chat, limit=1) == [voice, document, photos]
    assert await bob.pages("message.media.list", "messages", chat_id=chat, type="image") == [photos]

    async def is_told():
        return [each["text"] for each in await bob.notifications()] == ["Ann: Voice message"]

    await until(is_told)
    assert await code_of(ann.on(plain, "message.edit", text=" ")) == "invalid"
    bare = await ann.on(photos, "message.edit", text="")
    assert (bare["text"], bare["attachments"]) == (None, photos["attachments"])
    await until(lambda: "text" not in ann.server.db.messages.find_one({"_id": photos["message_id"]}))
    assert await bob.on(photos, "message.get") == bare


async def test_a_carousel_is_hidden_restored_and_purged_with_its_post(server, api, ann):
    ids = [await photo_id(ann), (await ann.upload(video()))["media_id"], await photo_id(ann)][::-1]
    post = await ann.call("post.create", attachment_ids=ids)
    assert (post["post_type"], post["caption"], [each["media_id"] for each in post["media"]]) == ("carousel", None, ids)
    assert await code_of(ann.post(attachment_ids=[(await ann.upload(b"notes"))["media_id"]])) == "invalid"
    url, named = post["media"][0]["url"], {"post_id": post["post_id"]}
    assert await api.gets(url) and api.headers["Cache-Control"] == "private, no-cache"
    await ann.call("post.delete", **named)
    assert not await api.gets(url) and not await (await api.new_user()).gets(url) and await ann.gets(url)
    await ann.call("post.restore", **named)
    assert await api.gets(url)
    await ann.call("post.delete", **named)
    long_ago = datetime.now(UTC) - timedelta(days=31)
    server.db.posts.update_one({"_id": post["post_id"]}, {"$set": {"deleted_at": long_ago}})
    server.db.jobs.update_many({"payload.post_id": post["post_id"]}, {"$set": {"run_at": long_ago}})
    await until(lambda: not server.db.attachments.find_one({"owner_id": ann.id, "scope.type": "post"}))


async def test_reels_share_sounds_and_count_each_persons_play_once_a_minute(server, ann, bob, eve):
    clips = [(await user.upload(video()))["media_id"] for user in (ann, bob)]
    assert await code_of(ann.post(post_type="reel", attachment_ids=[await photo_id(ann)])) == "invalid"
    assert await code_of(ann.post(audio_id="song", attachment_ids=clips[:1])) == "invalid"
    reel = await ann.call("post.create", post_type="reel", attachment_ids=clips[:1])
    answer = await bob.post(post_type="reel", audio_id=reel["audio_id"], attachment_ids=clips[1:])
    assert await eve.feed("reel.list", audio_id=reel["audio_id"]) == [answer, reel["post_id"]]
    assert (await eve.feed("reel.list"))[:2] == [answer, reel["post_id"]]
    named = {"post_id": reel["post_id"]}
    await asyncio.gather(*(user.call("post.play", **named) for user in (bob, eve) * 3))
    assert (reel["play_count"], (await eve.call("post.get", **named))["play_count"]) == (0, 2)
    server.db.plays.update_one(
        {"_id": f"{reel['post_id']} {bob.id}"}, {"$set": {"expires_at": datetime(2020, 1, 1, tzinfo=UTC)}}
    )
    assert await bob.call("post.play", **named) == {"play_count": 3}
    assert await code_of(bob.call("post.play", post_id=await ann.post())) == "invalid"


async def test_a_persons_picture(server, api, ann, bob):
    first, second = await photo_id(ann), await photo_id(ann)
    assert await code_of(ann.call("user.avatar.put", media_id=(await ann.upload(b"notes"))["media_id"])) == "invalid"
    old = (await ann.call("user.avatar.put", media_id=first))["profile_pic_url"]
    assert (await ann.call("user.avatar.put", media_id=first))["profile_pic_url"] == old and await api.gets(old)
    new = (await ann.call("user.avatar.put", media_id=second))["profile_pic_url"]
    assert (await ann.send(await ann.private(bob)))["sender"]["profile_pic_url"] == new
    assert await bob.gets(new) and not await bob.gets(old)
    assert (await ann.call("user.avatar.delete"))["profile_pic_url"] is None and not await bob.gets(new)
    await until(lambda: not server.db.attachments.find_one({"_id": {"$in": [first, second]}}))


async def test_a_groups_picture(server, ann, bob, eve):
    chat, socket, first = await ann.group(bob), await bob.connect(), await photo_id(ann)
    assert await code_of(bob.call("chat.avatar.put", chat_id=chat, media_id=await photo_id(bob))) == "forbidden"
    assert await code_of(ann.call("chat.avatar.put", chat_id=await ann.private(bob), media_id=first)) == "invalid"
    old = (await ann.call("chat.avatar.put", chat_id=chat, media_id=first))["avatar_url"]
    assert (await socket.expect("chat.entry", avatar_url=old))["system"]["system_event"]["avatar_url"] == old
    assert await bob.gets(old) and not await eve.gets(old)
    await ann.call("chat.member.add", chat_id=chat, user_ids=[eve.id])
    assert await eve.gets((await eve.chat(chat))["avatar_url"])
    assert (await ann.call("chat.avatar.delete", chat_id=chat))["avatar_url"] is None and not await bob.gets(old)
    await until(lambda: not server.db.attachments.find_one({"_id": first}))


@pytest.mark.parametrize("way", ["deleting the account", "deleting the upload after leaving"])
async def test_a_groups_picture_outlives_its_uploader_and_goes_when_it_is_replaced(server, ann, bob, eve, way):
    chat, media_id = await ann.group(bob), await photo_id(ann)
    await bob.send(chat)
    url = (await ann.call("chat.avatar.put", chat_id=chat, media_id=media_id))["avatar_url"]
    folder = folder_of(server, media_id)
    if way == "deleting the account":
        await ann.call("user.delete")
        await until(lambda: not server.db.jobs.find_one({"kind": "account.erase", "payload.user_id": ann.id}), 40)
    else:
        await ann.call("chat.member.remove", chat_id=chat, user_id="me")
        await ann.call("media.delete", media_id=media_id)
        assert (await ann.call("media.list"))["used_bytes"] == 0
    assert (await bob.chat(chat))["avatar_url"] == url and await bob.gets(url) and not await eve.gets(url)
    assert not server.db.attachments.find_one({"owner_id": ann.id})
    await bob.call("chat.avatar.delete", chat_id=chat)
    await until(lambda: not blobs_of(server, folder))
