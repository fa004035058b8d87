from harness.servers import SHORT_LEASES
from harness.waiting import until
from tests.support.clients import code_of


async def presence(viewer, user):
    return (await viewer.call("presence.get", user_ids=[user.id]))["presence"]


async def test_someone_is_online_until_their_last_device_on_any_node_goes(ann, bob, other_node):
    await bob.private(ann)
    watcher = await ann.connect()
    here, there = await bob.connect(), await bob.via(other_node).connect()
    await watcher.expect("presence", user_id=bob.id, status="online")
    await here.close()
    await bob.call("user.update", status_text="At lunch")
    assert (await watcher.expect("presence", status_text="At lunch"))["status"] == "online"
    await there.close()
    offline = await watcher.expect("presence", user_id=bob.id, status="offline")
    assert offline["last_seen_at"] and watcher.received("presence")[-1] == offline
    assert await presence(ann.via(other_node), bob) == [offline]


async def test_groups_ask_for_presence_and_strangers_cannot(api, ann, bob, eve):
    chat, peer = await bob.group(ann), await api.new_user()
    await bob.private(peer)
    members, strangers, peers = await ann.connect(), await eve.connect(), await peer.connect()
    await bob.connect()
    await peers.expect("presence", user_id=bob.id, status="online")
    for socket in (members, strangers):
        await socket.marker(peer)
        assert socket.received("presence", user_id=bob.id) == []
    assert [state["status"] for state in await presence(ann, bob)] == ["online"]
    assert await presence(eve, bob) == []
    await ann.call("chat.member.remove", chat_id=chat, user_id="me")
    assert await presence(ann, bob) == []


async def test_hidden_presence_shows_nothing(ann, bob, eve, server):
    await bob.private(ann)
    await eve.private(ann)
    watcher = await ann.connect()
    await bob.call("user.update", presence_hidden=True, status_text="Hiding")
    hidden = {"user_id": bob.id, "status": "offline", "status_text": None, "last_seen_at": None}
    assert await watcher.expect("presence") == hidden
    await bob.connect()
    await until(lambda: server.db.profiles.find_one({"_id": bob.id})["last_seen_at"])
    await eve.connect()
    await watcher.expect("presence", user_id=eve.id)
    assert watcher.received("presence", user_id=bob.id) == [hidden] == await presence(ann, bob)


async def test_a_crashed_nodes_people_go_offline(world, launch):
    survivor, doomed = launch(**SHORT_LEASES), launch(**SHORT_LEASES)
    ann, bob = await world.api(survivor).new_users(2)
    await bob.private(ann)
    watcher = await ann.connect()
    await bob.via(doomed).connect()
    await watcher.expect("presence", user_id=bob.id, status="online")
    doomed.kill()
    await watcher.expect("presence", user_id=bob.id, status="offline")


async def test_typing_reaches_the_other_members_on_any_node(ann, bob, eve, other_node):
    chat = await ann.group(bob)
    own, members = await ann.connect(), await bob.via(other_node).connect()
    await own.call("chat.typing", chat_id=chat)
    await own.call("chat.typing", chat_id=chat, typing=False)
    await members.expect("chat.typing", typing=False)
    assert [(event["user"]["user_id"], event["typing"]) for event in members.received("chat.typing")] == [
        (ann.id, True),
        (ann.id, False),
    ]
    assert own.received("chat.typing") == []
    assert await code_of(eve.call("chat.typing", chat_id=chat)) == "not_found"
