"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.schema import NEWEST_FIRST, Migration

_BASELINE = {
    "stories": [
        IndexModel([("author_id", 1), ("expires_at", -1)], name="live"),
        IndexModel([("author_id", 1), *NEWEST_FIRST], partialFilterExpression={"archived": True}, name="archive"),
        IndexModel("erase_at", expireAfterSeconds=0, sparse=True),
    ],
    "story_views": [
        IndexModel([("story_id", 1), ("first_viewed_at", -1), ("viewer_id", -1)], name="of_story"),
        IndexModel([("viewer_id", 1), ("live_until", -1), ("story_id", 1)], name="seen"),
    ],
    "highlights": [IndexModel([("owner_id", 1), *NEWEST_FIRST])],
}

MIGRATIONS = [Migration(7, _BASELINE)]
