from harness.waiting import until
from tests.support.clients import code_of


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


async def new_code(admin, chat):
    return (await admin.call("chat.invite.create", chat_id=chat))["code"]


async def test_no_invite_from_before_a_removal_admits_the_removed(ann, bob, eve):
    chat = await ann.group(bob, eve)
    earlier = await new_code(ann, chat)
    await ann.to(eve, "chat.member.remove", chat_id=chat)
    for operation in ("chat.invite.get", "chat.invite.join"):
        assert await code_of(eve.call(operation, code=earlier)) == "not_found"
    await eve.call("chat.invite.join", code=await new_code(ann, chat))
    for leaver in (bob, eve):
        await leaver.call("chat.member.remove", chat_id=chat, user_id="me")
    assert await code_of(eve.call("chat.invite.join", code=earlier)) == "not_found"
    assert await bob.call("chat.invite.join", code=earlier)


async def test_a_lapsed_invite_stays_lapsed(ann, bob, eve):
    chat = await ann.group(bob)
    await ann.to(bob, "chat.member.update", chat_id=chat, role="admin")
    code = await new_code(bob, chat)
    for role in ("member", "admin"):
        await ann.to(bob, "chat.member.update", chat_id=chat, role=role)
    assert await code_of(eve.call("chat.invite.join", code=code)) == "not_found"
    assert (await ann.call("chat.invite.list", chat_id=chat))["invites"] == []
    assert await eve.call("chat.invite.join", code=await new_code(bob, chat))


async def test_a_banned_admins_invite_admits_nobody(api, ann, eve):
    code = await new_code(ann, await ann.group())
    await api.admin.to(ann, "moderation.standing.put", standing="banned")
    assert await code_of(eve.call("chat.invite.join", code=code)) == "not_found"
