"""Mentions, hashtags and links in posts, comments and bios."""

import pytest
from hypothesis import given, settings

from harness.waiting import until
from tests.support.clients import unique
from tests.text.helpers import shown
from tests.text.strategies import QUICK, captions


@pytest.mark.parametrize("form", ["@{}さん", "谢谢@{}的照片", "@nobody/@{}", "@{}...really", "Thanks @{}."])
async def test_a_name_in_ordinary_text_is_a_mention(ann, bob, form):
    post = await bob.call("post.create", caption=form.format(ann.user["username"]))
    assert [each["user_id"] for each in post["mentions"]] == [ann.id]
    assert [each["notification_type"] for each in await ann.notifications()] == ["mention"]


async def test_a_name_at_another_server_is_none(ann, bob):
    post = await bob.call("post.create", caption=f"@{ann.user['username']}@other.example")
    assert post["mentions"] == post["entities"] == await ann.notifications() == []


async def test_every_text_says_where_its_entities_are(ann, bob, eve):
    name = f"@{bob.user['username'].upper()}"
    text, chat = f"🎉 {name}さん #Été #2024 @nobody www.a.example/#top.", await ann.private(eve)
    wanted = [(name, bob.id), ("#Été", "été"), ("www.a.example/#top", "https://www.a.example/#top")]
    post, message = await ann.call("post.create", caption=text), await ann.send(chat, text)
    comment = await ann.call("comment.create", post_id=post["post_id"], text=text)
    copy = await eve.call(
        "message.forward", chat_id=chat, from_chat_id=chat, message_id=message["message_id"], client_id="1"
    )
    await ann.call("user.update", bio=text)
    await bob.call("user.update", username=unique())
    for each in (
        await eve.call("post.get", post_id=post["post_id"]),
        comment,
        await eve.on(message, "message.get"),
        copy,
    ):
        assert shown(text, each["entities"]) == wanted
    assert shown(text, (await eve.to(ann, "user.get"))["bio_entities"]) == wanted
    assert "mention_ids" not in message and "entities" not in await ann.on(message, "message.edit", text="None")
    assert "entities" not in await eve.on(copy, "message.delete")

    await bob.to(eve, "user.block")
    assert shown(text, (await eve.call("post.get", post_id=post["post_id"]))["entities"]) == wanted[1:]
    assert shown(text, (await eve.to(ann, "user.get"))["bio_entities"]) == wanted[1:]


@pytest.mark.parametrize(
    ("first", "second", "spelt", "start"),
    [
        ("İzmir", "izmir", "İzmir", "izm"),
        ("català", "catala", "català", "CATALA"),
        ("می\u200cخواهم", "ميخواهم", "می\u200cخواهم", "مي"),
    ],
)
async def test_spellings_share_a_page_that_shows_an_authors_own(ann, bob, first, second, spelt, start):
    end = unique("x")
    post = await ann.call("post.create", caption=f"#{first}{end}")
    assert post["hashtags"] == [spelt + end]
    assert {"tag": spelt + end, "post_count": 1} in await bob.pages("hashtag.search", "hashtags", query=start)
    assert await bob.call("hashtag.get", tag=second + end) == {"tag": spelt + end, "post_count": 1}

    async def topic():
        status, page = await bob.raw("GET", f"/api/v1/explore/topics/{second}{end}")
        return status == 200 and page["topic"]["topic_id"]

    assert await until(topic) == spelt + end
    later = await bob.post(f"#{second}{end}")
    for tag in (first, second):
        assert await bob.feed("hashtag.post.list", tag=tag + end) == [later, post["post_id"]]
    await ann.call("post.update", post_id=post["post_id"], caption=f"#{second}{end}")
    assert await bob.call("hashtag.get", tag=first + end) == {"tag": second + end, "post_count": 2}


async def test_each_tag_found_in_a_caption_leads_to_a_page_with_that_post(ann):
    examples, followed = ["#すご〜い #col·legi #a\u200db"], 0
    settings(QUICK, max_examples=120)(given(captions)(lambda caption: examples.append(caption)))()
    for caption in examples:
        post = await ann.call("post.create", caption=caption)
        tags = [each["tag"] for each in post["entities"] if each["type"] == "hashtag"]
        assert set(post["hashtags"]) <= set(tags) and bool(tags) == bool(post["hashtags"])
        for tag in tags:
            page = await ann.call("hashtag.post.list", tag=tag)
            assert post["post_id"] in [each["post_id"] for each in page["posts"]], (caption, tag)
            followed += 1
    assert followed > 50


async def test_an_edit_keeps_whom_a_name_meant(api, ann, bob):
    text = f"Hi @{bob.user['username']}"
    post_id = await ann.post(text)
    comment_id = (await ann.call("comment.create", post_id=post_id, text=text))["comment_id"]
    await ann.call("user.update", bio=text)
    await bob.call("user.update", username=unique())
    stranger = await api.new_user(username=bob.user["username"])
    post = await ann.call("post.update", post_id=post_id, caption=f"{text}!")
    comment = await ann.call("comment.update", post_id=post_id, comment_id=comment_id, text=f"{text}!")
    entities = post["entities"] + comment["entities"] + (await ann.call("user.update", bio=f"{text}!"))["bio_entities"]
    assert [each["user_id"] for each in entities] == [bob.id] * 3 and await stranger.notifications() == []
