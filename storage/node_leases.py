"""`log_writers`: the leases by which nodes tell that one of them has died, and since when."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from storage.commands import aggregate
from storage.mongo import Mongo, from_now, update_and_read


class Lease(msgspec.Struct):
    number: int = msgspec.field(name="_id")
    node: str = ""
    checkpoint: int = 0  # the stamp up to which its entries of the chat log are projected and announced
    renewed_at: datetime | None = None  # unknown after a restore
    repaired_entries: int = 0  # how many lay beyond the checkpoint when they were last repaired


class NodeLeaseStore:
    def __init__(self, mongo: Mongo) -> None:
        self._meta = mongo.db.meta
        self._leases = mongo.db.log_writers

    async def next_number(self) -> int:
        counter = await update_and_read(self._meta, {"_id": "log_writers"}, {"$inc": {"count": 1}}, upsert=True)
        assert counter is not None
        return int(counter["count"])

    async def renew(self, lease: Lease, seconds: float) -> None:
        fields = {"node": lease.node, "checkpoint": lease.checkpoint, "repaired_entries": 0}
        times = {"renewed_at": "$$NOW", "lease_until": from_now(seconds)}
        await self._leases.update_one({"_id": lease.number}, [{"$set": fields | times}], upsert=True)

    async def claim_lapsed(self, seconds: float) -> Lease | None:
        """Take a lapsed lease for `seconds`; if this process dies too, another then takes it."""
        row = await self._leases.find_one_and_update(
            {"$expr": {"$lt": ["$lease_until", "$$NOW"]}},
            [{"$set": {"lease_until": from_now(seconds)}}],
            sort=[("lease_until", 1)],
        )
        return None if row is None else msgspec.convert(row, Lease)

    async def dead_among(self, nodes: Collection[str], seconds: float) -> dict[str, datetime | None]:
        """Those that have renewed no lease for this long, and when each last did, if that is known."""
        latest = {"$group": {"_id": "$node", "renewed_at": {"$max": "$renewed_at"}}}
        judged = {"$set": {"is_alive": {"$gt": ["$renewed_at", from_now(-seconds)]}}}
        dead: dict[str, datetime | None] = dict.fromkeys(nodes)
        for row in await aggregate(self._leases, [{"$match": {"node": {"$in": list(nodes)}}}, latest, judged]):
            if row["is_alive"]:
                del dead[row["_id"]]
            else:
                dead[row["_id"]] = row["renewed_at"]
        return dead

    async def note_repaired(self, lease: Lease, entries: int) -> None:
        same_lapse = {"_id": lease.number, "checkpoint": lease.checkpoint}
        await self._leases.update_one(same_lapse, {"$set": {"repaired_entries": entries}})

    async def remove(self, number: int) -> None:
        await self._leases.delete_one({"_id": number})

    async def remove_unless_renewed(self, lease: Lease) -> None:
        await self._leases.delete_one({"_id": lease.number, "renewed_at": lease.renewed_at})
