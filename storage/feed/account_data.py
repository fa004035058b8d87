"""A person's own rows in this package's collections."""

from storage.own_rows import KEY_PREFIX, OwnRows

FEED_ENTRIES = OwnRows("feed_entries", KEY_PREFIX)
