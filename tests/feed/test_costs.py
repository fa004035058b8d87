"""On a seeded data set: its consistency, and the commands that reads take."""

import re

import pytest

from harness.servers import ADMIN_KEY, Server, run_hubbub
from harness.waiting import until
from tests.conftest import deployment, shard_if_on_a_cluster
from tests.media.helpers import photo_id
from tests.stories.helpers import tell
from tests.support.profiling import DAILY_FIGURES, profiled


@pytest.fixture(scope="module")
def seeded(embedded, tmp_path_factory):
    variables = deployment(embedded) | {"HUBBUB_FEED_PULL_FOLLOWERS": 200}
    shard_if_on_a_cluster(variables)
    result = run_hubbub(
        "seed", "--users", 400, "--follows", 12_000, "--posts", 4000, "--top-followers", 300, **variables
    )
    assert result.returncode == 0, result.stderr
    server = Server(tmp_path_factory.mktemp("seeded"), variables, ["--no-worker"]).start()
    server.password = re.search(r"password (\S+)", result.stdout)[1]
    yield server
    assert server.stop() == 0 and server.errors == []


async def sign_in(world, seeded, username):
    api = world.api(seeded)
    return api.signed_in(await api.call("auth.login", login=username, password=seeded.password))


async def test_a_seeded_world_is_skewed_consistent_and_usable(world, seeded):
    db, star = seeded.db, await sign_in(world, seeded, "user0")
    followers = sorted(profile["followers_count"] for profile in db.profiles.find())
    assert (len(followers), sum(followers), star.user["followers_count"]) == (400, 12_000, 300) and followers[
        200
    ] < 30 < followers[-20]
    assert db.posts.count_documents({}) == 4000 and db.posts.find_one({"pulled": True})
    assert (
        sum(post.get("like_count", 0) for post in db.posts.find())
        == db.responses.count_documents({})
        > db.comments.count_documents({})
        > 0
    )
    for user_id in db.profiles.distinct("_id")[:30]:
        assert await world.api(seeded, ADMIN_KEY).call("admin.user.recount", user_id=user_id) == {"corrections": {}}
    assert len(await star.feed()) > 10
    assert (await star.call("hashtag.get", tag="jazz"))["post_count"] == len(
        await world.api(seeded).feed("hashtag.post.list", tag="jazz")
    )
    assert "has data already" in run_hubbub("seed", **seeded.variables).stderr
    assert "at most" in run_hubbub("seed", "--users", 5, "--follows", 100).stderr


async def test_no_list_takes_more_commands_for_a_longer_page_or_scans_a_collection(world, seeded):
    db, star = seeded.db, await sign_in(world, seeded, "user0")
    keenest = db.profiles.find_one({"visibility": "public"}, sort=[("following_count", -1)])
    reader, post = await sign_in(world, seeded, keenest["username"]), {"post_id": await star.post()}
    await reader.to(star, "user.follow")
    group, place = await star.group(reader), (await star.call("location.create", name="Here"))["location_id"]
    for _ in range(12):
        own = await star.post("#only @user1", group_id=group, location_id=place)
        await reader.call("post.save", post_id=own)
        await reader.call("post.like", post_id=own)
        await reader.call("comment.create", **post, text="hi @user2")
    worker = Server(seeded.log_path.parent, seeded.variables, command="worker").start()
    for _ in range(12):
        story = await tell(star, mentions=[reader.id])
        await reader.call("story.view", story_id=story["story_id"])
        await star.call("highlight.create", title="Kept", story_ids=[story["story_id"]])
        await reader.send(group, attachment_ids=[await photo_id(reader)])
    await until(lambda: not db.jobs.find_one({"kind": {"$regex": "^media"}}))
    assert worker.stop() == 0
    liked = db.posts.find_one({"discoverable": True}, sort=[("like_count", -1)])
    reads = {
        "feed.get": {},
        "feed.following": {},
        "feed.groups": {},
        "follower.list": {"user_id": star.id},
        "following.list": {"user_id": "me"},
        "friend.list": {"user_id": "me"},
        "user.mutual.list": {"user_id": star.id},
        "user.suggestions": {},
        "user.popular": {},
        "post.list": {"user_id": star.id},
        "post.public.list": {},
        "post.group.list": {"chat_id": group},
        "post.saved.list": {},
        "hashtag.post.list": {"tag": "only"},
        "hashtag.search": {"query": "c"},
        "location.post.list": {"location_id": place},
        "comment.list": post,
        "comment.own.list": {},
        "reaction.own.list": {},
        "post.like.list": {"post_id": liked["_id"]},
        "media.list": {},
        "message.media.list": {"chat_id": group},
        "story.list": {"user_id": star.id},
        "highlight.list": {"user_id": star.id},
    }
    polled = [
        f"{db.name}.{name}"
        for name in (
            "log_writers",
            "account_changes",
            "calls",
            "call_nodes",
            "affinities",
            *DAILY_FIGURES,
            "meta",
            "system.profile",
            "$cmd",
        )
    ]

    async def commands(operation, limit):
        with profiled(seeded.variables) as everything:
            await reader.call(operation, limit=limit, **reads[operation])
        seen = [row for row in everything if row["ns"] not in polled]
        assert seen and [row["command"] for row in seen if "COLLSCAN" in row.get("planSummary", "")] == []
        # Suggestions read the lists of those whom one follows, up to a fixed number of rows.
        assert max(row.get("docsExamined", 0) for row in seen) <= (5000 if operation == "user.suggestions" else 600)
        shared_and_cached = "trending", "pulled"
        return sum(row["command"].get("hint") not in shared_and_cached for row in seen)

    for operation in reads:
        # The lower of two, since the server's periodic work may fall into one.
        short = min([await commands(operation, 2) for _ in range(2)])
        long = min([await commands(operation, 50) for _ in range(2)])
        # A page may take one more round to fill, and may be the first to hold a location or a group's post.
        allowed = 2 * short + 2 if "post" in operation or "feed" in operation else short
        assert long <= allowed <= 30, operation
