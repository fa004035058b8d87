"""Counts each person's stored bytes again."""

from storage.counter_audit import Counted, among
from storage.mongo import Document, Mongo
from storage.snapshot_reads import DerivedKeys, Keys, Snapshot


def owner_ids(mongo: Mongo) -> Keys:
    owners: list[Document] = [{"$sort": {"owner_id": 1}}, {"$group": {"_id": "$owner_id"}}]
    return DerivedKeys(mongo, "attachments", [*owners, {"$unionWith": "media_usage"}])


async def count_quotas(now: Snapshot, ids: list[str]) -> list[Counted]:
    stored = await now.tally("media_usage", among("_id", ids), "_id", of="$bytes")
    charged = among("owner_id", ids) | {"status": {"$ne": "failed"}}
    counts = await now.tally("attachments", charged, "owner_id", of="$size")
    return [Counted("media_usage", id, {"bytes": stored.get(id, 0)}, {"bytes": counts.get(id, 0)}, {}) for id in ids]
