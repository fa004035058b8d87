import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from harness.media_files import picture
from harness.waiting import until
from tests.media.helpers import PHOTO, blobs_of, folder_of
from tests.stories.helpers import expire, story_ids, tell
from tests.support.clients import code_of, refusal

POLL = {"type": "poll", "question": "Tea?", "options": ["Yes", "No"]}


async def test_a_story_is_published_when_its_file_is_ready(world, launch):
    node = launch("--no-worker")
    ann, bob = await world.api(node).new_users(2)
    request = {"stickers": [POLL], "mentions": [bob.id], "headers": {"Idempotency-Key": "k"}}
    story = await ann.send_file(PHOTO, "story.create", **request)
    assert (ann.status, story["status"], story["media_url"]) == (201, "processing", None)
    lifetime = datetime.fromisoformat(story["expires_at"]) - datetime.fromisoformat(story["created_at"])
    assert lifetime == timedelta(hours=24) and await ann.send_file(PHOTO, "story.create", **request) == story
    assert await story_ids(bob, ann) == [] == await bob.notifications()
    assert await code_of(bob.call("story.get", story_id=story["story_id"])) == "not_found"
    broken = await ann.send_file(picture(400, 300)[:2000], "story.create")
    launch(command="worker")
    assert (await ann.processed(story["media_id"]))["story_id"] == story["story_id"]
    assert (await ann.processed(broken["media_id"]))["failure"]
    assert await code_of(ann.call("story.get", story_id=broken["story_id"])) == "not_found"
    (seen,) = (await bob.to(ann, "story.list"))["stories"]
    assert (seen["media_type"], seen["stickers"], seen["view_count"], seen["has_viewed"]) == (
        "image",
        [POLL],
        None,
        False,
    )
    assert await bob.gets(seen["media_url"]) and [each["user_id"] for each in seen["mentions"]] == [bob.id]
    (told,) = await bob.notifications()
    assert (told["notification_type"], told["entity_type"], told["entity_id"]) == (
        "mention",
        "story",
        story["story_id"],
    )
    await ann.call("story.delete", story_id=story["story_id"])
    assert (await bob.call("notification.count"))["unread_count"] == 0 and not await bob.gets(seen["media_url"])
    await refusal(ann.send_file(PHOTO, "story.create", **request))  # a late retry does not bring it back
    assert await story_ids(bob, ann) == []


async def test_a_story_does_not_outlive_its_time_across_a_restart(world, launch):
    node = launch(HUBBUB_STORY_SECONDS=3)
    ann, bob = await world.api(node).new_users(2)
    await bob.to(ann, "user.follow")
    story = await tell(ann)
    assert await bob.gets(story["media_url"]) and (await bob.call("story.tray"))["tray"]
    node.stop()
    bob = bob.via(launch("--no-worker"))
    await until(lambda: datetime.now(UTC) > datetime.fromisoformat(story["expires_at"]))
    assert await story_ids(bob, ann) == [] == (await bob.call("story.tray"))["tray"]
    assert await code_of(bob.call("story.get", story_id=story["story_id"])) == "not_found"
    folder = folder_of(node, story["media_id"])
    assert not await bob.gets(story["media_url"]) and blobs_of(node, folder)
    node.start()
    await until(lambda: not blobs_of(node, folder))


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"stickers": [POLL | {"options": ["One"]}]}, "stickers"),
        ({"stickers": [POLL | {"options": ["One", "Two", " "]}]}, "stickers"),
        ({"stickers": [POLL | {"question": " "}]}, "stickers"),
        ({"stickers": [{"type": "text"}]}, "stickers"),
        ({"stickers": [POLL] * 11}, "stickers"),
        ({"mentions": ["nobody"]}, "mentions"),
        ({"media_id": "both"}, "file"),
    ],
)
async def test_a_bad_story_is_refused(ann, fields, field):
    assert (await refusal(ann.send_file(PHOTO, "story.create", **fields)))["field"] == field
    assert (await ann.call("media.list"))["uploads"] == []


async def test_the_author_alone_learns_who_has_looked(ann, bob, eve, other_node):
    named = {"story_id": (await tell(ann))["story_id"]}
    await asyncio.gather(*(user.call("story.view", **named) for user in (bob, bob.via(other_node), bob, ann)))
    await eve.call("story.view", **named)
    viewers = await ann.pages("story.viewer.list", "users", limit=1, **named)
    assert [(each["user_id"], each["view_count"]) for each in viewers] == [(eve.id, 1), (bob.id, 3)]
    seen = await bob.call("story.get", **named)
    assert (seen["has_viewed"], seen["view_count"], (await ann.call("story.get", **named))["view_count"]) == (
        True,
        None,
        2,
    )
    for operation in ("story.viewer.list", "story.delete", "story.archive"):
        assert await code_of(bob.call(operation, **named)) == "forbidden"
    await eve.to(ann, "user.block")
    assert await ann.people("story.viewer.list", **named) == [bob.id]


