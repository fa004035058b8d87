"""How soon a photo and a clip are ready, what encoding does to chat, and the story tray."""

import asyncio
import io
import statistics
import time
from typing import Any

import aiohttp

from benchmarks.deployment import Account, Deployment, a_few_at_a_time, deployed
from benchmarks.pacing import Figures, percentiles
from benchmarks.traffic import Traffic, rooms_of
from harness.media_files import picture, video

_FOLLOWED = 500
_STORIES_EACH = 3


async def _send(deployment: Deployment, path: str, person: Account, content: bytes) -> Any:
    form = aiohttp.FormData()
    form.add_field("file", io.BytesIO(content), filename="upload")
    return await deployment.request("POST", path, person.token, form=form)


async def _until_ready(deployment: Deployment, person: Account, media_id: str) -> Any:
    async with asyncio.timeout(600):
        while True:
            upload = await deployment.request("GET", f"/media/{media_id}/status", person.token)
            if upload["failure"]:
                raise RuntimeError(upload["failure"])
            if upload["attachment"]:
                return upload
            await asyncio.sleep(0.02)


async def uploaded(deployment: Deployment, person: Account, content: bytes) -> str:
    """Its id, once it is ready."""
    media_id: str = (await _send(deployment, "/media", person, content))["media_id"]
    await _until_ready(deployment, person, media_id)
    return media_id


async def _seconds_to_ready(deployment: Deployment, content: bytes) -> float:
    """By a new person each time, so that nothing is deduplicated."""
    (person,), started = await deployment.accounts(1), time.perf_counter()
    await uploaded(deployment, person, content)
    return round(time.perf_counter() - started, 2)


async def photo(seconds: float) -> Figures:
    content = picture(4000, 3000, orientation=6, gps=True)
    async with deployed() as deployment:
        first, *later = [await _seconds_to_ready(deployment, content) for _ in range(11)]
    return {"bytes": len(content), "first_s": first, "median_s": statistics.median(later), "max_s": max(later)}


async def clip(seconds: float) -> Figures:
    """Chat is measured alone, and then while one clip after another is encoded, with its AV1 ladder."""
    content = video(15, 1280, 720)
    async with deployed(settings={"HUBBUB_AV1_LADDER": "off"}) as deployment:
        plays_after = [await _seconds_to_ready(deployment, content) for _ in range(3)]
    async with deployed() as deployment:
        traffic, encoded = Traffic(deployment), []
        senders = [(room, member) for room in await rooms_of(deployment, traffic, 200, 2) for member in (0, 1)]

        async def chat() -> Figures:
            return await traffic.measure(lambda time: traffic.open_loop(senders, time, 200), seconds, 2)

        async def keep_encoding() -> None:
            while True:
                encoded.append(await _seconds_to_ready(deployment, content))

        alone, encoder = await chat(), asyncio.create_task(keep_encoding())
        beside = await chat()
        if encoder.done():
            encoder.result()
        encoder.cancel()
    return {
        "bytes": len(content),
        "plays_after_s": plays_after,
        "chat_alone": alone,
        "chat_while_encoding": beside,
        "plays_after_s_beside_chat": encoded,
    }


async def tray(seconds: float) -> Figures:
    """The viewer has a chat with every author, has visited each, and has seen one story of each."""
    content = picture()
    async with deployed() as deployment:
        viewer, *authors = await deployment.accounts(1 + _FOLLOWED)

        async def befriend(author: Account) -> None:
            await deployment.request("POST", f"/users/{author.user_id}/follow", viewer.token)
            await deployment.request("GET", f"/users/{author.user_id}", viewer.token)
            greeting = {"client_id": "1", "text": "Hello"}
            await deployment.request(
                "POST", f"/chats/{await deployment.chat([viewer, author])}/messages", viewer.token, greeting
            )
            for _ in range(_STORIES_EACH):
                story = await _send(deployment, "/stories", author, content)
                await _until_ready(deployment, author, story["media_id"])
            await deployment.request("PUT", f"/story/{story['story_id']}/view", viewer.token)

        await a_few_at_a_time(map(befriend, authors), 4)
        while deployment.count_in_mongodb("jobs", {"kind": {"$regex": "^media"}}):
            await asyncio.sleep(0.5)
        times, deadline = [], time.perf_counter() + seconds
        while (started := time.perf_counter()) < deadline:
            items = (await deployment.request("GET", "/stories/tray", viewer.token))["tray"]
            times.append(time.perf_counter() - started)
    return {"authors": len(items), "stories": sum(item["story_count"] for item in items), **percentiles(times)}
