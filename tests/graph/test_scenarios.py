"""The steps of following.feature. pytest-bdd's steps cannot await, so they share a loop of their own."""

import asyncio
from types import SimpleNamespace

import aiohttp
import pytest
from pytest_bdd import given, parsers, scenarios, then, when

from harness.waiting import until
from tests.conftest import World
from tests.support.clients import RefusedError, code_of

scenarios("following.feature")

ACTIONS = {
    "follows": "user.follow",
    "unfollows": "user.unfollow",
    "approves": "follow_request.approve",
    "rejects": "follow_request.reject",
    "blocks": "user.block",
}
ACTION = parsers.re(rf"(?P<who>\w+) (?P<verb>{'|'.join(ACTIONS)}) (?P<whom>\w+)$")


@pytest.fixture
def scene(server, contract):
    async def set_up():
        api = World(aiohttp.ClientSession(), contract).api(server)
        people = {name: await api.new_user(display_name=name) for name in ("Ann", "Bob", "Cy")}
        await people["Cy"].call("user.update", visibility="private")
        return api, people

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        api, people = runner.run(set_up())
        yield SimpleNamespace(run=runner.run, api=api, people=people)
        runner.run(api.world.http.close())


@given(ACTION)
@when(ACTION)
def act(scene, who, verb, whom):
    try:
        scene.answer = scene.run(scene.people[who].to(scene.people[whom], ACTIONS[verb]))
    except RefusedError as refused:
        assert who == whom
        scene.answer = refused.error


@given(parsers.parse("{who} has posted"))
@when(parsers.parse("{who} has posted"))
def post(scene, who):
    scene.post = scene.run(scene.people[who].post())


@when("eleven people like the post")
def like(scene):
    for fan in scene.run(scene.api.new_users(11)):
        scene.run(fan.call("post.like", post_id=scene.post))


@then(parsers.parse('the answer is "{status}"'))
def answer_is(scene, status):
    follow = {"followed": "active", "already_following": "active", "pending": "pending"}.get(status)
    assert (scene.answer["status"], (scene.answer["follow"] or {}).get("status")) == (status, follow)


@then(parsers.parse('the error is "{code}" and says "{message}"'))
def error_is(scene, code, message):
    assert (scene.answer["code"], scene.answer["message"]) == (code, message)


@then(parsers.re(r'(?P<who>\w+) is told (?:nothing|"(?P<text>.*)")'))
def is_told(scene, who, text):
    assert [each["text"] for each in scene.run(scene.people[who].notifications())] == ([text] if text else [])


@then(parsers.parse("{who} follows {following:d} and {whom} has {followers:d} followers"))
def counts_are(scene, who, following, whom, followers):
    one, other = scene.people[who], scene.people[whom]
    assert (
        scene.run(one.to(one, "user.get"))["following_count"]
        == len(scene.run(one.people("following.list", user_id="me")))
        == following
    )
    assert scene.run(other.to(other, "user.get"))["followers_count"] == followers


@then(parsers.parse('to {who}, {whom} is "{relationship}"'))
def relationship_is(scene, who, whom, relationship):
    shown = scene.run(scene.people[who].to(scene.people[whom], "user.relationship"))
    assert (shown["relationship"], shown["pending_outgoing"]) == (relationship, False)


@then(parsers.parse("{who} has no requests"))
def no_requests(scene, who):
    assert scene.run(scene.people[who].people("follow_request.list")) == []


@then(parsers.parse("the post is not in the feed of {who}"))
def not_in_feed(scene, who):
    assert scene.post not in scene.run(scene.people[who].feed())


@then(parsers.parse('the post is in the feed of {who} for the reason "{reason}"'))
def in_feed(scene, who, reason):
    async def reasons():
        return [
            post["reason"]
            for post in await scene.people[who].pages("feed.get", "posts")
            if post["post_id"] == scene.post
        ]

    assert scene.run(until(reasons)) == [reason]


@then(parsers.parse("{who} sees the profile of {whom}"))
def sees_profile(scene, who, whom):
    assert scene.run(scene.people[who].to(scene.people[whom], "user.get"))["display_name"] == whom


@then(parsers.parse("{who} sees the posts and followers of {whom}"))
def sees_all(scene, who, whom):
    viewer, owner = scene.people[who], scene.people[whom]
    assert scene.run(viewer.feed("post.list", user_id=owner.id)) == [scene.post]
    assert scene.run(viewer.people("follower.list", user_id=owner.id)) == [viewer.id]


@then(parsers.parse("{who} is refused the posts and followers of {whom}"))
def is_refused(scene, who, whom):
    for operation in ("post.list", "follower.list"):
        assert scene.run(code_of(scene.people[who].to(scene.people[whom], operation))) == "forbidden"
