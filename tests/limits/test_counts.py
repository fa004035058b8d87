"""Each limit in docs/reference/limits.md on how many there may be: the last one fits, and the next does not."""

import asyncio
import io

import pytest
from bson import json_util
from PIL import Image

from domain.core.errors import ApiError
from domain.core.paging import within_budget
from domain.core.text.entities import hashtags_at, parse
from domain.graph.mentions import MAX_NAMES
from domain.identity.passwords import Passwords
from gateway.outbox import Flusher, Outbox
from harness.waiting import until
from storage.mongo import new_id
from tests.calls.helpers import ring
from tests.calls.scene import Scene
from tests.media import tus
from tests.media.helpers import photo_id
from tests.support.clients import code_of, refusal, unique

CHEAP_HASH = "$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHQ$aGFzaGhhc2g"


@pytest.fixture
async def ann(api):
    return (await api.new_user()).via(checked=False)


async def holds(limit, add):
    for number in range(limit):
        await add(number)
    assert str(limit) in (await refusal(add(limit)))["message"]


async def test_emoji_on_a_message(ann):
    people = await ann.new_users(51)
    message = await ann.send(await ann.group(*people))
    await holds(50, lambda number: people[number].on(message, "message.react", emoji=chr(0x1F600 + number)))


async def test_messages_in_a_request(ann, bob):
    await bob.call("user.update", messages_from="requests")
    chat = await ann.private(bob)
    await holds(5, lambda _: ann.send(chat))


async def test_depth_of_replies(ann):
    post = await ann.post()
    thread = [await ann.call("comment.create", post_id=post, text="first")]

    async def reply(_):
        parent = thread[-1]["comment_id"]
        thread.append(await ann.call("comment.create", post_id=post, text="reply", parent_comment_id=parent))

    await holds(50, reply)


async def test_highlights(ann):
    story = await ann.call("story.create", media_id=await photo_id(ann))
    await holds(100, lambda _: ann.call("highlight.create", title="Best", story_ids=[story["story_id"]]))


async def test_watched_posts(ann):
    socket = await ann.connect()

    async def watch(_):
        await socket.call("post.watch", post_id=await ann.post())

    await holds(100, watch)


async def test_sockets(ann):
    await holds(100, lambda _: ann.connect())


async def test_attachments(ann):
    chat, photos = await ann.group(), await asyncio.gather(*(photo_id(ann) for _ in range(21)))
    for attach in ann.post, lambda **fields: ann.send(chat, **fields):
        assert "20" in (await refusal(attach(attachment_ids=photos)))["message"]
    assert len((await ann.send(chat, attachment_ids=photos[:20]))["attachments"]) == 20


async def test_the_oldest_login_gives_way(ann):
    for _ in range(99):
        await ann.admin.to(ann, "admin.user.login")
    assert len(await ann.pages("auth.login.list", "logins")) == 100
    newest = ann.signed_in(await ann.admin.to(ann, "admin.user.login"))
    assert len(await newest.pages("auth.login.list", "logins")) == 100
    assert await code_of(ann.call("auth.login.list")) == "unauthenticated"


async def test_pins_in_a_chat(ann):
    chat = await ann.group()
    *messages, extra = [await ann.send(chat) for _ in range(101)]
    for message in messages:
        await ann.on(message, "message.pin")
    assert await code_of(ann.on(extra, "message.pin")) == "conflict"
    assert (await ann.chat(chat))["pinned_message_ids"] == [message["message_id"] for message in messages]


async def test_accounts_followed(server, ann, bob, eve):
    server.db.profiles.update_one({"_id": ann.id}, {"$set": {"following_count": 9999}})
    await ann.to(bob, "user.follow")
    assert "10000" in (await refusal(ann.to(eve, "user.follow")))["message"]


async def test_members_of_a_group(world, launch):
    server = launch("--no-worker")
    ann, ids = await world.api(server).new_user(), [new_id() for _ in range(10_000)]
    profile = server.db.profiles.find_one()
    server.db.profiles.insert_many(profile | {"_id": each, "username": unique()} for each in ids)
    assert (
        "10000" in (await refusal(ann.call("chat.create", chat_type="group", title="All", member_ids=ids)))["message"]
    )
    chat = await ann.call("chat.create", chat_type="group", title="All", member_ids=ids[1:])
    assert chat["member_count"] == 10_000
    assert "10000" in (await refusal(ann.call("chat.member.add", chat_id=chat["chat_id"], user_ids=ids[:1])))["message"]


async def test_accounts_in_the_story_tray(world, own_server):
    ann, bob = await world.api(own_server).new_users(2)
    await ann.to(bob, "user.follow")
    story_id = (await bob.call("story.create", media_id=await photo_id(bob)))["story_id"]
    rows = {
        "profiles": own_server.db.profiles.find_one({"_id": bob.id}),
        "ties": own_server.db.ties.find_one({"user_id": ann.id}),
        "stories": own_server.db.stories.find_one({"_id": story_id}),
    }

    def another_like_bob():
        text = json_util.dumps(rows).replace(bob.id, new_id()).replace(story_id, new_id())
        return json_util.loads(text.replace(bob.user["username"], unique()))

    for more in 999, 1:
        copies = [another_like_bob() for _ in range(more)]
        for collection in rows:
            own_server.db[collection].insert_many(copy[collection] for copy in copies)
        assert len((await ann.via(checked=False).call("story.tray"))["tray"]) == 1000


