"""Each limit on one request in docs/reference/limits.md: taken at the limit, and refused one past it."""

import io
import json

import pytest

from tests.calls.helpers import talking
from tests.media.helpers import photo_id
from tests.support.clients import RefusedError, refusal, unique
from tests.support.contract import is_for_staff

YEAR = 365 * 86400
ACCENTED = "e\u0301"  # two code points that a person sees as one


def text(field, **others):
    return lambda size: {field: ACCENTED * size, **others}


def plain(field, **others):
    return lambda size: {field: unique().ljust(size, "x"), **others}


def number(field, **others):
    return lambda size: {field: size, **others}


def many(field, item, **others):
    return lambda size: {field: [item] * size, **others}


def as_json(field, **others):
    return lambda size: {field: {"a": "x" * (size - len('{"a":""}'))}, **others}


def sticker(count=1, **fields):
    return {"stickers": [{"type": "poll", "question": "q", "options": ["a", "b"], **fields}] * count}


def signal(sdp):
    return {"description": {"type": "offer", "sdp": sdp}}


def escaped_sdp(size):
    """Short enough as text, but this long as the JSON of a description and no candidate."""
    room = size - len('[{"type":"offer","sdp":""},null]')
    return signal("\n" * 30_000 + "x" * (room - 60_000))


