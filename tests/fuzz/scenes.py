"""Real things for generated inputs to name, so that they get past "not found"."""

import asyncio
from typing import NamedTuple

from tests.media.helpers import PHOTO, photo_id
from tests.support.clients import Api, Socket, unique

PASSWORD = "correct horse"
MARKER = "zq7hidden"  # no input holds it
PRIVATE = f"zq7 confidential {MARKER}"


class Scene(NamedTuple):
    """A person, and sets of ids that belong together, by the names of the fields that take them."""

    actor: Api
    socket: Socket
    casts: list[dict]


async def _belongings(owner, others, text):
    chat = await owner.group(*others, title=text)
    attached, posted, told, spare = await asyncio.gather(*(photo_id(owner) for _ in range(4)))
    message = await owner.send(chat, text, attachment_ids=[attached], custom={"note": text})
    post = await owner.post(f"{text} #{text.split()[-1]}", attachment_ids=[posted])
    comment = await owner.call("comment.create", post_id=post, text=text)
    poll = {"type": "poll", "question": text, "options": [text, "no"]}
    story = await owner.call("story.create", media_id=told, stickers=[poll], archive=True)
    highlight = await owner.call("highlight.create", title=text, story_ids=[story["story_id"]])
    invite = await owner.call("chat.invite.create", chat_id=chat)
    device = unique()
    await owner.call("device.put", device_id=device, platform="android", fcm_token=f"{text.split()[-1]}:{device * 9}")
    return {
        "user_id": owner.id,
        "username": owner.user["username"],
        "chat_id": chat,
        "message_id": message["message_id"],
        "post_id": post,
        "comment_id": comment["comment_id"],
        "story_id": story["story_id"],
        "highlight_id": highlight["highlight_id"],
        "media_id": spare,
        "invite_id": invite["invite_id"],
        "code": invite["code"],
        "device_id": device,
        "notification_id": await owner.notify(text=text),
        "login_id": (await owner.call("auth.login.list"))["logins"][0]["login_id"],
    }


async def third_party(api):
    """The ids of a private account's things, and the strings that no stranger may get from them."""
    owner, friend = await api.new_user(email=f"{MARKER}@example.com"), await api.new_user()
    await owner.call("user.update", visibility="private")
    cast = await _belongings(owner, [friend], PRIVATE)
    await owner.call("chat.state.update", chat_id=cast["chat_id"], draft=PRIVATE)
    await owner.to(await api.new_user(), "user.block", reason=PRIVATE)
    document = await owner.upload(PRIVATE.encode(), name=f"{MARKER}.txt")
    socket = await owner.connect()
    call = await socket.call("call.start", chat_id=cast["chat_id"], call_type="audio")
    await socket.close()
    code = cast.pop("code")
    return cast | {"media_id": document["media_id"], "call_id": call["call_id"]}, [MARKER, code, owner.token]


async def new_scene(api):
    ann = api.signed_in(await api.call("auth.register", username=unique(), password=PASSWORD))
    bob, asker = await api.new_users(2)
    await asyncio.gather(ann.to(bob, "user.follow"), bob.to(ann, "user.follow"), asker.to(ann, "friend_request.send"))
    own, friends = await asyncio.gather(_belongings(ann, [bob], "open words"), _belongings(bob, [ann], "open words"))
    private = await bob.private(ann)
    pair = {"chat_id": private, "message_id": (await bob.send(private))["message_id"], "user_id": asker.id}
    socket, bobs = await ann.connect(), await bob.connect()
    call = await bobs.call("call.start", chat_id=friends["chat_id"], call_type="video")
    await socket.call("call.accept", call_id=call["call_id"])
    report = await bob.call("report.create", target_type="post", target_id=own["post_id"], reason="other")
    shared = {
        "call_id": call["call_id"],
        "report_id": report["report_id"],
        "broadcast_id": (await api.admin.to(bob, "admin.notification.send", text="News"))["broadcast_id"],
        "location_id": (await ann.call("location.create", name=unique()))["location_id"],
        "user_id": bob.id,
    }
    casts = [own | shared, friends | shared, own | shared | pair, own | shared | {"user_id": ann.id}]
    return Scene(ann, socket, [casts[0], *casts])  # most operations need one's own things


FILES = [PHOTO, PHOTO[:300], b"plain text", b"", b"\0\0\0\x18ftypmp42", b"GIF89a\1\0\1\0", b"OggS", b"\xff\xfb"]
