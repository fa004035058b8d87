"""Registers a device of each kind, and gives the token under which its pushes are recorded."""

import secrets
import time

from tests.support.clients import unique


async def android(user, device_id=None, **fields):
    token = f"fcm:{secrets.token_urlsafe(100)}"
    await user.call(
        "device.put", device_id=device_id or unique(), **{"platform": "android", "fcm_token": token, **fields}
    )
    return token


async def iphone(user, device_id=None, **fields):
    token = secrets.token_hex(32)
    await user.call("device.put", device_id=device_id or unique(), platform="ios", apns_token=token, **fields)
    return token


async def browser(user, services, device_id=None):
    subscription = services.web.subscribe((await user.call("device.push_settings"))["web_push_public_key"])
    await user.call("device.put", device_id=device_id or unique(), platform="web", web_push=subscription)
    return subscription["endpoint"]


def quiet_now():
    hour = time.gmtime().tm_hour
    return {"start": str(hour), "end": str((hour + 2) % 24), "time_zone": "UTC"}
