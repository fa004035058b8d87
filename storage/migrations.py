"""Brings the database to the latest format, by the migrations that the storage packages declare."""

import asyncio
import importlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import pymongo
from pymongo import IndexModel
from pymongo.errors import OperationFailure

import storage
from storage.commands import find_one
from storage.errors import StartupError
from storage.mongo import Mongo, from_now, new_id
from storage.schema import EXPIRING, Migration

BASELINE = 7  # the format of the first release
_INDEX_NOT_FOUND = 27
STEP_SECONDS = 24 * 3600  # an index of a large collection takes hours to build


class Deployment(msgspec.Struct):
    """What all processes on one database share."""

    version: int
    name: str  # prefixes Redis keys and channels, so that deployments can share a Redis
    epoch: str  # changes when clients' positions stop being valid
    restoring: bool = False


async def _require_no_node_of_format_7(mongo: Mongo) -> None:
    """It would not record what the rules of format 8 read. Its lease in `call_nodes` lasts 5 s."""
    is_held = {"$and": [{"$gt": ["$expires_at", "$$NOW"]}, {"$lt": ["$expires_at", from_now(60)]}]}
    for _ in range(12):  # one that was killed is given time to lapse
        if not await mongo.db.call_nodes.find_one({"$expr": is_held}):
            return
        await asyncio.sleep(0.5)
    raise StartupError("An earlier Hubbub is using this database. Stop all its nodes and workers, and try again.")


async def _drop_fingerprints(mongo: Mongo) -> None:
    """Format 7 took them over other fields, and the requests are not kept. Its keys last a day at most."""
    await mongo.db.idempotency_keys.update_many({}, {"$set": {"fingerprint": None}})


def _declared_by_packages() -> list[Migration]:
    packages = sorted(path.parent.name for path in Path(storage.__file__).parent.glob("*/schema.py"))
    return [each for name in packages for each in importlib.import_module(f"storage.{name}.schema").MIGRATIONS]


# Those of one format run in this order.
MIGRATIONS = [
    Migration(7, {"idempotency_keys": [EXPIRING], "jobs": [IndexModel([("state", 1), ("kind", 1), ("run_at", 1)])]}),
    Migration(8, upgrade=_require_no_node_of_format_7),
    Migration(8, upgrade=_drop_fingerprints, shard_keys={"jobs": "_id"}),
    Migration(10, {"daily_counts": [], "active_days": [EXPIRING]}),
    *_declared_by_packages(),
]
LATEST = max(migration.format for migration in MIGRATIONS)


def is_dropped(collection: str, index_name: str) -> bool:
    return any(index_name in migration.dropped_indexes.get(collection, ()) for migration in MIGRATIONS)


def require_readable(format: int, holder: str) -> None:
    """`holder` is "database" or "backup"."""
    if format > LATEST:
        raise StartupError(
            f"The {holder} is at format {format}, written by a newer Hubbub; "
            f"this one reads up to format {LATEST}. Upgrade Hubbub."
        )
    if format < BASELINE:
        raise StartupError(
            f"The {holder} is at format {format}, from before Hubbub's first release; "
            f"this one reads format {BASELINE} and later. Start with an empty database."
        )


async def _read(mongo: Mongo) -> Deployment | None:
    deployment = await find_one(mongo.db.meta, {"_id": "deployment"}, Deployment)
    if deployment and deployment.restoring:
        raise StartupError(
            "A restore into this database is running or was cut off. Let it finish, or repeat it with --start-over."
        )
    if deployment:
        require_readable(deployment.version, "database")
    return deployment


async def require_current(mongo: Mongo) -> Deployment:
    deployment = await _read(mongo)
    if deployment is None or deployment.version < LATEST:
        raise StartupError("The database has pending migrations. Run `hubbub migrate` first.")
    return deployment


async def _apply(mongo: Mongo, migration: Migration) -> None:
    with pymongo.timeout(STEP_SECONDS):
        for collection, indexes in migration.indexes.items():
            if indexes:
                await mongo.db[collection].create_indexes(indexes)
        if migration.upgrade:
            await migration.upgrade(mongo)
        for collection, names in migration.dropped_indexes.items():
            for name in names:
                try:
                    await mongo.db[collection].drop_index(name)
                except OperationFailure as error:
                    if error.code != _INDEX_NOT_FOUND:  # as in a repeat
                        raise


async def migrate(mongo: Mongo, by_rules: Sequence[Migration] = ()) -> list[int]:
    """Apply what is pending, and return the formats reached. Rows need `by_rules`, from `domain/admin/upgrade.py`."""
    deployment = await _read(mongo)
    pending = list(range(deployment.version + 1 if deployment else BASELINE, LATEST + 1))
    for format in pending:
        for migration in (*MIGRATIONS, *by_rules):
            if migration.format == format:
                await _apply(mongo, migration)
        await mongo.db.meta.update_one(
            {"_id": "deployment"},
            {"$max": {"version": format}, "$setOnInsert": {"name": new_id(), "epoch": new_id()}},
            upsert=True,
        )
    return pending
