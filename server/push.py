"""Opens the push providers that the settings describe. A key that cannot work stops the start."""

import contextlib
import logging
from collections.abc import AsyncIterator

from domain.core.settings import Settings
from domain.notifications.push import Provider, PushProviders
from domain.notifications.subscriptions import PushServices
from storage.mongo import Mongo
from storage.shared_keys import shared_key

log = logging.getLogger(__name__)


def describe(settings: Settings) -> str:
    names = {"FCM": settings.fcm_credentials, "APNs": settings.apns_key, "Web Push": settings.vapid_subject}
    configured = [name for name, given in names.items() if given]
    return ", ".join(configured) or "off; no FCM, APNs or Web Push credentials are set"


@contextlib.asynccontextmanager
async def open_providers(settings: Settings, mongo: Mongo) -> AsyncIterator[PushProviders]:
    providers: list[Provider] = []
    services, public_key = PushServices(settings.web_push_origins), None
    async with contextlib.AsyncExitStack() as stack:
        if settings.apns_key:
            providers.append(_apns(settings))
            stack.push_async_callback(providers[-1].close)
        if settings.vapid_subject:
            from gateway.push import web_push

            key = settings.vapid_key or await shared_key(mongo, "vapid", web_push.new_vapid_key())
            provider = web_push.WebPush(web_push.vapid_key(key), settings.vapid_subject, services)
            providers.append(provider)
            stack.push_async_callback(provider.close)
            public_key = provider.public_key
        if settings.fcm_credentials:
            providers.append(await _fcm(settings.fcm_credentials, settings.fcm_url, stack))
        yield PushProviders(providers, services, public_key)


def _apns(settings: Settings) -> Provider:
    from gateway.push.apns import Apns, ApnsService
    from gateway.push.credentials import as_pem, p256_key

    assert settings.apns_key and settings.apns_key_id and settings.apns_team_id and settings.apns_topic
    production = ApnsService(
        settings.apns_url, as_pem(p256_key("HUBBUB_APNS_KEY", settings.apns_key)), settings.apns_key_id
    )
    sandbox = production._replace(url=settings.apns_sandbox_url)
    if settings.apns_sandbox_key and settings.apns_sandbox_key_id:
        key = as_pem(p256_key("HUBBUB_APNS_SANDBOX_KEY", settings.apns_sandbox_key))
        sandbox = sandbox._replace(key=key, key_id=settings.apns_sandbox_key_id)
    return Apns({"production": production, "sandbox": sandbox}, settings.apns_team_id, settings.apns_topic)


async def _fcm(credentials: str, url: str, stack: contextlib.AsyncExitStack) -> Provider:
    from gateway.http_client import HttpClient
    from gateway.push.fcm import Fcm
    from gateway.push.google_auth import AccessTokenError, service_account

    http = HttpClient()
    stack.push_async_callback(http.close)
    fcm = Fcm(service_account(credentials), url, http)
    try:
        await fcm.access_tokens.check()
    except AccessTokenError as error:
        log.warning("FCM's credentials could not be checked; pushes will wait", extra={"reason": str(error)})
    return fcm
