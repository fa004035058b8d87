from datetime import UTC, datetime, timedelta

from storage.feed.entries import entry_document
from storage.mongo import new_id, to_document
from storage.posts.posts import PostRow, time_key

NOW = datetime.now(UTC).replace(microsecond=0)


def store_posts(db, reader, author, ages_and_likes):
    """Older than the API can make them."""
    posts = []
    for hours, likes in ages_and_likes:
        id, at = new_id(), NOW - timedelta(hours=hours)
        posts.append(
            PostRow(
                id=id,
                key=time_key(at, id),
                author_id=author.id,
                created_at=at,
                audience="followers",
                caption="old",
                like_count=likes,
            )
        )
    db.posts.insert_many(map(to_document, posts))
    db.feed_entries.insert_many(entry_document(reader.id, author.id, post.key) for post in posts)
    return [post.id for post in posts]
