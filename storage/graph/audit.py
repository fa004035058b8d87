"""What the checks of relationships read, and how they mend."""

from storage.counter_audit import Counted, among
from storage.graph.relationships import Relationship, RelationshipStore, relationship_id
from storage.identity.audit import profile_counters
from storage.mongo import Mongo, Transaction
from storage.schema import present
from storage.snapshot_reads import Keys, Snapshot, snapshot

_COUNTERS = {"follower": "followers_count", "following": "following_count", "friend": "friends_count"}


async def count_relationships(now: Snapshot, user_ids: list[str]) -> list[Counted]:
    counts = {
        counter: await now.tally("ties", among("user_id", user_ids) | present(field), "user_id")
        for field, counter in _COUNTERS.items()
    }
    return await profile_counters(now, user_ids, counts)


class RelationshipAudit:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._relationships = RelationshipStore(mongo)
        self.ids = Keys(mongo, "ties")

    async def sides(self, ids: list[str]) -> list[tuple[Relationship, Relationship | None]]:
        async with snapshot(self._mongo) as now:
            relationships = await now.named("ties", ids, Relationship)
            others = await now.named(
                "ties",
                [relationship_id(relationship.other_id, relationship.user_id) for relationship in relationships],
                Relationship,
            )
        opposite = {(other.other_id, other.user_id): other for other in others}
        return [
            (relationship, opposite.get((relationship.user_id, relationship.other_id)))
            for relationship in relationships
        ]

    async def replace(self, seen: Relationship, relationship: Relationship) -> None:
        """Both sides, unless the pair has changed since, which writes both anyway."""

        async def writes(transaction: Transaction) -> None:
            if await self._relationships.get(seen.user_id, seen.other_id, transaction) == seen:
                await self._relationships.put_within(transaction, relationship)

        await self._mongo.transact(writes)
