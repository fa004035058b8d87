"""What the checks of relationships read, and how they mend."""

from storage.counter_audit import Counted, among
from storage.graph.relationships import COUNTERS, Relationship, RelationshipStore, relationship_id
from storage.identity.audit import profile_counters
from storage.mongo import Mongo, Transaction
from storage.schema import present
from storage.snapshot_reads import Keys, Snapshot, snapshot


async def count_relationships(now: Snapshot, user_ids: list[str]) -> list[Counted]:
    counts = {
        counter: await now.tally("ties", among("user_id", user_ids) | present(field), "user_id")
        for field, counter in COUNTERS.items()
    }
    return await profile_counters(now, user_ids, counts)


class RelationshipAudit:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._relationships = RelationshipStore(mongo)
        self.ids = Keys(mongo, "ties")

    async def sides(self, ids: list[str]) -> list[tuple[Relationship, Relationship | None]]:
        async with snapshot(self._mongo) as now:
            sides = await now.named("ties", ids, Relationship)
            other_ids = [relationship_id(side.other_id, side.user_id) for side in sides]
            others = await now.named("ties", other_ids, Relationship)
        opposite = {(other.other_id, other.user_id): other for other in others}
        return [(side, opposite.get((side.user_id, side.other_id))) for side in sides]

    async def replace(self, seen: Relationship, relationship: Relationship) -> None:
        """Both sides, unless the pair has changed since, which writes both anyway."""

        async def writes(transaction: Transaction) -> None:
            if await self._relationships.get(seen.user_id, seen.other_id, transaction) == seen:
                await self._relationships.put_within(transaction, relationship)

        await self._mongo.transact(writes)
