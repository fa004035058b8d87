"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.notifications.notifications import UNREAD_INDEX, UNREAD_MISSED_CALLS
from storage.notifications.upgrade import upgrade
from storage.schema import EXPIRING, NEWEST_FIRST, Migration, present

_MISSED_CALLS = IndexModel(
    [("chat_id", 1), ("user_id", 1)], partialFilterExpression=UNREAD_MISSED_CALLS, name="missed_calls"
)
# Counting reads nothing else.
_UNREAD = IndexModel(
    [("user_id", 1), *NEWEST_FIRST, ("expires_at", 1), ("notification_type", 1), ("seq", 1)],
    partialFilterExpression={"read_at": None},
    name=UNREAD_INDEX,
)
_BASELINE = {
    # `_id` is a digest of the person and the dedupe key.
    "notifications": [
        IndexModel([("user_id", 1), *NEWEST_FIRST], name="listed"),
        IndexModel([("user_id", 1), ("read_at", 1), *NEWEST_FIRST], name="unread"),
        IndexModel("route_at", sparse=True),
        IndexModel("post_id", sparse=True),
        EXPIRING,
    ],
    "chat_alerts": [IndexModel("run_at")],
    "user_devices": [
        IndexModel([("user_id", 1), ("last_seen_at", -1)]),
        IndexModel("tokens.key", unique=True, partialFilterExpression=present("tokens.key")),
    ],
    "pushes": [
        IndexModel([("lane", 1), ("run_at", 1)], partialFilterExpression=present("run_at")),
        IndexModel("user_id"),
        EXPIRING,
    ],
    "notification_preferences": [],
}

MIGRATIONS = [
    Migration(7, _BASELINE, shard_keys={"notifications": "user_id"}),
    Migration(
        8,
        {"notifications": [_MISSED_CALLS, _UNREAD], "withdrawals": [EXPIRING]},
        upgrade,
        shard_keys={"chat_alerts": "_id", "pushes": "_id"},
        dropped_indexes={"notifications": ["unread"]},
    ),
    Migration(
        10,
        {
            "notifications": [IndexModel("broadcast_id", sparse=True)],
            "broadcasts": [IndexModel("user_ids", sparse=True), EXPIRING],
        },
    ),
]
