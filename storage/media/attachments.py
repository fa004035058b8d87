"""`attachments`; `media_usage`, the bytes that each person owns; and `erased_uploads`, which no retry brings back."""

from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec
from pymongo.errors import PyMongoError

from storage.commands import aggregate, find_newest, find_one
from storage.leases import Leases
from storage.media.records import AttachmentRow, Recipe, Rendition, StoredFile
from storage.mongo import Document, Mongo, Transaction, to_document, update_and_read
from storage.rows import RowStore


def _named(media_ids: Collection[str]) -> Document:
    return {"_id": {"$in": list(media_ids)}}


class AttachmentStore(RowStore[AttachmentRow]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.attachments, AttachmentRow)
        self._erased = mongo.db.erased_uploads
        self._usage = mongo.db.media_usage
        # `review_at` is also an unattached upload's expiry, which a lease must not put off.
        self.to_review = Leases(
            self._rows, AttachmentRow, {"review_at": {"$type": "date"}}, "review_at", "leased_until"
        )

    async def erase_within(self, transaction: Transaction, media_id: str, remembered_until: datetime) -> None:
        await self.remove_within(transaction, media_id)
        erased = {"$set": {"expires_at": remembered_until}}
        await self._erased.update_one({"_id": media_id}, erased, upsert=True, session=transaction)

    async def was_erased_within(self, transaction: Transaction, media_id: str) -> bool:
        return await self._erased.find_one({"_id": media_id}, session=transaction) is not None

    async def copying_within(self, transaction: Transaction, media_id: str) -> AttachmentRow | None:
        """Reads it by a write, so that the transaction conflicts with its removal and with a new rendition."""
        row = await self._rows.find_one_and_update({"_id": media_id}, {"$inc": {"copies": 1}}, session=transaction)
        return None if row is None else msgspec.convert(row, AttachmentRow)

    async def duplicate_of(self, owner_id: str, sha256: str, recipe: Recipe) -> AttachmentRow | None:
        query = {"owner_id": owner_id, "sha256": sha256, "status": "completed", "recipe": to_document(recipe)}
        return await find_one(self._rows, query, AttachmentRow, hint="of_content")

    async def owned_by(self, owner_id: str, before: tuple[datetime, str] | None, limit: int) -> list[AttachmentRow]:
        owned = {"owner_id": owner_id}
        return await find_newest(self._rows, owned, AttachmentRow, before, hint="of_owner", limit=limit)

    async def uses_folder(self, folder: str) -> bool:
        return await self._rows.find_one({"folder": folder, "status": {"$ne": "failed"}}, {"_id": 1}) is not None

    async def may_use_folder(self, folder: str) -> bool:
        """True also while MongoDB cannot say, so that an election does not cost an hour of encoding."""
        try:
            return await self.uses_folder(folder)
        except PyMongoError:
            return True

    async def add_rendition_within(
        self, transaction: Transaction, folder: str, rendition: Rendition, files: Sequence[StoredFile]
    ) -> None:
        """To every copy that lacks it."""
        added = {"renditions": to_document(rendition), "files": {"$each": [to_document(file) for file in files]}}
        lacking = {"folder": folder, "renditions.name": {"$ne": rendition.name}}
        await self._rows.update_many(lacking, {"$push": added}, session=transaction)

    async def review(self, media_ids: Collection[str], at: datetime, transaction: Transaction | None = None) -> None:
        if media_ids:
            await self._rows.update_many(_named(media_ids), {"$set": {"review_at": at}}, session=transaction)

    async def keep(self, row: AttachmentRow, next_review_at: datetime | None = None) -> None:
        """Unless it has been put up for review again since it was read."""
        unchanged = {"_id": row.id, "review_at": row.review_at}
        await self._rows.update_one(unchanged, {"$set": {"review_at": next_review_at}})

    async def detach(self, claim: str, media_ids: Collection[str]) -> None:
        await self._rows.update_many({**_named(media_ids), "claim": claim}, {"$set": {"scope": None}})

    async def review_claimed(self, claim: str, at: datetime, media_ids: Collection[str]) -> None:
        await self._rows.update_many({**_named(media_ids), "claim": claim}, {"$set": {"review_at": at}})

    async def used_by(self, owner_id: str) -> int:
        usage = await self._usage.find_one({"_id": owner_id})
        return int(usage["bytes"]) if usage else 0

    async def charge_within(self, transaction: Transaction, owner_id: str, step: int) -> int:
        """Gives the bytes in use afterwards."""
        usage = await update_and_read(
            self._usage, {"_id": owner_id}, {"$inc": {"bytes": step}}, upsert=True, session=transaction
        )
        return int(usage["bytes"]) if usage else step

    async def bytes_of_all(self) -> int:
        totals = await aggregate(self._usage, [{"$group": {"_id": None, "bytes": {"$sum": "$bytes"}}}])
        return int(totals[0]["bytes"]) if totals else 0
