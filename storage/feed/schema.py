"""The collections of this package, and how they have changed."""

from storage.feed.entries import RECIPIENT
from storage.schema import EXPIRING, Migration

MIGRATIONS = [Migration(7, {"feed_entries": [EXPIRING]}, shard_keys={"feed_entries": RECIPIENT})]
