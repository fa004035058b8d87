"""Apple's push service, through aioapns: alerts, background pushes and VoIP rings."""

import asyncio
import logging
import ssl
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from aioapns import NotificationRequest, PushType
from aioapns.common import NotificationResult
from aioapns.connection import APNsKeyConnectionPool
from aioapns.exceptions import ConnectionClosed
from aioapns.exceptions import ConnectionError as CannotConnectError

from domain.core import clock
from domain.notifications.kinds import Style
from domain.notifications.push import Outcome, Push, not_understood
from gateway.http_client import REQUEST_SECONDS
from gateway.push import payloads
from gateway.push.apns_connection import ApnsConnection, NotTakenError
from gateway.push.payloads import Payload
from storage.notifications.devices import ApnsEnvironment, Device, Token

MAX_PAYLOAD_BYTES = 4000  # of 4,096, since aioapns writes a space after each separator; a ring needs no more
_OUTAGE_WAIT_SECONDS = 15 * 60  # Apple's wish
_THROTTLED_WAIT_SECONDS = 60
_VOIP_SECONDS = 10
_LATEST_MILLISECONDS = 2**47
# A new connection signs a new token, so it is the remedy for all three.
_WANTS_NEW_CONNECTION = ("ExpiredProviderToken", "IdleTimeout", "UnrelatedKeyIdInToken")

logging.getLogger("aioapns").disabled = True  # its failures come back as outcomes


class ApnsService(NamedTuple):
    url: str
    key: str  # PEM
    key_id: str


def outcome_of(result: NotificationResult) -> Outcome:
    status, cause = result.status, (result.description or "")[:50]
    reason = f"{status} {cause}".strip()
    if status == "200":
        return not_understood(status) if cause else Outcome("sent", reason)
    if status == "410" and cause in ("Unregistered", "ExpiredToken"):
        milliseconds = result.timestamp if result.timestamp and 0 < result.timestamp < _LATEST_MILLISECONDS else None
        return Outcome(
            "dead", reason, dead_since=datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds else None
        )
    if cause in ("BadDeviceToken", "DeviceTokenNotForTopic"):
        return Outcome("refused", reason)
    if cause == "IdleTimeout":
        return Outcome("retry", reason)
    if status == "429":
        ours = cause == "TooManyProviderTokenUpdates"
        return Outcome("retry", reason, _THROTTLED_WAIT_SECONDS, pause_device=not ours, alarm=ours)
    if status.startswith("5"):
        return Outcome("retry", reason, _OUTAGE_WAIT_SECONDS)
    return Outcome("failed", reason, alarm=True)


def _payload(device: Device, token: Token, push: Push) -> Payload:
    shown = {} if token.kind == "voip_token" else payloads.aps(push, localized=device.localized)
    return {"aps": shown, "hubbub": payloads.flat_data(push)}


def _pool(service: ApnsService, team_id: str, topic: str) -> APNsKeyConnectionPool:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["h2"])
    pool = APNsKeyConnectionPool(service.key, service.key_id, team_id, topic, ssl_context=context)
    address = urlsplit(service.url)
    where = {"APNS_SERVER": address.hostname, "APNS_PORT": address.port or 443}  # the library has no option for it
    pool.protocol_class = type("ApnsConnection", (ApnsConnection,), where)
    return pool


async def _send_once(pool: APNsKeyConnectionPool, request: NotificationRequest) -> NotificationResult:
    connection = await pool.acquire()
    assert isinstance(connection, ApnsConnection)
    result = await connection.send_notification(request)
    if result.description in _WANTS_NEW_CONNECTION:
        connection.retire()
    return result


class Apns:
    name = "apns"
    lanes = ("apns production", "apns sandbox")

    def __init__(self, services: Mapping[ApnsEnvironment, ApnsService], team_id: str, topic: str) -> None:
        self._pools = {environment: _pool(service, team_id, topic) for environment, service in services.items()}
        self._topic = topic

    def token_for(self, device: Device, style: Style) -> Token | None:
        # iOS ends an app that gets a VoIP push and shows no call, so only a ring may be one.
        return (device.token("voip_token") if style == "ring" else None) or device.token("apns_token")

    def lane_of(self, token: Token) -> str:
        return f"apns {token.environment}"

    async def send(self, push: Push, device: Device, token: Token) -> Outcome:
        pool, request = self._pools[token.environment], self._request(push, device, token)
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                try:
                    result = await _send_once(pool, request)
                except NotTakenError:
                    result = None
                if result is None or result.description in _WANTS_NEW_CONNECTION:
                    result = await _send_once(pool, request)
        except (CannotConnectError, ConnectionClosed, TimeoutError) as error:
            cause = error.__context__ if isinstance(error, CannotConnectError) else error
            return Outcome(
                "retry", f"no reply: {error if isinstance(error, ConnectionClosed) else type(cause).__name__}"
            )
        return outcome_of(result)

    async def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    def _request(self, push: Push, device: Device, token: Token) -> NotificationRequest:
        push_type, priority = payloads.apns_type_and_priority(push)
        is_voip = token.kind == "voip_token"
        # Apple asks that a VoIP push lives only seconds: a late one must still be shown as a call.
        seconds = min(payloads.seconds_left(push), _VOIP_SECONDS) if is_voip else payloads.seconds_left(push)
        return NotificationRequest(
            token.value,
            payloads.fit_to_size(push, partial(_payload, device, token), MAX_PAYLOAD_BYTES),
            time_to_live=seconds + int(clock.seconds() - time.time()),  # the library adds the machine's time
            priority=priority,
            collapse_key=None if is_voip else push.collapse_key,
            push_type=PushType.VOIP if is_voip else PushType(push_type),
            apns_topic=f"{self._topic}.voip" if is_voip else self._topic,
        )
