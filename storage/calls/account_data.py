"""A person's own rows in this package's collections."""

from storage.own_rows import OwnRows, fields

CALLS = OwnRows("calls", "user_ids", fields("chat_id call_type started_at", call_id="$_id"))
