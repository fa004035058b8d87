"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.filter_keys import HAS_FILTER_KEYS
from storage.posts.upgrade import upgrade
from storage.schema import EXPIRING, NEWEST_FIRST, Migration, not_empty

_OF_COMMENTER = IndexModel([("post_id", 1), ("author_id", 1), ("key", -1)], name="of_commenter")
_BASELINE = {
    "posts": [
        IndexModel([("author_id", 1), ("key", -1)], name="of_author"),
        IndexModel([("author_id", 1), ("key", -1)], partialFilterExpression={"pulled": True}, name="pulled"),
        IndexModel([("group_id", 1), ("key", -1)], partialFilterExpression=not_empty("group_id"), name="of_group"),
        IndexModel([("topics", 1), ("key", -1)], partialFilterExpression=not_empty("topics"), name="of_topic"),
        IndexModel([("key", -1)], partialFilterExpression={"discoverable": True}, name="public"),
        IndexModel(
            [("created_at", -1), ("like_count", -1)],
            partialFilterExpression={"discoverable": True, "like_count": {"$gt": 10}},
            name="trending",
        ),
        IndexModel("filed_at", sparse=True),
    ],
    "erased_posts": [IndexModel("at", expireAfterSeconds=86400)],
    "comments": [
        IndexModel([("post_id", 1), ("parent_id", 1), ("key", -1)], name="threaded"),
        IndexModel([("post_id", 1), ("key", -1)], name="flat"),
        IndexModel([("author_id", 1), ("key", -1)], name="of_author"),
    ],
    "responses": [
        IndexModel([("post_id", 1), ("target_id", 1), ("kind", 1), *NEWEST_FIRST], name="of_target"),
        IndexModel([("user_id", 1), ("kind", 1), *NEWEST_FIRST], name="of_user"),
    ],
    "locations": [IndexModel("name_terms")],
    "plays": [EXPIRING],
    "topic_counts": [],
}

_FORMAT_10 = [
    IndexModel([("filter_keys", 1), ("key", -1)], partialFilterExpression=HAS_FILTER_KEYS, name="filtered"),
    IndexModel(
        [("author_id", 1), ("filter_keys", 1), ("key", -1)],
        partialFilterExpression=HAS_FILTER_KEYS,
        name="filtered_of_author",
    ),
    IndexModel("repost_of_id", sparse=True),
]

MIGRATIONS = [
    Migration(7, _BASELINE),
    Migration(8, {"comments": [_OF_COMMENTER]}, upgrade),
    Migration(9, {"locations": [IndexModel("alias", sparse=True)]}),
    Migration(10, {"posts": _FORMAT_10}),
]
