"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.schema import EXPIRING, NEWEST_FIRST, Migration

_BASELINE = {
    "attachments": [
        IndexModel([("owner_id", 1), *NEWEST_FIRST], name="of_owner"),
        IndexModel([("owner_id", 1), ("sha256", 1)], name="of_content"),
        IndexModel("folder"),
        IndexModel("review_at", partialFilterExpression={"review_at": {"$type": "date"}}, name="due"),
    ],
    "erased_uploads": [EXPIRING],
    "media_usage": [],
}

MIGRATIONS = [Migration(7, _BASELINE)]
