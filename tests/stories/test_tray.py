import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from domain.stories import ranking
from harness.waiting import until
from storage.graph.affinities import Affinity
from tests.stories.helpers import tell

TODAY = 1000
NOW = datetime(2030, 1, 1, tzinfo=UTC)


def test_closeness_counts_thirty_days_and_saturates():
    half = Affinity("", comments=[TODAY] * 10, likes=[TODAY - 29] * 25, visits=[TODAY - 30] * 5 + [TODAY] * 5)
    assert ranking.closeness(half, [TODAY] * 5, is_mutual=False, today=TODAY) == pytest.approx(0.425)
    full = Affinity("", comments=[TODAY] * 99, likes=[TODAY] * 99, visits=[TODAY] * 99)
    assert ranking.closeness(full, [TODAY] * 99, is_mutual=True, today=TODAY) == pytest.approx(1)


@pytest.mark.parametrize(
    ("days", "score"), [([], 0), ([TODAY] * 20, 1), ([TODAY - 5] * 7, 1 / 1.5), ([TODAY - 7, TODAY], 1 / 7)]
)
def test_viewing_counts_a_week_and_fades(days, score):
    assert ranking.viewing(days, TODAY) == pytest.approx(score)


def test_the_score_takes_total_hours_and_no_bonus_from_the_future():
    assert ranking.tray_score(1, 0.5, 0.2, NOW - timedelta(hours=30), NOW, has_unseen=True) == pytest.approx(0.8625)
    assert ranking.tray_score(0, 0, 0, NOW + timedelta(hours=10), NOW, has_unseen=False) == pytest.approx(0.1)


async def test_a_new_story_is_told_only_to_those_whose_tray_has_it(api, ann, other_node):
    close, follower, muter, stranger = people = await api.new_users(4)
    for person in people[:3]:
        await person.to(ann, "user.follow")
    await asyncio.gather(ann.to(close, "close_friend.add"), ann.to(muter, "close_friend.add"))
    await muter.to(ann, "user.mute")
    sockets = [await person.via(other_node).connect() for person in people]

    async def are_known_here():  # only those who are known to be online are told
        answers = [await person.call("presence.get", user_ids=[person.id]) for person in people]
        return all(answer["presence"][0]["status"] == "online" for answer in answers)

    await until(are_known_here)
    secret = (await tell(ann, visibility="close_friends"))["story_id"]
    await sockets[0].expect("story.new", story_id=secret, user_id=ann.id)
    for person, socket in zip((follower, muter, stranger), sockets[1:], strict=True):
        own = (await tell(person))["story_id"]
        await socket.expect("story.new", story_id=own)
        assert len(socket.received("story.new")) == 1


async def test_the_tray_is_ranked_by_what_the_viewer_really_did(api, ann):
    names = "written_to", "mutual", "seen", "commented", "visited", "liked", "idle", "muted", "unfollowed"
    people = dict(zip(names, await api.new_users(len(names)), strict=True))
    stories = {name: await tell(person) for name, person in people.items()}
    for name in names[:-1]:
        await ann.to(people[name], "user.follow")
    own, later = await tell(ann), await tell(people["idle"])
    await tell(people["idle"], visibility="close_friends")
    chat = await ann.private(people["written_to"])
    for _ in range(12):
        await ann.send(chat)
    await people["mutual"].to(ann, "user.follow")
    await ann.call("story.view", story_id=stories["seen"]["story_id"])
    for _ in range(2):
        await ann.call("comment.create", post_id=await people["commented"].post(), text="Nice")
    await ann.to(people["visited"], "user.get")
    await ann.call("post.like", post_id=await people["liked"].post())
    await ann.to(people["muted"], "user.mute")
    await until(lambda: len(ann.server.db.chats.find_one({"_id": chat})["recent_days"]) == 10)

    tray = await ann.call("story.tray")
    assert tray["own_story"] == {"story_count": 1, "latest_story_at": own["created_at"]}
    closeness = {"written_to": 0.3, "mutual": 0.15, "commented": 0.025, "visited": 0.015, "liked": 0.003, "idle": 0}
    wanted = {people[name].id: 1.5 * (0.1 + 0.3 * value) for name, value in closeness.items()}
    scores = {item["user"]["user_id"]: item["score"] for item in tray["tray"]}
    items = {item["user"]["user_id"]: item for item in tray["tray"]}
    predicted = {id: 0.25 * item["prediction"] * (1.5 if item["has_unseen"] else 1) for id, item in items.items()}
    rest = {id: score - predicted[id] for id, score in scores.items()}
    assert rest == pytest.approx(wanted | {people["seen"].id: 0.1 + 0.35 / 7}, abs=0.0005)
    assert 1 > items[people["liked"].id]["prediction"] > items[people["idle"].id]["prediction"] > 0
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    idle = items[people["idle"].id]
    assert (idle["story_count"], idle["latest_story_at"], idle["has_unseen"]) == (2, later["created_at"], True)
    assert not items[people["seen"].id]["has_unseen"]
