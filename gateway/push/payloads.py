"""What the providers' payloads share: the data beside the text, Apple's dictionary, and cutting to size."""

from collections.abc import Callable
from typing import Any

import msgspec

from domain import clock
from domain.notifications.push import Push
from domain.text import cut

Payload = dict[str, Any]

_SHRINK = 0.8


encode = msgspec.json.encode


def fitted(push: Push, build: Callable[[Push], Payload], most_bytes: int) -> Payload:
    """Names and the preview are shortened, longest first, until it fits. Ids never are."""
    payload, each = build(push), most_bytes // 3
    while len(encode(payload)) > most_bytes and each:
        name = {"caller_name": cut(push.data["caller_name"], each)} if "caller_name" in push.data else {}
        payload = build(push._replace(data={**push.data, **name}, wording=push.wording and push.wording.cut_to(each)))
        each = int(each * _SHRINK)
    return payload


def seconds_left(push: Push) -> int:
    return max(0, int((push.expires_at - clock.now()).total_seconds()))


def flat_data(push: Push) -> dict[str, str]:
    if push.wording is None:
        return dict(push.data)
    return {**push.data, "loc_key": push.wording.key, "loc_args": encode(push.wording.args).decode()}


def english(push: Push) -> Payload:
    assert push.wording is not None
    return ({"title": push.wording.title} if push.wording.title else {}) | {"body": push.wording.body}


def localised(push: Push, names: tuple[str, str, str, str]) -> Payload:
    """With the provider's names for the title's key and arguments, and for the body's."""
    assert push.wording is not None
    key, args = push.wording.key, list(push.wording.args)
    title: Payload = {names[0]: f"{key}_title", names[1]: args} if push.wording.title else {}
    return title | {names[2]: f"{key}_body", names[3]: args}


def aps(push: Push, *, localized: bool) -> Payload:
    if push.style == "cancel":
        return {"content-available": 1}
    if push.style == "badge":
        return {"badge": push.badge, "content-available": 1}
    # iOS shows a key itself if the app lacks it, so keys replace the text only where the app has asked.
    alert = localised(push, ("title-loc-key", "title-loc-args", "loc-key", "loc-args")) if localized else english(push)
    return {
        "alert": alert,
        "sound": "default",
        "thread-id": push.data["entity_id"],
        "mutable-content": 1,
        **({"badge": push.badge} if push.style == "alert" and push.badge is not None else {}),
    }


def apns_type_and_priority(push: Push) -> tuple[str, int]:
    """Apple counts a change of the badge as an alert: a background push may not hold one."""
    return "background" if push.style == "cancel" else "alert", 10 if push.wording else 5
