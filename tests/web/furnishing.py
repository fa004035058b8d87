"""Four people with something on every screen."""

import asyncio

from harness import media_files


async def furnish(api):
    names = "Ann Archer", "Bob Brandt", "Eve Ito", "Dan Okafor"
    ann, bob, eve, dan = [await api.new_user(display_name=name) for name in names]
    await api.admin.to(ann, "admin.user.update", role="moderator")
    await ann.call("user.update", bio="Sings alto, bakes on Sundays.", city="Leeds", messages_from="requests")
    await asyncio.gather(ann.to(bob, "user.follow"), bob.to(ann, "user.follow"), ann.to(eve, "friend_request.send"))
    await dan.to(ann, "friend_request.send")

    async def photo(person, seed, width=640, height=480):
        return (await person.upload(media_files.picture(width, height, seed=seed)))["media_id"]

    group, private = await ann.group(bob, eve, title="Choir"), await ann.private(bob)
    asked = await bob.send(group, "Practice is at six. Who brings the scores? https://example.com/scores")
    await ann.on(asked, "message.pin")
    await eve.on(asked, "message.react", emoji="👍")
    await ann.send(group, "I will", reply_to_id=asked["message_id"])
    await eve.send(group, "The hall", attachment_ids=[await photo(eve, 1)])
    song = await bob.upload(media_files.sound(format="mp3"), name="Second verse.mp3")
    await bob.send(group, f"@{ann.user['username']}", attachment_ids=[song["media_id"]], mention_ids=[ann.id])
    await ann.send(group, None, custom={"seats": 40, "status": "booked"})
    await api.admin.call("admin.message.send", chat_id=group, text="Booked: https://example.com/hall", notify=True)
    await ann.notify(title="Choir news", url="https://example.com/news", category="reminders")
    await ann.call("chat.invite.create", chat_id=group)
    request = (await dan.send(await dan.private(ann), "May I join the choir?"))["chat_id"]
    call = await (await ann.connect()).call("call.start", chat_id=private, call_type="audio")
    await bob.call("call.decline", call_id=call["call_id"])

    place = (await bob.call("location.create", name="Town Hall"))["location_id"]
    post = await ann.post("Our first concert #choir", attachment_ids=[await photo(ann, 2)], location_id=place)
    top = await bob.call("comment.create", post_id=post, text="Bravo!")
    await ann.call("comment.create", post_id=post, text="Thank you", parent_comment_id=top["comment_id"])
    await bob.call("post.like", post_id=post)
    await bob.post(None, kind="review", custom={"stars": 5}, repost_of_id=post)
    await bob.post("Dress rehearsal on Friday", group_id=group)
    await ann.call("post.delete", post_id=await ann.post("A blurred one", attachment_ids=[await photo(ann, 3)]))
    reel = await eve.post(
        "Warming up #choir", post_type="reel", attachment_ids=[(await eve.upload(media_files.video()))["media_id"]]
    )
    await bob.call("report.create", target_type="post", target_id=reel, reason="spam", details="Posted thrice")
    poll = {"type": "poll", "question": "Which piece next?", "options": ["Bach", "Byrd"]}
    await bob.call("story.create", media_id=await photo(bob, 4, 360, 640), stickers=[poll])
    words = [{"type": "text", "text": "Backstage"}]
    own = await ann.call("story.create", media_id=await photo(ann, 5, 360, 640), stickers=words, archive=True)
    await ann.call("highlight.create", title="Concerts", story_ids=[own["story_id"]])
    code = (await eve.call("chat.invite.create", chat_id=await eve.group(title="Walkers")))["code"]
    paths = {
        "chats": ("/chats", "Choir"),
        "request": (f"/chats/{request}", "wants to chat"),
        "lost chat": ("/chats/" + "0" * 24, "not in this chat"),
        "invitation": (f"/join/{code}", "Walkers"),
        "calls": ("/calls", "Declined"),
        "feed": ("/feed", "Dress rehearsal"),
        "group posts": (f"/feed/{group}", "Dress rehearsal"),
        "post": (f"/posts/{post}", "Bravo!"),
        "explore": ("/explore", "Explore"),
        "topic": ("/explore/choir", "choir"),
        "tag": ("/tags/choir", "Warming up"),
        "place": (f"/places/{place}", "first concert"),
        "reels": ("/reels", "Warming up"),
        "people": ("/people", "Sent friend requests"),
        "profile": (f"/people/{bob.id}", "Unfollow"),
        "activity": ("/activity", "liked your post"),
        "moderation": ("/moderation", "Posted thrice"),
        "not found": ("/calls/none", "no such page"),
    }
    return ann, bob, group, private, paths
