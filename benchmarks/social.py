"""The graph and the feed at 100,000 users, with rate limits on. Seeding takes minutes, so one run measures it all."""

import asyncio
import itertools
import random
import re
import time
from collections import Counter
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from functools import partial
from typing import Any

import msgspec

from benchmarks.deployment import RATE_LIMITS_ON, Account, Deployment, deployed
from benchmarks.pacing import Figures, open_loop
from benchmarks.plain_http import PlainHttp
from benchmarks.population import seed, sign_in

_USERS = 100_000
_READERS = 5000
_FEED_RATES = 200, 300, 400, 500, 700, 1000
_NEXT_PAGE_SHARE = 0.3
_RANKED_RATE = 10


class _Page(msgspec.Struct):
    next_cursor: str | None = None
    posts: list[msgspec.Raw] = []


class Readers:
    def __init__(self, http: PlainHttp, people: list[Account], other_ids: list[str]) -> None:
        self.posts_shown: list[int] = []
        self._http = http
        self._people = itertools.cycle(people)
        self._other_ids = other_ids
        self._choose = random.Random(1)
        self._followed: list[tuple[Account, str]] = []
        self._unfinished: list[tuple[Account, str]] = []

    async def feed(self) -> int:
        goes_on = self._unfinished and self._choose.random() < _NEXT_PAGE_SHARE
        reader, query = self._unfinished.pop() if goes_on else (next(self._people), "")
        status, body = await self._http.request("GET", f"/feed{query}", reader.token)
        page = msgspec.json.decode(body, type=_Page)
        self.posts_shown.append(len(page.posts))
        if page.next_cursor:
            self._unfinished.append((reader, f"?cursor={page.next_cursor}"))
        return status

    async def first_page(self) -> int:
        return (await self._http.request("GET", "/feed", next(self._people).token))[0]

    async def follow(self) -> int:
        self._followed.append(pair := (next(self._people), self._choose.choice(self._other_ids)))
        return (await self._http.request("POST", f"/users/{pair[1]}/follow", pair[0].token))[0]

    async def unfollow(self) -> int:
        reader, other_id = self._followed.pop(0) if self._followed else (next(self._people), self._other_ids[0])
        return (await self._http.request("DELETE", f"/users/{other_id}/follow", reader.token))[0]

    async def read(self, what: str) -> int:
        return (
            await self._http.request(
                "GET", f"/users/{self._choose.choice(self._other_ids)}/{what}", next(self._people).token
            )
        )[0]


async def _snapshot_counts(deployment: Deployment) -> Counter[str]:
    text = await deployment.metrics(deployment.ports[0], "hubbub_feed_snapshots_total")
    return Counter({name: int(float(count)) for name, count in re.findall(r'_total{outcome="(\w+)"} (.*)', text)})


async def _feed_rates(deployment: Deployment, readers: Readers, seconds: float) -> Figures:
    """Rising, until one is too much."""
    figures: Figures = {}
    for rate in _FEED_RATES:
        readers.posts_shown.clear()
        cpu, before = deployment.cpu_seconds(), await _snapshot_counts(deployment)
        result: Any = await open_loop({"feed": (rate, readers.feed)}, seconds)
        pages, cpu = len(readers.posts_shown), deployment.cpu_seconds() - cpu
        figures[f"{rate}_per_s"] = result | {
            "cpu_ms_per_page": round(1000 * cpu / pages, 2),
            "cache_hit_share": round((await _snapshot_counts(deployment) - before)["hit"] / pages, 2),
            "posts_per_page": round(sum(readers.posts_shown) / pages, 1),
        }
        if result["feed"]["p95_ms"] > 200:
            break
    return figures


