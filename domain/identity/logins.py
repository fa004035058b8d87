"""Listing and ending a person's logins."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from domain.core import clock
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.limits import LoginLimit
from domain.core.operations import Empty, Id, Request, operation
from domain.core.paging import Cursors, Page, PageRequest
from domain.core.structs import copied_from
from domain.identity.accounts import own_account
from domain.identity.password_check import PasswordCheck
from domain.identity.passwords import Passwords
from domain.identity.sessions import Sessions
from domain.identity.sign_in import NewPassword, Password
from storage.identity.accounts import AccountStore
from storage.identity.logins import LoginStore

PASSWORD_CHANGES = LoginLimit("password changes", 30, 3600)


class LogOut(Request):
    everywhere: bool = False


class LoginRef(Request):
    login_id: Id


class ChangePassword(Request):
    current_password: Password
    new_password: NewPassword


class DeviceLogin(msgspec.Struct):
    login_id: str
    device_name: str | None
    current: bool
    created_at: datetime
    last_used_at: datetime
    expires_at: datetime


class LoginPage(Page, kw_only=True):
    logins: list[DeviceLogin]


@dataclass
class Logins:
    _accounts: AccountStore
    _logins: LoginStore
    _sessions: Sessions
    _passwords: Passwords
    _password_check: PasswordCheck
    _cursors: Cursors

    @operation("auth.logout", "POST /auth/logout")
    async def log_out(self, ctx: RequestContext, request: LogOut) -> Empty:
        """End this login, or with `everywhere` all of the account's. Their sockets close."""
        if request.everywhere:
            while not await self._accounts.end_logins(await own_account(self._accounts, ctx)):
                pass  # a password change came between, and kept one login
        else:
            await self._logins.revoke(ctx.user_id, [ctx.session.login_id])
        await self._sessions.recheck([ctx.user_id])
        return Empty()

    @operation("auth.login.list", "GET /auth/logins")
    async def list_logins(self, ctx: RequestContext, request: PageRequest) -> LoginPage:
        """List the devices signed in to this account, newest first."""
        pager = self._cursors.open(f"logins {ctx.user_id}", request, str)
        account = await own_account(self._accounts, ctx)
        stored = await self._logins.of_user(ctx.user_id, account.generation, clock.now())
        rest = [login for login in stored if not pager.start or login.id < pager.start]
        logins = [
            copied_from(login, DeviceLogin, login_id=login.id, current=login.id == ctx.session.login_id)
            for login in pager.take(rest, lambda login: login.id)
        ]
        return LoginPage(logins=logins, **pager.fields())

    @operation("auth.login.revoke", "DELETE /auth/logins/{login_id}")
    async def revoke(self, ctx: RequestContext, request: LoginRef) -> Empty:
        """End one of this account's logins. Its sockets close."""
        if not await self._logins.revoke(ctx.user_id, [request.login_id]):
            raise ApiError("not_found", "This account has no such login.", "login_id")
        await self._sessions.recheck([ctx.user_id])
        return Empty()

    @operation("auth.password.change", "POST /auth/password", on_socket=False, limit=PASSWORD_CHANGES)
    async def change_password(self, ctx: RequestContext, request: ChangePassword) -> Empty:
        """Change the password, and end every login but this one."""
        account = await own_account(self._accounts, ctx)
        if account.password_hash is None:
            raise ApiError("forbidden", "This account has no password: its app signs it in.")
        refusal = ApiError("forbidden", "The current password is wrong.", "current_password")
        await self._password_check.require(ctx, account, request.current_password, refusal)
        password_hash = await self._passwords.hash(request.new_password)
        if not await self._accounts.end_logins(
            account, keep_login_id=ctx.session.login_id, password_hash=password_hash
        ):
            raise ApiError("conflict", "The account's logins changed meanwhile. Try again.")
        await self._sessions.recheck([ctx.user_id])
        return Empty()
