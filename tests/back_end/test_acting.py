"""`Hubbub-As`, `ext:` ids, closed operations and request ids."""

import io
import json
import re
import zipfile

import pytest
from aiohttp import FormData

from clients.generator.contract import read_contract
from domain.core.id_fields import ID_FIELDS
from harness.media_files import picture
from tests.back_end.helpers import fields_of, ids, managed
from tests.stories.helpers import tell
from tests.support.clients import RefusedError, code_of, refusal, unique
from tests.upkeep.helpers import refused

# Of the fields that hold ids, those that name neither a person nor a chat.
OTHER_IDS = """
    attachment audio broadcast call client comment device entity external fcm_installation highlight invite job location
    login media message notification parent_comment post reply_to report repost_of session story target topic
"""
BYTE_ROUTES = ("GET", "/api/v1/users/me/export"), ("GET", "/api/v1/files/a/b"), ("POST", "/api/v1/uploads")


async def test_the_back_end_acts_as_someone_with_no_login_and_is_audited(api, bob):
    outside = f"{unique()} é/%"
    ann = await api.new_user(external_id=outside)
    as_ann = api.admin.acting("ext:" + outside.replace("%", "%25"))
    chat = await as_ann.group(bob)
    assert (await as_ann.send(chat, "From the server"))["sender"]["user_id"] == ann.id
    assert (await as_ann.call("user.get", user_id="me", headers={"X-Request-Id": "r-1"}))["external_id"] == outside
    assert (await as_ann.call("notification.preferences.update", show_previews=False))["show_previews"] is False
    assert len((await ann.call("auth.login.list"))["logins"]) == 1
    entries = [each for each in await api.admin.pages("admin.audit.list", "entries") if each["as_user_id"] == ann.id]
    assert ids(entries, "operation") == ["notification.preferences.update", "user.get", "message.send", "chat.create"]
    assert entries[1]["request_id"] == "r-1" and entries[2]["fields"]["chat_id"] == chat
    assert outside not in str(entries) and "From the server" not in str(entries)

    attachment = (await as_ann.upload(b"A contract", name="contract.txt"))["attachment"]
    assert await as_ann.fetch(attachment["url"]) == (200, b"A contract")
    assert not await api.admin.acting(bob.id).gets(attachment["url"])
    _, export = await as_ann.fetch("/api/v1/users/me/export")
    assert b"From the server" in zipfile.ZipFile(io.BytesIO(export)).read("messages.jsonl")


async def test_acting_is_refused_with_its_cause(api, ann, bob, contract):
    error = await refusal(api.admin.call("chat.list"))
    assert error["code"] == "unauthenticated" and "Hubbub-As" in error["message"]
    for nobody in ("nobody", "ext:nobody", "system"):
        error = await refusal(api.admin.acting(nobody).call("chat.list"))
        assert (error["code"], error["field"]) == ("not_found", "Hubbub-As")
    for name, (method, path, _) in contract.routes.items():
        if name.startswith(("auth.", "device.", "admin.", "moderation.")):
            status, reply = await api.admin.acting(ann.id).raw(method, re.sub(r"{\w+}", "x", path))
            assert (status, reply["error"]["field"]) == (403, "Hubbub-As"), name
    await api.admin.to(bob, "admin.user.update", role="admin")
    assert (await bob.acting(ann.id).call("user.get", user_id="me"))["user_id"] == ann.id
    assert (await api.admin.call("admin.audit.list"))["entries"][0]["actor_id"] == bob.id
    await api.admin.to(ann, "admin.user.update", role="moderator")
    assert await code_of(bob.acting(ann.id).call("chat.list")) == "forbidden"
    await api.admin.to(ann, "admin.user.update", role=None)
    await api.admin.to(ann, "moderation.standing.put", standing="banned")
    assert await refusal(api.admin.acting(ann.id).call("chat.list")) == {
        "code": "forbidden",
        "message": "This account is banned.",
    }


async def test_no_ordinary_token_acts_as_anyone_on_any_route(api, ann, bob, eve, contract):
    await api.admin.to(bob, "admin.user.update", role="moderator")
    for method, path, *_ in (*contract.routes.values(), *BYTE_ROUTES):
        for caller in (api, ann, bob):
            for victim in (eve.id, ann.id):
                status, reply = await caller.acting(victim).raw(method, re.sub(r"{\w+}", eve.id, path))
                assert status in (401, 403), (method, path, reply)


