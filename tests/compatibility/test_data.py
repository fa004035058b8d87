"""This version opens what each earlier one stored."""

import pytest
from pymongo import MongoClient

from harness.waiting import until
from tests.compatibility import reads
from tests.compatibility.snapshots import committed
from tests.upkeep.helpers import succeeds


@pytest.mark.parametrize("snapshot", committed(), ids=lambda snapshot: snapshot.name)
async def test_old_data_opens_whole_and_takes_new_writes(snapshot, variables, launch, world, tmp_path):
    with MongoClient(variables["HUBBUB_MONGO_URL"]) as mongo:
        snapshot.load(mongo.get_default_database(), tmp_path / "data")
    facts = snapshot.read("facts")
    node = launch(HUBBUB_DATA_DIR=tmp_path / "data", **facts["settings"])
    people = {name: world.api(node, token) for name, token in facts["tokens"].items()}

    changed = []
    for who, operation, fields, then in snapshot.read("reads"):
        now = await reads.answer(people[who], operation, fields)
        changed += reads.differences(then, now, f"{who}'s {operation}") if then else [now] * ("refused" in now)
    assert changed == []
    assert {url: await reads.digest(people["ann"], url) for url in facts["files"]} == facts["files"]
    for login in facts["logins"]:
        signed_in = await world.api(node).call("auth.login", login=login, password=facts["password"])
        assert signed_in["user"]["user_id"] == facts["ids"]["ann"]

    await retries_find_their_first_attempts(people["ann"], facts)
    await chats_go_on(people["ann"], people["bob"])
    await counters_and_feeds_go_on(people["ann"], people["bob"], facts["ids"])
    await succeeds("check", "--hashes", **node.variables)


async def retries_find_their_first_attempts(ann, facts):
    assert (await ann.send(facts["ids"]["chat_id"], **facts["retried_message"]))["message_id"] == facts["ids"][
        "message_id"
    ]
    old_posts = await ann.feed("post.list", user_id="me")
    assert await ann.post(**facts["retried_post"]) == old_posts[-1]


async def chats_go_on(ann, bob):
    socket, chats = await bob.connect(), await bob.pages("chat.list", "chats")
    assert {chat["chat_type"] for chat in chats} == {"private", "group"}
    for before in chats:
        sent = await ann.send(before["chat_id"], "Years later")
        assert sent["seq"] == before["head_seq"] + 1
        await socket.entry(sent["chat_id"], sent["seq"])
        assert (await bob.chat(sent["chat_id"]))["unread_count"] == before["unread_count"] + 1


async def counters_and_feeds_go_on(ann, bob, ids):
    before = await ann.call("post.get", post_id=ids["post_id"])
    assert (await ann.call("post.unlike", post_id=ids["post_id"]))["like_count"] == before["like_count"] - 1
    post = await bob.post("Years later, at the #harbour")

    async def is_in_her_feed():
        return post in await ann.feed("feed.following")

    await until(is_in_her_feed)


@pytest.mark.parametrize(
    ("now", "found"),
    [
        ({"items": [{"text": "a", "new": 1}], "new": 2}, []),
        ({"items": [{"text": "b"}]}, [".items[0].text was 'a', and is 'b'"]),
        ({"items": [{}]}, [".items[0].text is missing"]),
        ({"items": []}, [".items was [{'text': 'a'}], and is []"]),
    ],
)
def test_an_answer_may_only_gain_fields(now, found):
    assert list(reads.differences({"items": [{"text": "a"}]}, now)) == found
