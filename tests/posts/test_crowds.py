"""Many people do the same to one thing at once, on one node and on two. All succeed, and all are counted."""

import asyncio
import itertools

import pytest

from harness.media_files import video
from tests.conftest import shared_server
from tests.media.helpers import photo_id
from tests.support.clients import RefusedError, unique
from tests.support.profiling import profiled

PEOPLE = 400
SOME = 120  # more than share one transaction


@pytest.fixture
def api(world, own_server):
    return world.api(own_server)


@pytest.fixture(scope="module")
def second_node(own_server, tmp_path_factory):
    yield from shared_server(tmp_path_factory.mktemp("second_node"), own_server.variables)


@pytest.fixture(scope="module")
def accounts():
    return []


@pytest.fixture
async def people(api, accounts):
    """The same for the whole module, since making them takes longer than the tests."""
    if not accounts:
        accounts += [{"token": user.token, "user": user.user} for user in await api.new_users(PEOPLE)]
    return [api.via(checked=False).signed_in(account) for account in accounts]


@pytest.fixture(params=["one node", "two nodes"])
def crowd(request, people, own_server):
    nodes = [own_server] + ([request.getfixturevalue("second_node")] if request.param == "two nodes" else [])
    return [person.via(node) for person, node in zip(people, itertools.cycle(nodes))]


def at_once(people, operation, **fields):
    return asyncio.gather(*(person.call(operation, **fields) for person in people))


async def outcome(call):
    try:
        await call
    except RefusedError as refused:
        return refused.code
    return "done"


async def test_a_post_takes_its_likes_and_its_author_hears_of_each(ann, crowd):
    post, phone = await ann.post(), await ann.connect()
    replies = await at_once(crowd, "post.like", post_id=post, reaction_type="love")
    assert sorted(reply["like_count"] for reply in replies) == list(range(1, PEOPLE + 1))
    assert (await ann.call("post.get", post_id=post))["reactions"] == {"love": PEOPLE}
    assert sorted(await ann.people("post.like.list", post_id=post, limit=50)) == sorted(each.id for each in crowd)
    (notification,) = await ann.notifications()
    assert (notification["actor_count"], notification["read_at"]) == (PEOPLE, None)
    await phone.expect("notification", actor_count=PEOPLE, version=notification["version"])
    assert len(phone.received("notification")) < PEOPLE / 2

    await at_once(crowd[:SOME], "post.unlike", post_id=post)
    assert (await ann.call("post.get", post_id=post))["like_count"] == PEOPLE - SOME
    assert [each["actor_count"] for each in await ann.notifications()] == [PEOPLE - SOME]


async def test_saves_shares_plays_and_comments_at_once(ann, crowd):
    post = await ann.post(attachment_ids=[(await ann.upload(video(1, 160, 120)))["media_id"]])
    first = (await ann.call("comment.create", post_id=post, text="First"))["comment_id"]
    crowd = crowd[:SOME]
    await asyncio.gather(
        *(at_once(crowd, operation, post_id=post) for operation in ("post.save", "post.share", "post.play")),
        at_once(crowd, "comment.create", post_id=post, text="Me too", parent_comment_id=first),
        at_once(crowd, "comment.like", post_id=post, comment_id=first),
    )
    shown = await ann.call("post.get", post_id=post)
    assert [shown[f"{name}_count"] for name in ("save", "share", "play", "comment")] == [SOME] * 3 + [SOME + 1]
    (comment,) = (await ann.call("comment.list", post_id=post))["comments"]
    assert comment["like_count"] == comment["reply_count"] == SOME
    told = {each["notification_type"]: each["actor_count"] for each in await ann.notifications()}
    assert told == {"like": SOME, "comment": SOME}


async def test_an_account_takes_its_followers(ann, crowd):
    post, crowd = await ann.post(), crowd[:SOME]
    assert {reply["status"] for reply in await at_once(crowd, "user.follow", user_id=ann.id)} == {"followed"}
    assert (await ann.call("user.get", user_id="me"))["followers_count"] == SOME
    assert len(await ann.notifications(limit=50)) == SOME
    assert post in await crowd[-1].feed("feed.following")
    await at_once(crowd[1:], "user.unfollow", user_id=ann.id)
    assert (await ann.call("user.get", user_id="me"))["followers_count"] == len(await ann.notifications()) == 1


