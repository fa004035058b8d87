"""A page of people examines few more than it shows, and later pages still reach everyone."""

import asyncio

import pytest

from tests.support.profiling import examined

PEOPLE = 250


@pytest.fixture
def api(world, own_server):
    return world.api(own_server)


async def test_mutual_followers_are_walked_until_the_page_is_full(api, ann, bob, eve, own_server):
    crowd = await api.via(checked=False).new_users(PEOPLE)
    few = crowd[:PEOPLE:50]
    for followers, followed in (crowd, ann), (crowd, bob), (few, eve), (await api.new_users(PEOPLE), eve):
        await asyncio.gather(*(person.to(followed, "user.follow") for person in followers))
    page, count = await examined(own_server, "ties", ann.to(bob, "user.mutual.list"))
    assert len(page["users"]) == 20 and count < 1.6 * PEOPLE
    for other, shared in (bob, crowd), (eve, few):
        listed = await ann.people("user.mutual.list", user_id=other.id, limit=50)
        assert sorted(listed) == sorted(person.id for person in shared)


async def test_suggestions_are_checked_until_the_page_is_full(api, ann, own_server):
    await api.via(checked=False).new_users(PEOPLE)
    popular = await ann.people("user.popular", limit=50)
    muted = popular[10:100]
    await asyncio.gather(*(ann.call("user.mute", user_id=user_id) for user_id in muted if user_id != ann.id))
    _, count = await examined(own_server, "profiles", ann.call("user.suggestions", limit=5))
    assert count < 350  # of which the 200 most followed are read from an index
    expected = [user_id for user_id in popular[:200] if user_id not in (*muted, ann.id)]
    assert await ann.people("user.suggestions") == expected
