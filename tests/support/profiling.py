"""The commands that MongoDB really ran for a deployment, from its profiler."""

import contextlib

from pymongo import MongoClient
from pymongo.uri_parser import parse_uri

from harness.cluster import cluster_at

DAILY_FIGURES = "active_days", "daily_counts"  # a timer writes these, so they can fall into any profile


@contextlib.contextmanager
def profiled(variables):
    """A list that is filled on leaving. A router has no profiler, so each row names the `shard` that ran it."""
    url, rows = variables["HUBBUB_MONGO_URL"], []
    name = parse_uri(url)["database"]
    urls = {shard: shard.url for shard in cluster.shards} if (cluster := cluster_at(url)) else {None: url}
    with contextlib.ExitStack() as clients:
        databases = {shard: clients.enter_context(MongoClient(url))[name] for shard, url in urls.items()}
        for db in databases.values():
            # Here, since a command that was under way when the last profile ended may still have added its row.
            db.system.profile.drop()
            db.command("profile", 2)
        try:
            yield rows
        finally:
            for db in databases.values():
                db.command("profile", 0)
            for shard, db in databases.items():
                rows += [row | {"shard": shard} for row in db.system.profile.find({"appName": "hubbub"})]


async def examined(server, collection, call):
    """The reply, and how many of the collection's rows or index keys were looked at meanwhile."""
    with profiled(server.variables) as commands:
        reply = await call
    own = [row for row in commands if row["ns"].endswith(f".{collection}")]
    assert own
    return reply, sum(max(row.get("docsExamined", 0), row.get("keysExamined", 0)) for row in own)
