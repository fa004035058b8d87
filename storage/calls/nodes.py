"""`call_nodes`: a lease for each process, so that others can tell when its sockets are gone."""

from storage.commands import find_ids
from storage.mongo import Mongo, from_now


class NodeStore:
    def __init__(self, mongo: Mongo) -> None:
        self._nodes = mongo.db.call_nodes

    async def renew(self, node: str, seconds: float) -> None:
        await self._nodes.update_one({"_id": node}, [{"$set": {"expires_at": from_now(seconds)}}], upsert=True)

    async def alive(self) -> set[str]:
        return set(await find_ids(self._nodes, {"$expr": {"$gt": ["$expires_at", "$$NOW"]}}))
