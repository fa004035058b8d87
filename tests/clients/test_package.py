"""The packed SDK, installed in an empty project."""

import pytest

from tests.clients.workspace import CLIENTS, run
from tests.docs.pages import blocks, example
from tests.support.clients import unique

pytestmark = pytest.mark.system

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
_AROUND_THE_EXAMPLES = """
import { alertText, draftOf } from "@hubbub/sdk";
import type { CompletedUpload, Hubbub, UploadProgress, UserCard } from "@hubbub/sdk";

declare const hubbub: Hubbub, upload: CompletedUpload, chatId: string, reply_to_id: string;
declare const signal: AbortSignal, file: File, image: HTMLImageElement;
declare function onProgress(progress: UploadProgress): void;
declare function show(user: UserCard, stream: MediaStream | null): void;
declare function useSyncExternalStore<T>(subscribe: (changed: () => void) => () => void, read: () => T): T;
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "pack", "--workspace=sdk", "--pack-destination", folder)
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", *folder.glob("*.tgz"), cwd=folder)
    return folder


async def test_the_first_program_runs(project, api, ann):
    bob = api.signed_in(await api.call("auth.register", username=unique(), password="battery staple"))
    chat, name = await ann.private(bob), bob.user["username"]
    await ann.send(chat, "Hello, Bob")
    program = example("docs/start/first-message.md", "js", "Hubbub", api.server)
    (project / "bob.js").write_text(program.replace("bob", name))
    assert run("node", "bob.js", cwd=project) == f"1 unread: Hello, Bob\n{name}: Hello, Ann\n"
    assert await ann.texts(chat) == ["Hello, Bob", "Hello, Ann"]
    assert (await bob.chat(chat))["unread_count"] == 0
    assert len(await bob.feed("post.list", user_id="me")) == 1


def test_its_types_reach_the_project(project):
    (project / "typed.ts").write_text(_TYPED_PROGRAM)
    run(CLIENTS / "node_modules/.bin/tsc", "--noEmit", "--strict", "--module", "nodenext", "typed.ts", cwd=project)


def test_the_examples_of_the_sdk_page_have_the_right_types(project):
    snippets = "".join(f"{{\n{block}}}\n" for block in blocks("docs/guides/sdk.md", "ts"))
    (project / "page.ts").write_text(_AROUND_THE_EXAMPLES + snippets)
    run(CLIENTS / "node_modules/.bin/tsc", "--noEmit", "--strict", "--module", "nodenext", "page.ts", cwd=project)


async def test_the_packages_own_example_runs(project, api, bob):
    ann = api.signed_in(await api.call("auth.register", username=unique(), password="correct horse"))
    program = example("clients/sdk/README.md", "js", "auth.login", api.server).replace("ann", ann.user["username"])
    ending = f"""
        hubbub.on("message", () => hubbub.close());
        await hubbub.ready();
        const bob = new Api({{ url, token: "{bob.token}" }});
        await bob.call("message.send", {{ chat_id: "{await bob.private(ann)}", text: "Hi" }});
    """
    (project / "ann.js").write_text(program + ending)
    assert run("node", "ann.js", cwd=project) == "Hi\n"
