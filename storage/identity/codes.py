"""`codes`: the one live code for each person and purpose. The code itself is derived from `nonce`, and not stored."""

from datetime import datetime
from typing import Literal

import msgspec
from pymongo import ReturnDocument

from storage.commands import find_one
from storage.mongo import Mongo, Transaction, to_document

Channel = Literal["email", "phone"]
Purpose = Literal["verification", "password_reset"]


class CodeRow(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    user_id: str
    purpose: Purpose
    channel: Channel
    address: str
    nonce: str
    generation: int  # of the account's logins: a new password ends the code too
    expires_at: datetime
    attempts: int = 0


class CodeStore:
    def __init__(self, mongo: Mongo) -> None:
        self._codes = mongo.db.codes

    async def put_within(self, transaction: Transaction, row: CodeRow) -> None:
        await self._codes.replace_one({"_id": row.id}, to_document(row), upsert=True, session=transaction)

    async def get(self, code_id: str) -> CodeRow | None:
        return await find_one(self._codes, {"_id": code_id}, CodeRow)

    async def attempt(self, code_id: str, now: datetime, most: int) -> CodeRow | None:
        """Counts the attempt first, so that parallel guesses count too."""
        usable = {"_id": code_id, "expires_at": {"$gt": now}, "attempts": {"$lt": most}}
        row = await self._codes.find_one_and_update(
            usable, {"$inc": {"attempts": 1}}, return_document=ReturnDocument.AFTER
        )
        return None if row is None else msgspec.convert(row, CodeRow)

    async def use_up(self, row: CodeRow) -> bool:
        return (await self._codes.delete_one({"_id": row.id, "nonce": row.nonce})).deleted_count == 1
