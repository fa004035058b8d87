"""The graph and the feed at 100,000 users, with rate limits on. Seeding takes minutes, so one run measures it all."""

import asyncio
import itertools
import random
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from functools import partial
from typing import Any

import msgspec

from benchmarks.deployment import RATE_LIMITS_ON, Account, Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Actions, Figures, open_loop, percentiles
from benchmarks.plain_http import PlainHttp
from benchmarks.population import seed, sign_in

_USERS = 100_000
_READERS = 5000
_FEED_RATES = range(200, 3001, 100)
_NEXT_PAGE_SHARE = 0.3
_RANKED_RATE = 10
_LIKE_RATE = 10
_IDLE_CORES = 0.25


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

    async def warm_up(self) -> None:
        """Two pages for each reader, as on a server that has been running: their logins and rows are then cached."""

        async def read(reader: Account) -> None:
            _, body = await self._http.request("GET", "/feed", reader.token)
            if cursor := msgspec.json.decode(body, type=_Page).next_cursor:
                await self._http.request("GET", f"/feed?cursor={cursor}", reader.token)

        await a_few_at_a_time((read(next(self._people)) for _ in range(_READERS)), 100)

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


def _cpu_per_page(deployment: Deployment, before: dict[str, float], pages: int) -> Figures:
    each = {name: 1000 * (seconds - before[name]) / pages for name, seconds in deployment.cpu_by_program().items()}
    return {"cpu_ms_per_page": round(sum(each.values()), 2), "of_which": {name: round(each[name], 2) for name in each}}


