"""How a storage package declares its collections.

Its own `schema.py` lists them in `MIGRATIONS`, where `storage/migrations.py` finds them. To add an index or to change
stored rows, add a `Migration` there, numbered one above the highest in any package.
"""

from collections.abc import Awaitable, Callable

import msgspec
from pymongo import IndexModel

from storage.mongo import Document, Mongo

NEWEST_FIRST = ("created_at", -1), ("_id", -1)
EXPIRING = IndexModel("expires_at", expireAfterSeconds=0)


class Migration(msgspec.Struct):
    """One package's part of a format. It must be safe to repeat, and to run from two processes at once."""

    format: int
    indexes: dict[str, list[IndexModel]] = {}  # by collection; a collection that needs none is listed too
    upgrade: Callable[[Mongo], Awaitable[None]] | None = None  # changes stored rows, once the indexes are built
    shard_keys: dict[str, str] = {}  # by collection, the field that `hubbub migrate --shard` hashes
    dropped_indexes: dict[str, list[str]] = {}  # by collection, their names. They go last


def present(field: str) -> Document:
    return {field: {"$exists": True}}


def not_empty(field: str) -> Document:
    """`$gt: ""` leaves nulls out and still serves equality; sparse and `$type` indexes do only one."""
    return {field: {"$gt": ""}}


def unique_when_set(field: str) -> IndexModel:
    return IndexModel(field, unique=True, partialFilterExpression=not_empty(field))
