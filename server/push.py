"""Opens the push providers that the settings describe. A key that cannot work stops the start."""

import contextlib
import logging
from collections.abc import AsyncIterator

from domain.core.settings import Settings, app_prefix
from domain.notifications.push import Provider, PushProviders
from domain.notifications.subscriptions import PushServices
from storage.mongo import Mongo
from storage.shared_keys import shared_key

log = logging.getLogger(__name__)


def describe(settings: Settings) -> str:
    configured = ["Web Push"] * bool(settings.vapid_subject)
    for app, own in reversed(with_apps(settings).items()):
        names = {"FCM": own.fcm_credentials, "APNs": own.apns_key}
        configured[:0] = [f"{name} for {app}" if app else name for name, given in names.items() if given]
    return ", ".join(configured) or "off; no FCM, APNs or Web Push credentials are set"


def with_apps(settings: Settings) -> dict[str | None, Settings]:
    return dict([(None, settings), *settings.push_apps.items()])


@contextlib.asynccontextmanager
async def open_providers(settings: Settings, mongo: Mongo) -> AsyncIterator[PushProviders]:
    services, public_key, web = PushServices(settings.web_push_origins), None, list[Provider]()
    async with contextlib.AsyncExitStack() as stack:
        if settings.vapid_subject:  # whose key is the server's, and serves every app
            from gateway.push import web_push

            key = settings.vapid_key or await shared_key(mongo, "vapid", web_push.new_vapid_key())
            provider = web_push.WebPush(web_push.vapid_key(key), settings.vapid_subject, services)
            stack.push_async_callback(provider.close)
            web, public_key = [provider], provider.public_key
        by_app: dict[str | None, list[Provider]] = {}
        for app, own in with_apps(settings).items():
            providers = by_app[app] = []
            if own.apns_key:
                providers.append(_apns(own, app_prefix(app)))
                stack.push_async_callback(providers[-1].close)
            providers += web
            if own.fcm_credentials:
                providers.append(await _fcm(own.fcm_credentials, own.fcm_url, app_prefix(app), stack))
        yield PushProviders(by_app, services, public_key)


def _apns(settings: Settings, prefix: str) -> Provider:
    from gateway.push.apns import Apns, ApnsService
    from gateway.push.credentials import as_pem, p256_key

    assert settings.apns_key and settings.apns_key_id and settings.apns_team_id and settings.apns_topic
    production = ApnsService(
        settings.apns_url, as_pem(p256_key(f"{prefix}APNS_KEY", settings.apns_key)), settings.apns_key_id
    )
    sandbox = production._replace(url=settings.apns_sandbox_url)
    if settings.apns_sandbox_key and settings.apns_sandbox_key_id:
        key = as_pem(p256_key(f"{prefix}APNS_SANDBOX_KEY", settings.apns_sandbox_key))
        sandbox = sandbox._replace(key=key, key_id=settings.apns_sandbox_key_id)
    return Apns({"production": production, "sandbox": sandbox}, settings.apns_team_id, settings.apns_topic)


async def _fcm(credentials: str, url: str, prefix: str, stack: contextlib.AsyncExitStack) -> Provider:
    from gateway.http_client import HttpClient
    from gateway.push.fcm import Fcm
    from gateway.push.google_auth import AccessTokenError, service_account

    http = HttpClient()
    stack.push_async_callback(http.close)
    fcm = Fcm(service_account(credentials, f"{prefix}FCM_CREDENTIALS"), url, http)
    try:
        await fcm.access_tokens.check()
    except AccessTokenError as error:
        log.warning("FCM's credentials could not be checked; pushes will wait", extra={"reason": str(error)})
    return fcm
