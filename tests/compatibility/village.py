"""Fictional people who use every feature that stores something, through the API alone."""

import secrets
from datetime import UTC, datetime, timedelta

from harness import media_files
from harness.waiting import until
from tests.calls.helpers import act, records, ring, talking
from tests.support import devices

PASSWORD = "correct horse"
LOGINS = ["ann", "+14155550132", "ann@example.com"]
RETRIED_POST = {"caption": "First light over the #harbour, with @bob", "idempotency_key": "first post"}
RETRIED_MESSAGE = {"text": "Tea at four? ☕ Чай? お茶？", "client_id": "first message"}


class Village:
    """`ids` names one thing of each kind, by the field that takes it. Ann may see them all."""

    def __init__(self, api):
        self.ids, self.chat_ids = {}, []
        self._api = api

    async def live(self, pushes):
        await self._sign_up()
        await self._relate()
        await self._chat()
        await self._call()
        await self._post()
        await self._share_media()
        await self._tell_stories()
        await self._moderate()
        await self._notify(pushes)

    async def _sign_up(self):
        contacts = {"phone": LOGINS[1], "email": LOGINS[2], "display_name": "Ann Åberg", "device_name": "Laptop"}
        self.ann = self._api.signed_in(
            await self._api.call("auth.register", username="ann", password=PASSWORD, **contacts)
        )
        self.bob, self.cat, self.dan, self.eve = [
            await self._api.new_user(username=name, display_name=name.title()) for name in ("bob", "cat", "dan", "eve")
        ]
        self.signed_out = self._api.signed_in(await self._api.call("auth.login", login="ann", password=PASSWORD))
        await self.signed_out.call("auth.logout")
        await self.ann.call("user.update", bio="Sails", city="Åre", birth_date="1990-02-28", status_text="At sea")
        await self.cat.call("user.update", visibility="private", followers_visible="followers")
        self.ids |= {"user_id": self.bob.id, "username": "bob"}

    async def _relate(self):
        ann, bob, cat, dan, eve = self.ann, self.bob, self.cat, self.dan, self.eve
        await ann.to(bob, "friend_request.send")
        await bob.to(ann, "friend_request.accept")
        await dan.to(ann, "friend_request.send")
        for follower, followed in ((ann, cat), (bob, cat), (cat, ann), (cat, bob)):
            await follower.to(followed, "user.follow")
        await cat.to(ann, "follow_request.approve")
        await ann.to(bob, "close_friend.add")
        await ann.to(dan, "user.mute")
        self.chat_ids.append(await eve.private(ann))
        await eve.send(self.chat_ids[-1], "Buy my boat")
        await ann.to(eve, "user.block", reason="Adverts")

    async def _chat(self):
        ann, bob, cat, dan = self.ann, self.bob, self.cat, self.dan
        private = self.private = await ann.private(bob)
        group = await ann.group(bob, dan, title="Harbour club")
        await ann.send(group, "Before Cat came")
        invite = await ann.call("chat.invite.create", chat_id=group)
        await cat.call("chat.invite.join", code=invite["code"])
        first = await ann.send(group, **RETRIED_MESSAGE)
        reply = await bob.send(group, "Four it si", reply_to_id=first["message_id"], mention_ids=[ann.id])
        await bob.on(reply, "message.edit", text="Four it is, by the harbour")
        await bob.on(await bob.send(group, "Wrong chat"), "message.delete")
        for user, emoji in ((bob, "👍"), (cat, "❤️"), (dan, "👍")):
            await user.on(first, "message.react", emoji=emoji)
        await dan.on(first, "message.unreact")
        await ann.on(first, "message.pin")
        await ann.call("chat.member.update", chat_id=group, user_id=bob.id, role="admin")
        await ann.call("chat.member.remove", chat_id=group, user_id=dan.id)
        await cat.call("chat.read", chat_id=group, seq=reply["seq"])
        await bob.send(private, "A card", custom={"kind": "card", "points": [1, 2.5]}, read_seq=1)
        await ann.call(
            "message.forward", chat_id=private, client_id="f", from_chat_id=group, message_id=reply["message_id"]
        )
        await ann.call("chat.update", chat_id=private, disappear_seconds=86400)
        await bob.send(private, "This will disappear")
        await ann.call("chat.update", chat_id=private, disappear_seconds=None)
        tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
        await ann.call("chat.state.update", chat_id=private, pinned=True, draft="Half a thou", muted_until=tomorrow)
        self.chat_ids += [private, group]
        self.ids |= {"chat_id": group, "message_id": first["message_id"], "code": invite["code"]}

    async def _call(self):
        call, caller, callee = await talking(self.bob, self.ann)
        await act(caller, "leave", call)
        await act(caller, "leave", await ring(caller, self.private, call_type="video"))
        await records(self.ann, self.private, 2)
        await caller.close()
        await callee.close()
        self.ids["call_id"] = call["call_id"]

    async def _post(self):
        ann, bob, cat = self.ann, self.bob, self.cat
        place = await ann.call("location.create", name="Harbour steps", latitude=59.3, longitude=18.1)
        await ann.post(**RETRIED_POST)
        tags = [{"user_id": ann.id, "x": 0.5, "y": 0.25}]
        post = {"post_id": await bob.post("#harbour at noon", location_id=place["location_id"], user_tags=tags)}
        await bob.post("For the club", group_id=self.ids["chat_id"], comments_disabled=True)
        await ann.post("For close friends", visibility="close_friends", likes_hidden=True)
        await cat.post("For followers")
        await ann.call("post.delete", post_id=await ann.post("Second thoughts"))
        for operation in ("post.like", "post.save", "post.share"):
            await ann.call(operation, **post)
        await cat.call("post.like", **post, reaction_type="wow")
        comment = {"comment_id": (await ann.call("comment.create", **post, text="Lovely, @cat"))["comment_id"]}
        await bob.call("comment.create", **post, text="Thanks", parent_comment_id=comment["comment_id"])
        await bob.call("comment.like", **post, **comment)
        self.ids |= post | comment | {"location_id": place["location_id"], "tag": "harbour", "topic_id": "harbour"}
        self.ids["query"] = "harbour"

    async def _photo(self, user):
        return (await user.upload(media_files.picture(32, 24)))["media_id"]

    async def _share_media(self):
        ann, bob, group = self.ann, self.bob, self.ids["chat_id"]
        await ann.call("user.avatar.put", media_id=await self._photo(ann))
        await ann.call("chat.avatar.put", chat_id=group, media_id=await self._photo(ann))
        document = await ann.upload(b"High water is at six.\n", name="tides.txt")
        voice = await ann.upload(media_files.sound(0.3))
        await ann.send(group, "Tides", attachment_ids=[document["media_id"], voice["media_id"]])
        await bob.post("Two views", attachment_ids=[await self._photo(bob), await self._photo(bob)])
        clip = await bob.upload(media_files.video(0.3, 64, 48, audio=False))
        reel = await bob.post("Waves", attachment_ids=[clip["media_id"]], post_type="reel", audio_id="surf")
        await ann.call("post.play", post_id=reel)
        await ann.call("engagement.report", events=[{"post_id": reel, "type": "watch", "duration_ms": 300}])
        await self.cat.call("post.dismiss", post_id=reel)
        self.ids["media_id"] = document["media_id"]

    async def _tell_stories(self):
        ann, bob = self.ann, self.bob
        poll = [{"type": "poll", "question": "Sail?", "options": ["Yes", "No"]}]
        told = await ann.call(
            "story.create", media_id=await self._photo(ann), stickers=poll, archive=True, mentions=[bob.id]
        )
        story = {"story_id": told["story_id"]}
        await bob.call("story.view", **story)
        await bob.call("story.vote", **story, option=0)
        await bob.call("story.reply", **story, text="Count me in", client_id="story reply")
        await bob.call("story.create", media_id=await self._photo(bob), visibility="friends")
        highlight = await ann.call("highlight.create", title="Summer", story_ids=[story["story_id"]])
        self.ids |= story | {"highlight_id": highlight["highlight_id"]}

    async def _moderate(self):
        ann, admin, group = self.ann, self._api.admin, self.ids["chat_id"]
        await admin.to(ann, "admin.user.update", is_verified=True, email_verified=True, external_id="app-1")
        await admin.to(self.bob, "admin.user.update", role="moderator")
        await admin.call("moderation.word.put", words=["darn"])
        await admin.call("admin.message.send", chat_id=group, text="The club house is shut on Monday")
        await ann.call(
            "report.create", target_type="post", target_id=self.ids["post_id"], reason="spam", details="Again"
        )
        await admin.to(self.eve, "moderation.standing.put", standing="banned", note="Adverts")
        await ann.call("user.update", messages_from="requests", calls_from="followed")
        self.chat_ids.append(await self.dan.private(ann))
        await self.dan.send(self.chat_ids[-1], "May I come back?")
        leaver = await self._api.new_user(username="fay", external_id="app-2")
        await ann.call("chat.member.add", chat_id=group, user_ids=[leaver.id])
        await leaver.send(group, "Goodbye")
        await leaver.call("user.delete")

    async def _notify(self, pushes):
        ann = self.ann
        night = {"start": "22:00", "end": "07:00", "time_zone": "Europe/Stockholm"}
        await self.bob.call("notification.preferences.update", quiet_hours=night, show_previews=False)
        await ann.call("notification.preferences.update", push={"like": False})
        await devices.android(ann, "tablet", app_version="1.2")
        await devices.iphone(ann, "phone", voip_token=secrets.token_hex(32), apns_environment="sandbox")
        await ann.call("device.put", device_id="laptop", platform="web", web_push=pushes.web.subscribe("unused"))
        self.ids["notification_id"] = await ann.notify(text="Your mooring is ready", meta={"berth": 7})
        await until(lambda: self._api.server.db.pushes.find_one({"state": "sent"}))