async def _fan_out(deployment: Deployment, star: Account) -> Figures:
    """From the request until the last follower's entry is in MongoDB."""
    with deployment.database() as db:
        follower_ids = db.ties.distinct("other_id", {"user_id": star.user_id, "follower": {"$exists": True}})
        started, since = time.perf_counter(), datetime.now(UTC)
        post = await deployment.request("POST", "/posts", star.token, {"caption": f"It is {since}"})
        while db.jobs.find_one({"kind": "feed.fan_out"}):
            await asyncio.sleep(0.02)
        elapsed, key = time.perf_counter() - started, db.posts.find_one({"_id": post["post_id"]})["key"]
        reached = db.feed_entries.count_documents({"_id": {"$in": [f"{user_id} {key}" for user_id in follower_ids]}})
    return {"followers": len(follower_ids), "feeds_reached": reached, "seconds": round(elapsed, 2)}


async def explore(seconds: float) -> Figures:
    """On the same data. The readers are those with the longest histories, who cost the most."""
    async with _seeded() as deployment:
        with deployment.database() as db:
            keenest = db.engagements.aggregate([{"$sortByCount": "$user_id"}, {"$limit": _READERS}])
            names = db.users.distinct("username", {"_id": {"$in": [row["_id"] for row in keenest]}})
            engagements = db.engagements.estimated_document_count()
        people = sign_in(deployment, [int(name.removeprefix("user")) for name in names])
        random.Random(1).shuffle(people)
        http, turns, sizes = PlainHttp(deployment.ports[0]), itertools.cycle(people), list[int]()

        async def read(path: str) -> int:
            status, body = await http.request("GET", path, next(turns).token)
            sizes.append(body.count(b'"why"'))
            return status

        started = time.perf_counter()
        await read("/explore")
        figures: Figures = {"engagements": engagements, "first_request_s": round(time.perf_counter() - started, 1)}
        for path in ("/explore", "/feed?ranking=predicted"):
            sizes.clear()
            cpu = deployment.cpu_seconds()
            result = await open_loop({"page": (_RANKED_RATE, partial(read, path))}, seconds)
            cost = round(1000 * (deployment.cpu_seconds() - cpu) / len(sizes), 1)
            figures[path] = result | {"cpu_ms_per_page": cost, "posts_per_page": round(sum(sizes) / len(sizes), 1)}
        http.close()
        return figures


def _seeded(follows: int = 1_000_000) -> AbstractAsyncContextManager[Deployment]:
    size = {"users": _USERS, "follows": follows, "posts": 500_000, "top-followers": 10_000}
    return deployed(settings=RATE_LIMITS_ON, keep_as=f"social-{follows}", prepare=partial(seed, size))


async def social(seconds: float, *, follows: int) -> Figures:
    async with _seeded(follows) as deployment:
        people = sign_in(deployment, random.Random(1).sample(range(1, _USERS), _READERS))
        with deployment.database() as db:
            # As in the graph itself, the popular are picked more often.
            picked = db.ties.aggregate([{"$sample": {"size": 20_000}}, {"$match": {"following": {"$exists": True}}}])
            public = {"_id": {"$in": list({tie["other_id"] for tie in picked})}, "visibility": "public"}
            other_ids = sorted(set(db.profiles.distinct("_id", public)) - {person.user_id for person in people})
        http = PlainHttp(deployment.ports[0])
        readers = Readers(http, people, other_ids)
        mix = {
            "follow": (10, readers.follow),
            "unfollow": (10, readers.unfollow),
            "followers": (20, lambda: readers.read("followers")),
            "following": (20, lambda: readers.read("following")),
            "relationship": (60, lambda: readers.read("relationship")),
            "feed": (80, readers.feed),
        }
        # Each reader once, as on a server that has been running: their logins and feeds are then cached.
        await open_loop({"feed": (200, readers.first_page)}, _READERS / 200)
        figures = {
            "mixed_200_per_s": await open_loop(mix, seconds),
            "fan_out": await _fan_out(deployment, *sign_in(deployment, [0])),
            "feed_alone": await _feed_rates(deployment, readers, seconds),
        }
        http.close()
        return figures
