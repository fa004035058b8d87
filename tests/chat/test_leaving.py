"""What becomes of a group when its admins, and then all its members, go."""

import pytest

from harness import media_files
from harness.waiting import until
from tests.support.clients import code_of
from tests.upkeep.helpers import succeeds, upload_file


async def leave(user, chat):
    await user.call("chat.member.remove", chat_id=chat, user_id="me")


@pytest.mark.parametrize("role", ["member", "admin"])
@pytest.mark.parametrize("fields", [{"standing": "banned"}, {"standing": "suspended", "until": "2100-01-01T00:00:00Z"}])
async def test_an_active_member_succeeds_the_last_active_admin(api, ann, bob, eve, role, fields):
    chat = await ann.group(eve)
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])
    await ann.to(eve, "chat.member.update", chat_id=chat, role=role)
    await api.admin.to(eve, "moderation.standing.put", **fields)
    assert await code_of(ann.to(ann, "chat.member.update", chat_id=chat, role="member")) == "conflict"
    await leave(ann, chat)
    assert (await bob.chat(chat))["role"] == "admin"


async def test_pins_that_no_member_can_see_take_no_room(ann, bob):
    chat, ann = await ann.group(), ann.via(checked=False)
    for _ in range(100):
        await ann.on(await ann.send(chat), "message.pin")
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])
    message = await bob.send(chat)
    assert await code_of(ann.on(message, "message.pin")) == "conflict"
    await leave(ann, chat)
    assert (await bob.on(message, "message.pin"))["pinned_message_ids"] == [message["message_id"]]


async def test_a_new_admin_can_pin_and_the_older_members_lose_none(ann, bob, eve):
    chat, ann = await ann.group(eve), ann.via(checked=False)
    for _ in range(100):
        await ann.on(await ann.send(chat), "message.pin")
    await ann.call("chat.member.add", chat_id=chat, user_ids=[bob.id])
    await ann.to(bob, "chat.member.update", chat_id=chat, role="admin")
    await bob.on(await bob.send(chat), "message.pin")
    assert len((await eve.chat(chat))["pinned_message_ids"]) == 101


async def test_a_group_that_everyone_has_left_is_erased(world, launch, tmp_path):
    node = launch(HUBBUB_DATA_DIR=tmp_path / "data")
    api, db = world.api(node), node.db
    ann, bob = await api.new_users(2)
    chat, other = await ann.group(bob, title="A secret"), await bob.group()
    picture, (file, _) = await ann.upload(media_files.picture()), await upload_file(ann)
    await ann.call("chat.avatar.put", chat_id=chat, media_id=picture["media_id"])
    await api.admin.call("admin.message.send", chat_id=chat, text="A secret notice")
    await bob.on(await ann.send(chat, "A secret file", attachment_ids=[file["media_id"]]), "message.react", emoji="👍")
    for _ in range(210):
        await bob.via(checked=False).send(chat, "secret")
    await bob.call("chat.state.update", chat_id=chat, draft="A secret draft")
    await bob.send(other, "Kept")
    await leave(ann, chat)
    assert len(await bob.texts(chat)) == 210
    await leave(bob, chat)

    def is_erased():
        rows = [list(db[name].find()) for name in ("messages", "chats", "chat_members", "message_terms")]
        return "secret" not in str(rows) and not db.attachments.find_one() and not db.reactions.find_one()

    await until(is_erased, 30)
    await until(lambda: not [path for path in (tmp_path / "data/blobs").rglob("*") if path.is_file()], 30)
    assert await bob.texts(other) == ["Kept"]
    await succeeds("check", **node.variables)