def test_every_field_that_names_a_person_or_a_chat_takes_an_external_id():
    names = {name for each in read_contract().operations for name in fields_of(each) if name.endswith(("_id", "_ids"))}
    assert {name.rpartition("_")[0] for name in names - ID_FIELDS.keys()} == set(OTHER_IDS.split())


async def test_no_ordinary_token_resolves_another_external_id_in_any_field(api, ann, bob, contract):
    """Ids are resolved first, so a request may lack the rest. One that exists is refused like one that does not."""
    person, nobody = unique(), unique()
    other = await api.new_user(external_id=person)
    await other.to(ann, "user.follow")
    await managed(api, other, ann)
    await managed(api, other, external_id=person)
    await api.admin.to(bob, "admin.user.update", role="moderator")
    socket, tried = await ann.connect(), 0
    for operation in read_contract().operations:
        callers = {"user": [ann], "anyone": [ann, api], "moderator": [bob], "admin": []}[operation.access]
        callers = callers * bool(operation.path) + [socket] * operation.on_socket
        own = fields_of(operation)
        for name in own.keys() & {*ID_FIELDS, "user_tags", "chats", "target_id"}:

            def request(id, name=name, operation=operation):
                shapes = {"user_tags": [{"user_id": id}], "chats": {id: 0}}
                fields = dict.fromkeys(re.findall(r"{(\w+)}", operation.path), "x")
                fields |= {"target_type": "user"} if name == "target_id" else {}
                return fields | {name: shapes.get(name, [id] if name.endswith("s") else id)}

            for caller in callers:
                real, unreal = [
                    await refusal(caller.call(operation.name, **request(f"ext:{id}"))) for id in (person, nobody)
                ]
                assert str(real).replace(person, nobody) == str(unreal), (operation.name, name)
                assert "external id" in real["message"], (operation.name, name)
                tried += 1
    assert tried > 130


async def test_external_ids_work_for_those_who_may_use_them(api, bob):
    person, outside = unique() * 18, f"listing/{unique()}"
    ann = await api.new_user(external_id=person)
    chat = await managed(api, member_ids=[f"ext:{person}", bob.id], external_id=outside)
    assert (await ann.call("user.get", user_id=f"ext:{person}"))["user_id"] == ann.id
    assert person not in str(await bob.to(ann, "user.get")) + str(
        await bob.call("chat.member.list", chat_id=chat["chat_id"])
    )
    socket = await bob.connect()
    for caller in (ann, socket):
        assert (await caller.send(f"ext:{outside}", "ext: is only text here"))["chat_id"] == chat["chat_id"]
    assert len((await socket.call("sync", chats={f"ext:{outside}": 0}, only=True))["chats"][0]["entries"]) == 3
    said = await ann.send(chat["chat_id"], custom={"user_id": "ext:nobody"})
    assert said["custom"] == {"user_id": "ext:nobody"}
    error = await refusal(api.admin.call("admin.user.get", user_id="ext:nobody"))
    assert error == {"code": "not_found", "message": "No user has the external id `nobody`.", "field": "user_id"}
    await api.admin.call("admin.chat.member.remove", chat_id=f"ext:{outside}", user_id=f"ext:{person}")
    assert (await api.admin.call("admin.audit.list"))["entries"][0]["fields"] == {
        "chat_id": chat["chat_id"],
        "user_id": ann.id,
    }
    assert await code_of(ann.chat(f"ext:{outside}")) == "not_found"


