"""Every account level, audience, relationship and surface, against a table written apart from the policy."""

import asyncio
import contextlib
import inspect

import pytest

from harness.media_files import video
from harness.waiting import until
from tests.explore.helpers import explored
from tests.media.helpers import photo_id
from tests.stories.helpers import tell
from tests.support.clients import RefusedError, unique

EVERYONE = "self friend follower close member member_follower followed pending removed stranger anonymous"
FOLLOWERS = "self friend follower close member_follower"

# Who sees a post. The owner follows `followed`; `close` follows them and is on their list; `member` is in the group.
SEES_POST = {
    ("public", "public"): EVERYONE,
    ("public", "followers"): FOLLOWERS,
    ("public", "friends"): "self friend",
    ("public", "close_friends"): "self close",
    ("public", "group"): "self member member_follower",
    ("private", "public"): FOLLOWERS,
    ("private", "followers"): FOLLOWERS,
    ("private", "friends"): "self friend",
    ("private", "close_friends"): "self close",
    ("private", "group"): "self member member_follower",
    ("friends-only", "public"): "self friend",
    ("friends-only", "followers"): "self friend",
    ("friends-only", "friends"): "self friend",
    ("friends-only", "close_friends"): "self",
    ("friends-only", "group"): "self member member_follower",
}
SEES_PROFILE = {"public": EVERYONE, "private": EVERYONE, "friends-only": "self friend"}
SEES_LISTS = {
    ("public", "public"): EVERYONE,
    ("public", "followers"): FOLLOWERS,
    ("public", "private"): "self",
    ("private", "public"): FOLLOWERS,
    ("private", "followers"): FOLLOWERS,
    ("private", "private"): "self",
    ("friends-only", "public"): "self",
    ("friends-only", "followers"): "self",
    ("friends-only", "private"): "self",
}
VIEWERS = [*EVERYONE.split(), "blocked", "blocker"]
AUDIENCES = "public", "followers", "friends", "close_friends", "group"

# Reads that show nothing of another person's account or posts, or whose own subject's tests cover them.
ELSEWHERE = """
    auth.login.list admin.job.list_failed device.list device.push_settings notification.preferences.get
    notification.count notification.delivery call.ice_servers call.list call.get chat.list chat.get chat.member.list
    chat.invite.list chat.invite.get message.list message.get message.reaction.list message.reader.list message.search
    message.sent.list follow_request.list friend_request.list muted.list close_friend.list blocked.list
    post.deleted.list presence.get sync auth.file_token media.list media.status message.media.list story.archive.list
    admin.audit.list admin.call.list admin.chat.list admin.user.get admin.user.list contact.find
    moderation.report.list moderation.standing.get moderation.word.list server.get admin.stats admin.chat.get
    admin.chat.member.list admin.message.list admin.user.push.list
"""
# An operation that ends in any other word counts as a read.
WRITING_VERBS = """
    accept ack add approve block cancel change create decline delete delivered edit follow forward join leave like
    login logout many media mute pin put react read recount register reject remove restore retry revoke save send
    share signal start test typing unblock unfollow unlike unmute unpin unreact unsave unshare unwatch update
    archive unarchive upload report dismiss undismiss confirm exchange import resolve withdraw
"""


async def attempt(call):
    """The answer, or None for a refusal."""
    try:
        return await call
    except RefusedError as refused:
        assert refused.code in ("not_found", "forbidden", "unauthenticated")
        return None