async def _feed_rates(deployment: Deployment, readers: Readers, seconds: float, rates: Sequence[int]) -> Figures:
    """Rising, until one is too much."""
    figures: Figures = {}
    for rate in rates:
        readers.posts_shown.clear()
        cpu, before = deployment.cpu_by_program(), await _snapshot_counts(deployment)
        result: Any = await open_loop({"feed": (rate, readers.feed)}, seconds)
        pages = len(readers.posts_shown)
        figures[f"{rate}_per_s"] = result | {
            **_cpu_per_page(deployment, cpu, pages),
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


class Explorers:
    def __init__(self, deployment: Deployment, http: PlainHttp, people: list[Account], post_ids: list[str]) -> None:
        self._deployment = deployment
        self._http = http
        self._people = itertools.cycle(people)
        self._post_ids = itertools.cycle(post_ids)
        self._sizes: list[int] = []
        self._unfinished: list[tuple[Account, str]] = []

    async def first_page(self, path: str) -> int:
        return await self._read(next(self._people), path)

    async def later_page(self) -> int:
        reader, cursor = self._unfinished.pop(0)
        return await self._read(reader, f"/explore?cursor={cursor}")

    async def like(self) -> int:
        return (await self._http.request("PUT", f"/posts/{next(self._post_ids)}/like", next(self._people).token))[0]

    async def measure(self, actions: Actions, seconds: float) -> Figures:
        self._sizes.clear()
        cpu = self._deployment.cpu_by_program()
        result = await open_loop(actions, seconds)
        posts = {"posts_per_page": round(sum(self._sizes) / len(self._sizes), 1)}
        return result | _cpu_per_page(self._deployment, cpu, len(self._sizes)) | posts

    async def cold_start(self) -> Figures:
        """The first request, and how long a trivial one waits from then until the node has loaded all that it will."""
        started, cpu = time.perf_counter(), self._deployment.cpu_seconds()
        first, waits = asyncio.create_task(self._time_first_page()), list[float]()
        while await self._probe(waits) > _IDLE_CORES or not first.done():
            pass
        return {
            "first_request_s": round(first.result(), 2),
            "idle_after_s": round(time.perf_counter() - started),
            "cpu_s": round(self._deployment.cpu_seconds() - cpu, 1),
            "other_requests": percentiles(waits),
            "resident_mib": self._deployment.resident_mib(),
        }

    async def _time_first_page(self) -> float:
        started = time.perf_counter()
        if await self.first_page("/explore") != 200:
            raise RuntimeError("Explore's first request failed")
        return time.perf_counter() - started

    async def _probe(self, waits: list[float]) -> float:
        """For a second, with requests that are refused without a database. Gives the cores that were used."""
        started, cpu = time.perf_counter(), self._deployment.cpu_seconds()
        while (asked := time.perf_counter()) < started + 1:
            await self._http.request("GET", "/feed", "")
            waits.append(time.perf_counter() - asked)
            await asyncio.sleep(0.01)
        return (self._deployment.cpu_seconds() - cpu) / (time.perf_counter() - started)

    async def _read(self, reader: Account, path: str) -> int:
        status, body = await self._http.request("GET", path, reader.token)
        self._sizes.append(body.count(b'"why"'))
        if path.startswith("/explore") and (cursor := msgspec.json.decode(body, type=_Page).next_cursor):
            self._unfinished.append((reader, cursor))
        return status


async def _idle_cpu(deployment: Deployment, seconds: float) -> float:
    before = deployment.cpu_seconds()
    await asyncio.sleep(seconds)
    return round(1000 * (deployment.cpu_seconds() - before) / seconds, 1)


async def explore(seconds: float) -> Figures:
    """On the same data. The readers are those with the longest histories, who cost the most."""
    async with _seeded() as deployment:
        with deployment.database() as db:
            keenest = db.engagements.aggregate([{"$sortByCount": "$user_id"}, {"$limit": _READERS}])
            names = db.users.distinct("username", {"_id": {"$in": [row["_id"] for row in keenest]}})
            engagements = db.engagements.estimated_document_count()
            newest = [post["_id"] for post in db.posts.find({"discoverable": True}, sort=[("key", -1)], limit=5000)]
        people = sign_in(deployment, [int(name.removeprefix("user")) for name in names])
        random.Random(1).shuffle(people)
        random.shuffle(newest)  # not seeded: on kept data, the last run's likes would change nothing
        http = PlainHttp(deployment.ports[0])
        explorers = Explorers(deployment, http, people, newest)
        figures: Figures = {"engagements": engagements, "cold_start": await explorers.cold_start()}
        figures["idle_cpu_ms_per_s"] = await _idle_cpu(deployment, seconds)  # each page's cost has its share of this
        pages = _RANKED_RATE, partial(explorers.first_page, "/explore")
        parts: dict[str, Actions] = {
            "first_pages": {"page": pages},
            "later_pages": {"page": (_RANKED_RATE, explorers.later_page)},
            "predicted_feed": {"page": (_RANKED_RATE, partial(explorers.first_page, "/feed?ranking=predicted"))},
            "with_likes": {"page": pages, "like": (_LIKE_RATE, explorers.like)},  # its CPU includes the likes'
        }
        for name, actions in parts.items():
            figures[name] = await explorers.measure(actions, seconds)
        http.close()
        return figures


def _seeded(follows: int = 1_000_000) -> AbstractAsyncContextManager[Deployment]:
    size = {"users": _USERS, "follows": follows, "posts": 500_000, "top-followers": 10_000}
    return deployed(settings=RATE_LIMITS_ON, keep_as=f"social-{follows}", prepare=partial(seed, size))


def _sign_in_readers(deployment: Deployment) -> list[Account]:
    return sign_in(deployment, random.Random(1).sample(range(1, _USERS), _READERS))


async def feed(seconds: float, rates: Sequence[int] = _FEED_RATES) -> Figures:
    """The last part of `social`, by itself."""
    async with _seeded() as deployment:
        http = PlainHttp(deployment.ports[0])
        readers = Readers(http, _sign_in_readers(deployment), [])
        await readers.warm_up()
        figures = await _feed_rates(deployment, readers, seconds, rates)
        http.close()
        return figures


async def social(seconds: float, *, follows: int) -> Figures:
    async with _seeded(follows) as deployment:
        people = _sign_in_readers(deployment)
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
        await readers.warm_up()
        figures = {
            "mixed_200_per_s": await open_loop(mix, seconds),
            "fan_out": await _fan_out(deployment, *sign_in(deployment, [0])),
            "feed_alone": await _feed_rates(deployment, readers, seconds, _FEED_RATES),
        }
        http.close()
        return figures
