"""Who lives in Willowmere, and what they have been saying."""

import asyncio
import itertools
from typing import Any, NamedTuple

from server.commands.demo import art
from server.commands.demo.actors import Actor, Stage


class Villager(NamedTuple):
    name: str
    bio: str
    looks: tuple[str, str, int]


PEOPLE = {
    "ada": Villager("Ada Otter", "Ferry pilot. Collects smooth stones. Fictional.", ("#a9714b", "#bfe6f5", 50)),
    "basil": Villager("Basil Badger", "Bakes before sunrise. Fictional.", ("#6c7080", "#ffe2a8", 60)),
    "cleo": Villager("Cleo Fox", "Paints the lake, daily. Fictional.", ("#ee8438", "#d6d0ff", 120)),
    "dot": Villager("Dot Dormouse", "Composer of very short songs. Fictional.", ("#d9b07c", "#ffd3e2", 85)),
    "ezra": Villager("Ezra Hare", "Delivers the post, quickly. Fictional.", ("#c9c2bb", "#c3efd2", 185)),
    "fern": Villager("Fern Mole", "Keeps to herself, and to a private account. Fictional.", ("#574a57", "#f7c9a8", 30)),
}
_STORIES: dict[str, tuple[str, dict[str, Any]]] = {
    "basil": ("dawn", {"type": "poll", "question": "Tomorrow's bun?", "options": ["Cardamom", "Blackberry"]}),
    "cleo": ("dusk", {"type": "text", "text": "Five more minutes of this light"}),
    "dot": ("night", {"type": "text", "text": "Up past my bedtime 🌙"}),
    "ezra": ("noon", {"type": "text", "text": "Today's route"}),
}


async def populate(stage: Stage) -> None:
    ada, basil, cleo, dot, ezra, fern = await asyncio.gather(*(_move_in(stage, username) for username in PEOPLE))
    for one, other in itertools.permutations((ada, basil, cleo, dot, ezra), 2):
        await one.call("user.follow", user_id=other.id)
    await fern.call("user.update", visibility="private")
    await ada.call("user.update", follow_approval_required=True)
    await fern.call("user.follow", user_id=ada.id)
    await ada.call("notification.read", all=True)
    await asyncio.gather(_chat(ada, basil, cleo, dot, ezra), _post(ada, basil, cleo, dot, ezra, fern))


async def post_stories(stage: Stage) -> None:
    async def post(seed: int, username: str) -> None:
        light, sticker = _STORIES[username]
        if actor := await stage.find(username):
            media_id = await actor.upload(art.landscape(light, seed, (540, 960)))
            await actor.call("story.create", media_id=media_id, stickers=[sticker])

    await asyncio.gather(*itertools.starmap(post, enumerate(_STORIES, 20)))


async def _move_in(stage: Stage, username: str) -> Actor:
    name, bio, looks = PEOPLE[username]
    actor = await stage.register(username, name)
    await actor.call("user.update", bio=bio, city="Willowmere")
    await actor.call("user.avatar.put", media_id=await actor.upload(art.portrait(*looks)))
    return actor


async def _chat(ada: Actor, basil: Actor, cleo: Actor, dot: Actor, ezra: Actor) -> None:
    chat = await ada.open_chat(ezra)
    await ezra.say(chat, "A parcel came for you. It rattles.")
    thanks = await ada.say(chat, "That will be the stones. Thank you!")
    await ezra.call("chat.read", chat_id=chat, seq=thanks["seq"])

    chat = await ada.open_chat(cleo, dot, title="Lakeside Book Club")
    await cleo.say(chat, "Has anyone got past chapter three?")
    await dot.say(chat, "I fell asleep on it. Very comfortable book.")

    chat = await ada.open_chat(dot)
    await ada.say(chat, "How is the lantern song coming along?")
    await dot.say(chat, None, attachment_ids=[await dot.upload(art.tune(), "tune.wav")])

    chat = await ada.open_chat(basil)
    await ada.say(chat, "Any buns left?")
    await basil.say(chat, "I hid two behind the flour for you 🥐")
    await basil.say(chat, "Come before Ezra does")

    chat = await ada.open_chat(basil, cleo, dot, ezra, title="Lantern Night")
    await ada.call("chat.avatar.put", chat_id=chat, media_id=await ada.upload(art.landscape("night", 3, (300, 300))))
    plan = await ada.say(chat, "The ferry leaves at seven on Saturday. Bring a lantern!")
    await ada.call("message.pin", chat_id=chat, message_id=plan["message_id"])
    view = await cleo.upload(art.landscape("dusk", 4, (1050, 500)))
    spot = await cleo.say(chat, "Found our spot on the far shore", attachment_ids=[view])
    for actor, emoji in ((ada, "😍"), (dot, "😍"), (ezra, "🏮")):
        await actor.react(spot, emoji)
    question = await basil.say(chat, "Is there room on board for forty buns?")
    await basil.react(await ada.say(chat, "There is always room for buns", reply_to_id=question["message_id"]), "❤️")
    await ezra.say(chat, "@ada I'll run round and meet you there 🏃", mention_ids=[ada.id])


async def _post(ada: Actor, basil: Actor, cleo: Actor, dot: Actor, ezra: Actor, fern: Actor) -> None:
    async def post(author: Actor, caption: str, *pictures: tuple[str, int], **fields: Any) -> str:
        uploads = await asyncio.gather(*(author.upload(art.landscape(*picture)) for picture in pictures))
        return str(
            (await author.call("post.create", caption=caption, **{"attachment_ids": uploads, **fields}))["post_id"]
        )

    lake = (await cleo.call("location.create", name="Willowmere Lake"))["location_id"]
    await post(fern, "Came up for air. It was worth it.", ("night", 9))
    reel = await ezra.upload(art.film("noon", 8), "round.mp4")
    await post(ezra, "The morning round, at walking pace for once", attachment_ids=[reel], post_type="reel")
    await post(dot, "Wrote a song today. It is nine notes long, and I stand by all of them.")
    crossing = await post(ada, "First crossing of the day #lakelife", ("dawn", 1), location_id=lake)
    await post(basil, "Forty buns for Lantern Night. @ada says that the ferry can take it. #baking")
    series = await post(
        cleo, "One lake, three moods #lakelife", ("dusk", 12), ("noon", 6), ("night", 7), location_id=lake
    )
    for actor, reaction in ((basil, "like"), (dot, "love"), (ezra, "wow")):
        for post_id in (crossing, series):
            await actor.call("post.like", post_id=post_id, reaction_type=reaction)
    comment = await basil.call("comment.create", post_id=series, text="The first one belongs on the bakery's wall.")
    await cleo.call(
        "comment.create", post_id=series, text="Yours, for six buns.", parent_comment_id=comment["comment_id"]
    )
    await dot.call("comment.create", post_id=crossing, text="So this is what mornings look like.")
