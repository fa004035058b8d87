"""A profile's counters, which the subjects that keep them count again."""

from typing import Any

from storage.counter_audit import Counted, stored_counters
from storage.snapshot_reads import Snapshot


async def profile_counters(now: Snapshot, ids: list[str], counts: dict[str, dict[str, int]]) -> list[Counted]:
    """`counts` is by counter, then by person."""
    return [
        Counted(
            "profiles",
            row["_id"],
            stored_counters(row, *counts),
            {counter: by_user.get(row["_id"], 0) for counter, by_user in counts.items()},
        )
        for row in await now.find("profiles", {"_id": {"$in": ids}}, dict[str, Any], projection=list(counts))
    ]
