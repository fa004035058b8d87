from typing import get_args

from domain.core.webhook_events import WebhookEvent
from harness.waiting import until
from tests.calls.helpers import act, ring
from tests.stories.helpers import tell
from tests.support.clients import code_of, refusal


async def test_every_event_is_sent_signed(world, launch, backend):
    ann, bob = await world.api(launch(**backend.settings("HUBBUB_WEBHOOK_URL", HUBBUB_UNREAD_SECONDS=1))).new_users(2)
    chat = await ann.group(bob)
    message, post = await ann.send(chat, "Hello"), await ann.post("A caption")
    assert (await backend.expect("message.created"))["entry"]["message"] == message
    assert (await backend.expect("post.created"))["caption"] == "A caption"
    await ann.on(message, "message.edit", text="Hi")
    await bob.on(message, "message.react", emoji="👍")
    await ann.on(message, "message.delete")
    await ann.call("chat.update", chat_id=chat, title="New")
    await act(ann, "leave", await ring(await ann.connect(), chat))
    await bob.to(ann, "user.follow")
    await bob.to(ann, "user.unfollow")
    comment = await bob.call("comment.create", post_id=post, text="Nice")
    await ann.call("comment.like", post_id=post, comment_id=comment["comment_id"])
    await bob.call("post.like", post_id=post)
    await ann.call("post.update", post_id=post, caption="Another")
    await ann.notify()
    await bob.call("report.create", target_type="post", target_id=post, reason="spam")
    await ann.call("post.delete", post_id=post)
    await tell(ann)
    await bob.call("user.delete")
    for event in get_args(WebhookEvent):
        await backend.expect(event)
    assert backend.of_type("follow.created") == [{"user_id": bob.id, "followed_id": ann.id}]


async def test_a_receiver_that_was_down_gets_everything_but_deleted_text(world, launch, backend):
    node = launch(**backend.settings("HUBBUB_WEBHOOK_URL", HUBBUB_WEBHOOK_EVENTS="Message.Created"))
    ann, backend.is_down = await world.api(node).new_user(), True
    chat = await ann.group()
    kept, deleted = await ann.send(chat, "Kept"), await ann.send(chat, "Regretted")
    await until(lambda: len(set(backend.refused_ids)) == 2)
    await ann.on(deleted, "message.delete")
    node.kill()
    backend.is_down = False
    node.start()
    await backend.expect("message.created", 2)
    assert {id for id, _ in backend.received} == set(backend.refused_ids)
    assert {data["seq"]: data["entry"]["message"]["text"] for data in backend.of_type("message.created")} == {
        kept["seq"]: "Kept",
        deleted["seq"]: None,
    }
    await until(lambda: not node.db.jobs.find_one({"kind": "webhook.send"}))


async def test_nothing_is_queued_while_webhooks_are_off(world, launch):
    node = launch("--no-worker")
    ann, bob = await world.api(node).new_users(2)
    await ann.post()
    await ann.call("chat.member.add", chat_id=await ann.group(), user_ids=[bob.id])
    assert not node.db.jobs.find_one({"kind": "webhook.send"})


async def test_the_hook_refuses_content_and_fails_as_it_is_told_to(world, launch, backend):
    settings = backend.settings("HUBBUB_HOOK_URL", HUBBUB_HOOK_TIMEOUT_MS=1500)
    ann = await world.api(launch(**settings)).new_user()
    chat, socket, post = await ann.group(), await ann.connect(), await ann.post()
    message = await socket.send(chat, "Hello", client_id="k", custom={"a": 1})
    assert backend.of_type("message.before_send") == [
        {
            "user_id": ann.id,
            "text": "Hello",
            "chat_id": chat,
            "client_id": "k",
            "attachment_ids": [],
            "file_names": [],
            "custom": {"a": 1},
        }
    ]
    for attempt in (
        socket.send(chat, "buy now"),
        ann.on(message, "message.edit", text="buy now"),
        ann.post("buy now"),
        ann.group(title="buy now"),
        ann.call("user.update", bio="buy now"),
        ann.call("post.update", post_id=post, caption="buy now"),
        ann.call("comment.create", post_id=post, text="buy now"),
        tell(ann, stickers=[{"type": "text", "text": "buy now"}]),
    ):
        assert await refusal(attempt) == {"code": "forbidden", "message": "No adverts."}
    backend.delay = 2
    assert await code_of(ann.send(chat)) == "unavailable"
    backend.is_down = True
    assert await code_of(ann.post()) == "unavailable" and await ann.send(chat, client_id="k") == message
    await ann.via(launch(HUBBUB_HOOK_FAILURE="allow", **settings)).send(chat, "Let through")
    assert await ann.texts(chat) == ["Hello", "Let through"]


async def test_only_an_answer_that_is_understood_allows(world, launch, backend):
    node = launch(**backend.settings("HUBBUB_HOOK_URL", HUBBUB_HOOK_TIMEOUT_MS=10_000))
    ann = await world.api(node).new_user()
    chat = await ann.group()
    unclear = (
        b"<!doctype html><title>Sign in</title>",
        b'{"allowed": false}',
        b'{"Allow": false}',
        b"false",
        b'<br />\n<b>Warning</b>: Undefined variable $a<br />\n{"allow": false}',
        b'{"reason": "Spam"}',
        b'{"allow": "false"}',
        b'{"allow": null}',
        b'{"allow": true} and then an error',
        b" " * 1_000_000 + b'{"allow": false}',
        b'{"why": ' + b"[" * 15_000,
        '{"allow": false}'.encode("utf-16"),
        b"OK",
    )
    for backend.answer in unclear:
        assert await code_of(ann.send(chat)) == "unavailable", backend.answer
    assert node.output.count("The before-send hook failed") == len(unclear)
    for backend.answer in (b'\xef\xbb\xbf{"allow": false}', b'{"allow": false, "reason": ["caf\xe9"]}'):
        assert await refusal(ann.send(chat)) == {"code": "forbidden", "message": "The app has refused this."}
    assert await ann.texts(chat) == []
    for backend.answer in (b"", b"\r\n", b"{}", b'{"allow": true, "score": 0.1}\n'):
        await ann.send(chat)
