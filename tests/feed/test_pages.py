"""What a page reads, and that pages which share their reads stay each reader's own."""

import asyncio

from harness.waiting import until
from storage.feed.entries import EntryStore, FeedRange, entry_document
from storage.mongo import Mongo, new_id
from storage.posts.posts import time_key
from tests.feed.helpers import NOW, store_posts
from tests.support.profiling import profiled


async def posts_read(server, call):
    """The reply, and how many posts were read whole and in part."""
    with profiled(server.variables) as commands:
        reply = await call
    finds = [row for row in commands if row["command"].get("find") == "posts" and "_id" in row["command"]["filter"]]
    whole = sum(row["nreturned"] for row in finds if "projection" not in row["command"])
    return reply, whole, sum(row["nreturned"] for row in finds) - whole


async def test_a_page_reads_whole_only_what_it_shows_and_older_posts_only_on_reaching_them(world, launch):
    node = launch()
    reader, author = await world.api(node).new_users(2)
    await reader.to(author, "user.follow")
    recent = store_posts(node.db, reader, author, [(1, likes) for likes in range(70)])[::-1]
    older = store_posts(node.db, reader, author, [(100, likes) for likes in range(130)])[::-1]
    page, whole, in_part = await posts_read(node, reader.call("feed.get"))
    assert ([post["post_id"] for post in page["posts"]], whole, in_part) == (recent[:20], 20, 70)
    page, whole, in_part = await posts_read(node, reader.call("feed.get", cursor=page["next_cursor"], limit=50))
    assert (whole, in_part) == (50, 0)
    page, whole, in_part = await posts_read(node, reader.call("feed.get", cursor=page["next_cursor"]))
    assert [post["post_id"] for post in page["posts"]] == older[:20] and whole <= 25 and in_part == 130
    assert await reader.feed(limit=30) == recent + older


async def test_the_rule_for_variety_goes_on_from_recent_posts_to_older_ones(world, launch):
    node = launch()
    reader, prolific, other = await world.api(node).new_users(3)
    await asyncio.gather(reader.to(prolific, "user.follow"), reader.to(other, "user.follow"))
    *recent, favourite = store_posts(node.db, reader, prolific, [(1, 0), (2, 0), (3, 0), (100, 50)])
    (plain,) = store_posts(node.db, reader, other, [(100, 0)])
    for limit in (1, 3, 20):
        assert await reader.feed(limit=limit) == [*recent, plain, favourite]


async def test_a_trending_post_that_is_read_together_is_shown_to_each_as_theirs(world, launch):
    node = launch()
    readers = await world.api(node).new_users(10)
    author, follower, liker, blocked, muting, bored, shunning, named, *_ = readers
    post = await author.post(f"With @{named.user['username']}"), await author.post()
    node.db.posts.update_many({}, {"$set": {"like_count": 20}})
    await asyncio.gather(
        follower.to(author, "user.follow"),
        liker.call("post.like", post_id=post[1]),
        author.to(blocked, "user.block"),
        muting.to(author, "user.mute"),
        bored.call("post.dismiss", post_id=post[1]),
        shunning.to(named, "user.block"),
    )

    async def view(reader):
        posts = (await reader.call("feed.get"))["posts"]
        return {each["post_id"]: (each["reason"], each["has_liked"], len(each["mentions"])) for each in posts}

    def seen(reason, liked=False, mentions=1):
        return {post[0]: (reason, False, mentions), post[1]: (reason, liked, 0)}

    await until(lambda: view(named))
    expected = [seen("self"), seen("following"), seen("trending", liked=True), {}, {}]
    expected += [{post[0]: ("trending", False, 1)}, seen("trending", mentions=0), *[seen("trending")] * 3]
    with profiled(node.variables) as commands:
        assert await asyncio.gather(*map(view, readers * 5)) == expected * 5
    assert 0 < sum(row["command"].get("find") == "profiles" for row in commands) < 25


async def test_feeds_that_outgrow_a_shared_scan_are_still_read_exactly(launch):
    node = launch()
    keys = sorted((time_key(NOW, new_id()) for _ in range(1000)), reverse=True)
    sizes = {"a": 3, "b": 300, "c": 0, "d": 1000, "e": 5}
    node.db.feed_entries.insert_many(entry_document(id, "z", key) for id in sizes for key in keys[: sizes[id]])
    wanted = {FeedRange(id, None, "", 201): keys[: min(size, 201)] for id, size in sizes.items()}
    wanted |= {FeedRange("d", keys[800], "", 21): keys[801:822], FeedRange("b", keys[9], keys[12], 201): keys[10:13]}
    mongo = await Mongo.connect(node.variables["HUBBUB_MONGO_URL"])
    try:
        for people, most_commands in ("abcde", 2), ("ace", 1), ("d", 2), ("a", 1):
            spans = {span: own for span, own in wanted.items() if span.user_id in people}
            with profiled(node.variables) as commands:
                assert await EntryStore(mongo).keys(spans) == spans
            reads = [row for row in commands if row["ns"].endswith(".feed_entries")]
            assert mongo.is_sharded or (len(reads) <= most_commands and not any(row["docsExamined"] for row in reads))
            assert sum(row["keysExamined"] for row in reads) < 1800
    finally:
        await mongo.close()
