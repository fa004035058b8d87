import asyncio
import contextlib
from datetime import UTC, datetime, timedelta

import pytest

from domain.admin import consistency
from domain.chat import checks, message_checks
from domain.core.hooks import Hooks
from domain.core.settings import Settings
from harness import databases
from harness.waiting import until
from server.wiring import Container
from storage.admin.connection import connected
from storage.mongo import Mongo
from storage.snapshot_reads import lasting_snapshots
from tests.media.helpers import blobs_of, folder_of
from tests.support.load import Sender, projected
from tests.upkeep.helpers import Churn, hubbub, poll, refused, succeeds, upload_file

DERIVED = "chats chat_members messages message_terms reactions ties profiles posts comments topic_counts stories"


@pytest.fixture
def node(launch, tmp_path):
    return launch(HUBBUB_DATA_DIR=tmp_path / "data")


async def faults_of(node, *, repair=False):
    """In this process, which is quick enough to do many times."""
    found = []
    async with connected(node.variables["HUBBUB_MONGO_URL"]) as mongo:
        container = Container({Settings: Settings(data_dir=node.variables["HUBBUB_DATA_DIR"]), Mongo: mongo})
        for check in consistency.all_checks(container.get(Hooks), hashes=True):
            await consistency.run(
                check,
                lambda label, total: contextlib.nullcontext(lambda done: None),
                lambda fault, is_mended: found.append(fault),
                repair=repair,
            )
    return found


@pytest.fixture
def short_pages(monkeypatch):
    for module in (checks, message_checks):
        monkeypatch.setattr(module, "ENTRIES_PER_PAGE", 7)


async def conversation(node, ann, bob, eve):
    chat = await ann.group(bob, eve)
    edited, liked, deleted = [await ann.send(chat, text) for text in ("first draft", "second", "secret")]
    await bob.send(chat, "reply")
    await ann.on(edited, "message.edit", text="first")
    await bob.on(liked, "message.react", emoji="👍")
    await bob.on(deleted, "message.react", emoji="👍")
    await ann.on(deleted, "message.delete")
    await ann.call("chat.member.remove", chat_id=chat, user_id=eve.id)
    await bob.call("chat.read", chat_id=chat, seq=liked["seq"])
    await projected(node.db, chat)
    return chat, *(message["message_id"] for message in (edited, liked, deleted))


def derived_rows(db):
    """But for what may rightly differ after a mend."""
    loose = {"_id": 0, "state_version": 0, "version": 0, "last_seen_at": 0, "block_reason": 0}
    return {
        name: sorted(
            repr(sorted((row | {"terms": sorted(row.get("terms", ()))}).items())) for row in db[name].find({}, loose)
        )
        for name in [*DERIVED.split(), "media_usage"]
    }


def change(rows, query, **fields):
    assert rows.update_one({"_id": query} if isinstance(query, str) else query, {"$set": fields}).modified_count


