"""A person's own rows in this package's collections."""

from storage.own_rows import KEY_PREFIX, OwnRows

PROFILE = OwnRows("profiles", "_id")
SIGN_IN_ROWS = OwnRows("logins", "user_id"), OwnRows("codes", "user_id")
IDEMPOTENCY_KEYS = OwnRows("idempotency_keys", KEY_PREFIX)
