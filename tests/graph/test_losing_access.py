"""What lingers, or is said indirectly, after someone has lost the right to see."""

import asyncio
import base64

from harness.waiting import until
from tests.support.clients import code_of, unique


async def unread(user):
    return (await user.call("notification.count"))["unread_count"]


async def until_unread(user, count):
    async def is_so():
        return await unread(user) == count

    await until(is_so)


async def test_an_author_removed_from_a_group_can_only_find_and_delete_their_post(ann, bob):
    group = await ann.group(bob)
    post = {"post_id": await bob.post(group_id=group)}
    await ann.call("chat.member.remove", chat_id=group, user_id=bob.id)
    await ann.call("comment.create", **post, text="for members")
    assert await code_of(bob.call("comment.list", **post)) == "not_found"
    assert await code_of(bob.call("comment.create", **post, text="hi")) == "not_found"
    assert await code_of(bob.call("post.update", **post, caption="rude")) == "forbidden"
    assert "comment" not in [each["notification_type"] for each in await bob.notifications()]
    assert await bob.feed("post.list", user_id="me") == [post["post_id"]]
    await bob.call("post.delete", **post)
    assert await code_of(bob.call("post.restore", **post)) == "forbidden"


async def test_a_cursor_names_nothing(api, ann):
    hidden = [await ann.post(visibility="close_friends") for _ in range(45)]
    page = await api.call("post.list", user_id=ann.id, limit=1)
    content = base64.urlsafe_b64decode(page["next_cursor"] + "==")
    assert page["posts"] == [] and not any(post_id.encode() in content for post_id in hidden)


async def test_a_hidden_name_is_not_found_out_by_search_or_by_opening_a_chat(ann, bob, eve):
    name = unique("Hidden")
    await ann.private(eve)
    await asyncio.gather(*(user.call("user.update", display_name=name) for user in (ann, bob)))
    await ann.call("user.update", visibility="friends-only")
    page = await bob.call("user.search", query=name, limit=1)
    assert ([user["user_id"] for user in page["users"]], page["has_more"]) == ([bob.id], False)
    assert await code_of(bob.private(ann)) == await code_of(bob.group(ann)) == "forbidden"
    assert await eve.private(ann)
    await asyncio.gather(ann.to(bob, "friend_request.send"), bob.to(ann, "friend_request.send"))
    assert await bob.private(ann)


async def test_a_blocked_members_messages_do_not_displace_anothers_notification(ann, bob, eve):
    group = await eve.group(ann, bob)
    await bob.to(ann, "user.block")
    wanted = await eve.send(group, "from Eve")
    for _ in range(8):
        last = await ann.send(group)

    async def has_reached_eve():
        return last["seq"] in [each["meta"].get("seq") for each in await eve.notifications()]

    await until(has_reached_eve)
    assert [each["meta"]["seq"] for each in await bob.notifications() if "seq" in each["meta"]] == [wanted["seq"]]


async def test_a_block_hides_comments_on_ones_posts_from_everyone_and_corrects_counts(ann, bob, eve):
    post = {"post_id": await ann.post()}
    parent = {"parent_comment_id": (await bob.call("comment.create", **post, text="abuse"))["comment_id"]}
    await eve.call("comment.create", **post, **parent, text="reply")
    assert await unread(bob) == 1
    await ann.to(bob, "user.block")
    assert await unread(bob) == 0
    assert [each["text"] for each in await eve.pages("comment.list", "comments", **post, flat=True)] == ["reply", None]
    assert await code_of(eve.call("comment.create", **post, **parent, text="again")) == "not_found"


async def test_going_private_and_removing_a_follower_correct_counts(ann, bob, eve):
    await eve.to(ann, "user.follow")
    await ann.post(f"@{bob.user['username']} @{eve.user['username']}")
    await ann.call("user.update", visibility="private")
    await until_unread(bob, 0)
    assert await unread(eve) == 1
    await ann.to(eve, "follower.remove")
    await until_unread(eve, 0)


async def test_reading_does_not_show_across_a_block(ann, bob):
    message = await ann.send(await ann.private(bob))
    await bob.to(ann, "user.block")
    await bob.call("chat.read", chat_id=message["chat_id"], seq=message["seq"])
    assert (await ann.on(message, "message.reader.list"))["users"] == []


async def test_a_former_friend_is_not_left_online(ann, bob):
    await asyncio.gather(ann.to(bob, "user.follow"), bob.to(ann, "user.follow"))
    socket = await bob.connect()
    await ann.connect()
    await socket.expect("presence", user_id=ann.id, status="online")
    await ann.to(bob, "user.unfollow")
    await socket.expect("presence", user_id=ann.id, status="offline")


async def test_a_notification_lasts_as_long_as_it_is_true(ann, bob, eve):
    post = {"post_id": await ann.post(user_tags=[{"user_id": eve.id}])}
    await ann.call("post.update", **post, user_tags=[])
    assert await unread(eve) == 0
    comment_ids = [(await bob.call("comment.create", **post, text=text))["comment_id"] for text in "ab"]
    (told,) = [each["meta"]["comment_id"] for each in await ann.notifications()]
    (other,) = set(comment_ids) - {told}
    await bob.call("comment.delete", **post, comment_id=told)
    assert [each["meta"]["comment_id"] for each in await ann.notifications()] == [other]
    await bob.call("comment.delete", **post, comment_id=other)
    assert await ann.notifications() == []


async def test_a_watcher_is_not_told_of_hidden_likes(ann, bob, eve):
    post, anns, bobs = {"post_id": await ann.post(likes_hidden=True)}, await ann.connect(), await bob.connect()
    await asyncio.gather(anns.call("post.watch", **post), bobs.call("post.watch", **post))
    await eve.call("post.like", **post)
    await anns.expect("post.activity")
    await eve.call("post.share", **post)
    assert (await bobs.expect("post.activity"))["counts"]["share_count"] == 1


async def test_a_like_can_be_taken_back_from_a_hidden_post(ann, bob):
    post = {"post_id": await ann.post()}
    await bob.call("post.like", **post)
    await ann.call("post.update", **post, visibility="friends")
    assert (await bob.call("post.unlike", **post))["hidden"]
    assert (await ann.call("post.get", **post))["like_count"] == 0
