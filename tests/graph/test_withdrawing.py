"""What is undone leaves its notification, and doing it again alerts nobody."""

import pytest

from harness.waiting import until
from tests.support.devices import iphone


async def told(user):
    """Counted before it is listed, since listing also mends."""
    counts = await user.call("notification.count")
    listed = await user.notifications()
    assert counts["unread_count"] == counts["badge"] == sum(each["read_at"] is None for each in listed)
    return [(each["text"], "read" if each["read_at"] else "unread") for each in listed]


async def until_unread(user, count):
    async def is_so():
        return (await user.call("notification.count"))["unread_count"] == count

    await until(is_so)


async def comment(user, post_id, text="Hi", **fields):
    made = await user.call("comment.create", post_id=post_id, text=text, **fields)
    return {"post_id": post_id, "comment_id": made["comment_id"]}


async def test_a_like_taken_back_is_withdrawn_from_the_list_the_sockets_and_the_badge(ann, bob, pushes):
    post, token, socket = {"post_id": await ann.post()}, await iphone(ann), await ann.connect()
    await bob.call("post.like", **post)
    shown = await socket.expect("notification")
    await pushes.expect(token, notification_type="like", badge="1")
    await bob.call("post.unlike", **post)
    assert await told(ann) == []
    await socket.expect("notification.state", removed_ids=[shown["notification_id"]], unread_count=0)
    await pushes.expect(token, notification_type="badge", badge="0")


async def test_a_liker_leaves_the_group_which_is_read_again_if_the_rest_was(ann, bob, eve):
    post, socket = {"post_id": await ann.post()}, await ann.connect()
    await bob.call("post.like", **post)
    await ann.call("notification.read", all=True)
    await eve.call("post.like", **post)
    both = await socket.expect("notification", actor_count=2)
    await eve.call("post.unlike", **post)
    assert await told(ann) == [("Bob liked your post", "read")]
    await socket.expect("notification", actor_count=1, version=both["version"])


async def test_an_unseen_like_stays_unread_when_an_earlier_one_goes(ann, bob, eve):
    post = {"post_id": await ann.post()}
    await bob.call("post.like", **post)
    await ann.call("notification.read", all=True)
    await eve.call("post.like", **post)
    await bob.call("post.unlike", **post)
    assert await told(ann) == [("Eve liked your post", "unread")]


@pytest.mark.parametrize(
    ("do", "undo", "level"),
    [
        ("user.follow", "user.unfollow", "public"),
        ("user.follow", "user.unfollow", "private"),
        ("user.follow", "user.block", "public"),
        ("friend_request.send", "friend_request.cancel", "public"),
        ("post.like", "post.unlike", "public"),
    ],
)
async def test_a_loop_alerts_once_and_returns_unread_once(ann, bob, pushes, do, undo, level):
    await ann.call("user.update", visibility=level)
    token = await iphone(ann)
    target = {"post_id": await ann.post()} if do == "post.like" else {"user_id": ann.id}
    for state in ("unread", "unread", "read", "read"):
        await bob.call(do, **target)
        assert [each[1] for each in await told(ann)] == [state]
        await pushes.expect(token)
        await bob.call(undo, **target)
        await bob.to(ann, "user.unblock")
        assert await told(ann) == []
    await bob.call(do, **target)
    await ann.notify()
    await pushes.expect(token, notification_type="custom")
    assert len([push for push in pushes.sent_to(token) if push.data["notification_type"] != "badge"]) == 2


@pytest.mark.parametrize("ending", ["user.unfollow", "follower.remove"])
async def test_the_end_of_a_follow_withdraws_its_request_and_approval(ann, bob, ending):
    await ann.call("user.update", visibility="private")
    await bob.to(ann, "user.follow")
    await ann.to(bob, "follow_request.approve")
    assert len(await told(ann)) == len(await told(bob)) == 1
    await (bob.to(ann, ending) if ending == "user.unfollow" else ann.to(bob, ending))
    assert await told(ann) == await told(bob) == []


async def test_the_end_of_a_friendship_withdraws_its_request_and_acceptance(ann, bob):
    await bob.to(ann, "friend_request.send")
    await ann.to(bob, "friend_request.accept")
    await ann.to(bob, "user.unfollow")
    assert await told(ann) == await told(bob) == []


