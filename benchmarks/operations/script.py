"""One round of every operation. Reads follow from the table. Writes are listed, in an order that lets each succeed."""

import asyncio
import json
import random
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import jwt
import msgspec
from msgspec.inspect import BoolType, LiteralType, UnionType, type_info

from benchmarks.deployment import Deployment
from benchmarks.operations.actors import OPERATIONS, Actor
from benchmarks.operations.data import POLL, new_photo
from domain.core.operations import Operation
from harness.media_files import picture
from storage.jobs import Job
from storage.mongo import LONG_AGO, new_id, to_document

JWT_ISSUER, JWT_SECRET = "benchmark", "the secret of a back end that does not exist"


class Cast(NamedTuple):
    deployment: Deployment
    codes: asyncio.Queue[str]  # that the server has sent
    admin: Actor
    ann: Actor
    bob: Actor  # her friend
    eve: Actor  # new in each round


def _choices(operation: Operation) -> Iterator[tuple[str, object]]:
    """Each other value of each optional field that has few, since it may lead to another query."""
    for field in msgspec.structs.fields(operation.request_type):
        info = type_info(field.type)
        for kind in info.types if isinstance(info, UnionType) else [info]:
            values = kind.values if isinstance(kind, LiteralType) else [True] if isinstance(kind, BoolType) else []
            yield from ((field.name, value) for value in values if value != field.default)


def _filters(operation: Operation) -> list[tuple[str, object]]:
    return [("custom", '{"shelf": 7}')] if "custom" in operation.request_type.__struct_fields__ else []


async def _reads(cast: Cast) -> None:
    """Shuffled, so that none always waits out the gather window of the one before."""
    reads = [
        (operation, choice)
        for operation in OPERATIONS.values()
        if operation.method == "GET"
        for choice in (None, *_choices(operation), *_filters(operation))
    ]
    for operation, choice in random.sample(reads, len(reads)):
        reader = cast.admin if operation.access in ("admin", "moderator") else cast.ann
        label, fields = (f"{choice[0]}={choice[1]}", dict([choice])) if choice else ("", {})
        if "custom" in fields and reader.stage.prefers_socket and operation.on_socket:
            fields = {"custom": json.loads(str(fields["custom"]))}
        if operation.name == "user.search":
            fields = {"query": reader.values["query"]} | fields
        await reader.do(operation.name, label, **fields)
    await cast.ann.do("presence.get post.watch post.unwatch auth.file_token")
    await cast.ann.do("contact.find", phones=[f"+1415555{number:04}" for number in range(200)])


async def _accounts(cast: Cast) -> None:
    name, admin = f"u{new_id()}", cast.admin
    password, visitor = admin.values["password"], Actor(admin.stage, "", "", admin.values).on(login=name)
    own = visitor.signed_in(await visitor.do("auth.register", username=name, email=f"{name}@example.com"))
    await own.do("auth.verification.start", channel="email")
    await own.do("auth.verification.confirm", channel="email", code=await cast.codes.get())
    await visitor.do("auth.reset.start")
    await visitor.do("auth.reset.confirm", code=await cast.codes.get(), new_password=password)
    own = visitor.signed_in(await visitor.do("auth.login"))
    await own.do("auth.password.change", current_password=password, new_password=password)
    await own.signed_in(await admin.do("admin.user.login", user_id=own.id)).do("auth.logout")
    await visitor.aside.do("auth.login")
    await own.on((await own.aside.do("auth.login.list"))["logins"][0]).do("auth.login.revoke")
    await own.do("user.delete", password=password)
    claims = {"iss": JWT_ISSUER, "aud": "hubbub", "sub": "returning", "exp": time.time() + 60}
    await visitor.do("auth.exchange", jwt=jwt.encode(claims, JWT_SECRET))
    await cast.ann.do("user.update", bio=name)
    await cast.ann.on(media_id=await new_photo(cast.deployment, cast.ann)).do("user.avatar.put user.avatar.delete")


