"""Makes a write depend on the login that asked for it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from storage.mongo import Mongo, Transaction

T = TypeVar("T")


async def while_signed_in(mongo: Mongo, login_id: str, writes: Callable[[Transaction], Awaitable[T]]) -> T | None:
    """None if it has ended. It is written to, so that a sign-out, ban or erasure comes wholly before or after."""

    async def attempt(transaction: Transaction) -> T | None:
        held = await mongo.db.logins.update_one({"_id": login_id}, {"$inc": {"holds": 1}}, session=transaction)
        return await writes(transaction) if held.matched_count else None

    return await mongo.transact(attempt)
