import asyncio
import contextlib
import random

from harness.servers import ADMIN_KEY
from tests.support.clients import RefusedError, code_of, refusal


async def counts(user):
    profile = await user.to(user, "user.get")
    return profile["followers_count"], profile["following_count"], profile["friends_count"]


async def test_a_friend_request_makes_both_follow_and_either_ends_it(ann, bob):
    await bob.call("user.update", visibility="friends-only")
    assert (await ann.to(bob, "friend_request.send"))["friend_request_outgoing"]
    assert await bob.people("friend_request.list") == [ann.id] and await ann.people(
        "friend_request.list", direction="outgoing"
    ) == [bob.id]
    assert (await bob.to(ann, "friend_request.accept"))["relationship"] == "mutual"
    assert await counts(ann) == await counts(bob) == (1, 1, 1) and await ann.people("friend.list", user_id="me") == [
        bob.id
    ]
    assert [each["text"] for each in await ann.notifications()] == ["Bob accepted your friend request"]
    assert (
        await bob.notifications(unread=True) == []
        and await code_of(bob.to(ann, "friend_request.accept")) == "not_found"
    )
    await bob.to(ann, "user.unfollow")
    assert (await counts(ann), await counts(bob)) == ((0, 1, 0), (1, 0, 0))
    assert (await bob.to(ann, "user.relationship"))["relationship"] == "follower"


async def test_friend_requests_cross_and_can_be_rejected_or_taken_back(ann, bob, eve, other_node):
    await asyncio.gather(ann.to(bob, "friend_request.send"), bob.via(other_node).to(ann, "friend_request.send"))
    assert await counts(ann) == (1, 1, 1) and await ann.people("friend_request.list") == []
    for ending in (lambda: ann.to(eve, "friend_request.reject"), lambda: eve.to(ann, "friend_request.cancel")):
        await eve.to(ann, "friend_request.send")
        await ending()
        assert await ann.people("friend_request.list") == [] == await eve.notifications()


async def test_requests_notify_once_and_outlast_going_public(ann, bob):
    await bob.call("user.update", visibility="private")
    for _ in range(2):
        await asyncio.gather(*(ann.to(bob, "user.follow") for _ in range(3)))
        await ann.to(bob, "user.unfollow")
    assert (await ann.to(bob, "user.follow"))["status"] == "pending"
    assert len(await bob.notifications()) == 1 and await bob.notifications(unread=True) == []
    await bob.call("user.update", visibility="public")
    assert (await bob.to(ann, "user.relationship"))["pending_incoming"] and await counts(bob) == (0, 0, 0)
    assert (await ann.to(bob, "user.follow"))["status"] == "followed" and await bob.people("follow_request.list") == []


async def test_counters_and_both_sides_stay_exact_under_races(server, api, other_node):
    people, choose = await api.new_users(4), random.Random(1)
    await people[0].call("user.update", visibility="private")
    actions = ["user.follow"] * 4 + [
        "user.unfollow",
        "follow_request.approve",
        "follower.remove",
        "friend_request.send",
    ]
    actions += ["friend_request.accept", "user.block", "user.unblock", "user.unblock", "user.unblock"]

    async def behave(user, node):
        for action in choose.choices(actions, k=30):
            with contextlib.suppress(RefusedError):
                await user.via(node).to(choose.choice(people), action)

    await asyncio.gather(*(behave(user, node) for user in people for node in (server, other_node)))
    for user in people:
        assert await api.world.api(server, ADMIN_KEY).to(user, "admin.user.recount") == {"corrections": {}}
    ties = {tie["_id"]: tie for tie in server.db.ties.find({"user_id": {"$in": [user.id for user in people]}})}
    for tie in ties.values():
        mirror = ties[f"{tie['other_id']} {tie['user_id']}"]
        assert (tie.get("following"), tie.get("blocking")) == (mirror.get("follower"), mirror.get("blocked"))
        assert not ("blocking" in tie and tie.keys() & {"following", "follower", "requesting", "requested"})
    assert ties


async def test_a_recount_corrects_a_damaged_counter_and_following_is_capped(server, api, ann, bob):
    server.db.profiles.update_one({"_id": ann.id}, {"$set": {"following_count": 10_000}})
    assert "at most 10000" in (await refusal(ann.to(bob, "user.follow")))["message"] and await counts(bob) == (0, 0, 0)
    assert await api.world.api(server, ADMIN_KEY).to(ann, "admin.user.recount") == {
        "corrections": {"following_count": -10_000}
    }
    assert (await ann.to(bob, "user.follow"))["status"] == "followed"


