"""Each rate in docs/reference/limits.md. A server shows an operation's limit, and the limiter is taken to its edge."""

import asyncio
import re
from types import SimpleNamespace

from domain.chat.typing_indicators import _IN_A_LARGE_GROUP
from domain.core import limits
from domain.core.background import Background
from domain.core.settings import Settings
from domain.identity import codes, password_check
from domain.identity.personal_data import EXPORTS
from gateway.sockets import HANDSHAKES
from server.http.downloads import DOWNLOADS
from storage.redis_link import RedisLink
from storage.windows import SlidingWindows
from tests.support.clients import unique

MINUTE, HOUR, DAY = 60, 3600, 86400
# An operation, or a limit that no operation declares; and what the page states.
RATES = [
    *((f"message.{verb}", 1200, MINUTE) for verb in ("send", "forward", "edit", "delete", "react")),
    *((name, 600, MINUTE) for name in ("chat.member.add", "chat.update", "chat.typing", "presence.get", "post.play")),
    ("call.signal", 1200, MINUTE),
    *((name, 300, MINUTE) for name in ("user.search", "message.search", "call.leave", "call.ice_servers")),
    *((name, 120, MINUTE) for name in ("call.start", "user.suggestions", "story.tray", "engagement.report")),
    ("chat.get", 6000, MINUTE),
    ("auth.login", 600, MINUTE),
    *((name, 500, HOUR) for name in ("explore.get", "explore.topic.get")),
    *((name, 100, HOUR) for name in ("media.upload", "report.create")),
    ("auth.reset.start", 20, HOUR),
    ("contact.find", 20, DAY),
    ("story.create", 100, DAY),
    *((name, 1000, HOUR) for name in ("feed.get", "post.like", "post.save", "post.share", "post.update", "user.block")),
    *((name, 1000, HOUR) for name in ("comment.update", "chat.invite.create", "chat.invite.join")),
    *((name, 200, HOUR) for name in ("user.follow", "friend_request.send", "comment.create", "location.create")),
    *((name, 300, HOUR) for name in ("post.create", "auth.register")),
    ("chat.create", 2000, HOUR),
    *((name, 600, HOUR) for name in ("user.update", "device.put")),
    *((name, 30, HOUR) for name in ("auth.password.change", "call.test")),
    (DOWNLOADS, 12_000, MINUTE),
    (HANDSHAKES, 6000, MINUTE),
    (_IN_A_LARGE_GROUP, 10, 5),
    (EXPORTS, 5, DAY),
    (codes.CODES_TO_ONE, 5, HOUR),
    (codes.CODES_TO_ONE_A_DAY, 10, DAY),
    (password_check.GUESSES_FROM_ADDRESS, 10, 900),
    (password_check.GUESSES_FROM_DEVICE, 10, 900),
    (password_check.GUESSES_AT_ACCOUNT, 100, HOUR),
    (password_check.GUESSES_AT_ANY_ACCOUNT, 300, 900),
]


def published(contract):
    specs = {name: spec for name, (_, _, spec) in contract.routes.items()} | contract.document["x-socket-operations"]
    found = {name: re.search(r"Limit: (\d+) (.*) in (\d+) s", spec["description"]) for name, spec in specs.items()}
    return {name: limits.Limit(each[2], int(each[1]), int(each[3])) for name, each in found.items() if each}


def test_every_operations_limit_is_the_stated_one(contract):
    declared = published(contract)
    assert [(which, *declared.get(which, which)[1:]) for which, _, _ in RATES] == RATES
    assert set(declared.values()) <= {declared.get(which, which) for which, _, _ in RATES}
    assert not [name for name in declared if name.startswith("admin.")]


async def test_the_last_use_of_each_rate_is_let_in_and_the_next_is_not(embedded, monkeypatch):
    monkeypatch.setattr(limits, "time", SimpleNamespace(monotonic=lambda: 1e6))  # or a bucket would refill meanwhile
    redis, background = RedisLink(embedded.redis_url, unique()), Background()
    limiter = limits.RateLimiter(SlidingWindows(redis), Settings())
    try:
        for uses, seconds in sorted({rate[1:] for rate in RATES}):
            limit = limits.Limit(unique(), uses, seconds)
            taken = await asyncio.gather(*(limiter.take(limit, "ann") for _ in range(uses)))
            assert min(each.remaining for each in taken) == 0, limit
            assert (await limiter.take(limit, "ann")).remaining < 0, limit
    finally:
        await background.stop()
        await redis.close()


async def test_routes_outside_the_table_of_operations_are_limited_too(world, launch):
    ann = await world.api(launch(HUBBUB_RATE_LIMITS="on")).new_user()
    assert [(await ann.fetch("/api/v1/users/me/export"))[0] for _ in range(6)] == [200] * 5 + [429]
    begin = {"Tus-Resumable": "1.0.0", "Upload-Length": "1"}
    assert [(await ann.raw("POST", "/api/v1/uploads", begin))[0] for _ in range(101)] == [201] * 100 + [429]
