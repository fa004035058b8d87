"""`withdrawals`: which actor was taken out of a notification, for as long as their repeat must not alert again."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from storage.commands import find_all
from storage.mongo import Mongo, Transaction, to_document


class Withdrawal(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")  # a digest of the notification and the actor, so it names nobody
    version: int  # the notification's
    comes_back_unread: bool
    expires_at: datetime
    was_acked: bool = False


class WithdrawalStore:
    def __init__(self, mongo: Mongo) -> None:
        self._rows = mongo.db.withdrawals

    async def named_within(
        self, transaction: Transaction, ids: Collection[str], now: datetime
    ) -> dict[str, Withdrawal]:
        query = {"_id": {"$in": list(ids)}}
        found = await find_all(self._rows, query, Withdrawal, session=transaction) if ids else []
        return {row.id: row for row in found if row.expires_at > now}

    async def put_within(self, transaction: Transaction, row: Withdrawal) -> None:
        await self._rows.replace_one({"_id": row.id}, to_document(row), upsert=True, session=transaction)
