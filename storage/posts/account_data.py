"""A person's own rows in this package's collections."""

from storage.own_rows import OwnRows, fields

GROUP_POSTS = OwnRows(
    "posts",
    "author_id",
    fields("group_id created_at caption kind custom repost_of_id", post_id="$_id", attachment_ids="$media.id"),
    {"group_id": {"$gt": ""}, "deleted_at": None},
)
