"""`hubbub push test`: one push to each of a person's devices, outside the queue, changing nothing."""

import asyncio
import contextlib
from datetime import timedelta

from domain.core import clock
from domain.core.errors import ApiError
from domain.core.settings import Settings
from domain.identity import identifiers
from domain.identity.lookup import find_account
from domain.notifications.push import Outcome, Push, PushProviders
from domain.notifications.texts import Wording
from server.push import describe, open_providers
from storage import migrations
from storage.errors import StartupError
from storage.identity.accounts import Account, AccountStore
from storage.identity.logins import LoginStore
from storage.mongo import Mongo
from storage.notifications.devices import Device, DeviceStore

_VERDICTS = {
    "sent": "accepted",
    "retry": "not accepted for now",
    "dead": "the token is dead",
    "refused": "the token was refused; check its environment and the topic",
    "failed": "refused",
}


async def try_pushes(settings: Settings, user: str) -> tuple[list[str], bool]:
    """A line for each device, and whether all that were tried accepted."""
    assert settings.mongo_url
    async with contextlib.AsyncExitStack() as stack:
        mongo = await Mongo.connect(settings.mongo_url)
        stack.push_async_callback(mongo.close)
        await migrations.require_current(mongo)
        providers = await stack.enter_async_context(open_providers(settings, mongo))
        if not providers.providers:
            raise StartupError(f"Push is {describe(settings)}.")
        account = await _account(AccountStore(mongo), user)
        devices = (await DeviceStore(mongo).of_users([account.id]))[account.id]
        alive = await LoginStore(mongo).alive({device.login_id for device in devices}, clock.now())
        devices = [device for device in devices if device.login_id in alive]
        if not devices:
            raise StartupError(f"{account.username} has no device registered under a live login.")
        answers = await asyncio.gather(*(_try(providers, device) for device in devices))
    results = {outcome.result for _, outcome in answers if outcome}
    return [line for line, _ in answers], results == {"sent"}


async def _account(accounts: AccountStore, user: str) -> Account:
    try:
        account = await accounts.find("_id", user.strip()) or await find_account(
            accounts, *identifiers.login(user, None)
        )
    except ApiError as error:
        raise StartupError(error.problem.message) from None
    if account is None:
        raise StartupError("No user has this username, phone number, email address or id.")
    return account


async def _try(providers: PushProviders, device: Device) -> tuple[str, Outcome | None]:
    name = f"{device.device_id!r} ({device.platform})"
    to = providers.destination(device, "alert")
    if to is None:
        return f"{name}: not tried; it has no active token for an alert through a provider that is on", None
    data = {
        "notification_type": "custom",
        "user_id": device.user_id,
        "entity_type": "user",
        "entity_id": device.user_id,
    }
    words, expires_at = Wording("custom", ("A test push from Hubbub",)), clock.now() + timedelta(minutes=5)
    push = Push("alert", data, words, None, "test", expires_at)
    outcome = await to.provider.send(push, device, to.token)
    return f"{name}: {to.provider.name} answered {outcome.reason}: {_VERDICTS[outcome.result]}", outcome
