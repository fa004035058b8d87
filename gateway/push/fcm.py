"""Firebase Cloud Messaging, HTTP v1."""

from functools import partial

import msgspec

from domain.notifications.kinds import Style
from domain.notifications.push import Outcome, Push, not_understood
from gateway.http_client import HttpClient, NoReplyError, Reply
from gateway.push import payloads
from gateway.push.google_auth import AccessTokenError, AccessTokens, ServiceAccount
from gateway.push.payloads import Payload
from storage.notifications.devices import Device, Token

MAX_PAYLOAD_BYTES = 4096
_LEAST_WAIT_SECONDS = 10  # Google's wish, before any retry
_QUOTA_WAIT_SECONDS = 60
_LOCALISED = "title_loc_key", "title_loc_args", "body_loc_key", "body_loc_args"


class _Violation(msgspec.Struct):
    field: str = ""


class _Detail(msgspec.Struct, rename="camel"):
    type: str = msgspec.field(name="@type", default="")
    error_code: str = ""
    field_violations: list[_Violation] = []


class _Error(msgspec.Struct):
    message: str = ""
    details: list[_Detail] = []

    @property
    def code(self) -> str:
        """Not the reply's `status`, which is only the generic name."""
        return next((detail.error_code for detail in self.details if detail.type.endswith("fcm.v1.FcmError")), "")

    @property
    def blames_token(self) -> bool:
        bad_requests = (detail for detail in self.details if detail.type.endswith("google.rpc.BadRequest"))
        fields = {violation.field for detail in bad_requests for violation in detail.field_violations}
        text = self.message.lower()
        return "message.token" in fields or ("registration token is not" in text and "valid" in text)


class _ErrorBody(msgspec.Struct):
    error: _Error


def _error_in(reply: Reply) -> _Error:
    return body.error if (body := payloads.decode(reply.body, _ErrorBody)) else _Error()


class _Accepted(msgspec.Struct):
    name: str


def outcome_of(reply: Reply) -> Outcome:
    if reply.status == 200:
        is_accepted = payloads.decode(reply.body, _Accepted) is not None
        return Outcome("sent", "200") if is_accepted else not_understood(200, _LEAST_WAIT_SECONDS)
    error = _error_in(reply)
    reason = f"{reply.status} {error.code[:50]}".strip()
    # INVALID_ARGUMENT alone proves nothing: a fault in the payload would erase every token.
    if error.code == "UNREGISTERED" or (reply.status == 400 and error.blames_token):
        return Outcome("dead", reason)
    if reply.status == 429 or reply.status >= 500:
        asked = _QUOTA_WAIT_SECONDS if reply.retry_after is None and reply.status == 429 else reply.retry_after
        return Outcome("retry", reason, max(asked or 0, _LEAST_WAIT_SECONDS), pause_device=True)
    return Outcome("failed", reason, alarm=True)


def _for_android(push: Push, device: Device) -> Payload:
    # A high priority that shows nothing gets later ones demoted, but a ring has to be stopped at once.
    android: Payload = {
        "priority": "NORMAL" if push.style == "badge" else "HIGH",
        "ttl": f"{payloads.seconds_left(push)}s",
    }
    if push.style == "badge":
        android["collapse_key"] = push.collapse_key
    if push.style != "alert":  # data only: the app shows its own call screen
        return {"android": android}
    # A displayed notification ignores `collapse_key`; its tag replaces the one before.
    android["notification"] = {"tag": push.collapse_key, "default_sound": True}
    if "created_at" in push.data:  # the app is not given a displayed notification's data
        android["notification"]["event_time"] = push.data["created_at"]
    if push.badge is not None:
        android["notification"]["notification_count"] = push.badge
    if device.localized and payloads.has_keys(push):
        android["notification"] |= payloads.localised(push, _LOCALISED)
        return {"android": android}
    return {"android": android, "notification": payloads.english(push)}


def _for_ios(push: Push, device: Device) -> Payload:
    push_type, priority = payloads.apns_type_and_priority(push)
    headers = {
        "apns-push-type": push_type,
        "apns-priority": str(priority),
        "apns-expiration": str(int(push.expires_at.timestamp())),
        "apns-collapse-id": push.collapse_key,
    }
    return {"apns": {"headers": headers, "payload": {"aps": payloads.aps(push, localized=device.localized)}}}


def _for_web(push: Push, device: Device) -> Payload:
    headers = {"TTL": str(payloads.seconds_left(push)), "Urgency": payloads.urgency(push)}
    return {
        "notification": payloads.english(push),
        "webpush": {"headers": headers, "notification": {"tag": push.collapse_key}},
    }


def _body(device: Device, token: Token, push: Push) -> Payload:
    target = "fid" if token.kind == "fcm_installation_id" else "token"
    platform = {"android": _for_android, "ios": _for_ios, "web": _for_web}[device.platform]
    return {"message": {target: token.value, "data": payloads.flat_data(push), **platform(push, device)}}


class Fcm:
    name = "fcm"
    lanes = ("fcm",)

    def __init__(self, account: ServiceAccount, base_url: str, http: HttpClient) -> None:
        self.access_tokens = AccessTokens(account, http)
        self._http = http
        self._url = f"{base_url.rstrip('/')}/v1/projects/{account.project_id}/messages:send"

    def token_for(self, device: Device, style: Style) -> Token | None:
        if device.platform == "web" and style == "badge":
            return None  # a browser must show every push
        return device.token("fcm_installation_id") or device.token("fcm_token")

    def lane_of(self, token: Token) -> str:
        return "fcm"

    async def send(self, push: Push, device: Device, token: Token) -> Outcome:
        body = payloads.encode(payloads.fit_to_size(push, partial(_body, device, token), MAX_PAYLOAD_BYTES))
        try:
            reply = await self._post(body, access_token := await self.access_tokens.get())
            if reply.status == 401 and not _error_in(reply).code:
                reply = await self._post(body, await self.access_tokens.get(rejected=access_token))
        except AccessTokenError as error:
            return Outcome("retry", str(error), _LEAST_WAIT_SECONDS, alarm=error.refused)
        except NoReplyError as error:
            return Outcome("retry", str(error), _LEAST_WAIT_SECONDS)
        return outcome_of(reply)

    async def close(self) -> None:
        await self._http.close()

    async def _post(self, body: bytes, access_token: str) -> Reply:
        headers = {"Authorization": f"Bearer {access_token}", "Content-Type": "application/json; charset=utf-8"}
        return await self._http.post(self._url, body, headers)