async def test_each_derived_fault_is_found_and_mended(world, node, short_pages, monkeypatch):
    monkeypatch.setattr(consistency, "_PASSING_SECONDS", 0)
    ann, bob, eve = await world.api(node).new_users(3)
    chat, edited, liked, deleted = await conversation(node, ann, bob, eve)
    await bob.to(ann, "user.follow")
    await eve.to(ann, "user.follow")
    await eve.to(bob, "user.block")
    post = await ann.post("#tea")
    await bob.call("post.like", post_id=post, reaction_type="love")
    thread = [None]
    for _ in range(3):
        reply = await bob.call("comment.create", post_id=post, text="Yes", parent_comment_id=thread[-1])
        thread.append(reply["comment_id"])
    await bob.call("comment.delete", post_id=post, comment_id=thread[2])
    await ann.call("comment.like", post_id=post, comment_id=thread[1])
    story, db, now = await poll(ann, bob), node.db, datetime.now(UTC)
    assert await faults_of(node) == []
    sound = derived_rows(db)

    def member(user):
        return {"chat_id": chat, "user_id": user.id}

    stray = {"target_id": deleted, "target_type": "message", "user_id": bob.id, "reaction_type": "👍", "seq": 8}
    plants = [
        ("the head is wrong", lambda: change(db.chats, chat, title="Another", ordinal=9)),
        ("the row is wrong", lambda: change(db.chat_members, member(bob), role="admin", sent_count=0)),
        ("the row is wrong", lambda: change(db.chat_members, member(eve), first_seq=1)),
        ("the row is wrong", lambda: change(db.chat_members, member(ann), projected_seq=999)),
        ("the marks are wrong", lambda: change(db.chat_members, member(bob), read_others=7)),
        ("does not match the log", lambda: change(db.messages, deleted, text="secret", updated_seq=0)),
        ("does not match the log", lambda: change(db.messages, liked, reactions={"👍": 5})),
        ("keeps a copy", lambda: change(db.messages, {"kind": "edit"}, text="first")),
        ("search terms are wrong", lambda: change(db.message_terms, edited, terms=["first", "draft"])),
        ("not in the search index", lambda: db.message_terms.delete_one({"_id": liked})),
        (f"reaction of {bob.id} is wrong", lambda: db.reactions.delete_one({"target_id": liked})),
        ("should not exist", lambda: db.reactions.insert_one(stray)),
        ("other side is missing", lambda: db.ties.delete_one({"_id": f"{ann.id} {bob.id}"})),
        ("two sides differ", lambda: change(db.ties, f"{eve.id} {bob.id}", blocking=None)),
        ("two sides differ", lambda: change(db.ties, f"{eve.id} {ann.id}", close_to=now)),
        ("followers_count", lambda: change(db.profiles, ann.id, followers_count=5)),
        ("posts_count", lambda: change(db.profiles, ann.id, posts_count=0)),
        ("comment_count", lambda: change(db.posts, post, comment_count=3)),
        ("reactions.love", lambda: change(db.posts, post, reactions={})),
        ("reply_count", lambda: change(db.comments, thread[2], reply_count=0)),
        ("like_count", lambda: change(db.comments, thread[1], like_count=0)),
        ("count is wrong", lambda: db.topic_counts.delete_many({})),
        ("stickers.0.votes.1", lambda: change(db.stories, story, **{"stickers.0.votes": [0, 4]})),
        ("bytes is wrong", lambda: db.media_usage.delete_many({})),
    ]
    for problem, plant in plants:
        plant()
        assert [problem in fault.problem for fault in await faults_of(node, repair=True)] == [True], problem
        assert derived_rows(db) == sound, problem

    db.chat_members.delete_one(member(bob))
    change(db.chat_members, member(ann), read_seq=999)
    planted = derived_rows(db)
    result = await hubbub("check", **node.variables)
    assert result.returncode == 1 and "2 faults that `hubbub check --repair` can mend" in result.stdout
    assert f"fault: chat {chat} member {bob.id}: the row is missing" in result.stdout and derived_rows(db) == planted
    assert "2 faults mended" in await succeeds("check", "--repair", **node.variables)
    assert (await bob.chat(chat))["unread_count"] == 2 and await faults_of(node) == []

    last = db.messages.find_one(sort=[("_id", -1)])
    orphan = {name: last[name] for name in ("chat_id", "sender_id", "created_at", "ordinal", "stamp")}
    orphan |= {"_id": f"{chat}-{last['seq'] + 1:010x}", "seq": last["seq"] + 1, "kind": "chat", "client_id": "orphan"}
    db.messages.insert_one(orphan | {"stamp": 1, "head": {"title": "Left behind"}})
    assert [fault.problem for fault in await faults_of(node, repair=True)] == [
        "no node will project its latest entries"
    ]
    await until(lambda: db.chats.find_one(chat)["title"] == "Left behind")

    change(db.posts, post, deleted_at=now - timedelta(days=31))  # halfway through its purge
    db.responses.delete_many({})
    assert [fault.problem for fault in await faults_of(node)] == ["posts_count is wrong"]


