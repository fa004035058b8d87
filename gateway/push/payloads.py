"""What the providers' payloads share: the data beside the text, Apple's dictionary, and cutting to size."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec

from domain.core import clock
from domain.core.text.lengths import cut
from domain.notifications.push import Push

Payload = dict[str, Any]
T = TypeVar("T")

_SHRINK = 0.8
_READABLE_BYTES = 150
_OPTIONAL_DATA: dict[str, dict[str, str]] = {
    "cleared_ids": {},
    "meta": {"meta_omitted": "true"},
    "url": {"url_omitted": "true"},
}  # and what is said instead


encode = msgspec.json.encode


def decode(body: bytes, shape: type[T]) -> T | None:
    """A provider's reply, or None for anything else, such as a proxy's page."""
    try:
        return msgspec.json.decode(body, type=shape, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def fit_to_size(push: Push, build: Callable[[Push], Payload], most_bytes: int) -> Payload:
    for shorter in _ever_shorter(push, most_bytes // 3):
        if len(encode(payload := build(shorter))) <= most_bytes:
            break
    return payload


def _ever_shorter(push: Push, most_each: int) -> Iterator[Push]:
    """Names and the preview are cut, longest first. Once they are short, what a client can fetch is left out."""
    for optional, instead in _OPTIONAL_DATA.items():
        if optional in push.data and push.wording:
            yield from _with_texts_cut(push, most_each, _READABLE_BYTES)
            push = push._replace(data={key: value for key, value in push.data.items() if key != optional} | instead)
    yield from _with_texts_cut(push, most_each, 1)


def _with_texts_cut(push: Push, each: int, least: int) -> Iterator[Push]:
    yield push
    while each >= least:
        name = {"caller_name": cut(push.data["caller_name"], each)} if "caller_name" in push.data else {}
        yield push._replace(data={**push.data, **name}, wording=push.wording and push.wording.cut_to(each))
        each = int(each * _SHRINK)


def urgency(push: Push) -> str:
    """Web Push's."""
    return "high" if push.style in ("ring", "cancel") else "normal"


def seconds_left(push: Push) -> int:
    return max(0, int((push.expires_at - clock.now()).total_seconds()))


def flat_data(push: Push) -> dict[str, str]:
    if push.wording is None:
        return dict(push.data)
    return {**push.data, "loc_key": push.wording.key, "loc_args": encode(push.wording.args).decode()}


def english(push: Push) -> Payload:
    assert push.wording is not None
    return ({"title": push.wording.title} if push.wording.title else {}) | {"body": push.wording.body}


def has_keys(push: Push) -> bool:
    """The back end's titled text needs no string of the app's, which may be older than that key."""
    return push.wording is not None and push.wording.key != "custom_titled"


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
    names = "title-loc-key", "title-loc-args", "loc-key", "loc-args"
    alert = localised(push, names) if localized and has_keys(push) else english(push)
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