async def _relationships(cast: Cast) -> None:
    ann, eve = cast.ann.on(user_id=cast.eve.id), cast.eve.on(user_id=cast.ann.id)
    await eve.do("user.follow user.unfollow friend_request.send friend_request.cancel")
    for answer in "friend_request.reject", "friend_request.accept":
        await eve.aside.do("friend_request.send")
        await ann.do(answer)
    await ann.do("user.mute user.unmute close_friend.add close_friend.remove follower.remove user.block user.unblock")
    await eve.aside.do("user.update", follow_approval_required=True)
    for answer in "follow_request.reject", "follow_request.approve":
        await ann.aside.do("user.follow")
        await eve.do(answer)
    await ann.aside.do("user.unfollow")
    await eve.aside.do("user.update", follow_approval_required=False)


async def _messages(cast: Cast) -> None:
    """In the large group, and in a private chat."""
    for label, chat_id in ("", cast.ann.values["chat_id"]), ("private", cast.ann.values["private_chat_id"]):
        ann, bob = cast.ann.on(chat_id=chat_id), cast.bob.on(chat_id=chat_id)
        await ann.do("chat.typing", label)
        sent = await ann.do("message.send", label, text=ann.values["text"])
        await bob.on(sent).do("chat.delivered chat.read message.react message.unreact", label)
        await ann.on(sent).do("message.forward", label, from_chat_id=chat_id)
        await ann.on(sent).do("message.edit", label, text="Edited")
        await ann.on(sent).do("message.pin message.unpin message.delete", label)
        await ann.do("chat.state.update", label, draft=new_id())
    page, positions = {"has_more": True, "next_cursor": None}, {}
    while page["has_more"]:
        page = await ann.aside.do("sync", cursor=page["next_cursor"])
        positions |= {each["chat"]["chat_id"]: each["chat"]["head_seq"] for each in page["chats"]}
    await ann.do("sync", chats=positions)
    await ann.do("chat.delivered.many", chats=dict(list(positions.items())[:200]))
    await cast.admin.do("admin.message.send")
    notice = cast.admin.on(await cast.admin.do("admin.message.send", "notify", notify=True))
    await notice.do("admin.message.update", custom={"step": 2})
    await notice.do("admin.message.delete")
    managed = cast.admin.on(user_id=cast.eve.id, user_ids=[cast.eve.id], role="admin")
    details = {"member_ids": [cast.bob.id], "external_id": new_id(), "custom": {"shelf": 7}}
    managed = managed.on(await managed.do("admin.chat.create", chat_type="group", **details), role="admin")
    await managed.do("admin.chat.update", custom={"shelf": 8})
    await managed.do("admin.chat.member.add admin.chat.member.update admin.chat.member.remove admin.chat.delete")


async def _chats(cast: Cast) -> None:
    ann, eve = cast.ann.on(user_id=cast.eve.id, user_ids=[cast.eve.id], role="admin"), cast.eve
    await ann.do("chat.member.add chat.member.update chat.member.remove")
    invite = await ann.do("chat.invite.create")
    await eve.on(invite).do("chat.invite.join")
    await ann.on(invite).do("chat.invite.revoke")
    await ann.aside.do("chat.member.remove")
    await ann.do("chat.update", title=new_id())
    await ann.on(media_id=await new_photo(cast.deployment, ann)).do("chat.avatar.put chat.avatar.delete")
    await eve.aside.do("user.update", messages_from="requests")
    for asker, answer in (cast.bob.aside, "chat.request.decline"), (ann, "chat.request.accept"):
        chat = await asker.do("chat.create", chat_type="private", member_ids=[eve.id])
        await asker.aside.on(chat).do("message.send", text="Hello")
        await eve.on(chat).do(answer)


