"""A crowd does the same to one post, comment, account, hashtag, story or invite, all at once."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import aiohttp

from benchmarks.deployment import Account, Deployment, deployed
from benchmarks.media import uploaded
from benchmarks.pacing import Figures
from harness.media_files import picture, video

_PEOPLE = 400
_POSTS = 10  # which each follow copies to a feed


class Rush(NamedTuple):
    route: str
    body: object
    counted_at: str  # a path that the author reads afterwards
    count: str | Callable[[Any], int]  # in that reply
    expected: int = _PEOPLE


async def _rushes(deployment: Deployment, author: Account) -> dict[str, Rush]:
    async def create(path: str, **body: object) -> Any:
        return await deployment.request("POST", path, author.token, body)

    for _ in range(_POSTS - 1):
        await create("/posts", caption="An earlier post")
    clip, photo = await uploaded(deployment, author, video(1, 160, 120)), await uploaded(deployment, author, picture())
    post = f"/posts/{(await create('/posts', attachment_ids=[clip]))['post_id']}"
    comments = f"{post}/comments"
    comment = f"{comments}/{(await create(comments, text='First'))['comment_id']}"
    poll = {"type": "poll", "question": "Which?", "options": ["This", "That"]}
    story = f"/story/{(await create('/stories', media_id=photo, stickers=[poll]))['story_id']}"
    chat = f"/chats/{(await create('/chats', chat_type='group', title='Fans'))['chat_id']}"
    invite = f"/invites/{(await create(f'{chat}/invites'))['code']}"
    user = f"/users/{author.user_id}"
    return {
        "like": Rush(f"PUT {post}/like", {}, post, "like_count"),
        "unlike": Rush(f"DELETE {post}/like", None, post, "like_count", 0),
        "save": Rush(f"PUT {post}/save", {}, post, "save_count"),
        "share": Rush(f"PUT {post}/share", {}, post, "share_count"),
        "play": Rush(f"POST {post}/plays", {}, post, "play_count"),
        "like_comment": Rush(f"PUT {comment}/like", {}, comments, lambda page: page["comments"][0]["like_count"]),
        "comment": Rush(f"POST {comments}", {"text": "Me too"}, post, "comment_count", _PEOPLE + 1),
        "follow": Rush(f"POST {user}/follow", {}, user, "followers_count"),
        "unfollow": Rush(f"DELETE {user}/follow", None, user, "followers_count", 0),
        "post_on_hashtag": Rush("POST /posts", {"caption": "Me too #crowd"}, "/hashtags/crowd", "post_count"),
        "view_story": Rush(f"PUT {story}/view", {}, story, "view_count"),
        "vote": Rush(f"PUT {story}/vote", {"option": 0}, story, lambda story: story["stickers"][0]["votes"][0]),
        "join": Rush(f"POST {invite}/join", {}, chat, "member_count", _PEOPLE + 1),
    }


async def _timed(http: aiohttp.ClientSession, deployment: Deployment, crowd: list[Account], rush: Rush) -> Figures:
    method, path = rush.route.split()

    async def act(number: int, person: Account) -> int:
        url = f"http://127.0.0.1:{deployment.ports[number % len(deployment.ports)]}/api/v1{path}"
        headers = {"Authorization": f"Bearer {person.token}"}
        async with http.request(method, url, json=rush.body, headers=headers) as response:
            await response.read()
            return response.status

    cpu, started = deployment.cpu_seconds(), time.perf_counter()
    statuses = Counter(await asyncio.gather(*(act(*each) for each in enumerate(crowd))))
    return {
        "statuses": dict(statuses),
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_ms_each": round((deployment.cpu_seconds() - cpu) / len(crowd) * 1000, 1),
    }


async def crowds(seconds: float, *, nodes: int) -> Figures:
    """Each crowd comes once, so `seconds` is not used."""
    figures: Figures = {}
    async with (
        deployed(nodes, {"HUBBUB_AV1_LADDER": "off"}) as deployment,
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http,
    ):
        author, *crowd = await deployment.accounts(1 + _PEOPLE)
        for name, rush in (await _rushes(deployment, author)).items():
            timed = await _timed(http, deployment, crowd, rush)
            reply = await deployment.request("GET", rush.counted_at, author.token)
            count = reply[rush.count] if isinstance(rush.count, str) else rush.count(reply)
            figures[name] = timed | {"miscounted_by": count - rush.expected}
    return figures
