"""`message_terms`: the search index, one row for each message."""

import heapq
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import partial

import msgspec
from pymongo import UpdateOne

from storage.chat.records import IS_MEMBER
from storage.commands import find_all, find_documents, find_ids, insert_unless_present
from storage.mongo import BY_ID, Document, Mongo, Prefixes, has_prefixes

_PAGES_PER_SAMPLE = 10
_MAX_SAMPLES = 6


class MessageTerms(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")  # the message's
    chat_id: str
    created_at: datetime
    terms: list[str] = []
    version: int = 0  # the seq of the edit or deletion that it reflects


def newest_hits(hits: Iterable[MessageTerms], limit: int) -> list[MessageTerms]:
    return heapq.nlargest(limit, hits, key=lambda hit: (hit.created_at, hit.id))


class SearchStore:
    def __init__(self, mongo: Mongo) -> None:
        self._terms = mongo.db.message_terms
        self._members = mongo.db.chat_members
        self._chats = mongo.db.chats

    async def last_activity(self, user_id: str) -> dict[str, datetime]:
        """Of each chat that the person is in, as far as that is projected."""
        rows = await find_documents(
            self._members, {"user_id": user_id, **IS_MEMBER}, projection={"_id": 0, "chat_id": 1}
        )
        query = {"_id": {"$in": [row["chat_id"] for row in rows]}}
        heads = await find_documents(self._chats, query, projection=("last_activity_at",))
        return {head["_id"]: head["last_activity_at"] for head in heads}

    async def add(self, rows: Sequence[MessageTerms], *, contended: bool) -> None:
        """`contended`: another node may have added some. A refused duplicate costs far more than looking."""
        if contended:
            query = {"_id": {"$in": [row.id for row in rows]}, "chat_id": {"$in": list({row.chat_id for row in rows})}}
            present = set(await find_ids(self._terms, query, hint=BY_ID))
            rows = [row for row in rows if row.id not in present]
        documents = msgspec.to_builtins(rows, builtin_types=(datetime,))
        await insert_unless_present(self._terms, documents)

    async def replace(self, rows: Sequence[MessageTerms]) -> None:
        """For messages that `add` has seen. A deleted one keeps a row with no terms, which stops a late `add`."""
        writes = [
            UpdateOne(
                {"_id": row.id, "chat_id": row.chat_id, "version": {"$lt": row.version}},
                {"$set": {"terms": row.terms, "version": row.version}},
            )
            for row in rows
        ]
        if writes:
            await self._terms.bulk_write(writes, ordered=False)

    async def find(
        self,
        chat_ids: Collection[str],
        prefixes: Prefixes,
        since: datetime | None,
        before: tuple[datetime, str],
        limit: int,
    ) -> list[MessageTerms]:
        """Newest first.

        The index is in order of time only for one word in one chat, and sorting every hit of a common word would cost
        as much as the history is long. So it takes a sample, and while that overflows, looks only at what is at least
        as new as the sample's own best page.
        """
        query: Document = {
            "chat_id": {"$in": list(chat_ids)},
            **has_prefixes("terms", prefixes),
            "created_at": {"$lte": before[0], **({"$gte": since} if since else {})},
            "$nor": [{"created_at": before[0], "_id": {"$gte": before[1]}}],
        }
        read = partial(find_all, self._terms, query, MessageTerms, hint="terms", projection=("chat_id", "created_at"))
        whole_range = query["created_at"]
        for attempt in range(_MAX_SAMPLES):
            sample = await read(limit=limit * _PAGES_PER_SAMPLE)
            newest = newest_hits(sample, limit)
            if attempt and len(sample) < limit:  # a hit has just gone, and a short page would say that there is no more
                break
            if len(sample) < limit * _PAGES_PER_SAMPLE:
                return newest
            query["created_at"] = whole_range | {"$gte": newest[-1].created_at}
        query["created_at"] = whole_range
        return await read(sort=[("created_at", -1), ("_id", -1)], limit=limit)
