"""Makes an app's own data findable. Each top-level field is indexed as a digest of its name and value.

So nothing that an app writes, or filters by, ever stands in a query, and one index serves all its fields.
"""

import hashlib
from collections.abc import Collection, Mapping

import msgspec

from storage.commands import find_documents, update_rows
from storage.mongo import Collection as MongoCollection
from storage.mongo import Document

HAS_FILTER_KEYS = {"filter_keys": {"$type": "long"}}  # what the indexes hold
_AT_LEAST_62_BITS = 1 << 62  # a smaller number would be stored under another type


def _canonical(value: object) -> object:
    """JSON has one kind of number, so 1.0 is 1."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, dict):
        return {name: _canonical(inner) for name, inner in value.items()}
    return list(map(_canonical, value)) if isinstance(value, list) else value


def _key(*parts: object) -> int:
    digest = hashlib.blake2b(msgspec.json.encode(parts, order="sorted"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1 | _AT_LEAST_62_BITS


def keys_of(fields: Mapping[str, object] | None, kind: str | None = None) -> list[int]:
    """`kind` is a post's."""
    return [_key(name, _canonical(value)) for name, value in (fields or {}).items()] + ([_key(kind)] if kind else [])


def stored_keys(custom: str | None, kind: str | None = None) -> list[int]:
    return keys_of(msgspec.json.decode(custom) if custom else None, kind)


def _derived(row: Document) -> list[int]:
    """Only a post's `kind` is the app's."""
    return stored_keys(row.get("custom"), row.get("kind") if "author_id" in row else None)


def has_keys(keys: Collection[int]) -> Document:
    return {"filter_keys": {"$all": list(keys), "$type": "long"}} if keys else {}


async def wrongly_keyed(rows: MongoCollection, query: Document) -> list[Document]:
    fields = "custom", "kind", "author_id", "chat_id", "filter_keys"
    found = await find_documents(rows, query, projection=fields)
    return [row for row in found if (row.get("filter_keys") or []) != _derived(row)]


async def set_keys(rows: MongoCollection, wrong: Collection[Document]) -> None:
    """Unless what they follow from has changed since it was read."""
    same = "_id", "chat_id", "custom", "kind"
    changes = [({name: row.get(name) for name in same}, {"$set": {"filter_keys": _derived(row)}}) for row in wrong]
    await update_rows(rows, changes)
