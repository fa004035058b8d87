import asyncio
import math
import random
from collections import Counter
from datetime import timedelta

import pytest

from domain.feed import ranking
from harness import databases
from harness.servers import SHORT_LEASES
from harness.waiting import until
from storage.graph.relationships import Relationship, relationship_document
from storage.mongo import new_id
from storage.posts.posts import PostFacts
from tests.feed.helpers import NOW, store_posts
from tests.support.clients import code_of


def facts(author="a", hours=0, **fields):
    return PostFacts(
        id=new_id(), author_id=author, created_at=NOW - timedelta(hours=hours), audience="public", **fields
    )


def test_the_score():
    post = facts(hours=24, like_count=7, comment_count=2, share_count=1)
    assert ranking.score(post, NOW, followed=True, in_group=True) == pytest.approx(100 / math.e + 14 + 6 + 5 + 50 + 30)
    assert ranking.score(facts(hours=-50), NOW, followed=False, in_group=False) == 100


@pytest.mark.parametrize(
    ("authors", "wanted"),
    [("a" * 50, "a" * 50), ("aaaaabbb", "aaabbbaa"), ("aaaaaaab", "aaabaaaa"), ("abababab", "abababab")],
)
def test_diversity_defers_and_never_discards(authors, wanted):
    scored = [ranking.Scored(facts(author), 100 - at, "following") for at, author in enumerate(authors)]
    assert "".join(post.author_id for post in ranking.ordered(scored)) == wanted


def test_a_common_type_gives_way_to_a_close_rival_only():
    kinds = [("text", 100), ("text", 99), ("photo", 90), ("video", 10)]
    scored = [
        ranking.Scored(facts(str(at), post_type=kind), score, "following") for at, (kind, score) in enumerate(kinds)
    ]
    assert [post.post_type for post in ranking.ordered(scored)] == ["text", "photo", "text", "video"]


async def test_reasons_scores_and_the_three_feeds(world, own_server):
    me, followed, member, muted = await world.api(own_server).new_users(4)
    group = await member.group(me, followed)
    await asyncio.gather(me.to(followed, "user.follow"), me.to(muted, "user.follow"), me.to(muted, "user.mute"))
    both, in_group = await followed.post(group_id=group), await member.post(group_id=group)
    theirs, own, hidden, _ = await followed.post(), await me.post(), await muted.post(), await member.post()
    await me.call("post.share", post_id=theirs)
    shown = [(post["post_id"], post["reason"], round(post["score"])) for post in await me.pages("feed.get", "posts")]
    assert shown == [(both, "following", 180), (theirs, "following", 155), (in_group, "group", 130), (own, "self", 100)]
    assert await me.feed(ranking="latest", limit=1) == [own, theirs, in_group, both]
    assert (await me.feed("feed.following"), await me.feed("feed.groups")) == ([theirs], [in_group, both])
    assert await me.people("muted.list") == [muted.id]
    await me.to(muted, "user.unmute")
    assert await me.feed("feed.following") == [hidden, theirs]


@pytest.mark.parametrize("fields", [{}, {"ranking": "latest"}])
async def test_every_post_shows_once_while_scores_move(world, own_server, fields):
    reader, *authors = await world.api(own_server).via(checked=False).new_users(4)
    choose, originals = random.Random(1), []
    for author in authors:
        await reader.to(author, "user.follow")
        ages = [(choose.choice([1, 1, 2, 50, 100, 200, 300]), choose.choice([0, 0, 1, 500])) for _ in range(150)]
        originals += store_posts(own_server.db, reader, author, ages)
    by_id, seen, deleted, page = (
        {author.id: author for author in authors},
        [],
        set(),
        {"has_more": True, "next_cursor": None},
    )
    while page["has_more"]:
        page = await reader.call("feed.get", limit=7, cursor=page["next_cursor"], **fields)
        seen += [post["post_id"] for post in page["posts"]]
        own_server.db.posts.update_many({"_id": {"$in": choose.sample(originals, 20)}}, {"$inc": {"like_count": 100}})
        if len(seen) % 5 == 0:
            last = page["posts"][-1]
            await by_id[last["user"]["user_id"]].call("post.delete", post_id=last["post_id"])
            await authors[0].post()
            deleted.add(unseen := choose.choice(originals))
            own_server.db.posts.update_one({"_id": unseen}, {"$set": {"deleted_at": NOW}})
    assert max(Counter(seen).values()) == 1 and set(originals) - deleted <= set(seen) <= set(originals)


async def test_an_old_favourite_does_not_beat_a_new_post_and_ten_likes_do_not_trend(world, own_server):
    reader, author, stranger = await world.api(own_server).new_users(3)
    await reader.to(author, "user.follow")
    old, new, _ = store_posts(own_server.db, reader, author, [(80, 5000), (70, 0), (31 * 24, 0)])
    posts = [await stranger.post() for _ in range(3)]
    for post_id, likes, hours in zip(posts, (10, 11, 11), (0, 0, 25), strict=True):
        own_server.db.posts.update_one(
            {"_id": post_id}, {"$set": {"like_count": likes, "created_at": NOW - timedelta(hours=hours)}}
        )

    async def is_as_expected():
        return await reader.feed() == [posts[1], new, old]

    await until(is_as_expected)
    await stranger.call("post.delete", post_id=posts[1])


@pytest.mark.parametrize("count", [3, 31], ids=["with the follow", "by a job"])
async def test_following_backfills_and_its_end_cleans_up(server, ann, bob, count):
    posts = [await ann.post() for _ in range(count)][::-1]
    for ending in (lambda: bob.to(ann, "user.unfollow"), lambda: ann.to(bob, "user.block")):
        await bob.to(ann, "user.follow")
        assert await bob.feed("feed.following") == posts
        await ending()
        assert not server.db.feed_entries.find_one({"_id": {"$gt": bob.id, "$lt": f"{bob.id}!"}})


