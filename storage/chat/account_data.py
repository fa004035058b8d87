"""A person's own rows in this package's collections."""

from storage.own_rows import OwnRows, fields

DRAFTS = OwnRows("chat_members", "user_id", fields("chat_id draft"), {"draft": {"$gt": ""}})


def invites_to(chat_ids: list[str]) -> OwnRows:
    """They are indexed by chat, not by creator."""
    exported = fields("chat_id created_at expires_at", invite_id="$_id")
    return OwnRows("chat_invites", "creator_id", exported, {"chat_id": {"$in": chat_ids}})
