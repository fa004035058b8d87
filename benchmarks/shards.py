"""Private chats on two shards and on the embedded MongoDB, in turn."""

import statistics
import tempfile
from pathlib import Path
from typing import Any

import psutil

from benchmarks.deployment import deployed
from benchmarks.pacing import Figures
from benchmarks.traffic import flat_out, flat_out_alone
from harness.cluster import sharded, two_shards
from harness.servers import SECRET

_ROUNDS = 3
_PRIVATE = {"chats": 200, "members": 2, "senders": 1}


async def _sharded(seconds: float) -> Figures:
    with (
        tempfile.TemporaryDirectory(prefix="hubbub-benchmark-") as folder,
        two_shards(Path(folder), cache_gb=2) as cluster,
    ):
        programs = [cluster.router, *(each.members[0] for each in (cluster.config, *cluster.shards))]
        async with deployed(settings={"HUBBUB_MONGO_URL": sharded(cluster.url), "HUBBUB_SECRET": SECRET}) as deployment:
            deployment.databases += [psutil.Process(program.process.pid) for program in programs]
            figures = await flat_out(deployment, seconds, **_PRIVATE)
        return figures | {"rows_by_shard": [shard.count(shard.members[0], "messages") for shard in cluster.shards]}


async def private_on_shards(seconds: float) -> Figures:
    runs: dict[str, list[Any]] = {"unsharded": [], "sharded": []}
    for _ in range(_ROUNDS):
        runs["unsharded"].append(await flat_out_alone(seconds, **_PRIVATE))
        runs["sharded"].append(await _sharded(seconds))
    # Round by round, since a machine's speed may drift between them.
    pairs = zip(runs["sharded"], runs["unsharded"], strict=True)
    shares = [round(split["messages_per_s"] / whole["messages_per_s"], 2) for split, whole in pairs]
    return {"median_share_kept": statistics.median(shares), "shares_kept": shares, **runs}
