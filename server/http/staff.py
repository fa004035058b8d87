"""Who may call the operations of admins and moderators: the admin key, or an account with the role."""

import hmac

from domain.core.context import Session
from domain.core.errors import ApiError
from domain.core.operations import WhoMayCall
from domain.core.settings import Settings
from domain.identity.sessions import TOKEN_PREFIX, Sessions
from storage.identity.accounts import AccountStore


def is_admin_key(given: str, admin_key: str | None) -> bool:
    return admin_key is not None and hmac.compare_digest(given.encode(errors="replace"), admin_key.encode())


def not_the_admin_key(admin_key: str | None) -> ApiError:
    if admin_key is None:
        return ApiError("forbidden", "The admin API is off, because HUBBUB_ADMIN_KEY is not set.")
    return ApiError("unauthenticated", "This needs the admin key as its bearer token.")


class Staff:
    def __init__(self, accounts: AccountStore, sessions: Sessions, settings: Settings) -> None:
        self._accounts = accounts
        self._sessions = sessions
        self._admin_key = settings.admin_key

    async def authenticate(self, token: str, access: WhoMayCall) -> Session | None:
        """None for the admin key. A role is read afresh, so that taking it away holds at once."""
        if is_admin_key(token, self._admin_key):
            return None
        if not token.startswith(TOKEN_PREFIX):
            raise not_the_admin_key(self._admin_key)
        session = await self._sessions.authenticate(token)
        account = await self._accounts.find("_id", session.user_id)
        if account and account.role in ("admin", access):
            return session
        raise (
            ApiError("forbidden", "This is for moderators.")
            if access == "moderator"
            else not_the_admin_key(self._admin_key)
        )
