"""Both sides of ties at one moment."""

from storage.graph.ties import Tie, TieStore, tie_id
from storage.mongo import Mongo, Transaction
from storage.upkeep.snapshots import Keys, snapshot


class TieAudit:
    def __init__(self, mongo: Mongo) -> None:
        self._mongo = mongo
        self._ties = TieStore(mongo)
        self.ids = Keys(mongo, "ties")

    async def sides(self, ids: list[str]) -> list[tuple[Tie, Tie | None]]:
        async with snapshot(self._mongo) as now:
            ties = await now.named("ties", ids, Tie)
            others = await now.named("ties", [tie_id(tie.other_id, tie.user_id) for tie in ties], Tie)
        opposite = {(other.other_id, other.user_id): other for other in others}
        return [(tie, opposite.get((tie.user_id, tie.other_id))) for tie in ties]

    async def replace(self, seen: Tie, tie: Tie) -> None:
        """Both sides, unless the pair has changed since, which writes both anyway."""

        async def writes(transaction: Transaction) -> None:
            if await self._ties.get(seen.user_id, seen.other_id, transaction) == seen:
                await self._ties.put_within(transaction, tie)

        await self._mongo.transact(writes)
