"""Records this version's snapshot: `python -m tests.compatibility.record [NAME]`.

Record one for each release, under a new name. Never record a released one again: it stands for what users have.
"""

import asyncio
import contextlib
import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp

from harness.push.services import PushServices
from harness.servers import ADMIN_KEY, SECRET, Server
from harness.waiting import until
from storage.embedded import databases, programs
from storage.migrations import LATEST
from tests.compatibility import names, reads, village
from tests.compatibility.snapshots import Snapshot
from tests.conftest import World, deployment
from tests.support.contract import Contract

_CENTURY = timedelta(days=36_500)
# Leases, and notes that last for a day at most.
_MAY_BE_EMPTY = {"call_nodes", "chat_alerts", "codes", "erased_posts", "erased_uploads", "log_writers"}


def _postponed(value, now):
    if isinstance(value, dict):
        return {key: _postponed(item, now) for key, item in value.items()}
    if isinstance(value, list):
        return [_postponed(item, now) for item in value]
    return value + _CENTURY if isinstance(value, datetime) and value > now else value


def _postpone_deadlines(db):
    """Or logins, stories and notifications would expire, and the snapshot would be good for only a day."""
    now = datetime.now(UTC)
    for name in db.list_collection_names():
        for row in list(db[name].find()):
            if (later := _postponed(row, now)) != row:
                db[name].replace_one({"_id": row["_id"]}, later)


def _is_at_rest(db):
    soon = {"$lt": datetime.now(UTC) + timedelta(minutes=10)}
    return not any(db[name].find_one({"run_at": soon}) for name in ("jobs", "chat_alerts", "pushes"))


async def _record(snapshot, server, pushes, http):
    world = World(http, None)
    api = world.api(server)
    for name, depth in (("openapi", 3), ("asyncapi", 4)):
        _, document = await api.raw("GET", f"/api/v1/{name}.json")
        snapshot.write(name, document, depth)
    snapshot.write("names", names.public_names(), 2)
    world.contract = Contract(snapshot.read("openapi"))

    people = village.Village(api)
    await people.live(pushes)
    for _ in range(2):  # stopping projects the last entries, which may bring more work
        await until(lambda: _is_at_rest(server.db), 90)
        assert server.stop() == 0
        server.start()
    assert server.stop() == 0
    _postpone_deadlines(server.db)
    empty = {name for name in server.db.list_collection_names() if not server.db[name].find_one()}
    assert empty <= _MAY_BE_EMPTY, f"village.py stores nothing in {empty - _MAY_BE_EMPTY}"
    snapshot.dump(server.db, server.variables["HUBBUB_DATA_DIR"])
    server.start()

    tokens = {name: getattr(people, name).token for name in ("ann", "bob", "cat", "dan", "eve")}
    tokens |= {"signed out": people.signed_out.token, "admin": ADMIN_KEY}
    ids, recorded = people.ids | {"ann": people.ann.id}, []
    for who, operation, fields in reads.plan(world.contract, ids, people.chat_ids):
        answer = await reads.answer(world.api(server, tokens[who]), operation, fields)
        assert who not in ("ann", "admin") or "refused" not in answer, (operation, answer)
        recorded.append([who, operation, fields, None if operation in reads.AGEING else answer])
    snapshot.write("reads", recorded, 1)
    facts = {
        "settings": {"HUBBUB_SECRET": SECRET, "HUBBUB_ADMIN_KEY": ADMIN_KEY},
        "tokens": tokens,
        "password": village.PASSWORD,
        "logins": village.LOGINS,
        "ids": ids,
        "retried_post": village.RETRIED_POST,
        "retried_message": village.RETRIED_MESSAGE,
        "files": {url: await reads.digest(people.ann, url) for url in reads.file_urls(recorded)},
    }
    snapshot.write("facts", facts, 2)
    assert server.errors == []


async def main(name):
    snapshot = Snapshot(name)
    shutil.rmtree(snapshot.folder, ignore_errors=True)
    snapshot.folder.mkdir(parents=True)
    with contextlib.ExitStack() as stack:
        folder, wanted = Path(stack.enter_context(tempfile.TemporaryDirectory())), [databases.MONGOD, databases.REDIS]
        urls = stack.enter_context(databases.attach(folder, wanted, lambda name: programs.locate(name, None)))
        pushes = stack.enter_context(contextlib.closing(PushServices(folder)))
        variables = deployment(urls) | pushes.variables | {"HUBBUB_DATA_DIR": folder / "data"}
        del variables["HUBBUB_VAPID_SUBJECT"]  # or a private key would be generated, and committed
        server = Server(folder, variables).start()
        stack.callback(server.stop)
        async with aiohttp.ClientSession() as http:
            await _record(snapshot, server, pushes, http)
    print(f"Recorded {snapshot.folder}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else f"format-{LATEST}"))