class Scene:
    """Everyone responds while all is public. Access is narrowed only afterwards, so every surface holds a candidate."""

    async def build(self, api):
        self.viewers = viewers = {name: await api.new_user() for name in VIEWERS if name not in ("self", "anonymous")}
        self.word = unique("w")
        self.owner = owner = viewers["self"] = await api.new_user(display_name=f"Owner {self.word}")
        await owner.call("user.update", bio="A secret bio")
        self.place = (await owner.call("location.create", name=self.word))["location_id"]
        others = [user for user in viewers.values() if user is not owner]
        self.group = await owner.group(*others)
        for user in others:
            await user.to(owner, "user.follow")
        await owner.to(viewers["close"], "close_friend.add")
        await owner.to(viewers["friend"], "user.follow")
        caption = f"#{self.word} " + " ".join(f"@{user.user['username']}" for user in others)
        self.posts, self.files, clip = {}, {}, video(0.2)
        for audience in AUDIENCES:
            upload = await owner.upload(clip)
            self.files[audience] = upload["attachment"]["manifest_url"]
            self.posts[audience] = await owner.post(
                caption,
                location_id=self.place,
                group_id=self.group if audience == "group" else None,
                post_type="reel",
                audio_id=self.word,
                attachment_ids=[upload["media_id"]],
            )
        await self._tell_stories([user.id for user in others])
        self.avatar = (await owner.call("user.avatar.put", media_id=await photo_id(owner)))["profile_pic_url"]
        self.comments = {}
        for post_id in self.posts.values():
            self.comments[post_id] = (await owner.call("comment.create", post_id=post_id, text="first"))["comment_id"]
            for operation in ("post.like", "post.save", "post.share"):
                await asyncio.gather(*(user.call(operation, post_id=post_id) for user in viewers.values()))
            await asyncio.gather(*(user.call("comment.create", post_id=post_id, text="hi") for user in others))
        await self._narrow()
        viewers["anonymous"] = api
        return self

    async def _tell_stories(self, mentions):
        poll, self.stories, self.highlights = {"type": "poll", "question": "?", "options": ["a", "b"]}, {}, {}
        for audience in AUDIENCES[:4]:
            story = self.stories[audience] = await tell(
                self.owner, visibility=audience, mentions=mentions, stickers=[poll]
            )
            highlight = await self.owner.call("highlight.create", title=audience, story_ids=[story["story_id"]])
            self.highlights[audience] = highlight["highlight_id"]

    async def _narrow(self):
        owner, viewers = self.owner, self.viewers
        for audience in AUDIENCES[1:4]:
            await owner.call("post.update", post_id=self.posts[audience], visibility=audience)
        for name in set(viewers) - {"self", "member", "member_follower", "blocked", "blocker"}:
            await owner.call("chat.member.remove", chat_id=self.group, user_id=viewers[name].id)
        for name in ("member", "followed", "pending", "stranger"):
            await viewers[name].to(owner, "user.unfollow")
        await owner.to(viewers["followed"], "user.follow")
        await owner.to(viewers["removed"], "follower.remove")
        await owner.call("user.update", follow_approval_required=True)
        await viewers["pending"].to(owner, "user.follow")
        await owner.to(viewers["blocked"], "user.block")
        await viewers["blocker"].to(owner, "user.block")

    async def forget_what_was_seen(self):
        """Everyone has liked these posts, and Explore would leave them out for that alone."""
        await self.owner.call("explore.get")  # which stores the engagement that is waiting
        self.owner.server.db.engagements.delete_many({})

    def lists(self):
        """Each with the key of its items, and who would have which posts in it if they could see them all."""

        def signed_in(name, audience, level):
            return name != "anonymous"

        def in_feed(name, audience, level):
            return name in FOLLOWERS.split() or (audience == "group" and name == "member")

        def shown_the_timeline(name, audience, level):
            return name in SEES_POST[level, "public"].split()

        def trending(name, audience, level):
            return name != "anonymous" and (in_feed(name, audience, level) or (audience, level) == ("public", "public"))

        return [
            ("post.list", {"user_id": self.owner.id}, "posts", shown_the_timeline),
            ("hashtag.post.list", {"tag": self.word}, "posts", lambda *_: True),
            ("location.post.list", {"location_id": self.place}, "posts", lambda *_: True),
            ("reel.list", {"audio_id": self.word}, "posts", lambda *_: True),
            ("post.public.list", {}, "posts", lambda name, *how: how == ("public", "public")),
            ("post.group.list", {"chat_id": self.group}, "posts", lambda name, audience, _: audience == "group"),
            ("post.saved.list", {}, "posts", signed_in),
            ("post.shared.list", {}, "posts", signed_in),
            ("comment.own.list", {}, "comments", signed_in),
            ("reaction.own.list", {}, "reactions", signed_in),
            ("feed.get", {}, "posts", trending),
            ("feed.get", {"ranking": "predicted"}, "posts", trending),
            ("feed.get", {"ranking": "latest"}, "posts", in_feed),
            (
                "feed.following",
                {},
                "posts",
                lambda name, audience, _: name in FOLLOWERS.split()[1:] and audience != "group",
            ),
            ("feed.groups", {}, "posts", lambda name, audience, _: audience == "group"),
        ]

    async def check_posts(self, name, level):
        viewer = self.viewers[name]
        visible = {self.posts[audience] for audience in AUDIENCES if name in SEES_POST[level, audience].split()}
        for operation, fields, key, belongs in self.lists():
            shown = {item["post_id"] for item in await attempt(viewer.pages(operation, key, limit=50, **fields)) or ()}
            wanted = {self.posts[audience] for audience in AUDIENCES if belongs(name, audience, level)} & visible
            assert shown & set(self.posts.values()) == wanted, (level, name, operation)
        socket = None if name == "anonymous" else await viewer.connect()
        for audience, post_id in self.posts.items():
            comment = {"comment_id": self.comments[post_id]}
            reads = {"post.get": {}, "comment.list": {}, "post.like.list": {}, "comment.like.list": comment}
            writes = {
                "post.like": {},
                "post.save": {},
                "post.share": {},
                "comment.unlike": comment,
                "post.watch": {},
                "post.play": {},
            }
            assert await viewer.gets(self.files[audience]) == (post_id in visible), (level, name, audience, "file")
            for operation, fields in (reads | writes if socket else reads).items():
                answer = await attempt((socket or viewer).call(operation, post_id=post_id, **fields))
                assert (answer is not None) == (post_id in visible), (level, name, audience, operation)
            if socket and post_id not in visible:
                assert await attempt(viewer.call("comment.create", post_id=post_id, text="no")) is None
        if socket and name != "self":
            about = {each["meta"].get("post_id") for each in await viewer.notifications()}
            assert about - {None} == visible, (level, name, "notification.list")
        public = int(level == "public")
        offered = [self.posts["public"]] * (
            self.posts["public"] in visible and public and name not in ("self", "anonymous")
        )
        for operation, fields in (("explore.get", {}), ("explore.topic.get", {"topic_id": self.word})):
            assert (await attempt(explored(viewer, operation, **fields)) or []) == offered, (level, name, operation)
        topics = (await attempt(viewer.call("explore.get")) or {}).get("topics", [])
        assert topics == [self.word.capitalize()] * len(offered), (level, name)
        assert (await viewer.call("hashtag.get", tag=self.word))["post_count"] == public
        assert len(await viewer.pages("hashtag.search", "hashtags", query=self.word)) == public
        assert (await viewer.call("location.get", location_id=self.place))["post_count"] == public
        assert [
            place["post_count"] for place in await viewer.pages("location.search", "locations", query=self.word)
        ] == [public]

    async def check_stories(self, name, level):
        """As posts, but never for a visitor."""
        viewer, owner = self.viewers[name], self.owner
        visible = [each for each in self.stories if name in SEES_POST[level, each].split() and name != "anonymous"]
        story_ids = [self.stories[audience]["story_id"] for audience in visible]
        listed = await attempt(viewer.pages("story.list", "stories", user_id=owner.id)) or ()
        assert [story["story_id"] for story in listed] == story_ids, (level, name)
        highlights = await attempt(viewer.pages("highlight.list", "highlights", user_id=owner.id)) or ()
        assert [highlight["title"] for highlight in highlights] == visible[::-1], (level, name)
        tray = (await attempt(viewer.call("story.tray")) or {}).get("tray", ())
        in_tray = [len(visible)] if visible and name in FOLLOWERS.split()[1:] else []
        assert [item["story_count"] for item in tray] == in_tray, (level, name)
        for audience, story in self.stories.items():
            named = {"story_id": story["story_id"]}
            calls = {
                "story.get": named,
                "story.view": named,
                "highlight.get": {"highlight_id": self.highlights[audience]},
            }
            if name != "self":
                calls |= {
                    "story.vote": named | {"option": 0},
                    "story.reply": named | {"text": "hi", "client_id": unique()},
                }
            for operation, fields in calls.items():
                answer = await attempt(viewer.call(operation, **fields))
                assert (answer is not None) == (audience in visible), (level, name, audience, operation)
            assert (await attempt(viewer.call("story.viewer.list", **named)) is not None) == (name == "self")
            assert await viewer.gets(story["media_url"]) == (audience in visible), (level, name, audience, "file")
        if name not in ("self", "anonymous"):
            about = {each["entity_id"] for each in await viewer.notifications() if each["entity_type"] == "story"}
            assert about == set(story_ids), (level, name, "notification.list")

    async def check_profile(self, name, level):
        viewer, owner, exists = self.viewers[name], self.owner, name not in ("blocked", "blocker")
        sees = name in SEES_PROFILE[level].split()
        for found in (
            await attempt(viewer.to(owner, "user.get")),
            await attempt(viewer.call("user.lookup", username=owner.user["username"])),
        ):
            assert (found is not None, self.word in str(found), "secret" in str(found)) == (exists, sees, sees), (
                level,
                name,
            )
        assert await viewer.gets(self.avatar) == sees, (level, name)
        assert (await attempt(viewer.to(owner, "user.relationship")) is not None) == (name != "blocked")
        assert (owner.id in await viewer.people("user.popular", limit=50)) == (exists and level == "public")
        listed = await viewer.pages("following.list", "users", user_id=self.viewers["follower"].id)
        assert (owner.id in str(listed), self.word in str(listed)) == (exists, sees), (level, name)
        if name != "anonymous":
            assert (await viewer.people("user.search", query=self.word) == [owner.id]) == sees, (level, name)
            suggested = await viewer.people("user.suggestions", limit=50)
            assert owner.id not in suggested or (sees and name not in (*FOLLOWERS.split(), "pending"))

    async def check_lists(self, name, level, setting):
        for operation in (
            "follower.list",
            "following.list",
            "friend.list",
            *["user.mutual.list"] * (name != "anonymous"),
        ):
            answer = await attempt(self.viewers[name].to(self.owner, operation))
            assert (answer is not None) == (name in SEES_LISTS[level, setting].split()), (
                level,
                setting,
                name,
                operation,
            )


