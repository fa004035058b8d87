"""Who is calling over HTTP: a person, the back end, or the back end as a person."""

import contextlib
import hmac
from dataclasses import dataclass
from urllib.parse import unquote

from aiohttp import web

from domain.admin.audit_log import AuditLog
from domain.core import decoding
from domain.core.back_end import ALWAYS_OPEN, BackEnd
from domain.core.context import RequestContext
from domain.core.errors import ApiError
from domain.core.external_ids import ExternalIds
from domain.core.operations import Declaration, Id, Request
from domain.core.settings import Settings
from domain.identity.accounts import require_good_standing, require_no_takeover
from domain.identity.run_as_user import RunAsUser
from domain.identity.sessions import TOKEN_PREFIX, Sessions
from gateway.engine import ADDRESS
from server.http.headers import bearer
from storage.identity.accounts import AccountStore

ACT_AS = "Hubbub-As"
CONTEXT = web.RequestKey("context", RequestContext)
_NEED_A_LOGIN = "auth.", "device."


def may_be_called_as(operation: Declaration) -> bool:
    return operation.access in ("user", "anyone") and not operation.name.startswith(_NEED_A_LOGIN)


def new_context(request: web.Request) -> RequestContext:
    request[CONTEXT] = RequestContext(None, request[ADDRESS])
    return request[CONTEXT]


@dataclass
class Callers:
    _accounts: AccountStore
    _sessions: Sessions
    _settings: Settings
    _back_end: BackEnd
    _external_ids: ExternalIds
    _run_as: RunAsUser
    _audit_log: AuditLog

    def require_admin_key(self, token: str) -> None:
        if not self._is_admin_key(token):
            raise self._refusal()

    def is_key_alone(self, request: web.Request) -> bool:
        return (
            "Authorization" in request.headers and ACT_AS not in request.headers and self._is_admin_key(bearer(request))
        )

    async def identify(self, request: web.Request, ctx: RequestContext, operation: Declaration) -> None:
        """Sets the context's `viewer` and `caller`, or refuses."""
        is_acting = ACT_AS in request.headers
        if operation.access in ("admin", "moderator"):
            await self._identify_staff(bearer(request), ctx, operation.access)
        elif operation.access == "anyone" and not is_acting and "Authorization" not in request.headers:
            return
        elif operation.name == ALWAYS_OPEN and self.is_key_alone(request):
            ctx.caller = "back_end"
        elif operation.access == "anyone" and not is_acting and not operation.on_socket:
            # Signing in must work for a client that still sends its old token.
            with contextlib.suppress(ApiError):
                ctx.caller = "back_end" if self._is_admin_key(bearer(request)) else "client"
        else:
            await self.identify_person(request, ctx)
        if is_acting and not may_be_called_as(operation):
            reason = "is not called as a person" if operation.access != "user" else "needs a person's own login"
            raise ApiError("forbidden", f"`{operation.name}` {reason}, so it takes no `{ACT_AS}`.", ACT_AS)

    async def identify_person(self, request: web.Request, ctx: RequestContext) -> None:
        """It may be called again, to learn that a long request may still go on."""
        is_key = self._is_admin_key(token := bearer(request))
        own = None if is_key else await self._sessions.authenticate(token)
        if ACT_AS in request.headers:
            await self._act_as(request.headers.getall(ACT_AS), ctx, RequestContext(own, ctx.address))
        elif is_key:
            problem = f"This route is called as a person. With the admin key, name one in the header `{ACT_AS}`."
            raise ApiError("unauthenticated", problem, ACT_AS)
        else:
            ctx.viewer = own

    def audited(
        self, name: str, ctx: RequestContext, request: Request | None = None, *, always: bool = False
    ) -> contextlib.AbstractAsyncContextManager[None]:
        """All that the back end does as someone is."""
        if always or ctx.is_acted_for:
            return self._audit_log.recording(name, ctx, request or Request())
        return contextlib.nullcontext()

    async def _act_as(self, names: list[str], ctx: RequestContext, own: RequestContext) -> None:
        """The header is percent-encoded, as a path is, since not every client can send any text in one."""
        if own.viewer and not await self._back_end.is_calling(own):
            raise ApiError("forbidden", f"Only the app's back end may use `{ACT_AS}`.", ACT_AS)
        own.caller = "back_end"
        if len(set(names)) > 1:
            raise ApiError("invalid", f"`{ACT_AS}` is given twice, with different values.", ACT_AS)
        try:
            named = await self._external_ids.resolve(
                own, {"user_id": decoding.from_url("user_id", unquote(names[0]), Id)}
            )
        except ApiError as error:
            raise ApiError(error.problem.code, f"`{ACT_AS}`: {error}", ACT_AS) from None
        if (account := await self._accounts.find("_id", named["user_id"])) is None:
            raise ApiError("not_found", f"`{ACT_AS}` names no user.", ACT_AS)
        require_no_takeover(own, account)
        require_good_standing(account)
        ctx.viewer, ctx.caller = await self._run_as.session_of(account.id), "back_end"
        ctx.admin_id = own.viewer_id

    async def _identify_staff(self, token: str, ctx: RequestContext, role: str) -> None:
        """A role is read afresh, so that taking it away holds at once."""
        if self._is_admin_key(token):
            ctx.caller = "back_end"
            return
        if not token.startswith(TOKEN_PREFIX):
            raise self._refusal()
        ctx.viewer = await self._sessions.authenticate(token)
        account = await self._accounts.find("_id", ctx.user_id)
        if not (account and account.role in ("admin", role)):
            raise ApiError("forbidden", "This is for moderators.") if role == "moderator" else self._refusal()
        ctx.caller = "back_end" if account.role == "admin" else "client"

    def _is_admin_key(self, token: str) -> bool:
        key = self._settings.admin_key
        return key is not None and hmac.compare_digest(token.encode(errors="replace"), key.encode())

    def _refusal(self) -> ApiError:
        if self._settings.admin_key is None:
            return ApiError("forbidden", "The admin API is off, because HUBBUB_ADMIN_KEY is not set.")
        return ApiError("unauthenticated", "This needs the admin key as its bearer token.")
