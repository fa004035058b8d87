import asyncio
import gzip
import json
import re

import pytest
from jsonschema import Draft202012Validator

from harness.servers import ADMIN_KEY, free_port
from tests.support.clients import code_of, refusal, unique

HOSTILE_VALUES = [{"$ne": None}, [{"$gt": ""}], None, True, -1, 2**63, 10**30, 1.5, "", "$text", "\0", "x" * 70_000, []]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"chat_type": "group",', 400, "valid JSON"),
        (b"chat_type=group", 400, "valid JSON"),
        (b'{"title": "\xff"}', 400, "UTF-8"),
        (b'{"title": "\\ud800"}', 400, "surrogate"),
        (b'{"chat_type": "group", "title": "a\\u0000"}', 400, "NUL"),
        (b"[]", 400, "Expected `object`"),
        (b"", 400, "missing required field `chat_type`"),
        (b'{"chat_type": "group", "titel": "x"}', 400, "unknown field `titel`"),
        (b'{"chat_type": "group", "member_ids": [{"$ne": null}]}', 400, "`member_ids[0]`"),
        (b'{"title": 1e999}', 400, "out of range"),
        (b'{"title":' + b"[" * 32 + b"]" * 32 + b"}", 400, "nested more than 32"),
        (b"[" * 900_000, 400, "nested more than 32"),
        (b" " * 1_000_001, 413, "at most 1000000 bytes"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_bad_body_gets_an_error_that_names_the_cause(ann, body, status, cause):
    got, reply = await ann.raw("POST", "/api/v1/chats", data=body)
    assert got == status and cause in reply["error"]["message"]


async def test_what_merely_looks_bad_is_accepted(ann):
    title = '\\u0000 [[[{"' + "[" * 40
    body = b"\xef\xbb\xbf" + json.dumps({"chat_type": "group", "title": title}).encode() + b"\r\n"
    status, chat = await ann.raw("POST", "/api/v1/chats", {"Authorization": f"bearer  {ann.token}"}, data=body)
    assert (status, chat["title"]) == (201, title)
    nested = json.loads('{"a":' * 31 + "1" + "}" * 31)
    assert (await ann.send(chat["chat_id"], custom=nested))["custom"] == nested


async def test_a_compressed_body_is_limited_by_its_real_size(ann):
    encoded = {"Content-Encoding": "gzip"}
    assert (await ann.raw("POST", "/api/v1/chats", encoded, data=gzip.compress(b" " * 50_000_000)))[0] == 413
    assert (await ann.raw("POST", "/api/v1/chats", encoded, data=b"not gzip"))[0] == 400


@pytest.mark.parametrize(
    "path", ["/chats?limit=x", "/chats?limit=1e400", "/chats?unread=maybe", "/chats/%00", "/chats?cursor=%ff"]
)
async def test_a_bad_url_value_is_invalid(ann, path):
    assert (await ann.raw("GET", f"/api/v1{path}"))[0] == 400


async def test_unknown_routes_answer_in_the_error_format(api):
    for method, path in [("GET", "/api/v1/nothing"), ("PUT", "/api/v1/chats"), ("GET", "/docs/..%2fcore.py")]:
        status, reply = await api.raw(method, path)
        assert (status, reply["error"]["code"]) == (404, "not_found")


async def test_no_value_in_any_field_of_any_operation_fails_the_server(ann, bob, contract):
    chat = await ann.group(bob)
    valid = {
        "chat_id": chat,
        "from_chat_id": chat,
        "message_id": (await ann.send(chat))["message_id"],
        "user_id": bob.id,
        "user_ids": [bob.id],
        "chats": {chat: 1},
        "chat_type": "group",
        "seq": 1,
        "role": "member",
        "emoji": "👍",
    }
    socket, answered = await ann.connect(), 0
    for name, (_, _, spec) in contract.routes.items():
        if not spec["x-socket"] or name in ("auth.logout", "message.delete"):
            continue
        body = spec.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
        parameters = [parameter for parameter in spec["parameters"] if parameter["in"] != "header"]
        required = [parameter["name"] for parameter in parameters if parameter["required"]] + body.get("required", [])
        fields = [parameter["name"] for parameter in parameters] + list(body.get("properties", ()))
        base = {field: valid.get(field, "x") for field in required + [f for f in fields if f in ("text", "client_id")]}
        calls = [socket.call(name, **base | {field: value}) for field in fields for value in HOSTILE_VALUES]
        for outcome in await asyncio.gather(*calls, return_exceptions=True):
            assert isinstance(outcome, dict) or outcome.code != "unavailable", (name, outcome)
            answered += 1
    assert answered > 1000


PUBLIC = """
    auth.register auth.login user.get user.lookup user.popular user.relationship follower.list following.list
    friend.list post.get post.list post.public.list post.like.list comment.list comment.like.list hashtag.get
    hashtag.search hashtag.post.list location.get location.search location.post.list reel.list
    auth.exchange auth.reset.start auth.reset.confirm server.get
"""


async def test_every_route_but_the_public_ones_needs_a_token(api, contract):
    open_to_anyone = {name for name, (_, _, spec) in contract.routes.items() if {} in spec["security"]}
    assert open_to_anyone == set(PUBLIC.split())
    for name in contract.routes.keys() - open_to_anyone:
        method, path, _ = contract.routes[name]
        assert (name, (await api.raw(method, re.sub(r"{\w+}", "x", path)))[0]) == (name, 401)


async def test_an_idempotency_key_creates_once(ann, bob, other_node):
    request = {"chat_type": "group", "member_ids": [bob.id], "title": "Once"}
    socket, header = await ann.connect(), {"Idempotency-Key": "k"}
    attempts = [user.call("chat.create", header, **request) for user in (ann, ann.via(other_node)) * 4]
    chats = await asyncio.gather(*attempts, socket.call("chat.create", **request, idempotency_key="k"))
    assert all(chat == chats[0] for chat in chats) and len((await bob.call("chat.list"))["chats"]) == 1
    assert await code_of(ann.call("chat.create", header, **request | {"title": "Twice"})) == "conflict"
    assert (await bob.call("chat.create", header, **request))["chat_id"] != chats[0]["chat_id"]


async def test_a_refused_request_does_not_use_up_its_key(ann, bob):
    assert (
        await code_of(ann.call("chat.create", chat_type="group", member_ids=["nobody"], idempotency_key="k"))
        == "not_found"
    )
    assert (await ann.call("chat.create", chat_type="group", member_ids=[bob.id], idempotency_key="k"))[
        "member_count"
    ] == 2


async def test_a_late_retry_of_an_addition_does_not_undo_a_removal(ann, bob):
    chat = await ann.group()
    request = {"chat_id": chat, "user_ids": [bob.id], "idempotency_key": "k"}
    await ann.call("chat.member.add", **request)
    await ann.call("chat.member.remove", chat_id=chat, user_id=bob.id)
    assert (await ann.call("chat.member.add", **request))["member_count"] == 1


async def test_a_retried_registration_signs_in_to_the_same_account(api):
    request = {"username": unique(), "password": "correct horse", "idempotency_key": "k"}
    first, second = await asyncio.gather(*(api.call("auth.register", **request) for _ in range(2)))
    assert first["user"] == second["user"]
    assert (await refusal(api.call("auth.register", **request | {"password": "a stranger's"})))["field"] == "username"
    await api.signed_in(second).call(
        "auth.password.change", current_password="correct horse", new_password="a new one!"
    )
    assert await code_of(api.call("auth.register", **request)) == "conflict"


async def test_origins_by_default_and_by_setting(world, server, launch):
    configured = launch(HUBBUB_CORS_ORIGINS="HTTPS://App.example.com:443/, capacitor://localhost")
    for target, origin, allowed in [
        (server, "http://localhost:5173", True),
        (server, "https://app.example.com", False),
        (server, "http://localhost.example.com", False),
        (server, "null", False),
        (configured, "https://app.example.com", True),
        (configured, configured.url, True),
        (configured, "http://localhost:5173", False),
    ]:
        api = world.api(target)
        for method, path in [
            ("GET", "/healthz"),
            ("GET", "/socket.io/?EIO=4&transport=polling"),
            ("OPTIONS", "/api/v1/chats"),
        ]:
            status, _ = await api.raw(method, path, {"Origin": origin})
            assert (status < 300, api.headers.get("Access-Control-Allow-Origin")) == (
                allowed,
                origin if allowed else None,
            )


async def test_origins_are_compared_as_origins(api):
    for origin, host, allowed in [
        ("wss://chat.example", "chat.example:443", True),
        ("ws://chat.example", "chat.example:80", True),
        ("https://chat.example:443", "chat.example", True),
        ("wss://Chat.Example:8443", "chat.example:8443", True),
        ("wss://[2001:db8::1]", "[2001:db8::1]:443", True),
        ("ws://localhost:5173", "chat.example", True),
        ("https://chat.example:8443", "chat.example", False),
        ("http://chat.example", "chat.example:443", False),
        ("wss://chat.example:80", "chat.example", False),
        ("wss://other.example", "chat.example:443", False),
    ]:
        status, _ = await api.raw("GET", "/socket.io/?EIO=4&transport=polling", {"Origin": origin, "Host": host})
        assert (origin, status) == (origin, 200 if allowed else 403)


async def test_the_docs_load_nothing_from_another_host(api, contract):
    status, page = await api.raw("GET", "/docs")
    assert status == 200 and "default-src 'self'" in api.headers["Content-Security-Policy"]
    assets = [url for url in re.findall(r'(?:src|href)="([^"]*)"', page) if not url.startswith("data:")]
    assert len(assets) == 3 and [(await api.raw("GET", f"/{url}"))[0] for url in assets] == [200] * 3
    for schema in contract.document["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)
    assert all(spec["summary"] for _, _, spec in contract.routes.values())


async def test_health_and_metrics(world, launch):
    port = free_port()
    server = launch("--metrics-port", port)
    api = world.api(server)
    assert await api.raw("GET", "/readyz") == (200, {"status": "ready", "redis": "up"})
    assert (await api.raw("GET", "/healthz"))[0] == 200
    ann = await api.new_user()
    await (await ann.connect()).send(await ann.group())
    assert [(await caller.raw("GET", "/metrics"))[0] for caller in (api, ann)] == [401, 401]
    assert (
        await world.metric(server, 'hubbub_operation_seconds_count{operation="message.send",transport="socket"}') == 1
    )
    async with world.http.get(f"http://127.0.0.1:{port}/metrics") as response:
        assert "hubbub_sockets 1.0" in await response.text()


async def test_logs_are_json_and_hold_no_secret_or_text(world, launch):
    server = launch(HUBBUB_LOG_LEVEL="debug")
    api = world.api(server)
    ann = api.signed_in(await api.call("auth.register", username="ann", password="correct horse"))
    chat = await ann.group()
    await (await ann.connect()).send(chat, "a private remark")
    # A stored row that the server cannot read, so that an exception about the text is logged.
    server.db.messages.update_one({"chat_id": chat, "seq": 2}, {"$set": {"kind": "a private remark"}})
    status, reply = await ann.raw("GET", f"/api/v1/chats/{chat}/messages/{chat}-{2:010x}")
    assert (status, reply["error"]["code"]) == (500, "internal") and "remark" not in str(reply)
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    writer.write(f"GET / HTTP/1.1\r\nAuthorization: Bearer {ann.token}\0\r\n\r\n".encode())
    assert b" 400 " in await reader.readline()
    writer.close()
    server.stop()

    (error,) = map(json.loads, server.errors)
    assert error["error"] == "ValidationError" and error["stack"]
    password = server.variables["HUBBUB_REDIS_URL"].split(":")[2].split("@")[0]
    assert not [
        secret for secret in (ann.token, "correct horse", "remark", ADMIN_KEY, password) if secret in server.output
    ]
    server.log_path.unlink()


async def test_null_stands_for_an_option_left_out_and_a_wrong_choice_lists_the_right_ones(ann):
    for caller in (ann, await ann.connect()):
        assert (await caller.call("sync", chats=None, only=None, epoch=None))["chats"] == []
        assert (await caller.call("chat.list", limit=None))["chats"] == []
        assert (
            "public, private, friends-only"
            in (await refusal(caller.call("user.update", visibility="friends_only")))["message"]
        )
        assert "private, group" in (await refusal(caller.call("chat.list", chat_type="dm")))["message"]
        assert (await refusal(caller.call("chat.create", chat_type=None)))["field"] == "chat_type"
