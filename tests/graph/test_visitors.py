"""Someone with no token learns nothing of an account that has an `external_id`."""

import json

import pytest
from pymongo import MongoClient

from harness.media_files import video
from tests.compatibility.snapshots import Snapshot
from tests.media.helpers import photo_id
from tests.support.clients import RefusedError, code_of, unique


class Scene:
    """The member leaves every trace that there is, on their own posts and on those of an ordinary account."""

    async def build(self, api, **fields):
        self.word = word = unique("w")
        self.member = member = await api.new_user(display_name=word, **fields)
        self.host = host = await api.new_user()
        self.place = (await host.call("location.create", name=f"{word}place"))["location_id"]
        upload = await member.upload(video(0.2))
        self.post = await member.post(
            f"#{word}", location_id=self.place, post_type="reel", audio_id=word, attachment_ids=[upload["media_id"]]
        )
        avatar = (await member.call("user.avatar.put", media_id=await photo_id(member)))["profile_pic_url"]
        self.files = [upload["attachment"]["manifest_url"], avatar]
        await member.to(host, "user.follow")
        await host.to(member, "user.follow")
        self.hosted = {"post_id": await host.post(user_tags=[{"user_id": member.id}])}
        hosts = await host.call("comment.create", **self.hosted, text=f"@{member.user['username']}")
        own = await member.call("comment.create", **self.hosted, text=word)
        self.hosts, self.own = ({**self.hosted, "comment_id": each["comment_id"]} for each in (hosts, own))
        await host.call("comment.create", **self.hosted, text="A reply", parent_comment_id=own["comment_id"])
        await member.call("post.like", **self.hosted)
        await member.call("comment.like", **self.hosts)
        return self

    def reads(self):
        """Those that answer at all only if the member shows, and those that would name the member."""
        member, host, post = {"user_id": self.member.id}, {"user_id": self.host.id}, {"post_id": self.post}
        lists = "follower.list", "following.list", "friend.list"
        answering = [
            *((name, member) for name in ("user.get", "user.relationship", "post.list", *lists)),
            ("user.lookup", {"username": self.member.user["username"]}),
            *((name, post) for name in ("post.get", "comment.list", "post.like.list")),
            ("comment.like.list", self.own),
        ]
        naming = [
            *((name, host) for name in ("post.list", *lists)),
            *((name, self.hosted) for name in ("post.get", "comment.list", "post.like.list")),
            ("comment.like.list", self.hosts),
            ("user.popular", {"limit": 50}),
            ("post.public.list", {}),
            ("reel.list", {"audio_id": self.word}),
            ("hashtag.post.list", {"tag": self.word}),
            ("location.post.list", {"location_id": self.place}),
        ]
        return answering, naming

    async def check(self, viewer, *, sees):
        answering, naming = self.reads()
        for operation, fields in answering:
            try:
                await viewer.call(operation, **fields)
            except RefusedError as refused:
                assert (refused.code, sees) == ("not_found", False), operation
            else:
                assert sees, operation
        for operation, fields in naming:
            answer = json.dumps(await viewer.call(operation, **fields))
            assert (self.member.id in answer, self.word in answer) == (sees, sees), operation
        assert [await viewer.gets(url) for url in self.files] == [sees, sees]
        assert (await viewer.call("hashtag.get", tag=self.word))["post_count"] == sees
        assert len(await viewer.pages("hashtag.search", "hashtags", query=self.word)) == sees
        assert (await viewer.call("location.get", location_id=self.place))["post_count"] == sees
        (place,) = await viewer.pages("location.search", "locations", query=self.word)
        assert place["post_count"] == sees


@pytest.fixture
def visitor(world, own_server):
    return world.api(own_server)


async def test_every_route_without_a_token_follows_the_external_id(visitor, contract):
    scene, stranger = await Scene().build(visitor, external_id=unique()), await visitor.new_user()
    for external_id in ("as it was made", None, unique()):
        if external_id != "as it was made":
            await visitor.admin.to(scene.member, "admin.user.update", external_id=external_id)
        await scene.check(visitor, sees=external_id is None)
        await scene.check(stranger, sees=True)
    assert scene.post in [
        item["reel"]["post_id"] for item in (await stranger.call("explore.get"))["items"] if "reel" in item
    ]
    await stranger.to(scene.member, "user.block")
    assert await stranger.people("blocked.list") == [scene.member.id]

    checked = {name for reads in scene.reads() for name, _ in reads}
    checked |= {"hashtag.get", "hashtag.search", "location.get", "location.search", "server.get"}
    tokenless = {
        name for name, (method, _, spec) in contract.routes.items() if method == "GET" and {} in spec["security"]
    }
    assert tokenless == checked


async def test_the_setting_makes_such_accounts_public(world, launch):
    visitor = world.api(launch(HUBBUB_PUBLIC_PROFILES="on"))
    await (await Scene().build(visitor, external_id=unique())).check(visitor, sees=True)


async def test_their_files_stay_out_of_the_cdn(world, launch, own_server):
    member = await world.api(launch(HUBBUB_CDN_URL=own_server.url)).new_user(external_id=unique())
    post = await member.call("post.create", attachment_ids=[await photo_id(member)])
    assert (url := post["media"][0]["url"]).startswith("/") and await member.gets(url)
    assert member.headers["Cache-Control"] == "private, no-cache"


async def test_old_accounts_are_hidden_too_and_old_group_posts_gain_no_readers(world, variables, launch, tmp_path):
    snapshot = Snapshot("format-7")
    facts = snapshot.read("facts")
    with MongoClient(variables["HUBBUB_MONGO_URL"]) as mongo:
        snapshot.load(db := mongo.get_default_database(), tmp_path / "data")
        tagged = db.posts.find_one({"author_id": facts["ids"]["ann"], "discoverable": True, "topics": {"$regex": "^#"}})
        tag = next(topic for topic in tagged["topics"] if topic[0] == "#")
        by_others = db.posts.count_documents(
            {"topics": tag, "discoverable": True, "author_id": {"$ne": tagged["author_id"]}}
        )
        in_all = db.posts.count_documents({"topics": tag, "discoverable": True})
        in_group = db.posts.find_one({"group_id": facts["ids"]["chat_id"]})
    node = launch(HUBBUB_DATA_DIR=tmp_path / "data", **facts["settings"])
    visitor, ann, bob = (world.api(node, facts["tokens"].get(name)) for name in ("nobody", "ann", "bob"))
    assert await code_of(visitor.call("user.get", user_id=tagged["author_id"])) == "not_found"
    assert await code_of(visitor.call("post.get", post_id=tagged["_id"])) == "not_found"
    assert [(await each.call("hashtag.get", tag=tag))["post_count"] for each in (visitor, bob)] == [by_others, in_all]

    await bob.call("follower.remove", user_id=facts["ids"]["ann"])
    await bob.call("post.update", post_id=in_group["_id"], visibility="followers")
    new = await bob.post(group_id=in_group["group_id"], visibility="followers")
    assert await ann.feed("post.group.list", chat_id=in_group["group_id"]) == [new]