async def test_what_cannot_be_derived_is_named_and_left_alone(world, node):
    ann, bob, eve = await world.api(node).new_users(3)
    gap, cut, miscounted, headless, garbled, revised = await asyncio.gather(
        *(conversation(node, ann, bob, eve) for _ in range(6))
    )
    uploads = await asyncio.gather(*(upload_file(ann) for _ in range(3)))
    folders = [folder_of(node, upload["media_id"]) for upload, _ in uploads]
    await until(lambda: all(len(blobs_of(node, folder)) == 1 for folder in folders))
    (missing,), (short,), (rotten,) = (blobs_of(node, folder) for folder in folders)
    await asyncio.to_thread(node.stop)
    missing.unlink()
    short.write_bytes(b"short")
    rotten.write_bytes(bytes(3000))
    db = node.db
    db.messages.delete_one({"_id": gap[2]})
    db.messages.delete_many({"chat_id": cut[0], "seq": {"$gt": 8}})
    change(db.messages, miscounted[2], ordinal=7)
    db.chats.delete_one({"_id": headless[0]})
    change(db.messages, garbled[2], ordinal="seven")
    change(db.messages, revised[1], text="first draft", updated_seq=0, edited_at=None)
    change(db.messages, revised[2], deleted_at=datetime.now(UTC))
    planted = derived_rows(db)

    result = await hubbub("check", "--repair", "--hashes", **node.variables)
    assert result.returncode == 1 and "10 faults that cannot be mended" in result.stdout, result.stdout
    for line in (
        f"{gap[0]}: entry 3 is missing",
        f"{cut[0]}: entries 9 to 10 are missing",
        f"{miscounted[0]}: the running count ordinal is wrong at seq 3",
        f"{headless[0]}: it has a log but no head",
        f"{garbled[0]}: a row cannot be read",
        f"{revised[1]}: the text of its edit at seq 6 is lost",
        f"{revised[2]}: it is deleted, but no entry deleted it",
        f"{missing.name} is missing",
        f"{short.name} has 5 bytes, not 3000",
        f"{rotten.name} does not match its SHA-256",
    ):
        assert line in result.stdout
    assert derived_rows(db) == planted and "draft" not in result.stdout


async def test_two_busy_nodes_raise_no_false_alarm_and_can_be_mended(world, node, launch, short_pages):
    other = launch(**node.variables)
    ann, bob, eve = await world.api(node).new_users(3)
    chat = await ann.group(bob)
    senders = [Sender(ann, chat, [other], pause=0.1), Sender(bob, chat, [node], pause=0.1)]
    churn, checks = Churn(ann, bob.via(other), eve, chat), 0
    async with asyncio.timeout(90):
        while churn.rounds < 10 or checks < 6:
            assert await faults_of(node) == []
            checks += 1
    node.db.profiles.update_one({"_id": ann.id}, {"$inc": {"posts_count": 3}})
    assert [fault.problem for fault in await faults_of(node, repair=True)] == ["posts_count is wrong"]
    await asyncio.gather(churn.close(), *(sender.finish() for sender in senders))
    assert await faults_of(node) == []


async def test_seeded_data_is_sound_and_no_data_is_refused(variables, tmp_path):
    assert "holds no database" in await refused("check", "--data-dir", tmp_path / "mistyped")
    assert "hubbub migrate" in await refused("check", **variables)
    await hubbub("seed", "--users", 150, **variables)
    assert "posts: 750" in await succeeds("check", **variables)


async def test_snapshots_last_while_any_command_needs_them(tmp_path):
    name = "minSnapshotHistoryWindowInSeconds"
    with databases.replica_set(tmp_path) as replica_set:
        mongo = await Mongo.connect(replica_set.url)

        async def window_is(seconds):
            return (await mongo.client.admin.command({"getParameter": 1, name: 1}))[name] == seconds

        await mongo.client.admin.command({"setParameter": 1, name: 5})
        async with contextlib.AsyncExitStack() as earlier:
            await earlier.enter_async_context(lasting_snapshots(mongo))
            assert await window_is(300)
            async with lasting_snapshots(mongo):
                await earlier.aclose()
                await until(lambda: window_is(300))
        assert await window_is(5)
        await mongo.close()


async def test_counts_in_members_rows_from_format_7_go_on_in_the_head_and_check_mends_them_there(world, launch, node):
    ann, bob = await world.api(node).new_users(2)
    chat = await ann.private(bob)
    for user in ann, bob, ann, ann:
        await user.send(chat)
    await projected(db := node.db, chat)
    for user_id, (count, seq) in db.chats.find_one_and_update({"_id": chat}, {"$unset": {"sent": 1}})["sent"].items():
        db.chat_members.update_one({"user_id": user_id}, {"$set": {"sent_count": count, "last_sent_seq": seq}})
    await ann.via(launch()).send(chat)
    await projected(db, chat)
    assert [(await user.via(launch()).chat(chat))["unread_count"] for user in (ann, bob)] == [1, 4]
    db.chats.update_one({"_id": chat}, {"$set": {f"sent.{ann.id}": [1, 2]}})
    assert [fault.problem.partition(":")[0] for fault in await faults_of(node, repair=True)] == ["the head is wrong"]
    assert (await ann.via(launch()).chat(chat))["unread_count"] == 1
