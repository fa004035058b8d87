"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.filter_keys import HAS_FILTER_KEYS
from storage.identity.public_names import upgrade
from storage.schema import EXPIRING, Migration, not_empty, unique_when_set

_BASELINE = {
    "users": [
        IndexModel("username", unique=True),
        unique_when_set("phone"),
        unique_when_set("email"),
        unique_when_set("external_id"),
        IndexModel("departed_as", partialFilterExpression=not_empty("departed_as")),
    ],
    "profiles": [IndexModel("name_terms"), IndexModel([("visibility", 1), ("followers_count", -1), ("_id", -1)])],
    "logins": [IndexModel("token_hash", unique=True), IndexModel([("user_id", 1), ("_id", -1)]), EXPIRING],
    "account_changes": [IndexModel("at", expireAfterSeconds=3600)],
    "codes": [EXPIRING, IndexModel("user_id")],
}

_USERNAME_KEYS = IndexModel(
    [("username_key", 1), ("namesake", 1)], unique=True, partialFilterExpression=not_empty("username_key")
)

_BY_CUSTOM = IndexModel([("filter_keys", 1), ("_id", 1)], partialFilterExpression=HAS_FILTER_KEYS, name="filtered")

MIGRATIONS = [
    Migration(7, _BASELINE),
    Migration(8, upgrade=upgrade),
    Migration(9, {"users": [_USERNAME_KEYS]}),
    Migration(10, {"profiles": [_BY_CUSTOM]}),
]
