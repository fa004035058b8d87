"""What a restore must not bring back, or say twice."""

from datetime import UTC, datetime, timedelta

import pytest

from harness.waiting import until
from tests.calls.helpers import act, ring
from tests.conftest import deployment
from tests.support.clients import code_of
from tests.support.devices import android
from tests.upkeep.helpers import succeeds

PASSWORD = "correct horse"


@pytest.fixture
def restore(embedded, tmp_path):
    """Gives the settings of a new deployment that holds the backup, and what the command said."""

    async def restore(backup):
        target = deployment(embedded) | {"HUBBUB_DATA_DIR": tmp_path / "restored"}
        return target, await succeeds("restore", backup, **target)

    return restore


async def signed_in_again(user, node):
    api = user.world.api(node)
    return api.signed_in(await api.admin.to(user, "admin.user.login"))


async def test_a_restore_ends_logins_devices_codes_and_invites(world, launch, restore, backend, pushes, tmp_path):
    settings = pushes.variables | backend.settings("HUBBUB_CODE_URL")
    api = world.api(node := launch(**settings))
    ann, bob = await api.new_users(2)
    await api.admin.to(ann, "admin.user.update", password=PASSWORD, email="ann@example.com", email_verified=True)
    ann = await signed_in_again(ann, node)
    await api.call("auth.reset.start", login="ann@example.com")
    code, chat = (await backend.expect("code.password_reset"))["code"], await ann.group()
    invite, old_phone = await ann.call("chat.invite.create", chat_id=chat), await android(bob)
    await pushes.expect(old_phone, notification_id=(held_back := await bob.notify()))
    await until(lambda: node.db.pushes.find_one({"state": "sent"}))
    morning = datetime.now(UTC) + timedelta(hours=8)
    node.db.pushes.update_many({}, {"$set": {"state": "waiting", "run_at": morning}})
    await succeeds("backup", tmp_path / "backup", cwd=tmp_path, **node.variables)
    await bob.call("auth.logout")
    node.stop()

    target, said = await restore(tmp_path / "backup")
    api = world.api(node := launch(**target, **settings))
    assert await code_of(bob.via(node).call("chat.list")) == "unauthenticated"
    assert "undone, including deletions, blocks, bans" in said and "signs in again" in said
    reset = api.call("auth.reset.confirm", login="ann@example.com", code=code, new_password="battery staple")
    assert await code_of(reset) == "invalid"
    ann = api.signed_in(await api.call("auth.login", login="ann@example.com", password=PASSWORD))
    bob = await signed_in_again(bob, node)
    assert await code_of(bob.call("chat.invite.join", code=invite["code"])) == "not_found"
    await bob.call("chat.invite.join", code=(await ann.call("chat.invite.create", chat_id=chat))["code"])
    assert (await bob.call("device.list"))["devices"] == []
    await pushes.expect(await android(bob), notification_id=(news := await bob.notify()))
    assert not pushes.sent_to(old_phone, notification_id=news)
    assert node.db.pushes.find_one({"notification_id": held_back})["state"] == "skipped"


async def test_webhooks_keep_their_ids_across_a_restore_and_new_ones_reuse_none(
    world, launch, restore, backend, tmp_path
):
    settings = backend.settings("HUBBUB_WEBHOOK_URL", HUBBUB_WEBHOOK_EVENTS="call.ended,message.created,post.created")
    ann, bob = await world.api(node := launch(**settings)).new_users(2)
    chat, backend.is_down = await ann.group(bob), True
    await ann.send(chat, "Waiting in the backup")
    waiting_id = (await until(lambda: backend.refused_ids))[0]
    await succeeds("backup", tmp_path / "backup", cwd=tmp_path, **node.variables)
    backend.is_down = False

    async def ids_of_a_call_a_message_and_a_post(user):
        backend.received.clear()
        await act(user, "leave", await ring(await user.connect(), chat))
        await backend.expect("call.ended")
        await user.send(chat)
        await user.post()
        await until(lambda: len({id for id, _ in backend.received} - {waiting_id}) == 3, 20)
        return {id for id, _ in backend.received} - {waiting_id}

    before = await ids_of_a_call_a_message_and_a_post(ann)
    node.stop()
    target, _ = await restore(tmp_path / "backup")
    backend.received.clear()
    node = launch(**target, **settings)
    assert (await backend.expect("message.created"))["entry"]["message"]["text"] == "Waiting in the backup"
    assert {id for id, _ in backend.received} == {waiting_id}
    assert before.isdisjoint(await ids_of_a_call_a_message_and_a_post(await signed_in_again(ann, node)))
