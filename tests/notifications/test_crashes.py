"""A SIGKILL at each stage between an acknowledgement and its push."""

import signal

from harness.push.ledger import Reply
from harness.servers import SHORT_LEASES
from harness.waiting import until
from tests.support.devices import android


async def test_a_kill_straight_after_the_acknowledgement_still_ends_in_the_push(world, launch, pushes):
    node = launch("--no-worker", **pushes.variables, **SHORT_LEASES)
    ann, bob = await world.api(node).new_users(2)
    token, chat = await android(bob), await ann.private(bob)
    for _ in range(20):  # until the kill comes before the projection, as it nearly always does
        message = await ann.send(chat)
        node.process.send_signal(signal.SIGSTOP)
        if node.db.chat_alerts.count_documents({"seq": message["seq"]}) == 0:
            break
        node.process.send_signal(signal.SIGCONT)
    node.kill()
    assert node.db.chats.find_one()["projected_seq"] < message["seq"] and not pushes.sent_to(token)
    launch(command="worker", **pushes.variables, **SHORT_LEASES)
    await pushes.expect(token, seconds=20, seq=str(message["seq"]))


async def test_a_notification_that_was_stored_but_never_routed_is_pushed(world, launch, pushes):
    node = launch("--no-worker", **pushes.variables)
    bob = await world.api(node).new_user()
    token = await android(bob)
    await bob.notify()
    await until(lambda: node.db.notifications.find_one({"route_at": None}))
    node.kill()
    # Back to what the transaction committed.
    node.db.pushes.delete_many({})
    node.db.notifications.update_many({}, [{"$set": {"route_at": "$created_at"}}])
    launch(command="worker", **pushes.variables)
    await pushes.expect(token)


async def test_a_kill_during_the_request_repeats_it(world, launch, pushes):
    node = launch(**pushes.variables, **SHORT_LEASES)
    ann, bob = await world.api(node).new_users(2)
    token = await android(bob)
    pushes.script(token, Reply("hang"))
    await ann.send(await ann.private(bob))
    first = await pushes.expect(token)
    node.kill()
    node.start()
    assert (await pushes.expect(token, 2, seconds=20)).data == first.data


async def test_a_request_that_outlasts_its_lease_is_not_doubled_by_another_node(world, launch, pushes):
    node, _ = (launch(**pushes.variables, **SHORT_LEASES) for _ in range(2))
    bob = await world.api(node).new_user()
    token = await android(bob)
    pushes.script(token, Reply(200, delay=5))
    await bob.notify()
    await until(lambda: node.db.pushes.find_one({"user_id": bob.id, "state": "sent"}), 20)
    assert len(pushes.sent_to(token)) == 1
