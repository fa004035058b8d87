"""The packed SDK, installed in an empty project."""

import re

import pytest

from tests.clients.workspace import CLIENTS, run
from tests.support.clients import unique

_TYPED_PROGRAM = """
import { Hubbub, type Post } from "@hubbub/sdk";
import { fileStorage } from "@hubbub/sdk/node";

const hubbub = new Hubbub({ url: "", token: "", userId: "", storage: fileStorage("outbox") });
export const post: Post = await hubbub.call("post.create", { caption: "Hello" });
for await (const chat of hubbub.items("chat.list")) chat.unread_count satisfies number;
hubbub.on("chat.typing", ({ user }) => user.username satisfies string);
// @ts-expect-error: the field is misspelt
await hubbub.call("post.create", { capton: "Hello" });
// @ts-expect-error: it needs a chat_id
await hubbub.call("chat.get");
// @ts-expect-error: it is not a list
hubbub.items("post.create");
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "pack", "--workspace=sdk", "--pack-destination", folder)
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", *folder.glob("*.tgz"), cwd=folder)
    return folder


async def test_the_readme_example_runs(project, api, ann):
    (example,) = re.findall(r"```js\n(.*?)```", (CLIENTS.parent / "README.md").read_text(), re.DOTALL)
    bob = api.signed_in(await api.call("auth.register", username=unique(), password="battery staple"))
    chat, name = await ann.private(bob), bob.user["username"]
    await ann.send(chat, "Hello, Bob")
    (project / "bob.js").write_text(example.replace("http://127.0.0.1:8080", api.server.url).replace("bob", name))
    assert run("node", "bob.js", cwd=project) == f"1 unread: Hello, Bob\n{name}: Hello, Ann\n"
    assert await ann.texts(chat) == ["Hello, Bob", "Hello, Ann"]
    assert (await bob.chat(chat))["unread_count"] == 0
    assert len(await bob.feed("post.list", user_id="me")) == 1


def test_its_types_reach_the_project(project):
    (project / "typed.ts").write_text(_TYPED_PROGRAM)
    run(CLIENTS / "node_modules/.bin/tsc", "--noEmit", "--strict", "--module", "nodenext", "typed.ts", cwd=project)