async def test_each_person_votes_once_and_then_sees_the_result(api, ann, bob, other_node):
    story = await tell(ann, stickers=[{"type": "text", "text": "Hello", "x": 0.5}, POLL])
    named, voters = {"story_id": story["story_id"]}, await api.new_users(4)
    votes = [(voter.via(node), at % 3 and 1) for at, voter in enumerate(voters) for node in (ann.server, other_node)]
    await asyncio.gather(*(voter.call("story.vote", **named, option=option) for voter, option in votes))
    assert (await ann.call("story.get", **named))["stickers"][1]["votes"] == [2, 2]
    assert (await bob.call("story.get", **named))["stickers"][1] == POLL
    for wrong in ({"option": 2}, {"option": 0, "sticker": 0}):
        assert await code_of(bob.call("story.vote", **named, **wrong)) == "invalid"
    assert (await bob.call("story.vote", **named, option=1))["stickers"][1] == POLL | {"votes": [2, 3], "my_vote": 1}
    assert await code_of(bob.call("story.vote", **named, option=0)) == "conflict"
    assert (await ann.call("story.viewer.list", **named))["users"][0]["votes"] == {"1": 1}


async def test_a_reply_arrives_in_the_private_chat(server, ann, bob):
    story, socket = await tell(ann), await ann.connect()
    request = {"story_id": story["story_id"], "text": "Lovely", "client_id": "k"}
    assert await code_of(bob.call("story.reply", **request | {"client_id": None})) == "invalid"
    assert (await bob.call("chat.list"))["chats"] == []
    reply = await bob.call("story.reply", **request)
    assert (await socket.entry(reply["chat_id"], reply["seq"]))["message"] == reply
    assert (reply["chat_id"], reply["story_id"]) == (await ann.private(bob), story["story_id"])
    assert await code_of(ann.call("story.reply", **request)) == "invalid"
    expire(server, story)
    assert await bob.call("story.reply", **request) == reply
    assert await code_of(bob.call("story.reply", **request | {"client_id": "late"})) == "not_found"


async def test_a_mention_reaches_only_those_who_may_see_the_story(api, ann, bob, eve):
    outsider = await api.new_user()
    await ann.to(bob, "close_friend.add")
    await tell(ann, visibility="close-friends", mentions=[bob.id, outsider.id])
    await tell(ann, mentions=[eve.id])

    async def unread():
        return [(await user.call("notification.count"))["unread_count"] for user in (bob, eve, outsider)]

    assert await unread() == [1, 1, 0]
    await ann.to(bob, "close_friend.remove")
    await until(lambda: not ann.server.db.notifications.find_one({"user_id": bob.id, "read_at": None}))
    await ann.call("user.update", visibility="private")
    assert await unread() == [0, 0, 0]


async def test_the_archive_and_highlights_keep_a_story_past_its_time(server, ann, bob):
    archived, shown, few, plain = stories = [
        await tell(ann, archive=True),
        await tell(ann),
        await tell(ann, visibility="friends"),
        await tell(ann),
    ]
    ids = [story["story_id"] for story in stories]
    assert await story_ids(ann, ann, limit=3) == ids
    assert await code_of(bob.call("highlight.create", title="Taken", story_ids=ids[:1])) == "not_found"
    named = {
        "highlight_id": (await ann.call("highlight.create", title=" Trip ", story_ids=[ids[2], ids[1]]))["highlight_id"]
    }
    await ann.call("highlight.create", title="For friends", story_ids=[ids[2]])
    await bob.call("story.view", story_id=ids[3])
    for story in stories:
        expire(server, story)
    await until(lambda: not server.db.attachments.find_one({"_id": plain["media_id"]}))
    await until(lambda: not server.db.story_views.find_one({"story_id": ids[3]}))
    assert await story_ids(ann, ann) == []
    assert [await bob.gets(story["media_url"]) for story in stories] == [False, True, False, False]
    assert [await ann.gets(story["media_url"]) for story in stories] == [True, True, True, False]
    assert [each["story_id"] for each in await ann.pages("story.archive.list", "stories")] == ids[:1]
    (listed,) = await bob.pages("highlight.list", "highlights", user_id=ann.id, limit=1)
    assert (listed["title"], listed["story_ids"], listed["cover"]) == ("Trip", [ids[1]], shown["media"])
    assert await code_of(ann.call("highlight.update", **named, story_ids=ids[3:])) == "not_found"

    await ann.call("highlight.update", **named, story_ids=ids[:1])
    assert [each["story_id"] for each in (await bob.call("highlight.get", **named))["stories"]] == ids[:1]
    assert not await bob.gets(shown["media_url"])
    await ann.call("story.unarchive", story_id=ids[0])
    assert await bob.gets(archived["media_url"]) and await code_of(bob.call("highlight.delete", **named)) == "not_found"
    await ann.call("highlight.delete", **named)
    await until(lambda: server.db.attachments.distinct("_id", {"owner_id": ann.id}) == [few["media_id"]])
