"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.explore.engagements import DISMISSED
from storage.schema import Migration, present

_COVERING = [("user_id", 1), ("post_id", -1), ("signals", 1), ("at", 1), ("reacted_at", 1)]
_BASELINE = {
    "engagements": [
        IndexModel([("user_id", 1), ("at", -1), ("post_id", 1), ("signals", 1), ("reacted_at", 1)], name="of_user"),
        IndexModel("at", name="by_time"),
        IndexModel([("at", -1)], partialFilterExpression=present("reacted_at"), name="reactions"),
    ],
    "post_vectors": [],
}

MIGRATIONS = [
    Migration(7, _BASELINE),
    Migration(8, {"engagements": [IndexModel(_COVERING, partialFilterExpression=DISMISSED, name="dismissed")]}),
]