async def test_a_hashtag_takes_its_posts(ann, crowd):
    tag = unique()
    await at_once(crowd, "post.create", caption=f"Me too #{tag}")
    assert (await ann.call("hashtag.get", tag=tag))["post_count"] == PEOPLE


async def test_a_story_takes_its_views_and_votes_and_a_refusal_costs_the_others_nothing(ann, crowd):
    poll = {"type": "poll", "question": "Which?", "options": ["This", "That"]}
    story = (await ann.call("story.create", media_id=await photo_id(ann), stickers=[poll]))["story_id"]
    crowd, torn = crowd[:SOME], crowd[:SOME:10]
    votes = [(person, option) for person in crowd for option in ((0, 1) if person in torn else (0,))]
    outcomes = await asyncio.gather(
        *(outcome(person.call("story.vote", story_id=story, option=option)) for person, option in votes)
    )
    assert sorted(outcomes) == ["conflict"] * len(torn) + ["done"] * SOME
    counted = [option for (_, option), each in zip(votes, outcomes, strict=True) if each == "done"]
    shown = await ann.call("story.get", story_id=story)
    assert (shown["view_count"], shown["stickers"][0]["votes"]) == (SOME, [counted.count(0), counted.count(1)])


async def test_a_group_takes_all_who_hold_its_invite(ann, crowd):
    chat = await ann.group()
    code = (await ann.call("chat.invite.create", chat_id=chat))["code"]
    replies = await at_once(crowd, "chat.invite.join", code=code)
    assert len({reply["first_seq"] for reply in replies}) == PEOPLE
    assert len(await ann.pages("chat.member.list", "members", chat_id=chat, limit=200)) == PEOPLE + 1


async def test_a_refused_comment_leaves_nothing_in_a_shared_transaction(ann, people):
    """It has been counted by the time that it is refused."""
    post = await ann.post()
    commenting = [outcome(person.call("comment.create", post_id=post, text="Hello")) for person in people[:SOME]]
    commenting.insert(SOME // 2, outcome(ann.call("post.update", post_id=post, comments_disabled=True)))
    outcomes = await asyncio.gather(*commenting)
    assert set(outcomes) <= {"done", "forbidden"}
    await ann.call("post.update", post_id=post, comments_disabled=False)
    stored = await ann.pages("comment.list", "comments", post_id=post, limit=50)
    assert (await ann.call("post.get", post_id=post))["comment_count"] == len(stored) == outcomes.count("done") - 1


async def test_likes_and_their_undoing_in_one_transaction_keep_their_order(ann, people):
    post, crowd = await ann.post(), people[:SOME]
    await asyncio.gather(
        *(person.call(operation, post_id=post) for person in crowd for operation in ("post.like", "post.unlike"))
    )
    likers = await ann.people("post.like.list", post_id=post, limit=50)
    assert (await ann.call("post.get", post_id=post))["like_count"] == len(likers)
    assert sum(each["actor_count"] for each in await ann.notifications()) == len(likers)


async def test_a_crowd_shares_its_commands(ann, people, own_server):
    post, chat = await ann.post(), await ann.group()
    code = (await ann.call("chat.invite.create", chat_id=chat))["code"]
    sockets = [await person.connect() for person in people[:SOME]]

    def writes_to(collection):
        return [row for row in commands if row["ns"].endswith(f".{collection}") and row["op"] == "update"]

    with profiled(own_server.variables) as commands:
        await at_once(sockets, "post.like", post_id=post)
    assert 0 < len(writes_to("notifications")) < SOME / 2
    with profiled(own_server.variables) as commands:
        await at_once(sockets, "chat.invite.join", code=code)
    assert 0 < len(writes_to("chats")) < SOME / 2
