from datetime import UTC, datetime, timedelta

import pytest

from harness.media_files import video
from harness.waiting import until
from storage.graph.relationships import Relationship, relationship_document
from storage.mongo import new_id
from tests.explore.helpers import explored, posts_on, report
from tests.support.clients import code_of


async def test_different_tastes_get_different_pages_and_a_newcomer_gets_what_is_liked(visitor):
    baker, sailor, newcomer, *authors = await visitor.new_users(9)
    bread, boats = await posts_on(authors, "sourdough_bread", 8), await posts_on(authors, "Sailing", 8)
    hit = await authors[0].post("No hashtag")
    for fan in authors[1:]:
        await fan.call("post.like", post_id=hit)
    for user, posts in ((baker, bread), (sailor, boats)):
        await user.call("post.like", post_id=posts[0])
        await report(user, "dwell", posts[1:2], duration_ms=9000)
    for user, own, name in ((baker, bread, "Sourdough bread"), (sailor, boats, "Sailing")):
        page = await user.call("explore.get")
        shown = [item for item in page["items"] if item["post"]["post_id"] != hit]
        assert {item["post"]["post_id"] for item in shown[:4]} <= set(own[2:]) and page["topics"][0] == name
        assert shown[0]["why"]["cause"] == "interests"

    async def first_for_the_newcomer():
        item = (await newcomer.call("explore.get"))["items"][0]
        return (item["post"]["post_id"], item["why"]["cause"]) == (hit, "trending")

    await until(first_for_the_newcomer)
    assert sorted(await explored(newcomer)) == sorted([*bread, *boats, hit])


async def test_people_who_like_the_same_lead_to_posts_and_authors_with_no_hashtag(visitor):
    me, alike, unlike, liked_author, similar_author, other_author = await visitor.new_users(6)
    common, theirs, others = [await author.post() for author in (liked_author, similar_author, other_author)]
    unliked_by_similar, unliked_by_other = await similar_author.post(), await other_author.post()
    for user, posts in ((me, [common]), (alike, [common, theirs]), (unlike, [others])):
        await report(user, "like", posts)
    order = await explored(me)
    assert order[0] == theirs and order.index(unliked_by_similar) < order.index(unliked_by_other)


async def test_what_is_seen_own_muted_blocked_or_not_public_is_left_out(node, visitor):
    me, *others = await visitor.new_users(7)
    open, muted, blocked, blocker, private, followed = others
    await me.to(followed, "user.follow")
    kept, seen, deleted, narrowed = await posts_on([open], "kept", 4)
    for number, author in enumerate((me, muted, blocked, blocker, private)):
        await author.post(f"#gone{number}")
    await followed.post("#gone", visibility="followers")
    await followed.post("#gone", group_id=await followed.group(me))
    first = await me.call("explore.get", limit=1)
    assert len(await explored(me)) == 8 and "Gone4" in first["topics"]
    await report(me, "impression", [seen])
    await me.to(muted, "user.mute")
    await me.to(blocked, "user.block")
    await blocker.to(me, "user.block")
    await private.call("user.update", visibility="private")
    await open.call("post.delete", post_id=deleted)
    await open.call("post.update", post_id=narrowed, visibility="friends")
    assert await explored(me) == [kept] and (await me.call("explore.get"))["topics"] == ["Kept"]
    assert {
        item["post"]["post_id"] for item in (await me.call("explore.get", cursor=first["next_cursor"]))["items"]
    } <= {kept, seen}
    assert await code_of(me.call("explore.topic.get", topic_id="gone4")) == "not_found"
    assert (await me.call("explore.topic.get", topic_id="#KEPT"))["topic"] == {
        "topic_id": "kept",
        "display_name": "Kept",
        "post_count": 2,
    }
    assert sorted(await explored(me, "explore.topic.get", topic_id="Kept")) == sorted([kept, seen])
    node.db.engagements.update_many({}, {"$set": {"at": datetime.now(UTC) - timedelta(days=31)}})
    assert seen in await explored(me)


