import asyncio
import contextlib
import json
import re
import subprocess
import sys

import pytest
from aiohttp import web
from hubbub_client import Client, HubbubError

from harness.media_files import picture
from harness.servers import ADMIN_KEY, free_port
from harness.waiting import until
from tests.clients.workspace import CLIENTS
from tests.support.proxy import Proxy


@pytest.fixture
async def bot(bob):
    async with Client(bob.server.url, bob.token) as client:
        yield client


async def texts(stream, count):
    async with asyncio.timeout(30), contextlib.aclosing(stream.messages()) as messages:
        return [(await anext(messages))["text"] for _ in range(count)]


async def test_operations_lists_and_errors(server, bot):
    posted = [(await bot.post_create(caption=f"post {number}"))["post_id"] for number in range(5)]
    assert [post["post_id"] async for post in bot.iter_post_list(user_id="me", limit=2)] == posted[::-1]
    assert (await bot.chat_list(archived=True, cursor=None))["chats"] == []
    for call, expected in (
        (bot.chat_get(chat_id="no/such chat"), "not_found"),
        (bot.chat_member_remove(chat_id="a", user_id=".."), "invalid"),
        (bot.post_create(caption=5), "invalid"),
    ):
        with pytest.raises(HubbubError) as refused:
            await call
        assert (refused.value.code, refused.value.transient) == (expected, False)
    async with Client(server.url, ADMIN_KEY) as admin:
        assert (await admin.admin_user_create(username=f"made{posted[0][-8:]}"))["token"]
    async with Client(f"http://127.0.0.1:{free_port()}", retries=0) as nowhere:
        with pytest.raises(HubbubError, match="network"):
            await nowhere.user_popular()


async def test_it_works_under_a_proxys_prefix(server, ann, bob):
    chat = await ann.private(bob)
    async with Proxy(server, "/chat") as proxy, Client(f"{proxy.url}/", bob.token) as bot, bot.listen() as stream:
        assert await bot.download((await bot.upload(b"A plan", "plan.txt"))["url"]) == b"A plan"
        await ann.send(chat, "Under a prefix")
        assert await texts(stream, 1) == ["Under a prefix"]
    assert proxy.strays == [] and any(path.startswith("/socket.io") for path in proxy.asked)


async def test_a_lost_reply_is_retried_only_where_that_is_safe(ann, bob, aiohttp_server):
    seen = []

    async def lose_first_reply(request):
        _, reply = await bob.raw(request.method, request.path, data=await request.read())
        seen.append(request.path)
        return web.json_response(reply) if seen.count(request.path) > 1 else web.Response(status=502, text="<html>")

    app = web.Application()
    app.router.add_post("/{path:.*}", lose_first_reply)
    async with Client(str((await aiohttp_server(app)).make_url("/"))) as client:
        post = await client.post_create(caption="once")
        with pytest.raises(HubbubError, match="unavailable"):
            await client.chat_typing(chat_id=await bob.private(ann))
    assert await bob.feed("post.list", user_id="me") == [post["post_id"]]
    assert len(seen) == 3


async def test_uploading_and_downloading(ann, bob, bot):
    attachment = await bot.upload(picture(), "a photo.jpg")
    await bot.message_send(chat_id=await ann.private(bob), attachment_ids=[attachment["media_id"]])
    assert (attachment["type"], attachment["width"]) == ("image", 64)
    plain = await bot.upload(picture(), "as it is.jpg", as_file=True)
    assert (plain["file_name"], await bot.download(plain["url"])) == ("as it is.jpg", picture())
    for refused in (bot.upload(picture()[:200], "cut short.jpg"), bot.download("/api/v1/files/unknown/full")):
        with pytest.raises(HubbubError, match=r"invalid|not_found"):
            await refused
    with pytest.raises(HubbubError, match="control characters"):
        await bot.upload(b"hello", "a\nb.txt")


