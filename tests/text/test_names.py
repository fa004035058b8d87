"""Usernames, email addresses and titles."""

import asyncio

from tests.support.clients import RefusedError, code_of, refusal, unique
from tests.upkeep.helpers import hubbub, succeeds

PASSWORD = "correct horse"


async def register(api, username, **fields):
    return api.signed_in(await api.call("auth.register", username=username, password=PASSWORD, **fields))


async def signs_in(api, login):
    return (await api.call("auth.login", login=login, password=PASSWORD))["user"]["user_id"]


def digits():
    return str(int(unique(""), 16))


async def test_a_name_that_looks_like_anothers_is_refused(api, bob):
    end = digits()
    coco = await register(api, f"coco{end}")
    for name in (f"сосо{end}", f"cöco{end}"):
        assert await code_of(register(api, name)) == await code_of(bob.call("user.update", username=name)) == "conflict"
    assert await code_of(signs_in(api, f"сосо{end}")) == "unauthenticated"
    assert (await coco.call("user.update", username=f"cocó{end}"))["username"] == f"cocó{end}"
    await coco.call("user.update", username=unique())
    assert await register(api, f"сосо{end}")


async def test_of_look_alikes_registered_at_once_one_is_made(api):
    end = digits()
    outcomes = await asyncio.gather(
        *(register(api, name + end) for name in ("ace", "асе", "ácé")), return_exceptions=True
    )
    assert [each.error["field"] for each in outcomes if isinstance(each, RefusedError)] == ["username"] * 2


async def test_a_name_signs_in_from_any_keyboard(api):
    end = digits()
    for name, shown, typed in (("İlker", "ilker", "ilker"), ("IŞIK", "işik", "ışık"), ("علي", "علي", "علی")):
        user = await register(api, name + end)
        assert user.user["username"] == shown + end
        assert await signs_in(api, typed + end) == await signs_in(api, name + end) == user.id
        assert (await api.call("user.lookup", username=typed + end))["user_id"] == user.id


async def test_a_new_name_may_not_end_in_a_dot(api, bob):
    for call in (register(api, f"{unique()}."), bob.call("user.update", username=f"{unique()}.")):
        assert "end in a dot" in (await refusal(call))["message"]


async def test_a_domains_spellings_are_one_address(api):
    spellings = "bücher.example", "xn--bcher-kva.example", "BÜCHER。example"
    for first in spellings:
        local = unique()
        user = await register(api, unique(), email=f"{local}@{first}")
        assert user.user["email"] == f"{local}@bücher.example"
        for domain in spellings:
            assert await signs_in(api, f"{local}@{domain}") == user.id
            assert await code_of(register(api, unique(), email=f"{local}@{domain}")) == "conflict"


async def test_a_title_with_nothing_to_see_is_refused(ann, bob):
    group = await ann.group(bob)
    for title in ("   ", "\u3000\u200b", "\u3164"):
        for call in (ann.group(bob, title=title), ann.call("chat.update", chat_id=group, title=title)):
            assert (await refusal(call))["field"] == "title"
    assert (await ann.call("chat.update", chat_id=group, title=None))["title"] is None


async def test_check_mends_what_is_derived_from_names(world, launch):
    node = launch()
    user = await register(api := world.api(node), "josé")
    node.db.users.update_many({}, {"$set": {"username_key": "other"}})
    node.db.profiles.update_many({}, {"$set": {"name_terms": []}})
    found = (await hubbub("check", **node.variables)).stdout
    assert "the key of its username is wrong" in found and "its search terms are wrong" in found
    await succeeds("check", "--repair", **node.variables)
    assert await user.people("user.search", query="jose") == [await signs_in(api, "jose")]
