"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.calls.upgrade import upgrade
from storage.schema import EXPIRING, Migration

_LATEST_FIRST = ("started_at", -1), ("_id", -1)
_BASELINE = {
    "calls": [
        IndexModel("live.chat_id", unique=True, sparse=True),
        IndexModel("live.joined_ids", unique=True, sparse=True),
        IndexModel("live.user_ids", sparse=True),
        IndexModel("live.nodes", sparse=True),
        IndexModel("due_at", sparse=True),
        IndexModel([("user_ids", 1), *_LATEST_FIRST], name="of_user"),
        IndexModel([("chat_id", 1), *_LATEST_FIRST], name="of_chat"),
    ],
    "call_nodes": [EXPIRING],
}

MIGRATIONS = [Migration(7, _BASELINE), Migration(8, upgrade=upgrade)]
