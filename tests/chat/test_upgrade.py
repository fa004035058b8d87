"""Chats stored in format 7, which did not say who had chosen them, or when a role or an invite was given."""

from harness.waiting import until
from tests.support.clients import code_of
from tests.upkeep.helpers import succeeds


def make_format_7(db):
    db.chat_members.update_many({}, {"$unset": {"chosen": 1, "role_seq": 1, "removed_seq": 1}})
    for accepting in db.messages.find({"head.closed_by": []}):
        row = {"chat_id": accepting["chat_id"], "user_id": accepting["sender_id"]}
        db.chat_members.update_one(row, {"$set": {"projected_seq": 1}})
    db.messages.update_many({}, {"$unset": {"head.closed_by": 1}})
    db.chats.update_many({}, {"$unset": {"closed_by": 1}})
    db.chat_invites.update_many({}, {"$unset": {"seq": 1}})
    db.jobs.delete_many({})
    db.meta.update_one({"_id": "deployment"}, {"$set": {"version": 7}})


async def test_old_chats_come_under_the_rules(world, launch):
    node = launch("--no-worker")
    db = node.db
    ann, bob, cat, dan, eve = people = await world.api(node).new_users(5)
    unanswered, opened = await eve.private(ann), await ann.private(dan)
    await ann.send(answered := await cat.private(ann))
    db.profiles.update_one({"_id": ann.id}, {"$set": {"messages_from": "requests"}})
    await ann.call("chat.request.accept", chat_id=(accepted := await bob.private(ann)))
    await bob.call("user.update", messages_from="requests")
    group, emptied, declined = await bob.group(cat, eve), await dan.group(), await eve.private(bob)
    db.chat_members.update_one({"chat_id": declined, "user_id": bob.id}, {"$set": {"archived": True}})
    db.profiles.update_one({"_id": ann.id}, {"$set": {"messages_from": "followed"}})
    await bob.to(cat, "chat.member.update", chat_id=group, role="admin")
    good, lapsed = [(await admin.call("chat.invite.create", chat_id=group))["code"] for admin in (bob, cat)]
    for role in ("member", "admin"):
        await bob.to(cat, "chat.member.update", chat_id=group, role=role)
    await bob.to(eve, "chat.member.remove", chat_id=group)
    await dan.send(emptied, "Left behind")
    await dan.call("chat.member.remove", chat_id=emptied, user_id="me")
    assert node.stop() == 0
    make_format_7(db := node.db)

    node = launch()
    ann, bob, cat, dan, eve = (user.via(node) for user in people)
    await until(lambda: not db.jobs.find_one({"kind": {"$regex": "^chat"}}))
    for user, chat in ((bob, accepted), (cat, answered), (dan, opened)):
        assert await user.send(chat) and (await user.call("presence.get", user_ids=[ann.id]))["presence"]
    assert await code_of(eve.send(unanswered)) == await code_of(eve.send(declined)) == "forbidden"
    for user, code in ((eve, good), (dan, lapsed)):
        assert await code_of(user.call("chat.invite.join", code=code)) == "not_found"
    assert await dan.call("chat.invite.join", code=good)
    await until(lambda: not db.messages.find_one({"text": "Left behind"}))
    await succeeds("check", **node.variables)
