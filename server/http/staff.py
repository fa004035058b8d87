"""Who may call the operations of admins and moderators: the admin key, or an account with the role."""

import hmac
from dataclasses import dataclass

from domain.core.context import Session
from domain.core.errors import ApiError
from domain.core.operations import WhoMayCall
from domain.core.settings import Settings
from domain.identity.sessions import TOKEN_PREFIX, Sessions
from storage.identity.accounts import AccountStore


@dataclass
class Staff:
    _accounts: AccountStore
    _sessions: Sessions
    _settings: Settings

    def require_admin_key(self, token: str) -> None:
        if not self._is_admin_key(token):
            raise self._refusal()

    async def authenticate(self, token: str, access: WhoMayCall) -> Session | None:
        """None for the admin key. A role is read afresh, so that taking it away holds at once."""
        if self._is_admin_key(token):
            return None
        if not token.startswith(TOKEN_PREFIX):
            raise self._refusal()
        session = await self._sessions.authenticate(token)
        account = await self._accounts.find("_id", session.user_id)
        if account and account.role in ("admin", access):
            return session
        raise ApiError("forbidden", "This is for moderators.") if access == "moderator" else self._refusal()

    def _is_admin_key(self, token: str) -> bool:
        key = self._settings.admin_key
        return key is not None and hmac.compare_digest(token.encode(errors="replace"), key.encode())

    def _refusal(self) -> ApiError:
        if self._settings.admin_key is None:
            return ApiError("forbidden", "The admin API is off, because HUBBUB_ADMIN_KEY is not set.")
        return ApiError("unauthenticated", "This needs the admin key as its bearer token.")
