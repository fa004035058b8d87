"""A post that someone has dismissed is not offered to them again."""

from datetime import UTC, datetime, timedelta

from harness.waiting import until
from tests.explore.helpers import explored, report


async def test_it_holds_in_every_feed_and_list_to_browse(visitor):
    me, author, followed, *fans = await visitor.new_users(14)
    await me.to(followed, "user.follow")
    place = (await author.call("location.create", name="Links"))["location_id"]
    trending, of_followed = await author.post("#golf", location_id=place), await followed.post()
    in_group = await author.post(group_id=await me.group(author))
    for fan in fans:
        await fan.call("post.like", post_id=trending)

    async def offered():
        lists = [me.feed(ranking=ranking, limit=1) for ranking in ("engagement", "predicted", "latest")]
        lists += [me.feed(operation) for operation in ("feed.following", "feed.groups", "post.public.list")]
        lists += [me.feed("hashtag.post.list", tag="golf"), me.feed("location.post.list", location_id=place)]
        return [set(await each) for each in (*lists, explored(me))]

    async def is_trending():
        return trending in await me.feed()

    await until(is_trending)
    before, posts = await offered(), (trending, of_followed, in_group)
    first_page = await me.call("feed.get", limit=1)
    for post_id in posts:
        await me.call("post.dismiss", post_id=post_id)
    assert all(before) and not any(await offered())
    assert (await me.call("feed.get", cursor=first_page["next_cursor"]))["posts"] == []
    assert await me.feed("post.list", user_id=author.id) == [in_group, trending]
    assert trending in await fans[0].feed()
    for post_id in posts:
        await me.call("post.undismiss", post_id=post_id)
    assert await offered() == before


async def test_later_records_crowd_out_neither_it_nor_what_was_seen(node, visitor):
    me, bore, other = await visitor.new_users(3)
    seen, plain, same_author, dull = await other.post(), await other.post(), await bore.post(), await bore.post("#golf")
    await me.call("post.dismiss", post_id=dull)
    await report(me, "impression", [seen])
    later = {"user_id": me.id, "signals": 1, "at": datetime.now(UTC) + timedelta(seconds=1)}
    node.db.engagements.insert_many(
        {"_id": f"{me.id} {number}", "post_id": str(number), **later} for number in range(3000)
    )
    assert await explored(me) == [plain, same_author]
    assert (await me.call("explore.get"))["topics"] == []


async def test_it_outlasts_the_retention_of_records(node, visitor, launch):
    me, author = await visitor.new_users(2)
    seen, dull = await author.post(), await author.post()
    await report(me, "dwell", [seen, dull], duration_ms=9000)
    await me.call("post.dismiss", post_id=dull)
    node.db.engagements.update_many({}, {"$set": {"at": datetime.now(UTC) - timedelta(days=800)}})
    launch(command="worker")
    await until(lambda: not node.db.engagements.find_one({"post_id": seen}))
    assert await explored(me) == [seen]
    assert [(row["signals"], row["attention"]) for row in node.db.engagements.find()] == [(64, 0)]
