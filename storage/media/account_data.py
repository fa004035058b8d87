"""A person's own rows in this package's collections."""

from storage.own_rows import OwnRows

USAGE = OwnRows("media_usage", "_id")