async def test_a_large_account_is_pulled_and_crossing_the_threshold_loses_nothing(world, launch):
    node = launch(HUBBUB_FEED_PULL_FOLLOWERS=1)
    star, first, second = await world.api(node).new_users(3)
    await first.to(star, "user.follow")
    pushed, socket = await star.post(), await first.connect()
    await second.to(star, "user.follow")
    pulled = await star.post()
    await socket.expect("feed.new", post_id=pulled)
    await first.to(star, "user.unfollow")
    again = await star.post()

    async def has_all():
        return await second.feed("feed.following", limit=1) == [again, pulled, pushed]

    await until(has_all)
    assert node.db.feed_entries.count_documents({"_id": {"$regex": f"{pulled}$"}}) == 1 and await first.feed() == []


async def test_a_fan_out_resumes_after_a_kill(world, launch):
    node = launch("--no-worker", **SHORT_LEASES)
    star = await world.api(node).new_user()
    ties = [Relationship(star.id, new_id(), follower=NOW - timedelta(seconds=number % 7)) for number in range(20_000)]
    node.db.ties.insert_many(map(relationship_document, ties))
    node.db.profiles.update_one({"_id": star.id}, {"$set": {"followers_count": len(ties)}})
    await star.post()
    worker = launch(command="worker", **SHORT_LEASES)
    await until(lambda: node.db.jobs.find_one({"payload.before": {"$exists": True}}))
    worker.kill()
    assert 2000 <= node.db.feed_entries.count_documents({}) <= 20_000
    launch(command="worker", **SHORT_LEASES)
    await until(lambda: not node.db.jobs.find_one(), 40)
    assert node.db.feed_entries.count_documents({}) == 20_001


async def test_only_connected_followers_who_may_see_a_post_hear_of_it(api, ann, other_node):
    close, follower, muting, member = await api.new_users(4)
    await asyncio.gather(*(user.to(ann, "user.follow") for user in (close, follower, muting)))
    await asyncio.gather(
        ann.to(close, "close_friend.add"), ann.to(muting, "close_friend.add"), muting.to(ann, "user.mute")
    )
    users = close, follower, muting, member
    group, sockets = await ann.group(member), [await user.via(other_node).connect() for user in users]
    await asyncio.gather(*(user.private(ann) for user in users))

    async def all_are_online():
        return {
            each["status"] for each in (await ann.call("presence.get", user_ids=[u.id for u in users]))["presence"]
        } == {"online"}

    await until(all_are_online)
    secret, grouped = await ann.post(visibility="close_friends"), await ann.post(group_id=group)
    await sockets[3].expect("feed.new")
    for socket in sockets:
        await socket.marker(ann)
    assert [[each["post_id"] for each in socket.received("feed.new")] for socket in sockets] == [
        [secret],
        [],
        [],
        [grouped],
    ]


async def test_an_etag_holds_until_the_page_changes(world, own_server):
    ann, bob = await world.api(own_server).new_users(2)
    await bob.to(ann, "user.follow")
    _, post_id = await ann.post(), await ann.post()
    await bob.raw("GET", "/api/v1/feed?limit=1")
    known = {"If-None-Match": bob.headers["ETag"]}
    assert bob.headers["Cache-Control"] == "private, no-cache" and await bob.raw(
        "GET", "/api/v1/feed?limit=1", known
    ) == (304, "")
    await ann.call("post.update", post_id=post_id, caption="changed")
    assert (await bob.raw("GET", "/api/v1/feed?limit=1", known))[0] == 200


async def test_an_expired_order_asks_for_a_restart_and_the_feed_works_without_redis(world, launch, tmp_path):
    redis = databases.redis_server(tmp_path).start()
    try:
        ann = await world.api(launch(HUBBUB_REDIS_URL=f"redis://127.0.0.1:{redis.port}")).new_user()
        posts = [await ann.post() for _ in range(3)][::-1]
        cursor = (await ann.call("feed.get", limit=1))["next_cursor"]
    finally:
        redis.kill()
    assert await code_of(ann.call("feed.get", cursor=cursor)) == "conflict"
    assert await ann.feed(limit=1) == posts


async def test_a_trending_post_does_not_come_again_once_its_author_is_followed(world, launch):
    node = launch()
    reader, author, stranger = await world.api(node).via(checked=False).new_users(3)
    await reader.to(author, "user.follow")
    popular, hidden = await stranger.post(), await stranger.post(likes_hidden=True)
    node.db.posts.update_many({}, {"$set": {"like_count": 500}})
    store_posts(node.db, reader, author, [(-1, 0)] * 210)
    page = await reader.call("feed.get", limit=50)
    first = [post["post_id"] for post in page["posts"]]
    assert first[0] == popular and hidden not in first
    await reader.to(stranger, "user.follow")
    rest = []
    while page["has_more"]:
        page = await reader.call("feed.get", limit=50, cursor=page["next_cursor"])
        rest += [post["post_id"] for post in page["posts"]]
    assert popular not in rest and len(first + rest) == 212


async def test_feeds_read_at_the_same_time_are_each_their_own(world, own_server):
    *readers, author = await world.api(own_server).new_users(9)
    await asyncio.gather(*(reader.to(author, "user.follow") for reader in readers))
    own = [
        store_posts(own_server.db, reader, author, [(hours, 0) for hours in range(1, count + 2)])
        for count, reader in enumerate(readers)
    ]
    for fields in ({}, {"ranking": "latest"}):
        assert await asyncio.gather(*(reader.feed(limit=3, **fields) for reader in readers)) == own
