"""The reads whose answers a snapshot keeps, and what it takes for a later answer to be the same."""

import hashlib
import json
import re

from tests.support.clients import RefusedError
from tests.support.contract import is_for_staff

# They show the last hours or days, so they must answer, but the answer changes as the data gets older.
AGEING = {
    "auth.login.list",
    "explore.get",
    "explore.topic.get",
    "feed.get",
    "feed.following",
    "post.deleted.list",
    "story.tray",
}
_UNSTEADY_FIELDS = {"age", "score", "next_cursor", "push_provider"}  # the last follows the settings


def plan(contract, ids, chat_ids):
    """Every GET as Ann or the admin, and then what others may and may not see."""
    reads = []
    for operation, (method, _, spec) in contract.routes.items():
        if method == "GET" and operation != "device.push_settings":  # which tells of settings, not of data
            needed = {each["name"]: ids[each["name"]] for each in spec["parameters"] if each.get("required")}
            reads.append(("admin" if is_for_staff(spec) else "ann", operation, needed))
    reads += [("ann", "message.list", {"chat_id": chat, "limit": 200}) for chat in chat_ids]
    return [
        *(read for read in reads if read != ("ann", "message.list", {"chat_id": ids["chat_id"]})),
        ("ann", "user.get", {"user_id": "me"}),
        ("ann", "user.search", {"query": "bo"}),
        ("bob", "notification.preferences.get", {}),
        ("bob", "post.list", {"user_id": ids["ann"]}),
        ("cat", "follow_request.list", {}),
        ("cat", "sync", {"chats": {ids["chat_id"]: 0}}),
        ("dan", "chat.get", {"chat_id": ids["chat_id"]}),
        ("dan", "post.list", {"user_id": ids["ann"]}),
        ("eve", "user.get", {"user_id": ids["ann"]}),
        ("signed out", "chat.list", {}),
    ]


async def answer(api, operation, fields):
    try:
        return _steady(await api.call(operation, **fields))
    except RefusedError as refused:
        return {"refused": refused.code}


def _steady(value):
    if isinstance(value, dict):
        return {key: _steady(item) for key, item in value.items() if key not in _UNSTEADY_FIELDS}
    return [_steady(item) for item in value] if isinstance(value, list) else value


def file_urls(answers):
    return sorted(set(re.findall(r'"(/api/v1/files/[^"]+)"', json.dumps(answers))))


async def digest(api, url):
    status, content = await api.fetch(url)
    assert status == 200, url
    return hashlib.sha256(content).hexdigest()


def differences(then, now, path=""):
    """A later version may only add fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, item in then.items():
            yield from differences(item, now[key], f"{path}.{key}") if key in now else [f"{path}.{key} is missing"]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for at, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}[{at}]")
    elif then != now:
        yield f"{path} was {then!r}, and is {now!r}"
