"""The pages' examples, run as they are printed. Those for the SDK are in tests/clients, and the call in tests/web."""

import asyncio
import contextlib
import json
import os
import shutil
import subprocess

import pytest

from harness.media_files import picture
from harness.servers import ADMIN_KEY
from harness.waiting import until
from tests.docs.exchanges import exchanges, filled, matching
from tests.docs.pages import MANUAL, blocks, example, text_of
from tests.support.backend import AppBackend
from tests.support.clients import unique
from tests.support.programs import JS, node_environment

needs_curl = pytest.mark.skipif(not (shutil.which("curl") or os.environ.get("CI")), reason="needs curl")


@pytest.fixture
def api(world, own_server):
    """The examples read lists that are common to a deployment, such as Explore and the failed jobs."""
    return world.api(own_server)


def shell(script, folder, **variables):
    command = ["sh", "-e", "-c", script]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, check=True, timeout=60
    ).stdout


def with_new_names(text):
    """Several examples take the same usernames."""
    for name in ("ann", "bob", "carol"):
        text = text.replace(f'"{name}"', f'"{unique(name)}"')
    return text


async def node(program):
    command = ["node", "--input-type=module", "-e", f'import {{ io }} from "socket.io-client";\n{program}']
    return await asyncio.to_thread(
        subprocess.check_output, command, cwd=JS, env=node_environment(), text=True, timeout=60
    )


async def run_page(page, api, **people):
    """Makes the page's requests in order. Gives what its placeholders stood for."""
    callers = {name.title(): person for name, person in people.items()} | {"No token": api, "The admin key": api.admin}
    values, carol = {name: person.id for name, person in people.items()}, unique("carol")
    if "<photo>" in text_of(page):
        values["photo"] = (await people["ann"].upload(picture()))["media_id"]

    async def run(caller, method, path, acting_as, body, status, printed):
        sender = callers[caller].acting(acting_as) if acting_as else callers[caller]
        body, printed = body.replace("carol", carol), printed.replace("carol", carol)

        async def request():
            return await sender.raw(method, filled(path, values), data=filled(body, values) or None)

        async def as_printed():
            return matching(printed, (await request())[1], values)

        if method == "GET":  # search, feeds and notifications follow a write by a moment
            with contextlib.suppress(AssertionError):  # the one below shows the reply
                await until(as_printed)
        actual_status, reply = await request()
        found = matching(printed, reply, values)
        assert actual_status == int(status) and found, f"{method} {path} gave {actual_status} {reply}"
        return found

    for exchange in exchanges(page):
        values = await run(*exchange)
    return values


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page, "http")], ids=lambda page: page.name)
async def test_requests_get_the_replies_shown(page, api, ann, bob, eve):
    assert exchanges(page)
    await run_page(page, api, ann=ann, bob=bob, eve=eve)


@pytest.mark.parametrize(
    "reply",
    [
        {"id": "a", "seq": 3, "items": [{"id": "a"}], "left": []},
        {"id": "a", "items": [{"id": "a"}], "left": []},
        {"id": "a", "seq": 2, "items": [{"id": "b"}], "left": []},
        {"id": "a", "seq": 2, "items": [], "left": []},
        {"id": "a", "seq": 2, "items": [{"id": "a"}], "left": ["a"]},
    ],
)
def test_a_reply_that_differs_is_noticed(reply):
    printed = '{"id": "<id>", "seq": 2, "items": [{"id": "<id>"}], "left": []}'
    assert matching(printed, {"id": "a", "seq": 2, "items": [{"id": "a"}], "left": [], "more": 1}, {}) == {"id": "a"}
    assert matching(printed, reply, {}) is None


async def test_reporting_engagement(api, ann, bob):
    post = (await run_page("docs/guides/explore.md", api, ann=ann, bob=bob))["post"]
    await until(lambda: api.server.db.engagements.find_one({"user_id": bob.id, "post_id": post}))


@needs_curl
async def test_the_first_message_and_its_retry(api, tmp_path):
    page = "docs/start/first-message.md"
    steps = [example(page, "sh", words, api.server) for words in ("api()", "/auth/register", "/messages")]
    script = "".join(steps) + "echo\n" + steps[-1].splitlines()[-1]
    sent, retried = map(json.loads, shell(script, tmp_path).splitlines())
    assert matching(example(page, "json", "seq"), sent, {})
    assert retried == sent


@needs_curl
async def test_the_readme_sends_a_message(api, tmp_path):
    script = with_new_names(example("README.md", "sh", "api()", api.server))
    assert json.loads(shell(script, tmp_path))["text"] == "Hello, Bob"


@needs_curl
async def test_uploading(ann, tmp_path):
    (tmp_path / "photo.heic").write_bytes(picture(format="HEIC"))
    script = example("docs/guides/media.md", "sh", "curl", ann.server)
    values = matching(script.partition("# 202 ")[2], json.loads(shell(script, tmp_path, token=ann.token)), {})
    assert (await ann.processed(values["photo"]))["attachment"]["type"] == "image"


@needs_curl
async def test_importing(api, tmp_path):
    page = "docs/guides/importing.md"
    (tmp_path / "history.jsonl").write_text(with_new_names(example(page, "json", '"type": "user"')))
    shell(example(page, "sh", "curl", api.server), tmp_path, admin_key=ADMIN_KEY)
    imported = (await api.admin.call("admin.user.list", login="ann@example.com"))["users"][0]["user"]
    ann = api.signed_in(await api.admin.call("admin.user.login", user_id=imported["user_id"]))
    (chat,) = await ann.pages("chat.list", "chats")
    assert (chat["title"], await ann.texts(chat["chat_id"])) == ("Book club", ["Hello"])


async def test_a_webhook_has_the_body_shown(world, launch, aiohttp_server):
    backend = await AppBackend().start(aiohttp_server)
    server = launch(**backend.settings("HUBBUB_WEBHOOK_URL", HUBBUB_WEBHOOK_EVENTS="follow.created"))
    ann, bob = await world.api(server).new_users(2)
    await bob.to(ann, "user.follow")
    await backend.expect("follow.created")
    ((_, body),) = backend.received
    assert matching(example("docs/guides/webhooks.md", "json", "follow.created"), body, {"ann": ann.id, "bob": bob.id})


async def test_sending_on_a_socket(ann, bob):
    chat = await ann.private(bob)
    printed = await node(f"""
        const token = "{ann.token}", chat_id = "{chat}";
        {example("docs/reference/protocol.md", "js", "message.send", ann.server)}
        await socket.emitWithAck("chat.get", {{ chat_id }});
        socket.close();
    """)
    assert printed == "2 message\n"
    assert await bob.texts(chat) == ["Hello"]


async def test_confirming_notifications(ann):
    notification_id = await ann.notify()
    printed = await node(f"""
        const socket = io("{ann.server.url}", {{ auth: {{ token: "{ann.token}" }} }});
        const keep = (n) => console.log(n.notification_id);
        {example("docs/guides/notifications.md", "js", "notification.ack")}
        socket.on("notification", () => socket.emit("notification.count", {{}}, () => socket.close()));
    """)
    assert printed == f"{notification_id}\n"
    assert (await ann.call("notification.delivery", notification_id=notification_id))["acknowledged_at"]
