"""`withdrawals`: which actor was taken out of a notification, for as long as their repeat must not alert again."""

from datetime import datetime

import msgspec

from storage.mongo import Mongo
from storage.rows import RowStore


class Withdrawal(msgspec.Struct, gc=False):
    id: str = msgspec.field(name="_id")  # a digest of the notification and the actor, so it names nobody
    version: int  # the notification's
    comes_back_unread: bool
    expires_at: datetime
    was_acked: bool = False


class WithdrawalStore(RowStore[Withdrawal]):
    def __init__(self, mongo: Mongo) -> None:
        super().__init__(mongo.db.withdrawals, Withdrawal)
