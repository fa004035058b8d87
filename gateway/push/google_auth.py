"""Access tokens for FCM, from a service account's key."""

import asyncio
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth.crypt import RSASigner
from google.oauth2._service_account_async import Credentials

from domain.core import clock
from gateway.http_client import HttpClient, NoReplyError
from gateway.push import credentials, payloads
from storage.errors import StartupError

_SCOPE = "https://www.googleapis.com/auth/firebase.messaging"
_ASSERTION_SECONDS = 3600
_RENEW_EARLY_SECONDS = 225
_CHECK_SECONDS = 5
_FAILURE_SECONDS = 5  # those who waited for a renewal share its failure


class AccessTokenError(Exception):
    def __init__(self, reason: str, *, refused: bool) -> None:
        super().__init__(reason)
        self.refused = refused  # Google answered, and said no


class ServiceAccount(msgspec.Struct):
    project_id: str
    client_email: str
    private_key: str
    private_key_id: str | None = None
    token_uri: str = "https://oauth2.googleapis.com/token"
    variable: str = ""  # the setting that gave it


class _Grant(msgspec.Struct):
    access_token: str = ""
    expires_in: int = 0
    error: str = ""


class _Granted(NamedTuple):
    """A response, as google-auth reads one."""

    status: int
    body: bytes

    async def content(self) -> bytes:
        return self.body


def service_account(setting: str, variable: str) -> ServiceAccount:
    try:
        account = msgspec.json.decode(credentials.read(variable, setting), type=ServiceAccount)
    except msgspec.DecodeError as error:
        raise StartupError(f"{variable} is not a service account's JSON key: {error}.") from None
    if not re.fullmatch(r"[\w.:-]+", account.project_id, re.ASCII) or not re.match(r"https?://\w", account.token_uri):
        raise StartupError(f"{variable} has no usable `project_id` and `token_uri`.")
    return msgspec.structs.replace(account, variable=variable)


class AccessTokens:
    def __init__(self, account: ServiceAccount, http: HttpClient) -> None:
        self._variable = account.variable
        key = credentials.private_key(account.variable, account.private_key)
        if not isinstance(key, rsa.RSAPrivateKey):
            raise StartupError(f"The `private_key` in {account.variable} is not an RSA key.")
        signer = RSASigner(key, account.private_key_id)  # type: ignore[no-untyped-call]
        self._credentials: Any = Credentials(signer, account.client_email, account.token_uri, [_SCOPE])  # type: ignore[no-untyped-call]
        self._http = http
        self._held: str | AccessTokenError = ""
        self._renew_at = 0.0
        self._one_renewal = asyncio.Lock()

    async def get(self, rejected: str = "") -> str:
        async with self._one_renewal:
            if clock.seconds() >= self._renew_at or self._held == rejected:
                try:
                    self._held, seconds = await self._fetch()
                except AccessTokenError as error:
                    self._held, seconds = error, _FAILURE_SECONDS
                self._renew_at = clock.seconds() + seconds
        if isinstance(self._held, AccessTokenError):
            raise AccessTokenError(str(self._held), refused=self._held.refused)
        return self._held

    async def check(self) -> None:
        """Raises StartupError if Google refuses the key, and AccessTokenError if Google cannot be asked."""
        try:
            await asyncio.wait_for(self.get(), _CHECK_SECONDS)
        except TimeoutError:
            raise AccessTokenError("no reply", refused=False) from None
        except AccessTokenError as error:
            if error.refused:
                raise StartupError(f"Google refused {self._variable}. {error}. Make a new key.") from None
            raise

    async def _fetch(self) -> tuple[str, float]:
        now = int(clock.seconds())  # the library would date its assertion by the machine's clock
        dated = self._credentials.with_claims({"iat": now, "exp": now + _ASSERTION_SECONDS})
        await dated.refresh(self._request)
        seconds = (dated.expiry.replace(tzinfo=UTC) - datetime.now(UTC)).total_seconds()
        return dated.token, max(seconds - _RENEW_EARLY_SECONDS, seconds / 2)

    async def _request(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> _Granted:
        """google-auth's transport. It raises for any failure, which the library would retry after a blocking sleep."""
        try:
            reply = await self._http.post(url, body, headers)
        except NoReplyError as error:
            raise AccessTokenError(f"OAuth2: {error}", refused=False) from None
        grant = payloads.decode(reply.body, _Grant) or _Grant()
        if reply.status == 200 and grant.access_token and grant.expires_in:
            return _Granted(reply.status, msgspec.json.encode(grant))
        hint = " (a revoked key, or a wrong clock)" if grant.error == "invalid_grant" else ""
        reason = f"OAuth2: {reply.status} {grant.error[:50]}".strip() + hint
        raise AccessTokenError(reason, refused=reply.status in (400, 401, 403) and bool(grant.error))
