"""The pages' examples, run as they are printed. Those for the SDK are in tests/clients, and the call in tests/web."""

import asyncio
import json
import os
import shutil
import subprocess

import pytest

from harness.media_files import picture
from harness.servers import ADMIN_KEY
from harness.waiting import until
from tests.docs.pages import example
from tests.support.programs import JS, node_environment

needs_curl = pytest.mark.skipif(not (shutil.which("curl") or os.environ.get("CI")), reason="needs curl")


def shell(script, folder, **variables):
    command = ["sh", "-e", "-c", script]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, check=True, timeout=60
    ).stdout


@needs_curl
async def test_uploading(ann, tmp_path):
    (tmp_path / "photo.heic").write_bytes(picture(format="HEIC"))
    reply = json.loads(shell(example("docs/guides/media.md", "sh", "curl", ann.server), tmp_path, token=ann.token))
    assert (await ann.processed(reply["media_id"]))["attachment"]["type"] == "image"


@needs_curl
async def test_importing(world, launch, tmp_path):
    api = world.api(launch())
    (tmp_path / "history.jsonl").write_text(example("docs/guides/integration.md", "json", '"type": "user"'))
    shell(example("docs/guides/integration.md", "sh", "curl", api.server), tmp_path, admin_key=ADMIN_KEY)
    imported = (await api.admin.call("admin.user.list", login="ann"))["users"][0]["user"]
    ann = api.signed_in(await api.admin.call("admin.user.login", user_id=imported["user_id"]))
    (chat,) = await ann.pages("chat.list", "chats")
    assert (chat["title"], await ann.texts(chat["chat_id"])) == ("Book club", ["Hello"])


async def test_reporting_engagement(server, ann, bob):
    post = await bob.post()
    route, body = example("docs/guides/explore.md", "json", "/engagement").replace("…", post).split("\n", 1)
    assert await ann.raw(*route.split(), data=body) == (200, {})
    await until(lambda: server.db.engagements.find_one({"user_id": ann.id, "post_id": post}))


async def test_confirming_notifications(ann):
    notification_id = await ann.notify()
    program = f"""
        const socket = require("socket.io-client").io("{ann.server.url}", {{ auth: {{ token: "{ann.token}" }} }});
        const keep = (n) => console.log(n.notification_id);
        {example("docs/guides/notifications.md", "js", "notification.ack")}
        socket.on("notification", () => socket.emit("notification.count", {{}}, () => socket.close()));
    """
    printed = await asyncio.to_thread(
        subprocess.check_output, ["node", "-e", program], cwd=JS, env=node_environment(), text=True, timeout=60
    )
    assert printed == f"{notification_id}\n"
    assert (await ann.call("notification.delivery", notification_id=notification_id))["acknowledged_at"]
