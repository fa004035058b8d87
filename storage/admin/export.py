"""One person's rows, for their export, from collections that no operation lists in full."""

from collections.abc import AsyncIterator, Collection

from storage.commands import in_pages
from storage.graph.affinities import Affinity
from storage.identity.leftovers import keyed_by
from storage.mongo import Document, Mongo

Pages = AsyncIterator[list[Document]]


class Belongings:
    """Each names the fields that it gives, so that nothing of other people's comes along."""

    def __init__(self, mongo: Mongo) -> None:
        self._db = mongo.db

    def group_posts(self, user_id: str) -> Pages:
        query = {"author_id": user_id, "group_id": {"$gt": ""}, "deleted_at": None}
        return self._rows("posts", query, "group_id created_at caption", post_id="$_id", attachment_ids="$media.id")

    def highlighted_stories(self, user_id: str) -> Pages:
        query = {"author_id": user_id, "highlight_ids.0": {"$exists": True}, "state": {"$ne": "deleted"}}
        return self._rows("stories", query, "created_at media_id stickers highlight_ids", story_id="$_id")

    def story_views(self, user_id: str) -> Pages:
        return self._rows("story_views", {"viewer_id": user_id}, "story_id view_count first_viewed_at last_viewed_at")

    def votes(self, user_id: str) -> Pages:
        query = {"viewer_id": user_id, "votes": {"$exists": True}}
        return self._rows("story_views", query, "story_id", option_by_sticker="$votes")

    def reports(self, user_id: str) -> Pages:
        fields = "target_type target_id reason details created_at"
        return self._rows("reports", {"reporter_id": user_id}, fields, report_id="$_id")

    def calls(self, user_id: str) -> Pages:
        return self._rows("calls", {"user_ids": user_id}, "chat_id call_type started_at", call_id="$_id")

    def drafts(self, user_id: str) -> Pages:
        return self._rows("chat_members", {"user_id": user_id, "draft": {"$gt": ""}}, "chat_id draft")

    def invites(self, user_id: str, chat_ids: Collection[str]) -> Pages:
        query = {"chat_id": {"$in": list(chat_ids)}, "creator_id": user_id}
        return self._rows("chat_invites", query, "chat_id created_at expires_at", invite_id="$_id")

    def affinities(self, user_id: str) -> AsyncIterator[list[Affinity]]:
        return in_pages(self._db.affinities, keyed_by(user_id), Affinity)

    def _rows(self, collection: str, query: Document, fields: str, **renamed: str) -> Pages:
        projection = {"_id": 0, **dict.fromkeys(fields.split(), 1), **renamed}
        return in_pages(self._db[collection], query, Document, projection=projection)
