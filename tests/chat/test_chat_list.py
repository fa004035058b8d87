from datetime import UTC, datetime, timedelta

from harness.waiting import until
from tests.support.clients import code_of
from tests.support.load import projected
from tests.support.profiling import DAILY_FIGURES, profiled


async def listed(user, **filters):
    return [chat["chat_id"] for chat in await user.pages("chat.list", "chats", limit=2, **filters)]


async def test_order_and_filters(ann, bob, eve):
    with_bob, group, with_eve = await ann.private(bob), await ann.group(bob), await ann.private(eve)
    await bob.send(with_bob)
    await ann.send(with_eve)
    await ann.send(group, "latest")
    assert await listed(ann) == [group, with_eve, with_bob]
    assert (await ann.call("chat.list"))["chats"][0]["last_message"]["text"] == "latest"
    assert await listed(ann, chat_type="private") == [with_eve, with_bob]
    assert await listed(ann, unread=True) == [with_bob]
    assert await listed(ann, unread_first=True) == [with_bob, group, with_eve]

    await ann.call("chat.state.update", chat_id=with_eve, pinned=True)
    await ann.call("chat.state.update", chat_id=with_bob, archived=True)
    assert (await listed(ann), await listed(ann, archived=True)) == ([with_eve, group], [with_bob])
    assert (await ann.call("chat.list"))["unread_total"] == 1
    assert await listed(bob) == [group, with_bob]


async def test_own_state_reaches_ones_devices_and_nobody_else(ann, bob):
    chat = await ann.private(bob)
    own, peers = await ann.connect(), await bob.connect()
    state = await ann.call(
        "chat.state.update", chat_id=chat, draft="$half a thought", muted_until="2999-01-01T02:00:00+02:00"
    )
    assert (state["draft"], state["muted_until"]) == ("$half a thought", "2999-01-01T00:00:00Z")
    assert await own.expect("chat.state") == state
    await peers.marker(ann)
    assert peers.received("chat.state") == [] and (await bob.chat(chat))["draft"] is None
    cleared = await ann.call("chat.state.update", chat_id=chat, draft="", muted_until=None)
    assert (cleared["draft"], cleared["muted_until"], cleared["state_version"]) == (None, None, 2)
    for moment in ("2999-01-01T00:00:00", "9999-12-31T23:59:59-12:00"):
        assert await code_of(ann.call("chat.state.update", chat_id=chat, muted_until=moment)) == "invalid"


async def test_a_mute_ends_by_itself(ann, bob):
    chat = await ann.private(bob)
    end = datetime.now(UTC) + timedelta(seconds=1)
    await ann.call("chat.state.update", chat_id=chat, muted_until=end.isoformat())

    async def is_unmuted():
        return (await ann.chat(chat))["muted_until"] is None

    await until(is_unmuted)
    assert datetime.now(UTC) >= end - timedelta(milliseconds=1)


async def test_reads_cost_the_same_commands_for_1_row_and_for_50(world, launch):
    server = launch("--no-worker")
    db, api = server.db, world.api(server)
    polled = "log_writers", "jobs", "account_changes", "calls", "call_nodes", "meta", "system.profile", "$cmd"
    background = [f"{db.name}.{name}" for name in (*polled, *DAILY_FIGURES)]

    async def commands(rows):
        reader, *peers = await api.new_users(rows + 1)
        group = await reader.group(*peers)
        for peer in peers:
            for chat in (group, await reader.private(peer)):
                quoted, deleted = await peer.send(chat), await peer.send(chat)
                await peer.on(deleted, "message.delete")
                await reader.on(quoted, "message.react", emoji="👍")
                await peer.send(chat, reply_to_id=quoted["message_id"], mention_ids=[reader.id])
        positions = {chat["chat_id"]: 0 for chat in await reader.pages("chat.list", "chats", limit=200)}
        for chat in positions:
            await projected(db, chat)
        worker = launch(command="worker")
        await until(lambda: not db.chat_alerts.find_one())
        worker.stop()
        counts = {}
        for operation, fields in {
            "chat.list": {"limit": 200},
            "message.list": {"chat_id": group, "limit": 200},
            "chat.member.list": {"chat_id": group, "limit": 200},
            "notification.list": {"limit": 50},
            "sync": {"chats": positions},
        }.items():
            with profiled(server.variables) as everything:
                await reader.call(operation, **fields)
            seen = [row for row in everything if row["ns"] not in background]
            assert seen and not [row["command"] for row in seen if "COLLSCAN" in row.get("planSummary", "")]
            counts[operation] = sum(row["op"] != "update" for row in seen)  # a list notes those that were renewed
        return counts

    assert await commands(1) == await commands(50)
