"""`custom` on people, chats, messages and posts; posts' kinds; reposts."""

import asyncio
import contextlib
import io
import itertools
import zipfile

from clients.generator.contract import read_contract
from harness.waiting import until
from tests.back_end.helpers import fields_of, ids, managed
from tests.support.clients import RefusedError, code_of, refusal, unique
from tests.support.profiling import examined
from tests.upkeep.helpers import hubbub, succeeds

AWKWARD = {"$ne": {"$gt": ""}, "a.b": [1, {"y": 2, "x": None}], "": "é", "n": 1, "huge": 2**70}


async def holders(ann, bob):
    """For each kind of thing: a function that sets its `custom` and gives it, and one that lists by a filter."""
    chat = await ann.group(bob)
    message, post = await ann.send(chat), await ann.post()
    return [
        (
            lambda c: ann.call("user.update", custom=c),
            lambda c: bob.pages("user.search", "users", query=ann.user["username"], custom=c),
        ),
        (
            lambda c: ann.call("chat.update", chat_id=chat, custom=c),
            lambda c: bob.pages("chat.list", "chats", custom=c),
        ),
        (
            lambda c: ann.on(message, "message.edit", custom=c),
            lambda c: bob.pages("message.list", "messages", chat_id=chat, custom=c),
        ),
        (
            lambda c: ann.call("post.update", post_id=post, custom=c),
            lambda c: bob.pages("post.list", "posts", user_id=ann.id, custom=c),
        ),
    ]


async def test_it_is_replaced_whole_and_a_filter_is_only_compared(ann, bob):
    for change, find in await holders(ann, bob):
        await change({"old": True})
        assert (await change(AWKWARD))["custom"] == AWKWARD
        for wanted in (AWKWARD, {"n": 1.0}, {"a.b": [1, {"x": None, "y": 2}]}, {"$ne": {"$gt": ""}}):
            assert ids(await find(wanted), "custom") == [AWKWARD]
        for other in ({"old": True}, {"n": "1"}, {"n": True}, {"n": {"$gt": 0}}, {"n": 1, "m": None}, {"a.b": 1}):
            assert await find(other) == []
        error = await refusal(change({"a": "x" * 16384}))
        assert (error["code"], error["field"]) == ("invalid", "custom") and "16384" in error["message"]
        for bad in ("{", "[1]", "7", {str(n): n for n in range(21)}):
            assert (await refusal(find(bad)))["field"] == "custom"
        assert (await change(None)).get("custom") is None and await find({"n": 1}) == []


async def test_an_edit_keeps_the_part_that_it_leaves_out(ann, bob):
    socket, chat = await bob.connect(), await ann.private(bob)
    message = await ann.send(chat, "Offer", custom={"a": 1})
    edited = await ann.on(message, "message.edit", custom={"a": 2})
    assert (await socket.entry(chat, edited["updated_seq"]))["message"] == edited and edited["text"] == "Offer"
    assert (await ann.on(message, "message.edit", text=""))["custom"] == {"a": 2}
    assert await code_of(ann.on(message, "message.edit", custom=None)) == "invalid"
    changed = await bob.call("chat.update", chat_id=chat, custom={"b": 1})
    assert (await socket.entry(chat, changed["head_seq"]))["custom"] == {"b": 1} and len(await bob.history(chat)) == 1


async def test_it_is_screened_reported_exported_scrubbed_and_checked(world, launch, tmp_path):
    api = world.api(node := launch())
    ann, bob = await api.new_users(2)
    await api.admin.call("moderation.word.put", words=["darn"])
    for change, _ in await holders(ann, bob):
        assert await code_of(change({"a": [{"b": "Darn it"}]})) == "forbidden"
    custom = {"a": "xyzzy"}
    await ann.call("user.update", custom=custom)
    message, post = await ann.send(await ann.group(bob), custom={"old": "xyzzy"}), await ann.post(None, custom=custom)
    await ann.on(message, "message.edit", custom=custom)
    for kind, id in (("user", ann.id), ("message", message["message_id"]), ("post", post)):
        await bob.call("report.create", target_type=kind, target_id=id, reason="spam")
    reports = await api.admin.pages("moderation.report.list", "reports")
    assert ids(reports, "custom") == [custom] * 3
    export = zipfile.ZipFile(io.BytesIO((await ann.fetch("/api/v1/users/me/export"))[1]))
    assert all(b"xyzzy" in export.read(name) for name in ("profile.json", "messages.jsonl", "posts.jsonl"))

    await managed(api, custom=custom, external_id="listing")
    await bob.call("message.list", chat_id=message["chat_id"], custom=custom)
    for name in ("profiles", "chats", "messages", "posts"):
        assert node.db[name].update_many({"custom": {"$gt": ""}}, {"$unset": {"filter_keys": 1}}).modified_count == 1
    node.db.chat_external_ids.delete_many({})
    assert str(await hubbub("check", cwd=tmp_path, **node.variables)).count("filters do not find it") >= 4
    await hubbub("check", "--repair", cwd=tmp_path, **node.variables)
    await succeeds("check", cwd=tmp_path, **node.variables)
    await api.admin.call("admin.chat.delete", chat_id="ext:listing")

    for report in reports:
        await api.admin.call("moderation.report.resolve", report_id=report["report_id"], action="dismiss")
    await ann.call("user.delete")
    await until(
        lambda: "xyzzy" not in str([list(node.db[name].find()) for name in node.db.list_collection_names()]), 60
    )


