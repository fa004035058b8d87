"""What a killed node of the first release left undone is finished after the upgrade."""

from datetime import UTC, datetime

from harness.waiting import until
from tests.calls.helpers import outcome, records, talking, when
from tests.support.load import projected


async def test_its_entries_are_projected_and_its_calls_end(world, launch):
    node = launch(HUBBUB_CALL_GRACE_SECONDS=1)
    ann, bob = await world.api(node).new_users(2)
    call, *_ = await talking(ann, bob)
    chat = await ann.group(bob)
    await ann.send(chat, "unprojected")
    await projected(node.db, chat)
    node.kill()

    db = node.db
    db.message_terms.delete_many({})
    db.chats.update_one({"_id": chat}, {"$set": {"projected_seq": 1}})
    db.call_nodes.insert_one({"_id": db.log_writers.find_one()["node"], "expires_at": datetime.now(UTC)})
    db.log_writers.update_many({}, [{"$set": {"checkpoint": {"$multiply": ["$_id", 2**39]}}}, {"$unset": "node"}])
    db.meta.update_one({"_id": "deployment"}, {"$set": {"version": 7}})

    node.start()
    await until(lambda: bob.pages("message.search", "messages", query="unprojected"), 15)
    assert outcome(await when(ann, call, lambda now: now["ended_at"])) == ("ended", "disconnected")
    assert [record["call_id"] for record in await records(ann, call["chat_id"])] == [call["call_id"]]
    assert "call_nodes" not in db.list_collection_names()
