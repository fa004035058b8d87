"""A seeded population, in which one person, Ann, has much of everything."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

from benchmarks.deployment import Account, Deployment, a_few_at_a_time
from benchmarks.media import uploaded
from benchmarks.operations.actors import Actor
from benchmarks.population import sign_in, sign_in_public
from harness.media_files import picture, video


class Size(NamedTuple):
    users: int  # each has 20 follows and 5 posts on average, and half of them follow Ann
    many: int  # of Ann's chats, follows and saves, and of the likes, comments, views and reactions that a thing has

    @property
    def seeded(self) -> dict[str, int]:
        users = self.users
        return {"users": users, "follows": 20 * users, "posts": 5 * users, "top-followers": users // 2}


POLL = {"type": "poll", "question": "Which?", "options": ["This", "That"]}
_PLAIN_VALUES = {
    "text": "Notes on jazz, and a slow morning with coffee",
    "title": "Jazz",
    "name": "Jazz club",
    "query": "j",
    "tag": "jazz",
    "topic_id": "jazz",
    "username": "user0",
    "emoji": "👍",
    "option": 0,
    "reason": "spam",
    "call_type": "audio",
    "password": "correct horse",
}


async def _all(people: Iterable[Actor], names: str, **fields: Any) -> list[Any]:
    return await a_few_at_a_time(person.do(names, **fields) for person in people)


async def new_photo(deployment: Deployment, person: Actor) -> str:
    return await uploaded(deployment, Account(person.id, person.token), picture())


async def _chats(deployment: Deployment, ann: Actor, crowd: list[Actor], members: list[Actor]) -> dict[str, Any]:
    """A private chat with each of the crowd, and a large group with a long history."""
    text = ann.values["text"]
    chats = await _all(crowd, "chat.create", chat_type="private", member_ids=[ann.id])
    await _all((person.on(chat) for person, chat in zip(crowd, chats, strict=True)), "message.send", text=text)
    group = await ann.do("chat.create", chat_type="group", title="All", member_ids=[each.id for each in members])
    ann, crowd = ann.on(chat_id=group["chat_id"]), [person.on(chat_id=group["chat_id"]) for person in crowd]
    await ann.do("message.send", attachment_ids=[await new_photo(deployment, ann)])
    await _all([ann, *crowd] * 20, "message.send", text=text)
    message = await ann.do("message.send", text=text)
    await _all((person.on(message_id=message["message_id"]) for person in crowd), "message.react")
    await _all(crowd, "chat.read", seq=message["seq"])
    await _all(crowd[::10], "post.create", caption=text, group_id=group["chat_id"])
    for chat in chats[::10]:
        await ann.on(await ann.on(chat).do("call.start")).do("call.leave")
    call, invite = (await ann.do("call.list"))["calls"][0], await ann.do("chat.invite.create")
    return {
        "chat_id": group["chat_id"],
        "message_id": message["message_id"],
        "private_chat_id": chats[0]["chat_id"],
        "call_id": call["call_id"],
        "code": invite["code"],
    }


async def _posts(deployment: Deployment, ann: Actor, crowd: list[Actor]) -> dict[str, Any]:
    """Ann's reel is popular, and she has answered a post by each of the crowd."""
    location_id = (await ann.do("location.create"))["location_id"]
    for_each = await _all(crowd, "post.create", caption="More #jazz", location_id=location_id)
    await _all(map(ann.on, for_each), "post.like post.save post.share comment.create")
    clip = await uploaded(deployment, Account(ann.id, ann.token), video(1, 160, 120))
    post_id = (await ann.do("post.create", post_type="reel", attachment_ids=[clip]))["post_id"]
    comment_id = (await ann.do("comment.create", post_id=post_id))["comment_id"]
    ids = {"post_id": post_id, "comment_id": comment_id}
    crowd = [person.on(ids) for person in crowd]
    await _all(crowd, "post.like comment.like comment.create")
    await _all(crowd, "comment.create", parent_comment_id=comment_id)
    await _all(crowd, "report.create", target_type="post", target_id=post_id)
    return ids | {"location_id": location_id}


async def _stories(deployment: Deployment, ann: Actor, crowd: list[Actor]) -> dict[str, Any]:
    async def tell(person: Actor) -> Any:
        return await person.do(
            "story.create", media_id=await new_photo(deployment, person), stickers=[POLL], archive=True
        )

    await a_few_at_a_time(map(tell, crowd[::5]), 4)
    for person in [crowd[0], ann] * (1 + len(crowd) // 50):
        story_id = (await tell(person))["story_id"]
        highlight = await person.do("highlight.create", story_ids=[story_id])
    await _all(crowd, "story.vote", story_id=story_id)
    return {"story_id": story_id, "highlight_id": highlight["highlight_id"]}


async def fill(deployment: Deployment, admin: Actor, size: Size) -> dict[str, Any]:
    """Through the API. Gives the named values, with Ann's account and that of Bob, who is the first of her crowd."""
    admin = admin.aside.on(_PLAIN_VALUES)
    (account,) = sign_in(deployment, [0])
    others = [each for each in sign_in_public(deployment, 5 * size.many + 1) if each.user_id != account.user_id]
    ann, *members = (admin.signed_in({"token": token, "user": {"user_id": id}}) for id, token in [account, *others])
    crowd = members[: size.many]
    await _all((ann.on(user_id=person.id) for person in crowd), "user.follow")
    await _all(crowd, "user.follow", user_id=ann.id)
    notified = await _all(itertools.repeat(admin, 5 * size.many), "admin.notification.send", user_id=ann.id, text="Hi")
    return {
        **_PLAIN_VALUES,
        **await _chats(deployment, ann, crowd, members),
        **await _posts(deployment, ann, crowd),
        **await _stories(deployment, ann, crowd),
        "ann": [ann.token, ann.id],
        "bob": [crowd[0].token, crowd[0].id],
        "user_id": crowd[0].id,
        "user_ids": [person.id for person in crowd[:200]],
        "media_id": await new_photo(deployment, ann),
        "notification_id": notified[-1]["notification_id"],
    }
