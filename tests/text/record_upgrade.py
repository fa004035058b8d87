"""Records `format-7.json`, with the first release's program: `python -m tests.text.record_upgrade PATH/TO/hubbub`.

It holds the rows that this program stored for text which later rules read otherwise, and all that its search found.
"""

import asyncio
import contextlib
import re
import sys
import tempfile
from pathlib import Path

import aiohttp
from bson import json_util

from harness.servers import Server
from storage.embedded import databases, programs
from tests.compatibility.snapshots import Snapshot
from tests.conftest import World, deployment
from tests.support.clients import RefusedError
from tests.support.contract import Contract

FILE = Path(__file__).with_name("format-7.json")
PASSWORD = "correct horse"
NAMES = "ann", "ann.", "josé", "jose", "coco", "сосо", "İlker", "ilker", "علي", "علی", "Ölaf"
EMAILS = {"josé": "a@bücher.example", "jose": "a@xn--bcher-kva.example", "coco": "b@xn--bcher-kva.example"}
TEXTS = [
    "Thanks @ann. and @JOSÉ, see https://a.example/#top #Català",
    "#catala #İzmir #izmir #one/#two #col·legi www.example.com/Faq_(x)#top",
    "علي می\u200cخواهم مدرسة ١٢٣ قَبِيح #می\u200cخواهم",
    "明日は東京に行きます ｺｰﾋｰ #すご〜い 서울에서 ปี๒๕๖๗ नमस्ते",
    "🇸🇪 👩🏽‍💻 1️⃣ ™️ wow‼️ Straße Łódź don't soft\u00adhyphen zero\u200bwidth мʼяч plain_words",
]
SEARCHES = {"message": "message_id", "user": "user_id", "location": "location_id"}


async def results(user, subject, query):
    if subject == "hashtag":
        return await user.feed("hashtag.post.list", tag=query)
    return [each[SEARCHES[subject]] for each in await user.pages(f"{subject}.search", f"{subject}s", query=query)]


async def record(server, api):
    people = {}
    for name, shown in zip(NAMES, TEXTS + [None] * len(NAMES), strict=False):
        fields = {"username": name, "email": EMAILS.get(name), "display_name": shown}
        people[name] = api.signed_in(await api.call("auth.register", password=PASSWORD, **fields))
    ann, jose = people["ann"], people["josé"]
    chat, places = await ann.private(jose), {}
    for text in TEXTS:
        await ann.send(chat, text, mention_ids=[jose.id])
        await ann.call("comment.create", post_id=await ann.post(text), text=text)
        places[text] = (await ann.call("location.create", name=text))["location_id"]
    await ann.call("user.update", bio=TEXTS[0])
    await ann.send(
        chat, None, attachment_ids=[(await ann.upload(b"Agreed.", name="minutes.pdf", as_file="true"))["media_id"]]
    )
    assert server.stop() == 0  # which projects the last entries
    server.start()
    words = {word for text in (*TEXTS, *NAMES) for word in (*text.split(), *re.findall(r"\w+|\S", text))}
    queries = [(subject, query) for query in sorted(words | {word[:2] for word in words}) for subject in SEARCHES]
    queries += [("hashtag", tag) for tag in ("català", "catala", "İzmir", "izmir", "one", "می\u200cخواهم")]
    found = {}
    for subject, query in queries:
        with contextlib.suppress(RefusedError):
            if ids := await results(ann, subject, query):
                found.setdefault(subject, {})[query] = ids
    assert server.stop() == 0
    kept = sorted(set(server.db.list_collection_names()) - {"logins", "log_writers", "call_nodes", "jobs"})
    rows = {name: list(server.db[name].find()) for name in kept}
    ids = {name: user.id for name, user in people.items()}
    recorded = {"ids": ids, "chat_id": chat, "places": places, "found": found, "rows": rows}
    FILE.write_text(json_util.dumps(recorded, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")


async def main(program):
    with contextlib.ExitStack() as stack:
        folder, wanted = Path(stack.enter_context(tempfile.TemporaryDirectory())), [databases.MONGOD, databases.REDIS]
        urls = stack.enter_context(databases.attach(folder, wanted, lambda name: programs.locate(name, None)))
        server = Server(folder, deployment(urls) | {"HUBBUB_DATA_DIR": folder / "data"}, program=program).start()
        stack.callback(server.stop)
        async with aiohttp.ClientSession() as http:
            await record(server, World(http, Contract(Snapshot("format-7").read("openapi"))).api(server))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