async def test_every_surface_shows_exactly_what_the_table_says(world, own_server):
    scene = await Scene().build(world.api(own_server).via(checked=False))

    async def is_trending():
        return scene.posts["public"] in await scene.viewers["stranger"].feed()

    await until(is_trending)
    for level in SEES_PROFILE:  # narrowing, since a notification that is withdrawn does not come back
        await scene.owner.call("user.update", visibility=level, followers_visible="public", following_visible="public")
        await scene.forget_what_was_seen()
        await asyncio.gather(
            *(
                check(name, level)
                for name in VIEWERS
                for check in (scene.check_posts, scene.check_stories, scene.check_profile)
            )
        )
        for setting in ("public", "followers", "private"):
            await scene.owner.call("user.update", followers_visible=setting, following_visible=setting)
            await asyncio.gather(*(scene.check_lists(name, level, setting) for name in VIEWERS))


def test_every_read_is_in_the_table(contract):
    checks = Scene.lists, Scene.check_posts, Scene.check_stories, Scene.check_profile, Scene.check_lists
    source = "".join(map(inspect.getsource, checks))
    operations = contract.routes.keys() | contract.document["x-socket-operations"].keys()
    reads = {name for name in operations if name.rpartition(".")[2] not in WRITING_VERBS.split()}
    assert {name for name in reads if f'"{name}"' not in source} == set(ELSEWHERE.split())


@pytest.mark.parametrize("operation", ["feed.get", "feed.following", "post.saved.list"])
async def test_an_old_cursor_shows_nothing_that_has_since_been_hidden(ann, bob, operation):
    await bob.to(ann, "user.follow")
    posts = [await ann.post() for _ in range(4)]
    for post_id in posts:
        await bob.call("post.save", post_id=post_id)
    page = await bob.call(operation, limit=1)
    await ann.call("user.update", visibility="private")
    await ann.to(bob, "follower.remove")
    assert not set(posts) & {
        post["post_id"] for post in (await bob.call(operation, cursor=page["next_cursor"]))["posts"]
    }
    with contextlib.suppress(RefusedError):
        await ann.call(operation, cursor=page["next_cursor"])
        pytest.fail("one person's cursor served another")