async def test_a_stream_goes_on_from_its_checkpoint(ann, bob, bot):
    old, rejoined = await ann.private(bob), await ann.group(bob)
    await ann.send(old, "before listening")
    async with bot.listen() as stream:
        await bot.message_send(chat_id=old, text="my own")
        await ann.send(old, "live")
        assert await texts(stream, 1) == ["live"]
        checkpoint = json.loads(json.dumps(stream.checkpoint))
    sender = await ann.via(checked=False).connect()
    await asyncio.gather(*(sender.send(old, f"missed {number}") for number in range(520)))  # over a page of sync
    await ann.send(await ann.group(bob), "in a new chat")
    await ann.call("chat.member.remove", chat_id=rejoined, user_id=bob.id)
    await ann.send(rejoined, "not for the bot")
    await ann.call("chat.member.add", chat_id=rejoined, user_ids=[bob.id])
    await ann.send(rejoined, "back again")
    async with bot.listen(checkpoint) as stream:
        heard = await texts(stream, 522)
        await ann.send(await ann.group(bob), "marker")
        assert await texts(stream, 1) == ["marker"]
        assert stream.reset_chat_ids == set()
        checkpoint = stream.checkpoint
    assert [text for text in heard if text.startswith("missed")] == [f"missed {number}" for number in range(520)]
    assert {"in a new chat", "back again"} < set(heard)
    async with bot.listen(checkpoint | {"epoch": "before a restore"}) as stream:
        await ann.send(old, "after the reset")
        assert await texts(stream, 1) == ["after the reset"]
        assert stream.reset_chat_ids == checkpoint["positions"].keys()


async def test_a_stream_outlives_its_server_and_ends_with_its_login(world, launch):
    server = launch()
    ann, bob = await world.api(server).new_users(2)
    chat = await bob.private(ann)
    async with Client(server.url, bob.token) as bot, bot.listen() as stream:
        await until(lambda: is_online(ann, bob))
        await bob.notify()
        assert (await anext(stream))[0] == "notification"
        server.kill()
        await asyncio.to_thread(server.start)
        await ann.send(chat, "after the crash")
        assert await texts(stream, 1) == ["after the crash"]
        await bob.call("auth.logout")
        with pytest.raises(HubbubError, match="unauthenticated"):
            await texts(stream, 1)


async def is_online(viewer, user):
    return (await viewer.call("presence.get", user_ids=[user.id]))["presence"][0]["status"] == "online"


async def test_the_documented_bot_runs_from_the_wheel(ann, bob, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (CLIENTS.parent / "docs/guides/sdk.md").read_text(), re.DOTALL)
    (tmp_path / "bot.py").write_text(example.replace("http://127.0.0.1:8080", bob.server.url))
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, CLIENTS / "python"]
    subprocess.run(build, check=True, capture_output=True)
    chat, listener = await bob.private(ann), await ann.connect()
    variables = {"PYTHONPATH": str(next(tmp_path.glob("*.whl"))), "BOT_TOKEN": bob.token}
    with subprocess.Popen([sys.executable, "bot.py"], cwd=tmp_path, env=variables) as process:
        try:
            await listener.expect("presence", 30, user_id=bob.id, status="online")
            await ann.send(chat, "hello")
            assert (await listener.entry(chat, 3))["message"]["text"] == "You said: hello"
        finally:
            process.kill()


async def test_a_bot_that_is_given_the_history_hears_only_what_follows_its_joining(server, ann, bob, bot):
    async with Client(server.url, ADMIN_KEY) as admin, bot.listen() as stream:
        chat_id = (await admin.admin_chat_create(chat_type="group", member_ids=[ann.id], history="all"))["chat_id"]
        await admin.acting_as(ann.id).message_send(chat_id=chat_id, text="before")
        await admin.admin_chat_member_add(chat_id=chat_id, user_ids=[bob.id])
        await ann.send(chat_id, "after")
        assert await texts(stream, 1) == ["after"] and not stream.reset_chat_ids
        with pytest.raises(HubbubError, match="Hubbub-As") as refused:
            await admin.chat_list()
        assert refused.value.request_id in server.output
