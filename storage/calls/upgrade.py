"""Format 7 kept a second lease for each node, in `call_nodes`."""

from storage.calls.calls import CallStore
from storage.mongo import LONG_AGO, Mongo
from storage.node_leases import NodeLeaseStore


async def upgrade(mongo: Mongo) -> None:
    """Its nodes have stopped. One that left a live call is given a lapsed lease, through which the call is found."""
    for node in await CallStore(mongo).nodes():
        number = await NodeLeaseStore(mongo).next_number()
        await mongo.db.log_writers.insert_one({"_id": number, "node": node, "lease_until": LONG_AGO})
    await mongo.db.call_nodes.drop()