async def test_lists_page_once_through_ties_of_time(server, api, ann, bob):
    fans = await api.new_users(9)
    for fan in fans:
        await fan.to(ann, "user.follow")
    for fan in fans[:5]:
        await fan.to(bob, "user.follow")
    assert await bob.people("follower.list", user_id=ann.id, limit=2) == [fan.id for fan in reversed(fans)]
    server.db.ties.update_many({"user_id": {"$in": [ann.id, bob.id]}}, [{"$set": {"follower": "$$NOW"}}])
    assert sorted(await bob.people("follower.list", user_id=ann.id, limit=2)) == sorted(fan.id for fan in fans)
    for one, other in ((ann, bob), (bob, ann)):
        assert sorted(await one.people("user.mutual.list", user_id=other.id, limit=2)) == sorted(
            fan.id for fan in fans[:5]
        )


async def test_suggestions_use_only_lists_that_one_may_see(world, own_server):
    me, first, second, secretive, twice, once, hidden, muted, blocker, asked, star = await world.api(
        own_server
    ).new_users(11)
    for user in (twice, once, hidden, asked):
        await user.call("user.update", visibility="private")  # so that they are not among the popular
    await secretive.call("user.update", following_visible="private")
    edges = {
        me: [first, second, secretive],
        first: [twice, once, muted, blocker, asked, second, me],
        second: [twice],
        secretive: [hidden],
    }
    for follower, others in (edges | {twice: [star], once: [star], hidden: [star]}).items():
        for other in others:
            if (await follower.to(other, "user.follow"))["status"] == "pending":
                await other.to(follower, "follow_request.approve")
    await asyncio.gather(me.to(muted, "user.mute"), blocker.to(me, "user.block"), me.to(asked, "user.follow"))
    assert await me.people("user.suggestions", limit=2) == [twice.id, once.id, star.id]
    assert (await me.people("user.popular", limit=3))[:2] == [star.id, second.id]


async def test_the_graph_routes_also_answer_under_api_and_are_counted(world, server, contract, ann, bob):
    names = ['social_follow_operations_total{operation="follow",status="followed"}', "social_relationship_checks_total"]
    names += [
        'social_block_operations_total{operation="block"}',
        'social_feed_generation_duration_ms_bucket{le="1000.0"}',
    ]
    before = [await world.metric(server, name) for name in names]
    routes = f"""POST users/{bob.id}/follow, GET users/{bob.id}/followers, GET users/{bob.id}/following,
        GET users/mutual/{bob.id}, GET users/{bob.id}/relationship, DELETE users/{bob.id}/follow,
        GET users/me/follow-requests, GET users/suggestions, POST users/{bob.id}/block, GET users/me/blocked,
        DELETE users/{bob.id}/block, GET feed, GET feed/following, GET feed/groups"""
    for method, path in map(str.split, routes.split(",")):
        assert (await ann.raw(method, f"/api/{path}"))[0] == 200, path
    for method, ending in (("PUT", "/approve"), ("DELETE", "")):
        status, body = await ann.raw(method, f"/api/users/me/follow-requests/{bob.id}{ending}")
        assert status == 404 and "no pending request" in body["error"]["message"]
    assert all([await world.metric(server, name) > count for name, count in zip(names, before, strict=True)])
    assert (await refusal(ann.call("user.follow", user_id="nobody")))["message"] == "User not found"


async def test_following_from_a_page_of_suggestions_skips_nobody(world, launch):
    me, guide, *others = await world.api(launch()).new_users(8)
    await asyncio.gather(me.to(guide, "user.follow"), *(guide.to(other, "user.follow") for other in others))
    seen, page = [], {"has_more": True, "next_cursor": None}
    while page["has_more"]:
        page = await me.call("user.suggestions", limit=2, cursor=page["next_cursor"])
        seen += [user["user_id"] for user in page["users"]]
        await asyncio.gather(*(me.call("user.follow", user_id=user["user_id"]) for user in page["users"]))
    assert sorted(seen) == sorted(other.id for other in others)