async def test_paging_shows_each_post_once_while_scores_move(world, launch, visitor):
    me, fan, *authors = await visitor.new_users(5)
    posts, other = await posts_on(authors, "many", 40), me.via(launch())
    clip = (await authors[0].upload(video(0.2)))["media_id"]
    posts.append(await authors[0].post(post_type="reel", attachment_ids=[clip]))
    page, items = {"has_more": True, "next_cursor": None}, []
    while page["has_more"]:
        page = await (other if len(items) % 2 else me).call("explore.get", limit=7, cursor=page["next_cursor"])
        items += page["items"]
        await report(me, "impression", [item[item["type"]]["post_id"] for item in page["items"]])
        await fan.call("post.like", post_id=posts[len(items) % 40])
        await authors[0].post("Newer")
    assert sorted(item[item["type"]]["post_id"] for item in items) == sorted(posts)
    assert [item["type"] for item in items].count("reel") == 1
    assert len({item[item["type"]]["user"]["user_id"] for item in items[:3]}) == 3
    assert await code_of(me.call("explore.get", limit=51)) == "invalid"


async def test_not_interested_hides_a_post_and_lowers_its_kind(visitor):
    me, bore, *authors = await visitor.new_users(5)
    plain = await authors[0].post("#birds")
    same_tag, same_author, dull = await authors[1].post("#golf"), await bore.post("#chess"), await bore.post("#golf")
    await me.to(bore, "user.follow")
    assert (await explored(me))[0] == dull
    await me.call("post.dismiss", post_id=dull)
    assert await explored(me) == [plain, same_author, same_tag]
    assert await me.feed(ranking="predicted") == await me.feed() == [same_author]
    await me.call("post.undismiss", post_id=dull)
    assert dull in await explored(me)


async def test_the_predicted_feed_applies_the_stated_weights(node, visitor):
    me, close, engaging, plain = await visitor.new_users(4)
    for author in (close, engaging, plain):
        await me.to(author, "user.follow")
    await me.to(close, "close_friend.add")
    for post_id in await posts_on([engaging], "often", 5):
        await me.call("post.like", post_id=post_id)
    await close.post(visibility="followers")
    old = await plain.post()
    node.db.posts.update_one({"_id": old}, {"$set": {"created_at": datetime.now(UTC) - timedelta(hours=50)}})
    posts = await me.pages("feed.get", "posts", ranking="predicted", limit=3)
    assert len({post["post_id"] for post in posts}) == len(posts) == 7
    for post in posts:
        p, author = post["why"]["predictions"], post["user"]["user_id"]
        engagement = 2 * p["watch"] + 1.8 * p["share"] + 1.5 * p["save"] + p["like"] + 0.8 * p["comment"]
        factor = {close.id: 1.5, engaging.id: 1.3, plain.id: 0.5}[author]
        assert post["score"] == pytest.approx(engagement * factor, rel=0.001) and all(
            0 < each < 1 for each in p.values()
        )
    assert [post["user"]["user_id"] for post in posts[:4]] == [engaging.id] * 3 + [close.id]
    assert "why" not in (await me.call("feed.get"))["posts"][0]


async def test_hidden_likes_do_not_show_in_a_score(visitor):
    me, author, *fans = await visitor.new_users(5)
    liked, _ = await author.post(likes_hidden=True), await author.post(likes_hidden=True)
    for fan in fans:
        await report(fan, "like", [liked])
    first, second = (await me.call("explore.get"))["items"]
    assert first["score"] == pytest.approx(second["score"], rel=0.001)


