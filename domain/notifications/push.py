"""A push, a provider that can send one, and what came of it. The gateway has the providers."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from domain.notifications.kinds import Style
from domain.notifications.subscriptions import PushServices
from domain.notifications.texts import Wording
from storage.notifications.devices import Device, Token

NOT_UNDERSTOOD = "with a body that the provider does not send"  # as a proxy's page is


class Push(NamedTuple):
    style: Style
    data: Mapping[str, str]
    wording: Wording | None  # None if it shows nothing
    badge: int | None  # None leaves it as it is
    collapse_key: str  # a later push with the same key takes this one's place; at most 32 of base64url
    expires_at: datetime


class Outcome(NamedTuple):
    # `dead`: the token is proved gone. `refused`: it may only be in the wrong environment. `failed`: no use retrying.
    result: Literal["sent", "retry", "dead", "refused", "failed"]
    reason: str  # for the operator; never any of a token, an endpoint or a push's text
    wait_seconds: float = 0  # before a retry, at least
    pause_device: bool = False  # the wait also holds for the device's other pushes
    alarm: bool = False  # the operator must act
    dead_since: datetime | None = None


def not_understood(status: int | str, wait_seconds: float = 0) -> Outcome:
    return Outcome("retry", f"{status} {NOT_UNDERSTOOD}", wait_seconds, alarm=True)


class Provider(Protocol):
    name: str

    @property
    def lanes(self) -> Collection[str]:
        """One for each service behind it, so that a slow one delays no other."""

    def token_for(self, device: Device, style: Style) -> Token | None: ...

    def lane_of(self, token: Token) -> str: ...

    async def send(self, push: Push, device: Device, token: Token) -> Outcome: ...

    async def close(self) -> None: ...


class Destination(NamedTuple):
    provider: Provider
    token: Token


def is_browser(device: Device, token: Token) -> bool:
    """One must show every push that it gets: Safari withdraws the permission of a site that does not."""
    return token.kind == "web_push" or device.platform == "web"


class PushProviders(NamedTuple):
    # By the app's name, which is None for the server's own. A platform's own service comes before Firebase.
    by_app: Mapping[str | None, Sequence[Provider]]
    services: PushServices
    web_push_public_key: str | None

    @property
    def providers(self) -> list[Provider]:
        return [provider for some in self.by_app.values() for provider in some]

    def destination(self, device: Device, style: Style) -> Destination | None:
        """A device that several providers could reach gets one push, from the first."""
        for provider in self.by_app.get(device.app, ()):
            if token := provider.token_for(device, style):
                return Destination(provider, token)
        return None
