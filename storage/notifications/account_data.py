"""A person's own rows in this package's collections."""

from storage.own_rows import OwnRows

NOTIFICATIONS = OwnRows("notifications", "user_id")
PUSHES = OwnRows("pushes", "user_id")
PREFERENCES = OwnRows("notification_preferences", "_id")
