"""Push credentials, as far as they can be tried without pushing to anyone."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlsplit

from domain.core.settings import Settings, app_prefix
from gateway.http_client import HttpClient
from gateway.push import web_push
from gateway.push.credentials import p256_key
from gateway.push.google_auth import AccessTokenError, AccessTokens, service_account
from server.commands.doctor.findings import PATIENCE_SECONDS, Finding
from server.push import with_apps
from storage.errors import StartupError


async def examine_push(settings: Settings) -> list[Finding]:
    async def examine(name: str, attempt: Callable[[], Awaitable[str]]) -> Finding:
        try:
            return Finding("ok", name, await attempt())
        except StartupError as error:
            return Finding("FAIL", name, str(error))

    providers = [
        (f"{name} for {app}" if app else name, is_on, partial(attempt, own, app_prefix(app)))
        for app, own in with_apps(settings).items()
        for name, is_on, attempt in (("FCM", own.fcm_credentials, _fcm), ("APNs", own.apns_key, _apns))
    ]
    providers.append(("Web Push", settings.vapid_subject, partial(_web_push, settings)))
    findings = await asyncio.gather(*(examine(name, attempt) for name, is_on, attempt in providers if is_on))
    return findings or [Finding("off", "Push", "No FCM, APNs or Web Push credentials are set.")]


async def _fcm(settings: Settings, prefix: str) -> str:
    assert settings.fcm_credentials
    account, http = service_account(settings.fcm_credentials, f"{prefix}FCM_CREDENTIALS"), HttpClient()
    try:
        await AccessTokens(account, http).check()
    except AccessTokenError as error:
        raise _unreachable(account.token_uri, error) from None
    finally:
        await http.close()
    await _shake_hands(settings.fcm_url, "http/1.1")
    return f"Google accepts the key of {account.client_email}."


async def _apns(settings: Settings, prefix: str) -> str:
    assert settings.apns_key
    p256_key(f"{prefix}APNS_KEY", settings.apns_key)
    if settings.apns_sandbox_key:
        p256_key(f"{prefix}APNS_SANDBOX_KEY", settings.apns_sandbox_key)
    if await _shake_hands(settings.apns_url, "h2") != "h2":
        raise StartupError(f"{settings.apns_url} does not offer HTTP/2. Let it through any proxy on the way.")
    return "The key is usable and the service answers. Only `hubbub push test` shows whether Apple accepts it."


async def _web_push(settings: Settings) -> str:
    if not settings.vapid_key:
        return "The key is generated, and kept in MongoDB."
    web_push.vapid_key(settings.vapid_key)
    return "The key is usable."


async def _shake_hands(url: str, protocol: str) -> str | None:
    """Gives the protocol that was agreed on."""
    address, context = urlsplit(url), ssl.create_default_context()
    context.set_alpn_protocols([protocol])
    is_secure = address.scheme == "https"
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            port = address.port or (443 if is_secure else 80)
            _, writer = await asyncio.open_connection(address.hostname, port, ssl=context if is_secure else None)
    except OSError as error:
        raise _unreachable(url, error) from None
    agreed: str | None = writer.get_extra_info("ssl_object").selected_alpn_protocol() if is_secure else None
    writer.transport.abort()
    return agreed


def _unreachable(url: str, error: Exception) -> StartupError:
    return StartupError(f"Cannot reach {url}: {str(error) or 'no reply'}. Check DNS, the firewall and certificates.")
