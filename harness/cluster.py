"""A real sharded cluster on loopback: a config server, two shards and a router."""

import contextlib
import functools
from concurrent.futures import ThreadPoolExecutor

from pymongo import MongoClient

from harness.databases import QUIET, Program, ReplicaSet, retry
from harness.servers import run_hubbub

_running = []


class Cluster:
    def __init__(self, folder, members, cache_gb):
        self.config = ReplicaSet(folder, 1, "config", "--configsvr")
        self.shards = [
            ReplicaSet(folder, size, f"shard{at}", "--shardsvr", cache_gb=cache_gb) for at, size in enumerate(members)
        ]
        arguments = ["--bind_ip", "127.0.0.1", "--nounixsocket", *QUIET, "--configdb", self.config.seed]
        self.router = Program("mongos", folder, arguments)
        self.address = f"mongodb://127.0.0.1:{self.router.port}/"
        self.url = f"{self.address}hubbub?retryWrites=true"

    def start(self):
        with ThreadPoolExecutor() as pool:
            shards = pool.map(ReplicaSet.start, self.shards)
            self.config.start()
            self.router.start()
            with self.client() as client:
                for shard in shards:
                    retry(lambda shard=shard: client.admin.command("addShard", shard.seed, name=shard.name))
        return self

    def client(self):
        return MongoClient(self.url, timeoutMS=60_000)

    def home(self, collection, **key):
        """The shard that holds a collection's rows with this key."""
        (shard,) = collection.find(key).explain()["queryPlanner"]["winningPlan"]["shards"]
        return next(each for each in self.shards if each.name == shard["shardName"])

    def kill(self):
        if self.router.process:
            self.router.kill()
        for replica_set in (*self.shards, self.config):
            replica_set.kill()


@contextlib.contextmanager
def two_shards(folder, members=(1, 1), cache_gb=0.25):
    """`members` is the size of each shard's replica set."""
    cluster = Cluster(folder, members, cache_gb)
    _running.append(cluster)
    try:
        yield cluster.start()
    finally:
        _running.remove(cluster)
        cluster.kill()


def cluster_at(url):
    return next((cluster for cluster in _running if str(url).startswith(cluster.address)), None)


@functools.cache
def sharded(url):
    """The URL, once its database is migrated and has its shard keys."""
    result = run_hubbub("migrate", "--shard", HUBBUB_MONGO_URL=url)
    assert result.returncode == 0, result.stderr
    return url