async def _calls(cast: Cast) -> None:
    ann, bob = cast.ann.on(chat_id=cast.ann.values["private_chat_id"]), cast.bob
    await bob.on(await ann.do("call.start")).do("call.decline")
    call = await ann.do("call.start")
    await bob.on(call).do("call.accept")
    await ann.on(call).do("call.signal", to_user_id=bob.id, candidate=None)
    await ann.on(call).do("call.media", muted=True)
    await ann.on(call).do("call.leave")
    await ann.aside.on(await ann.do("call.test")).do("call.leave")


async def _notifications(cast: Cast) -> None:
    ann = cast.ann.on(device_id="phone")
    await ann.do("device.put", platform="android")
    sent = await cast.admin.do("admin.notification.send", user_id=ann.id, text="Hello")
    await ann.do("notification.ack notification.read", notification_ids=[sent["notification_id"]])
    await cast.admin.on(sent).do("admin.notification.withdraw")
    await ann.do("notification.preferences.update", show_previews=ann.stage.prefers_socket)
    await ann.do("device.delete")


async def _posts(cast: Cast) -> None:
    eve = cast.eve
    await eve.do("post.like post.unlike post.save post.unsave post.share post.unshare comment.like comment.unlike")
    await eve.do("post.play post.dismiss post.undismiss")
    await eve.do("engagement.report", events=[{"post_id": eve.values["post_id"], "type": "impression"}])
    await eve.on(await eve.do("comment.create"), text="Edited").do("comment.update comment.delete")
    await cast.ann.do("location.create", name=new_id())
    own = eve.on(await eve.aside.do("post.create", caption="More #jazz"))
    await own.do("post.update", caption="Less #jazz")
    await own.do("post.delete post.restore")
    await cast.ann.do("post.create", caption="More #jazz")  # last, since it goes on to all her followers' feeds


async def _stories(cast: Cast) -> None:
    ann = cast.ann
    await cast.eve.do("story.view story.vote story.reply")
    story = await ann.do("story.create", media_id=await new_photo(cast.deployment, ann), stickers=[POLL])
    await ann.on(story).do("story.archive")
    highlight = ann.on(await ann.do("highlight.create", story_ids=[story["story_id"]]))
    await highlight.do("highlight.update", title="Renamed")
    await highlight.do("highlight.delete")
    await ann.on(story).do("story.unarchive story.delete")
    await ann.do("media.delete", media_id=await new_photo(cast.deployment, ann))
    await ann.do("media.upload", file=picture(seed=random.randrange(2**16)))


async def _staff(cast: Cast) -> None:
    admin, name = cast.admin.on(user_id=cast.eve.id), new_id()
    target = {"target_type": "post", "target_id": (await cast.eve.aside.do("post.create", caption="Spam"))["post_id"]}
    await admin.on(await cast.ann.do("report.create", **target)).do("moderation.report.resolve", action="dismiss")
    await admin.on(target).do("moderation.remove")
    await admin.do("moderation.word.put", words=[name])
    await admin.do("admin.user.recount", user_id=cast.ann.id)
    await admin.do("admin.user.update", is_verified=True)
    await admin.do("admin.user.logout")
    await admin.do("moderation.standing.put", standing="banned")
    await admin.do("admin.user.delete")
    rows: list[Any] = [{"type": "user", "id": f"{name}{number}"} for number in range(2)]
    rows += [{"type": "chat", "id": name, "chat_type": "group", "members": [row["id"] for row in rows]}]
    message = {"type": "message", "chat": name, "sender": rows[0]["id"], "text": "Hello", "created_at": 1700000000}
    await admin.do("admin.import", lines=rows + [message | {"id": str(number)} for number in range(20)])
    with cast.deployment.database() as db:
        db.jobs.insert_one(to_document(Job(name, "post.purge", {"post_id": name}, LONG_AGO, "failed")))
    await admin.do("admin.job.retry", job_id=name)


PARTS = _reads, _accounts, _relationships, _messages, _chats, _calls, _notifications, _posts, _stories, _staff
