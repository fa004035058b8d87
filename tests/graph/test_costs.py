"""A page of people examines few more than it shows, and later pages still reach everyone."""

import asyncio

import pytest

from harness.waiting import until
from storage.mongo import Mongo
from storage.notifications.notifications import NotificationStore
from tests.support.profiling import examined, profiled

PEOPLE = 250


@pytest.fixture
def api(world, own_server):
    return world.api(own_server)


async def test_mutual_followers_are_walked_until_the_page_is_full(api, ann, bob, eve, own_server):
    crowd = await api.via(checked=False).new_users(PEOPLE)
    few = crowd[:PEOPLE:50]
    for followers, followed in (crowd, ann), (crowd, bob), (few, eve), (await api.new_users(PEOPLE), eve):
        await asyncio.gather(*(person.to(followed, "user.follow") for person in followers))
    page, count = await examined(own_server, "ties", ann.to(bob, "user.mutual.list"))
    assert len(page["users"]) == 20 and count < 1.6 * PEOPLE
    for other, shared in (bob, crowd), (eve, few):
        listed = await ann.people("user.mutual.list", user_id=other.id, limit=50)
        assert sorted(listed) == sorted(person.id for person in shared)


async def test_suggestions_are_checked_until_the_page_is_full(api, ann, own_server):
    await api.via(checked=False).new_users(PEOPLE)
    popular = await ann.people("user.popular", limit=50)
    muted = popular[10:100]
    await asyncio.gather(*(ann.call("user.mute", user_id=user_id) for user_id in muted if user_id != ann.id))
    _, count = await examined(own_server, "profiles", ann.call("user.suggestions", limit=5))
    assert count < 350  # of which the 200 most followed are read from an index
    expected = [user_id for user_id in popular[:200] if user_id not in (*muted, ann.id)]
    assert await ann.people("user.suggestions") == expected


async def test_a_block_and_a_read_of_presence_load_only_the_chats_that_are_shared(ann, bob, eve, own_server):
    chats = [await bob.private(ann), *await asyncio.gather(*(eve.group(ann) for _ in range(40)))]
    await asyncio.gather(bob.send(chats[0]), *(eve.send(chat) for chat in chats[1:]))
    await until(lambda: own_server.db.notifications.count_documents({"user_id": ann.id}) == len(chats))
    await until(lambda: not own_server.db.chat_alerts.find_one())
    with profiled(own_server.variables) as commands:
        reply = await ann.call("presence.get", user_ids=[bob.id])
        await ann.to(bob, "user.block")
    assert [each["user_id"] for each in reply["presence"]] == [bob.id]
    probes = [row["command"]["filter"] for row in commands if row["ns"].endswith("messages") and row["op"] == "query"]
    assert probes and not any(chat in str(probes) for chat in chats[1:])
    assert (await ann.call("notification.count"))["unread_count"] == 40


async def test_a_blocked_person_leaves_the_notifications_of_every_step(ann, bob, eve, own_server, monkeypatch):
    for _ in range(8):
        post = await ann.post()
        for person in bob, eve:
            await person.call("post.like", post_id=post)
    monkeypatch.setattr("storage.notifications.notifications._ROWS_PER_SCAN", 2)
    mongo = await Mongo.connect(own_server.variables["HUBBUB_MONGO_URL"])
    await NotificationStore(mongo).drop_actor(ann.id, bob.id)
    await mongo.close()
    rows = own_server.db.notifications.find({"user_id": ann.id})
    assert [(row["actor_ids"], row["actor_count"]) for row in rows] == [([eve.id], 1)] * 8
