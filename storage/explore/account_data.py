"""A person's own rows in this package's collections."""

from storage.own_rows import OwnRows

ENGAGEMENTS = OwnRows("engagements", "user_id")
