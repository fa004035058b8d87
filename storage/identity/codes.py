"""`codes`: the one live code for each person and purpose. The code itself is derived from `nonce`, and not stored."""

from datetime import datetime
from typing import Literal

import msgspec

from storage.mongo import Mongo, update_and_read
from storage.rows import RowStore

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


class CodeStore(RowStore[CodeRow]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.codes, CodeRow)

    async def attempt(self, code_id: str, now: datetime, most: int) -> CodeRow | None:
        """Counts the attempt first, so that parallel guesses count too."""
        usable = {"_id": code_id, "expires_at": {"$gt": now}, "attempts": {"$lt": most}}
        row = await update_and_read(self._rows, usable, {"$inc": {"attempts": 1}})
        return None if row is None else msgspec.convert(row, CodeRow)

    async def use_up(self, row: CodeRow) -> bool:
        return (await self._rows.delete_one({"_id": row.id, "nonce": row.nonce})).deleted_count == 1