async def test_it_shows_nowhere_that_its_object_does_not(api, ann, bob, eve):
    """Bob shares a chat with Ann, whose cards he sees, and holds a repost. Every read is tried on all that he knows."""
    secret, tag = {"hidden": unique("secret")}, unique("tag")
    await eve.to(ann, "user.follow")
    await ann.to(eve, "user.follow")
    shared = await ann.group(bob, eve)
    await ann.call("user.update", custom=secret, visibility="friends-only")
    closed = (await ann.call("chat.create", chat_type="group", member_ids=[eve.id], custom=secret))["chat_id"]
    late = await ann.group(eve)
    early, deleted = await ann.send(late, tag, custom=secret), await ann.send(shared, tag, custom=secret)
    await ann.on(deleted, "message.delete")
    socket = await bob.connect()
    await api.admin.call("admin.chat.member.add", chat_id=late, user_ids=[bob.id])
    await ann.send(late, "About that", reply_to_id=early["message_id"], mention_ids=[bob.id])
    await ann.on(early, "message.edit", custom=secret | {"again": 1})
    post = await ann.post(f"#{tag} @{bob.user['username']}", custom=secret, kind="note")
    await bob.to(eve, "user.follow")
    repost = await eve.post(f"Look #{tag}", repost_of_id=post, kind="note")
    code = (await ann.call("chat.invite.create", chat_id=closed))["code"]
    assert secret["hidden"] in str(await eve.call("post.get", post_id=repost))

    known = {
        "user_id": [ann.id],
        "user_ids": [[ann.id]],
        "username": [ann.user["username"]],
        "chat_id": [shared, closed, late],
        "message_id": [early["message_id"], deleted["message_id"]],
        "post_id": [post, repost],
        "query": [tag, ann.user["username"]],
        **{name: [tag] for name in ("tag", "topic_id")},
        "code": [code],
        "chats": [dict.fromkeys((shared, closed, late), 0)],
    }
    answered = set()
    for operation in read_contract().operations:
        is_read = operation.method == "GET" or operation.name in ("sync", "presence.get")
        if not is_read or operation.access not in ("user", "anyone"):
            continue
        own = fields_of(operation)
        names = [name for name in own if own[name].required or name in ("query", "chats")]
        for values in itertools.product(*(known.get(name, ["x"]) for name in names)):
            for caller in (bob, *[api] * (operation.access == "anyone")):
                fields = dict(zip(names, values, strict=True))
                with contextlib.suppress(RefusedError):
                    assert secret["hidden"] not in str(await caller.call(operation.name, **fields)), operation.name
                    answered.add(operation.name)
                    if "custom" in own:
                        page = await caller.call(operation.name, **fields, custom=secret)
                        assert not any(page.get(name) for name in ("users", "chats", "messages", "posts", "items")), (
                            operation.name
                        )
                        assert not page["has_more"]
    await socket.marker(eve)
    assert secret["hidden"] not in str(socket.events) + str(await bob.fetch("/api/v1/users/me/export"))
    assert answered >= {"user.get", "user.search", "chat.invite.get", "message.get", "post.get", "feed.get", "sync"}