async def test_a_closed_operation_is_closed_on_every_way_to_it(world, launch):
    api = world.api(launch(HUBBUB_ADMIN_ONLY=" Chat.Create, user.search,post.*,message.send auth.register"))
    ann, bob, boss = await api.new_users(3)
    await api.admin.to(boss, "admin.user.update", role="admin")
    chat, socket, story = (await managed(api, ann, bob, boss))["chat_id"], await ann.connect(), await tell(bob)
    message = await api.admin.acting(ann.id).send(chat)
    assert (await (await boss.connect()).send(chat))["seq"] == message["seq"] + 1
    for attempt in (
        ann.group(bob),
        socket.call("chat.create", chat_type="group"),
        socket.send(chat),
        ann.send(chat),
        ann.call("user.search", query="a"),
        ann.post(),
        api.call("post.public.list"),
        api.call("auth.register", username=unique(), password="correct horse"),
        ann.send_file(picture(), caption="By the back door"),
        ann.call("message.forward", chat_id=chat, from_chat_id=chat, message_id=message["message_id"], client_id="f"),
        ann.call("story.reply", story_id=story["story_id"], text="Hello", client_id="r"),
    ):
        error = await refusal(attempt)
        assert error["code"] == "forbidden" and "back end" in error["message"]
    closed = (await ann.call("server.get"))["closed_operations"]
    assert {"chat.create", "post.like", "message.forward"} <= set(closed) and "chat.list" not in closed
    assert await boss.call("server.get") == {"closed_operations": []}
    await api.admin.acting(ann.id).post()
    await api.admin.to(ann, "admin.user.delete")


@pytest.mark.parametrize(("typed", "hint"), [("chat.creat", "Did you mean chat.create?"), ("chats.*", "'chats.*'")])
async def test_an_unknown_name_stops_the_start(typed, hint, variables):
    assert hint in await refused("serve", HUBBUB_ADMIN_ONLY=f"user.search,{typed}", **variables)


async def test_each_reply_has_an_id_by_which_a_failure_is_found_in_the_log(world, launch):
    node = launch()
    ann = await world.api(node).new_user()

    def lines(request_id):
        return [json.loads(line) for line in node.output.splitlines() if request_id in line]

    await ann.call("chat.list")
    first = ann.headers["X-Request-Id"]
    await ann.raw("GET", "/api/v1/chats", {"X-Request-Id": "x" * 300})
    assert len({first, ann.headers["X-Request-Id"], "x" * 300}) == 3 and lines(first) == []
    _, reply = await ann.raw("GET", "/api/v1/invites/secret-code", {"X-Request-Id": 'my "id"-1'})
    assert reply["error"]["request_id"] == ann.headers["X-Request-Id"] == 'my "id"-1'
    (line,) = lines('-1"')
    assert (
        line.items() >= {"operation": "chat.invite.get", "code": "not_found", "status": 404, "user_id": ann.id}.items()
    )
    assert "secret-code" not in node.output
    for method, path in (("GET", "/api/v1/nothing"), ("GET", "/api/v1/files/a/b"), ("POST", "/api/v1/uploads")):
        _, reply = await ann.raw(method, path)
        assert len(lines(reply["error"]["request_id"])) == 1
    socket = await ann.connect()
    for attempt in (socket.send("none"), socket.chat("none"), socket.call("chat.get")):
        with pytest.raises(RefusedError) as failure:
            await attempt
        assert ids(lines(failure.value.request_id), "route") == ["socket"]


async def test_any_text_is_an_id_and_all_unknown_ones_are_named(api):
    outside = f"{{{unique()}}}"
    ann = await api.new_user(external_id=outside)
    assert (await api.admin.call("admin.user.get", user_id=f"ext:{outside}"))["user"]["user_id"] == ann.id
    await ann.notify(entity_type="user", entity_id=f"ext:{outside}")
    assert ids(await ann.notifications(), "entity_id") == [ann.id]
    people = [f"ext:{outside}", *(f"ext:gone-{number}" for number in range(102))]
    message = (await refusal(api.admin.call("admin.notification.send", user_ids=people, text="News")))["message"]
    assert "`gone-0` or `gone-1`" in message and "`gone-99`, or any of 2 more" in message


async def test_invites_and_a_storys_file_close_with_what_they_do(world, launch):
    api = world.api(launch(HUBBUB_ADMIN_ONLY="chat.member.add,media.upload"))
    ann = await api.new_user()
    assert await code_of(ann.call("chat.invite.create", chat_id=await ann.group())) == "forbidden"
    form = FormData()
    form.add_field("file", picture(), filename="a.jpg")
    assert (await ann.raw("POST", "/api/v1/stories", data=form))[0] == 403
    assert (await api.admin.call("server.get"))["closed_operations"] == []