async def test_a_rejected_request_does_not_come_back_unread(ann, bob):
    await bob.to(ann, "friend_request.send")
    await ann.to(bob, "friend_request.reject")
    await bob.to(ann, "friend_request.send")
    assert [state for _, state in await told(ann)] == ["read"]


async def test_likes_of_a_comment_go_one_by_one_or_with_the_comment(api, ann, bob, eve):
    own = await comment(ann, await ann.post())
    for user in (bob, eve):
        await user.call("comment.like", **own)
    await eve.call("comment.unlike", **own)
    assert await told(ann) == [("Bob liked your comment", "unread")]
    await eve.call("comment.like", **own)
    await ann.call("comment.delete", **own)
    assert await told(ann) == []


async def test_a_commenter_leaves_the_group_with_their_last_comment(ann, bob, eve):
    post_id = await ann.post()
    first, anothers = await comment(bob, post_id), await comment(eve, post_id)
    await ann.call("notification.read", all=True)
    await bob.call("comment.delete", **await comment(bob, post_id))
    assert await told(ann) == [("Eve and Bob commented on your post", "read")]
    assert (await ann.notifications())[0]["meta"] == anothers
    await ann.call("comment.delete", **anothers)
    assert await told(ann) == [("Bob commented on your post", "read")]
    reply = await comment(bob, post_id, parent_comment_id=(await comment(ann, post_id))["comment_id"])
    await bob.call("comment.delete", **first)
    assert await told(ann) == [("Bob replied to your comment", "unread")]
    await bob.call("comment.delete", **reply)
    assert await told(ann) == []


async def test_a_name_edited_out_is_withdrawn_and_does_not_alert_again(ann, bob):
    name, post = f"@{bob.user['username']}", {"post_id": await ann.post()}
    own = await comment(ann, post["post_id"])
    for operation, ids, naming, plain in (
        ("comment.update", own, {"text": name}, {"text": "Hi"}),
        ("post.update", post, {"caption": name}, {"caption": "Hi"}),
        ("post.update", post, {"user_tags": [{"user_id": bob.id}]}, {"user_tags": []}),
    ):
        for state in ("unread", "read"):
            await ann.call(operation, **ids, **naming)
            assert [each[1] for each in await told(bob)] == [state]
            await bob.call("notification.read", all=True)
            await ann.call(operation, **ids, **naming)
            await ann.call(operation, **ids, **plain)
            assert await told(bob) == []


async def test_a_removed_tag_leaves_a_mention_as_a_mention(ann, bob):
    post_id = await ann.post(f"@{bob.user['username']}", user_tags=[{"user_id": bob.id}])
    await ann.call("post.update", post_id=post_id, user_tags=[])
    assert [each["notification_type"] for each in await bob.notifications()] == ["mention"]


@pytest.mark.parametrize("ending", ["block", "erasure"])
async def test_a_block_or_an_erasure_takes_its_person_out_of_groups(ann, bob, eve, ending):
    post = {"post_id": await ann.post()}
    for user in (bob, eve):
        await ann.call("notification.read", all=True)
        await user.call("post.like", **post)
        await comment(user, post["post_id"])
    await (ann.to(eve, "user.block") if ending == "block" else ann.admin.to(eve, "admin.user.delete"))
    await until_unread(ann, 0)
    assert await told(ann) == [("Bob commented on your post", "read"), ("Bob liked your post", "read")]


async def test_comments_that_the_authors_block_hides_are_withdrawn_from_others_too(ann, bob, eve):
    post_id = await ann.post()
    parent = await comment(eve, post_id)
    for _ in range(2):
        await comment(bob, post_id, parent_comment_id=parent["comment_id"])
    for on in (await eve.post(), await bob.post(), post_id):
        await comment(bob, on, f"@{eve.user['username']}")
    await until_unread(eve, 4)
    await ann.to(bob, "user.block")
    await until_unread(eve, 2)
    assert post_id not in [each["meta"]["post_id"] for each in await eve.notifications()]


async def test_leaving_a_group_withdraws_what_was_told_of_its_posts(ann, bob):
    group = await ann.group(bob)
    await ann.post(f"@{bob.user['username']}", group_id=group)
    await until_unread(bob, 1)
    await ann.call("chat.member.remove", chat_id=group, user_id=bob.id)
    await until_unread(bob, 0)