# The operation, the limit, and its fields for a size. BOB stands for a real person's id.
SIZES = [
    ("message.send", 16_000, text("text")),
    ("message.edit", 16_000, text("text")),
    ("chat.state.update", 16_000, text("draft")),
    ("message.send", 65_536, lambda size: {"text": "👨‍👩‍👧" * 3000 + "x" * (size - 54_000)}),
    ("user.update", 4800, lambda size: {"bio": "x" * (1 + (size + 1) % 2) + "\u0301" * ((size - 1) // 2)}),
    *((name, 16_384, as_json("custom")) for name in ("message.send", "message.edit", "post.create", "post.update")),
    *((name, 16_384, as_json("custom")) for name in ("chat.update", "admin.chat.update", "admin.user.update")),
    ("chat.update", 100, lambda size: {"custom": {f"key{each}": 1 for each in range(size)}}),
    ("chat.list", 20, lambda size: {"custom": json.dumps({f"key{each}": 1 for each in range(size)})}),
    ("admin.chat.create", 255, lambda size: plain("external_id", chat_type="group", member_ids=["BOB"])(size)),
    ("message.send", 100, many("mention_ids", "BOB")),
    ("message.send", 255, plain("client_id")),
    ("post.create", 255, plain("idempotency_key")),
    ("chat.update", YEAR, number("disappear_seconds")),
    ("chat.invite.create", YEAR, number("expires_in_seconds")),
    ("chat.update", 100, text("title")),
    ("user.update", 30, plain("username")),
    *(("user.update", 100, text(field)) for field in ("display_name", "city", "status_text")),
    ("user.update", 150, text("bio")),
    ("admin.user.login", 100, text("device_name")),
    ("admin.user.update", 254, lambda size: {"email": unique().ljust(size - 12, "x") + "@example.com"}),
    ("admin.user.create", 255, lambda size: plain("external_id", username=unique())(size)),
    ("auth.register", 1024, lambda size: {"username": unique(), "password": "x" * size}),
    ("user.lookup", 1000, lambda size: {"username": "USERNAME".ljust(size - 5)}),
    *((f"{kind}.search", 200, plain("query")) for kind in ("user", "message", "location")),
    ("hashtag.search", 200, plain("query")),
    ("contact.find", 500, many("phones", "+14155550100")),
    ("device.put", 255, plain("device_id", platform="android")),
    ("device.put", 2048, plain("fcm_token", platform="android")),
    ("device.put", 100, text("app_version", platform="android")),
    ("admin.notification.send", 500, text("text")),
    ("admin.notification.send", 100, text("title", text="News")),
    ("admin.notification.send", 64, plain("category", text="News")),
    ("admin.notification.send", 2000, lambda size: {"text": "News", "url": "https://example.com/".ljust(size, "x")}),
    ("admin.notification.send", 4096, as_json("meta", text="News")),
    *((f"notification.{verb}", 5000, many("notification_ids", "none")) for verb in ("read", "ack")),
    ("notification.read", 64, lambda size: {"notification_ids": ["x" * size]}),
    ("call.start", 50, many("ring_ids", "BOB")),
    ("call.signal", 65_536, lambda size: signal("x" * size)),
    ("call.signal", 2048, lambda size: {"candidate": {"candidate": "x" * size}}),
    ("call.signal", 80_000, escaped_sdp),
    *((name, 4000, text("caption")) for name in ("post.create", "post.update")),
    ("comment.create", 4000, text("text")),
    ("post.create", 20, many("user_tags", {"user_id": "BOB"})),
    ("user.block", 255, text("reason", user_id="EVE")),
    ("location.create", 100, text("name")),
    ("location.create", 255, text("address", name="Here")),
    ("story.create", 10, sticker),
    ("story.create", 500, lambda size: sticker(question=ACCENTED * size)),
    ("story.create", 6, lambda size: sticker(options=[*map(str, range(size))])),
    ("story.create", 100, lambda size: sticker(options=["a", ACCENTED * size])),
    ("story.create", 20, many("mentions", "BOB")),
    ("highlight.create", 100, text("title", story_ids=["STORY"])),
    ("highlight.create", 100, many("story_ids", "STORY", title="Best")),
    ("report.create", 1000, text("details", target_type="user", target_id="BOB", reason="other")),
    ("moderation.remove", 1000, text("note", target_type="post", target_id="SPARE")),
    ("engagement.report", 200, many("events", {"post_id": "POST", "type": "impression"})),
    ("chat.delivered.many", 1000, lambda size: {"chats": {f"none{each}": 1 for each in range(size)}}),
    ("presence.get", 200, many("user_ids", "BOB")),
    *((name, 50, number("limit")) for name in ("feed.get", "explore.get", "notification.list", "follower.list")),
    *((f"{name}.list", 200, number("limit")) for name in ("chat", "message", "chat.member")),
    *((f"message.{name}.list", 200, number("limit")) for name in ("reader", "reaction")),
    ("story.list", 100, number("limit")),
]


async def test_each_size_is_taken_at_its_limit_and_refused_past_it(api, ann, bob, eve, contract):
    chat, post = await ann.group(bob), await ann.post()
    story = await ann.call("story.create", media_id=await photo_id(ann))
    call, socket, _ = await talking(ann, bob)
    names = {"BOB": bob.id, "EVE": eve.id, "POST": post, "STORY": story["story_id"], "USERNAME": bob.user["username"]}
    names["SPARE"] = await bob.post()
    in_paths = {"chat_id": chat, "post_id": post, "user_id": bob.id, "device_id": "phone"}
    in_paths["message_id"] = (await ann.send(chat))["message_id"]

    async def attempt(name, fields):
        encoded = json.dumps(fields)
        for placeholder, value in names.items():
            encoded = encoded.replace(placeholder, value)
        _, path, spec = contract.routes.get(name, (None, "", None))
        usual = {field: value for field, value in in_paths.items() if f"{{{field}}}" in path} | {
            "message.send": {"client_id": unique(), "text": "hello"},
            "post.create": {"caption": "A post"},
            "device.put": {"fcm_token": unique() * 12},
            "admin.notification.send": {"user_id": bob.id},
            "call.start": {"chat_id": call["chat_id"], "call_type": "audio"},
            "call.signal": {"call_id": call["call_id"], "to_user_id": bob.id},
            "story.create": {"media_id": await photo_id(ann) if name == "story.create" else None},
        }.get(name, {})
        client = socket if not spec else api.admin if is_for_staff(spec) else ann
        try:
            await client.call(name, **usual | json.loads(encoded))
        except RefusedError as refused:
            return f"{refused.code}: {refused.error['message']}"
        return "taken"

    wrong = []
    for name, limit, fields in SIZES:
        past, at = await attempt(name, fields(limit + 1)), await attempt(name, fields(limit))
        if at != "taken" or not past.startswith("invalid") or str(limit) not in past:
            wrong.append(f"{name} {[*fields(limit)]} at {limit}: {at}; past it: {past}")
    assert not wrong, "\n".join(wrong)


async def test_the_shortest_password(api):
    assert "8" in (await refusal(api.call("auth.register", username=unique(), password="x" * 7)))["message"]
    await api.call("auth.register", username=unique(), password="x" * 8)


@pytest.mark.parametrize(
    ("path", "start", "limit"), [("/api/v1/sync", b"{}", 1_000_000), ("/api/v1/admin/import", b"{}", 64 * 2**20)]
)
async def test_the_largest_body(ann, path, start, limit):
    client = ann.admin if "admin" in path else ann
    for size, status in (limit, 200), (limit + 1, 413):
        assert (await client.raw("POST", path, data=io.BytesIO(start.ljust(size))))[0] == status


async def test_the_longest_url_and_header(api):
    for size, status in (8190, 200), (8191, 400):
        assert (await api.raw("GET", "/healthz?".ljust(size, "x")))[0] == status
    for size, status in (8190, 200), (8191, 400):
        assert (await api.raw("GET", "/healthz", {"X": "x" * size}))[0] == status


async def test_the_most_parts_of_a_form_and_the_longest_file_name(ann):
    def blanks(count):
        return {f"blank{number}": "" for number in range(count)}

    assert "fewer than 200" in (await refusal(ann.send_file(b"text", **blanks(199))))["message"]
    await ann.send_file(b"text", **blanks(198))
    fitting = "x" * 251 + ".txt"
    assert (await ann.upload(b"text", name=fitting))["file_name"] == fitting
    assert (await ann.upload(b"text", name="x" + fitting))["file_name"] == "x" * 248 + "….txt"


async def test_the_longest_word_list(world, launch):
    admin = world.api(launch()).admin
    for words, limit in ([f"w{number}" for number in range(5001)], 5000), (["x" * 101], 100):
        assert str(limit) in (await refusal(admin.call("moderation.word.put", words=words)))["message"]
        await admin.call("moderation.word.put", words=[word[:100] for word in words[:5000]])
