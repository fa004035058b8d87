"""Makes a write depend on the login that asked for it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from storage.mongo import Mongo, Transaction

T = TypeVar("T")


async def while_signed_in(
    mongo: Mongo, user_id: str, login_id: str, writes: Callable[[Transaction], Awaitable[T]]
) -> T | None:
    """None if it has ended. It is written to, so that a sign-out, ban or erasure comes wholly before or after.

    The back end acts with no login, and the account then stands for one.
    """
    rows, alive = (
        (mongo.db.logins, {"_id": login_id}) if login_id else (mongo.db.users, {"_id": user_id, "deleted_at": None})
    )

    async def attempt(transaction: Transaction) -> T | None:
        held = await rows.update_one(alive, {"$inc": {"holds": 1}}, session=transaction)
        return await writes(transaction) if held.matched_count else None

    return await mongo.transact(attempt)