async def test_feeds_and_lists_are_filtered_by_kind(ann, bob):
    kind, tag, chat = unique("k"), unique("t"), await ann.group(bob)
    await bob.to(ann, "user.follow")
    run, ride = [await ann.post(f"#{tag}", kind=kind, custom={"sport": sport}) for sport in ("run", "ride")]
    in_group, own = await ann.post(kind=kind, group_id=chat), await bob.post(kind=kind)
    for post in [await ann.post(f"#{tag}", custom={"kind": kind}) for _ in range(3)] + [run]:
        await bob.call("post.save", post_id=post)
    assert await bob.feed(ranking="latest", kind=kind, limit=1) == [own, in_group, ride, run]
    for ranking in ("engagement", "predicted"):
        assert set(await bob.feed(ranking=ranking, kind=kind, limit=3)) == {own, in_group, ride, run}
    assert (
        await bob.feed("feed.following", kind=kind)
        == await bob.feed("hashtag.post.list", tag=tag, kind=kind)
        == [ride, run]
    )
    assert (
        await bob.feed("feed.groups", kind=kind)
        == await bob.feed("post.group.list", chat_id=chat, kind=kind)
        == [in_group]
    )
    assert await bob.feed("post.public.list", kind=kind) == [own, ride, run]
    assert (
        await bob.feed("post.saved.list", kind=kind, limit=1)
        == await bob.feed(kind=kind, custom={"sport": "run"})
        == [run]
    )
    await ann.call("post.update", post_id=run, kind=None)
    assert await bob.feed("feed.following", kind=kind) == [ride]
    assert (await refusal(ann.post(kind="two words")))["field"] == "kind"


async def test_each_filter_has_an_index(world, launch):
    api = world.api(node := launch()).via(checked=False)
    ann, rare = await api.new_user(custom={"rare": 1}), {"rare": 1}
    chat = (await managed(api, ann, custom=rare))["chat_id"]
    await ann.send(chat, custom=rare)
    await ann.post(custom=rare)
    for n in range(60):
        common = {"custom": {"n": n}}
        await asyncio.gather(
            api.new_user(**common), managed(api, **common), ann.send(chat, **common), ann.post(**common)
        )
    for collection, key, caller, name, fields in (
        ("profiles", "users", api.admin, "admin.user.list", {}),
        ("profiles", "users", ann, "user.search", {}),
        ("chats", "chats", api.admin, "admin.chat.list", {}),
        ("messages", "messages", ann, "message.list", {"chat_id": chat}),
        ("posts", "posts", ann, "post.list", {"user_id": "me"}),
        ("posts", "posts", ann, "post.public.list", {}),
        ("posts", "posts", ann, "feed.get", {}),
    ):
        reply, looked_at = await examined(node, collection, caller.call(name, custom=rare, **fields))
        assert len(reply[key]) == 1 and looked_at < 20, name


async def test_a_repost_shows_its_original_only_to_those_who_may_see_it(api, ann, bob, eve):
    await bob.to(ann, "user.follow")
    await eve.to(bob, "user.follow")
    original = await ann.post("For my followers", visibility="followers")
    assert (await refusal(eve.post(repost_of_id=original)))["field"] == "repost_of_id"
    bare, quote = await bob.post(None, repost_of_id=original), await bob.post("Well said", repost_of_id=original)
    assert (await bob.call("post.get", post_id=bare))["repost_of"]["caption"] == "For my followers"
    for reader in (eve, api):
        seen = await reader.call("post.get", post_id=quote)
        assert (seen["repost_of_id"], seen["repost_of"]) == (original, None)
    assert await eve.feed("feed.following") == [quote]
    await ann.call("post.update", post_id=original, visibility="public")
    assert await eve.feed("feed.following") == [quote, bare]
    again, nested = [await eve.call("post.create", repost_of_id=each) for each in (bare, quote)]
    assert again["repost_of_id"] == original and again["repost_of"]["repost_count"] == 3
    assert (nested["repost_of"]["post_id"], nested["repost_of"]["repost_of"]) == (quote, None)
    await bob.call("post.delete", post_id=bare)
    assert (await ann.call("post.get", post_id=original))["repost_count"] == 2
    assert await code_of(bob.call("post.update", post_id=quote, repost_of_id=quote)) == "invalid"
    await ann.to(eve, "user.block")
    assert "For my followers" not in str(await eve.call("feed.get"))
    await ann.call("post.delete", post_id=original, forever=True)
    assert (await bob.call("post.get", post_id=quote))["repost_of"] is None


async def test_a_bare_repost_shows_only_where_its_original_would(ann, bob, eve):
    original = await ann.post()
    await eve.to(bob, "user.follow")
    repost = (await bob.call("post.create", repost_of_id=original))["post_id"]

    async def in_feed():
        return repost in ids((await eve.call("feed.get"))["posts"], "post_id")

    await until(in_feed)
    await eve.to(ann, "user.mute")
    assert not await in_feed()
    await ann.call("post.delete", post_id=original)
    assert (await eve.to(bob, "post.list"))["posts"] == []
    assert ids((await bob.to(bob, "post.list"))["posts"], "post_id") == [repost]  # to undo it
