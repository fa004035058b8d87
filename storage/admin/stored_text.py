"""For format 9: the rows whose text may be read otherwise than before, and what is derived from it.

Each write holds only if the text is unchanged, since a second process may have finished and begun to serve.
"""

import contextlib
from collections.abc import AsyncIterator, Sequence
from typing import cast

from pymongo import UpdateOne
from pymongo.errors import DuplicateKeyError

from storage.chat.records import EditEntry, MessageEntry
from storage.chat.search import MessageTerms
from storage.commands import find_named, in_pages, update_rows
from storage.identity.accounts import Account, Profile
from storage.mongo import Collection, Document, Mongo, Transaction
from storage.posts.comments import CommentRow
from storage.posts.posts import PostRow
from storage.posts.topics import LocationRow
from storage.text_spans import TextSpan

_Spans = Sequence[list[TextSpan]]

# Plain ASCII with no sign in it has the terms that it had, and no entities.
_AFFECTED = {"$regex": r"[^\x01-\x7f]|[#@]|://|[wW]{3}\."}
_WITH_TEXT = cast("type[MessageEntry | EditEntry]", MessageEntry | EditEntry)


async def _set_spans(collection: Collection, unchanged: list[Document], spans: _Spans, field: str = "spans") -> None:
    changes = [(row, {"$set": {field: own}}) for row, own in zip(unchanged, spans, strict=True) if own]
    await update_rows(collection, changes)


class StoredText:
    def __init__(self, mongo: Mongo) -> None:
        self._db = mongo.db

    def accounts_without_key(self) -> AsyncIterator[list[Account]]:
        return in_pages(self._db.users, {"username_key": None, "deleted_at": None}, Account)

    async def respell_email(self, account: Account, email: str) -> None:
        """Unless another account has that spelling. Each then keeps its own."""
        with contextlib.suppress(DuplicateKeyError):
            await self._db.users.update_one({"_id": account.id, "email": account.email}, {"$set": {"email": email}})

    def profiles(self) -> AsyncIterator[list[Profile]]:
        query = {"$or": [*({name: _AFFECTED} for name in ("username", "display_name", "bio")), {"name_terms": []}]}
        return in_pages(self._db.profiles, query, Profile)

    async def set_bio_spans(self, profiles: Sequence[Profile], spans: _Spans) -> None:
        await _set_spans(self._db.profiles, [{"_id": row.id, "bio": row.bio} for row in profiles], spans, "bio_spans")

    def messages_and_edits(self) -> AsyncIterator[list[MessageEntry | EditEntry]]:
        query = {"kind": {"$in": ["message", "edit"]}, "$or": [{"text": _AFFECTED}, {"attachments": {"$exists": True}}]}
        return in_pages(self._db.messages, query, _WITH_TEXT)

    async def set_entry_spans(self, entries: Sequence[MessageEntry | EditEntry], spans: _Spans) -> None:
        unchanged: list[Document] = [{"_id": row.id, "chat_id": row.chat_id, "text": row.text} for row in entries]
        await _set_spans(self._db.messages, unchanged, spans)

    async def set_terms(self, rows: Sequence[MessageTerms]) -> None:
        """Most are as they were, and reading costs far less than writing."""
        stored = await find_named(self._db.message_terms, [row.id for row in rows], MessageTerms)
        changes = [
            ({"_id": row.id, "chat_id": row.chat_id, "version": {"$lte": row.version}}, {"$set": {"terms": row.terms}})
            for row in rows
            if row.id in stored and set(stored[row.id].terms) != set(row.terms)
        ]
        await update_rows(self._db.message_terms, changes)

    async def post_ids(self) -> AsyncIterator[list[str]]:
        async for rows in in_pages(self._db.posts, {"caption": _AFFECTED}, Document, projection=("_id",)):
            yield [row["_id"] for row in rows]

    async def set_posts_within(self, transaction: Transaction, posts: Sequence[PostRow]) -> None:
        derived = "spans", "topics", "spellings"
        if writes := [UpdateOne({"_id": row.id}, {"$set": {n: getattr(row, n) for n in derived}}) for row in posts]:
            await self._db.posts.bulk_write(writes, session=transaction)

    def comments(self) -> AsyncIterator[list[CommentRow]]:
        return in_pages(self._db.comments, {"text": _AFFECTED}, CommentRow)

    async def set_comment_spans(self, comments: Sequence[CommentRow], spans: _Spans) -> None:
        await _set_spans(self._db.comments, [{"_id": row.id, "text": row.text} for row in comments], spans)

    def locations(self) -> AsyncIterator[list[LocationRow]]:
        return in_pages(self._db.locations, {"$or": [{"name": _AFFECTED}, {"address": _AFFECTED}]}, LocationRow)

    async def set_locations(self, stored: Sequence[LocationRow], as_new: Sequence[LocationRow]) -> None:
        changes = [
            (
                {"_id": row.id},
                {"$set": {"name_terms": new.name_terms} | ({"alias": new.id} if new.id != row.id else {})},
            )
            for row, new in zip(stored, as_new, strict=True)
        ]
        await update_rows(self._db.locations, changes)
