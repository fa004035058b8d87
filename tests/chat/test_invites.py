from tests.support.clients import code_of
from tests.support.waiting import until


async def test_an_invite_lets_its_holder_join_until_it_is_revoked(ann, bob, eve):
    chat = await ann.group(title="Book club")
    invite = await ann.call("chat.invite.create", chat_id=chat)
    assert (await bob.call("chat.invite.get", code=invite["code"]))["title"] == "Book club"
    for _ in range(2):
        joined = await bob.call("chat.invite.join", code=f" {invite['code'].upper()}")
        assert (joined["chat_id"], joined["member_count"], joined["role"]) == (chat, 2, "member")
    assert await code_of(bob.call("chat.invite.list", chat_id=chat)) == "forbidden"
    assert (await ann.call("chat.invite.list", chat_id=chat))["invites"] == [invite]

    await ann.call("chat.invite.revoke", chat_id=chat, invite_id=invite["invite_id"])
    assert await code_of(eve.call("chat.invite.join", code=invite["code"])) == "not_found"
    assert (await ann.call("chat.invite.list", chat_id=chat))["invites"] == []


async def test_an_invite_expires(ann, bob):
    chat = await ann.group()
    invite = await ann.call("chat.invite.create", chat_id=chat, expires_in_seconds=1)

    async def is_gone():
        return not (await ann.call("chat.invite.list", chat_id=chat))["invites"]

    await until(is_gone)
    assert await code_of(bob.call("chat.invite.join", code=invite["code"])) == "not_found"


async def test_a_removed_admin_cannot_return_by_their_own_invite(ann, bob):
    chat = await ann.group(bob)
    await ann.call("chat.member.update", chat_id=chat, user_id=bob.id, role="admin")
    invite = await bob.call("chat.invite.create", chat_id=chat)
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    assert await code_of(bob.call("chat.invite.join", code=invite["code"])) == "not_found"


async def test_an_invite_is_revoked_only_through_its_own_group(ann, eve):
    invite = await ann.call("chat.invite.create", chat_id=await ann.group())
    assert (
        await code_of(eve.call("chat.invite.revoke", chat_id=await eve.group(), invite_id=invite["invite_id"]))
        == "not_found"
    )
