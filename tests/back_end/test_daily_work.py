import time
from datetime import UTC, datetime

from tests.back_end.helpers import ids
from tests.calls.helpers import ring
from tests.integration.tokens import APP, token
from tests.media.helpers import photo_id
from tests.support.clients import code_of, refusal
from tests.support.devices import android


async def test_people_are_found_by_the_start_of_a_name_an_address_or_an_external_id(world, launch):
    api = world.api(launch())
    zoe = await api.new_user(username="z.q", display_name="Zoë Quill", email="post@example.com", phone="+14155550123")
    bot = await api.new_user(username="helper", external_id="Cust-77", is_bot=True, custom={"plan": "pro"})
    others = [await api.new_user(display_name=f"Zoe {n}", custom={"plan": "pro"}) for n in range(3)]
    await zoe.call("user.update", visibility="friends-only")

    async def found(query, **more):
        users = await api.admin.pages("admin.user.list", "users", query=query, limit=2, **more)
        return [each["user"]["user_id"] for each in users]

    for query in ("QUI", "zoe q", "@z.q", "Post@Ex", "+1 (415) 555", "1415", zoe.id):
        assert await found(query) == [zoe.id], query
    assert await found(" Cust-7") == await found("ext:Cust") == [bot.id] and (await zoe.to(bot, "user.get"))["is_bot"]
    assert await found("zoe") == [each.id for each in (*others[::-1], zoe)]
    assert await found("zoe", custom={"plan": "pro"}) == [each.id for each in others[::-1]]
    assert await found(".*") == await found("example.com") == []


async def test_all_of_someones_logins_are_ended(api, ann):
    other = api.signed_in(await api.admin.to(ann, "admin.user.login"))
    await api.admin.to(ann, "admin.user.logout")
    assert [await code_of(each.call("chat.list")) for each in (ann, other)] == ["unauthenticated"] * 2


async def test_a_bad_change_to_an_account_stores_nothing(api, ann):
    assert (await refusal(api.admin.to(ann, "admin.user.update", external_id="new", locale="no such")))[
        "field"
    ] == "locale"
    assert (await api.admin.to(ann, "admin.user.get"))["external_id"] is None


async def test_the_days_figures_add_up_over_nodes_and_restarts(world, launch, pushes):
    first, second = launch(**pushes.variables), launch("--no-worker", **pushes.variables)
    ann, bob, idle = await world.api(first).new_users(3)
    phone, chat, day = await android(bob), await ann.private(bob), datetime.now(UTC).date().isoformat()
    for node in (first, first, second):
        await ann.via(node).send(chat, client_id=str(node is first))
    await ann.admin.acting(idle.id).call("chat.list")
    await pushes.expect(phone)
    await ann.upload(b"x" * 1000)
    await ring(await ann.connect(), chat)
    second.stop()
    days = (await ann.admin.call("admin.stats", days=3))["days"]
    assert day in ids(days, "date") and days[-1]["database_bytes"] is None
    total = {name: sum(ids(days, name)) for name in ("messages", "calls", "failed_pushes")}
    assert total == {"messages": 2, "calls": 1, "failed_pushes": 0} and sum(ids(days, "pushes")) >= 1
    assert max(ids(days, "active_users")) == 2 and days[0]["file_bytes"] == 1000 and days[0]["database_bytes"] > 0


async def test_an_exchanged_token_keeps_the_name_and_picture_up_to_date(world, launch):
    api, now = world.api(launch(**APP)), int(time.time())

    async def exchange(**claims):
        user = (await api.call("auth.exchange", jwt=token(**claims)))["user"]
        return user["display_name"], user["profile_pic_url"]

    ann = api.signed_in(
        await api.call("auth.exchange", jwt=token(name="Ann", picture="https://example.com/1.jpg", locale="fr_CA"))
    )
    assert (ann.user["profile_pic_url"], ann.user["locale"]) == ("https://example.com/1.jpg", "fr-CA")
    married = "Ann Smith", "https://example.com/2.jpg"
    assert await exchange(name=married[0], picture=married[1], iat=now) == married
    assert (await ann.send(await ann.group()))["sender"]["display_name"] == "Ann Smith"
    assert await ann.people("user.search", query="smith") == [ann.id]
    assert await exchange() == await exchange(name="Ann", iat=now - 20) == married
    for picture in (
        "javascript:alert(1)",
        "/api/v1/files/a/b",
        "https://s.gravatar.com/avatar/0",
        "http://example.com/3",
    ):
        assert await exchange(name="ann@example.com", picture=picture) == married
    await ann.call("user.update", display_name="Annie")
    own = (await ann.call("user.avatar.put", media_id=await photo_id(ann)))["profile_pic_url"]
    assert await exchange(name="Ann Smith", picture="https://example.com/4.jpg") == ("Annie", own)
    changed = await api.admin.to(ann, "admin.user.update", profile_pic_url=married[1])
    assert changed["user"]["profile_pic_url"] == married[1] and not await ann.gets(own)


async def test_the_first_claims_of_an_existing_account_only_fill_gaps(world, launch):
    api = world.api(launch(**APP))
    await api.new_user(external_id="1", display_name="Nickname")
    await api.admin.call("admin.user.create", external_id="2", username="plain")

    async def name_after(sub, name):
        return (await api.call("auth.exchange", jwt=token(sub=sub, name=name)))["user"]["display_name"]

    assert [await name_after("1", name) for name in ("Legal", "Legal", "Married")] == [
        "Nickname",
        "Nickname",
        "Married",
    ]
    assert await name_after("2", "Legal") == "Legal"