async def test_live_stories_that_are_looked_at(world, own_server):
    ann = (await world.api(own_server).new_user()).via(checked=False)
    story_id = (await ann.call("story.create", media_id=await photo_id(ann)))["story_id"]
    story = own_server.db.stories.find_one({"_id": story_id})
    for more in 999, 1:
        own_server.db.stories.insert_many(story | {"_id": new_id()} for _ in range(more))
        assert len(await ann.pages("story.list", "stories", user_id=ann.id, limit=100)) == 1000
    for more in 18_999, 1:
        own_server.db.stories.insert_many(story | {"_id": new_id()} for _ in range(more))
        assert 20_000 in (await ann.call("story.tray"))["own_story"].values()


async def test_calls_in_a_page_of_sync(ann):
    for number, caller in enumerate(await ann.new_users(21), 1):
        await ring(await caller.connect(), await caller.group(ann))
        assert len((await ann.call("sync"))["calls"]) == min(number, 20)


def test_the_bytes_of_a_page():
    half = "x" * (256 * 1024 - len('""'))
    assert len(within_budget([half, half])) == 2
    assert len(within_budget([half, half + "x"])) == 1


async def test_a_page_of_sync(ann):
    socket = await ann.connect()
    chats = [await socket.call("chat.create", chat_type="group", title="One") for _ in range(350)]
    chats = [chat["chat_id"] for chat in chats]
    await asyncio.gather(*(socket.send(chats[0]) for _ in range(501)))
    for position, has_more in (2, False), (1, True):
        [page] = (await ann.call("sync", chats={chats[0]: position}, only=True))["chats"]
        assert (len(page["entries"]), page["has_more"]) == (500, has_more)
    for has_more in False, True:
        page = await ann.call("sync")
        assert (len(page["chats"]), page["has_more"]) == (350, has_more)
        await ann.group()


async def test_parts_of_an_upload(server, ann):
    url = await tus.begin(ann, 20_000)
    row = {"_id": url.rpartition("/")[2]}
    await tus.patch(ann, url, 0, b"x")
    parts = server.db.attachments.find_one(row)["parts"] * 9999
    server.db.attachments.update_one(row, {"$set": {"parts": parts, "family": "other"}})
    for offset, status in (9999, 204), (10_000, 413):
        assert await tus.patch(ann, url, offset, b"x") == status


async def test_uploads_at_once(ann):
    go_on = asyncio.Event()

    async def held_back():
        yield b"x"
        await go_on.wait()

    urls = [await tus.begin(ann, 20_000) for _ in range(33)]
    sending = [
        asyncio.create_task(ann.raw("PATCH", url, tus.PART | {"Upload-Offset": "0"}, data=held_back())) for url in urls
    ]
    await until(lambda: any(task.done() for task in sending))
    go_on.set()
    assert sorted(status for status, _ in await asyncio.gather(*sending)) == [204] * 32 + [429]


@pytest.mark.parametrize(("frames", "status"), [(5000, "completed"), (5001, "failed")])
async def test_frames_of_an_animation(ann, frames, status):
    pair, file = [Image.new("L", (2, 2), shade) for shade in (0, 255)], io.BytesIO()
    pair[0].save(file, "GIF", save_all=True, append_images=(pair * 2501)[1:frames], duration=20)
    assert (await ann.processed((await ann.send_file(file.getvalue()))["media_id"]))["status"] == status


def test_hashtags_and_names_in_a_text():
    words = [f"w{number}" for number in range(31)]
    assert list(hashtags_at(parse(" ".join(f"#{word}" for word in words)).spans)) == words[:30]
    assert parse(" ".join(f"@{word}" for word in words), MAX_NAMES).names == set(words[:30])
    assert list(hashtags_at(parse(f"#{'a' * 100} #{'b' * 101}").spans)) == ["a" * 100]


def test_people_in_a_call():
    scene = Scene("bcdefghi").run(", ".join(f"accept {who}" for who in "bcdefgh"))
    with pytest.raises(ApiError, match="at most 8"):
        scene.play("accept", "i")
    *visitors, last = map(chr, range(0x4E00, 0x4E00 + 199))
    scene = Scene("b", others="".join([*visitors, last])).run("accept b")
    scene.run(", ".join(f"accept {who}, leave {who}" for who in visitors))
    with pytest.raises(ApiError, match="200 people"):
        scene.play("accept", last)


async def test_password_hashes_waiting():
    passwords = Passwords()
    checks = await asyncio.gather(*(passwords.verify(CHEAP_HASH, "x") for _ in range(257)), return_exceptions=True)
    assert checks[:256] == [False] * 256 and checks[256].problem.code == "unavailable"


@pytest.mark.parametrize(("size", "overflows"), [(2**20, 0), (2**20 + 1, 1)])
async def test_a_sockets_backlog(size, overflows):
    seen = []
    outbox = Outbox(Flusher(), lambda: seen.append(size))
    outbox.push(bytes(size))
    outbox.flush()
    assert len(seen) == overflows