async def test_events_are_merged_kept_for_their_time_and_erased_on_opting_out(world, launch):
    node = launch(HUBBUB_ENGAGEMENT_DAYS=10)
    me, author, other = await world.api(node).new_users(3)
    post, dull, hidden = await author.post(), await author.post(), await author.post(visibility="friends")
    events = [{"post_id": id, "type": "impression"} for id in (post, dull, hidden, "nothing")]
    for _ in range(2):
        await me.call("engagement.report", events=[*events, {"post_id": post, "type": "dwell", "duration_ms": 2500.5}])
    assert await code_of(report(me, "watch", [post])) == "invalid"
    for operation in ("post.save", "post.like", "post.unlike"):
        await me.call(operation, post_id=post)
    await me.call("post.dismiss", post_id=dull)

    def stored():
        return {
            row["post_id"]: (row["signals"], round(row["attention"], 2))
            for row in node.db.engagements.find({"user_id": me.id})
        }

    await until(lambda: stored() == {post: (1 + 32, 0.25), dull: (1 + 64, 0)})
    assert (await me.call("user.update", personalised=False))["personalised"] is False
    await report(me, "impression", [post])
    await me.call("post.like", post_id=post)
    await other.call("post.like", post_id=post)
    await until(lambda: node.db.engagements.find_one({"user_id": other.id}))
    assert stored() == {dull: (64, 0)} and node.db.affinities.count_documents({}) == 1
    node.db.engagements.update_many({"user_id": other.id}, {"$set": {"at": datetime.now(UTC) - timedelta(days=11)}})
    launch(command="worker", HUBBUB_ENGAGEMENT_DAYS=10)
    await until(lambda: node.db.engagements.distinct("user_id") == [me.id])


async def test_an_erased_posts_hashtag_is_no_topic(node, visitor):
    me, author = await visitor.new_users(2)
    post = await author.post("#secret")
    assert (await me.call("explore.get"))["topics"] == ["Secret"]
    await author.call("post.delete", post_id=post, forever=True)
    await until(lambda: not node.db.posts.find_one())
    assert (await me.call("explore.get"))["topics"] == []


async def test_an_old_like_is_not_renewed_by_an_impression_and_one_taken_back_does_not_count(node, visitor):
    me, fan, author = await visitor.new_users(3)
    old, undone, plain = await posts_on([author], "same", 3)
    for post_id in (old, undone):
        await fan.call("post.like", post_id=post_id)
    await until(lambda: node.db.engagements.count_documents({}) == 2)
    await me.call("explore.get")
    node.db.engagements.update_one({"post_id": old}, {"$set": {"reacted_at": datetime.now(UTC) - timedelta(days=80)}})
    await report(fan, "impression", [old])
    await fan.call("post.unlike", post_id=undone)

    async def are_cold():
        scores = {item["post"]["post_id"]: item["score"] for item in (await me.call("explore.get"))["items"]}
        return scores[undone] == pytest.approx(scores[plain], rel=0.001) and scores[old] < scores[plain] * 1.001

    await until(are_cold)


async def test_a_like_does_not_promote_its_own_post_and_outweighs_one_dismissal(visitor):
    me, *authors = await visitor.new_users(5)
    liked, unread = await authors[0].post("#birds"), await authors[0].post("#birds")
    await me.to(authors[0], "user.follow")
    await me.call("post.like", post_id=liked)
    assert await me.feed(ranking="predicted") == [unread, liked]
    await report(me, "like", await posts_on(authors[1:2], "birds", 9))
    await me.call("post.dismiss", post_id=await authors[1].post("#birds"))
    bird, other = await authors[2].post("#birds"), await authors[3].post("#golf")
    order = await explored(me)
    assert order.index(bird) < order.index(other)


async def test_blocks_and_mutes_hold_for_someone_who_follows_very_many(node, visitor):
    me, plain, muted, blocker = await visitor.new_users(4)
    ties = (Relationship(me.id, new_id(), following=datetime.now(UTC)) for _ in range(1100))
    node.db.ties.insert_many(map(relationship_document, ties))
    await muted.post("#gone")
    await blocker.post("#gone")
    kept = [await plain.post("#kept") for _ in range(2)][::-1]
    first = await me.call("explore.get", limit=1)
    await me.to(muted, "user.mute")
    await blocker.to(me, "user.block")
    later = await me.call("explore.get", cursor=first["next_cursor"])
    assert [item["post"]["post_id"] for page in (first, later) for item in page["items"]] == kept
    assert later["topics"] == ["Kept"] and await explored(me) == kept
