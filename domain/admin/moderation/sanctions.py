"""Suspending and banning accounts."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.operations import operation
from domain.identity.accounts import end_all_logins, load_account
from domain.identity.sessions import Sessions
from domain.identity.users import UserRef
from storage.identity.accounts import Account, AccountStore

Standing = Literal["active", "suspended", "banned"]
_LONGEST_SUSPENSION = timedelta(days=36_500)


class SetStanding(UserRef):
    standing: Standing
    until: Annotated[datetime, Meta(tz=True)] | None = None  # of a suspension
    note: str | None = None


class UserStanding(msgspec.Struct):
    user_id: str
    standing: Standing
    until: datetime | None


def _standing_of(account: Account) -> UserStanding:
    until = account.suspension_end(clock.now())
    return UserStanding(account.id, "banned" if account.banned else "suspended" if until else "active", until)


async def require_rank_over(accounts: AccountStore, ctx: RequestContext, user_id: str) -> None:
    subject = await accounts.find("_id", user_id)
    if subject and subject.role and ctx.viewer and (await load_account(accounts, ctx.user_id)).role != "admin":
        raise ApiError("forbidden", "Only an admin may act on a moderator or an admin.")


@dataclass
class Sanctions:
    _accounts: AccountStore
    _sessions: Sessions

    @operation("moderation.standing.get", "GET /moderation/users/{user_id}/standing", access="moderator")
    async def get_standing(self, ctx: RequestContext, request: UserRef) -> UserStanding:
        """See whether an account is suspended or banned."""
        return _standing_of(await load_account(self._accounts, request.user_id))

    @operation("moderation.standing.put", "PUT /moderation/users/{user_id}/standing", access="moderator")
    async def set_standing(self, ctx: RequestContext, request: SetStanding) -> UserStanding:
        """Suspend an account `until` a time, ban it, or lift either. Its logins end and its sockets close at once."""
        until, now = request.until, clock.now()
        is_in_range = until is None or now < until < now + _LONGEST_SUSPENSION
        if (request.standing == "suspended") != (until is not None) or not is_in_range:
            message = "A suspension needs an `until` in the next 100 years, and nothing else takes one."
            raise ApiError("invalid", message, "until")
        await require_rank_over(self._accounts, ctx, request.user_id)
        banned = request.standing == "banned"
        if request.standing == "active":
            await self._accounts.update_account(request.user_id, {"banned": False, "suspended_until": None})
        else:
            await end_all_logins(self._accounts, request.user_id, banned=banned, suspended_until=until)
            await self._sessions.recheck([request.user_id])
        return await self.get_standing(ctx, request)
