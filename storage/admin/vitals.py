"""What MongoDB and Redis say of themselves."""

import asyncio
import contextlib
import time
from typing import NamedTuple

from redis.exceptions import RedisError

from storage.mongo import Mongo, new_id
from storage.redis_link import RedisDownError, RedisLink

_ECHO_SECONDS = 2
_ECHO = "redis.call('DEL', KEYS[1]) return redis.call('PUBLISH', ARGV[1], 'echo')"  # a replica refuses the write


class MongoVitals(NamedTuple):
    version: tuple[int, ...]
    members: int | None  # that hold data; None for a sharded cluster
    is_sharded: bool
    seconds_ahead: float  # of this machine's clock, by at least this much either way
    format: int | None
    failed_jobs: int
    overdue_jobs: int
    free_bytes: int  # of the fullest shard, in a cluster
    disk_bytes: int


async def mongo_vitals(mongo: Mongo, overdue_seconds: float) -> MongoVitals:
    asked_at = time.time()
    hello = await mongo.client.admin.command("hello")
    answered_at, its_time = time.time(), hello["localTime"].timestamp()
    build, statistics = await mongo.client.admin.command("buildInfo"), await mongo.db.command("dbStats")
    deployment = await mongo.db.meta.find_one({"_id": "deployment"})
    overdue = {"$expr": {"$lt": ["$run_at", {"$subtract": ["$$NOW", int(overdue_seconds * 1000)]}]}}
    disks = statistics.get("raw", {}).values() or [statistics]
    sizes = ((int(disk.get("fsTotalSize", 0)), int(disk.get("fsUsedSize", 0))) for disk in disks)
    disk_bytes, used_bytes = max(sizes, key=lambda size: size[1] / max(size[0], 1))
    return MongoVitals(
        version=tuple(build["versionArray"][:3]),
        members=len(hello["hosts"]) + len(hello.get("passives", ())) if "hosts" in hello else None,
        is_sharded=mongo.is_sharded,
        seconds_ahead=its_time - min(max(its_time, asked_at), answered_at),
        format=deployment["version"] if deployment else None,
        failed_jobs=await mongo.db.jobs.count_documents({"state": "failed"}),
        overdue_jobs=await mongo.db.jobs.count_documents({"state": "waiting", **overdue}),
        free_bytes=disk_bytes - used_bytes,
        disk_bytes=disk_bytes,
    )


async def try_redis(url: str) -> None:
    """Publishes from a script to a subscriber, which takes all that Hubbub needs of Redis."""
    link = RedisLink(url, "doctor")
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(link.close)
        await link.check_settings()
        channel, subscriber = link.prefix + new_id(), link.subscriber()
        stack.push_async_callback(subscriber.disconnect)
        try:
            async with asyncio.timeout(2 * _ECHO_SECONDS):
                await subscriber.send_command("SUBSCRIBE", channel)
                await subscriber.read_response()
                await link.run(_ECHO, ["echo"], [channel])
                await subscriber.read_response()
        except (RedisError, OSError) as error:
            raise RedisDownError(str(error) or "no reply") from error
