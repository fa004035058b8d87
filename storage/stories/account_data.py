"""A person's own rows in this package's collections."""

from storage.own_rows import OwnRows, fields

HIGHLIGHTS = OwnRows("highlights", "owner_id")
HIGHLIGHTED_STORIES = OwnRows(
    "stories",
    "author_id",
    fields("created_at media_id stickers highlight_ids", story_id="$_id"),
    {"highlight_ids.0": {"$exists": True}, "state": {"$ne": "deleted"}},
)
VIEWS = OwnRows("story_views", "viewer_id", fields("story_id view_count first_viewed_at last_viewed_at"))
VOTES = OwnRows(
    "story_views", "viewer_id", fields("story_id", option_by_sticker="$votes"), {"votes": {"$exists": True}}
)
