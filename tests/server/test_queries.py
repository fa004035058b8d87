"""Nothing in a query is passed over."""

import json
import re

import pytest

from harness.servers import ADMIN_KEY
from tests.media.tus import TUS, UPLOADS
from tests.support.clients import unique


@pytest.mark.parametrize("query", ["dry-run=true", "dry_run", "dry_run=", "dry_run=true&dry_run=false"])
async def test_a_mistyped_dry_run_imports_nothing(api, server, query):
    name = unique()
    row = json.dumps({"type": "user", "id": name, "username": name})
    status, reply = await api.admin.raw("POST", f"/api/v1/admin/import?{query}", data=row)
    assert status == 400 and reply["error"]["field"] == query[:7]
    status, reply = await api.admin.raw("POST", "/api/v1/admin/import?dry_run=false", data=row)
    assert (status, reply["users"]["created"]) == (200, 1)


async def test_every_route_refuses_an_unknown_name(ann, contract):
    upload = await ann.upload(b"some text")
    operations = [(method, re.sub(r"{\w+}", "x", path)) for method, path, _ in contract.routes.values()]
    written_by_hand = [
        *(("GET", f"/api/v1/{rest}") for rest in ("users/me/export", "openapi.json", "asyncapi.json")),
        *(("GET", path) for path in (upload["media_url"], "/api/feed", "/metrics")),
        ("POST", UPLOADS),
    ]
    for method, path in operations + written_by_hand:
        token = ADMIN_KEY if re.search("/admin/|/moderation/|/metrics", path) else ann.token
        headers = TUS | {"Upload-Length": "5", "Authorization": f"Bearer {token}"}
        status, reply = await ann.raw(method, f"{path}?typo=1", headers)
        assert (path, status) == (path, 400) and reply["error"]["field"] == "typo"


async def test_the_refusal_lists_the_right_names(api):
    status, reply = await api.admin.raw("GET", "/api/v1/admin/chats?user=x")
    assert status == 400 and "`user`" in reply["error"]["message"] and "cursor" in reply["error"]["message"]


async def test_a_query_may_not_contradict_the_path(ann):
    one, other = await ann.group(), await ann.group()
    assert (await ann.raw("GET", f"/api/v1/chats/{one}?chat_id={other}"))[0] == 400


async def test_pages_probes_and_sockets_take_any_name_and_an_empty_value_is_left_out(ann):
    pages, probes = ("/docs?from=x", "/?from=x"), ("/healthz?_=1", "/readyz?_=1")
    for path in (*pages, *probes, "/socket.io/?EIO=4&transport=polling&t=1&b64=1", "/api/v1/chats?cursor="):
        assert (await ann.raw("GET", path))[0] == 200


@pytest.mark.parametrize("name", ["login", "external_id"])
async def test_an_empty_look_up_does_not_list_everyone(api, ann, name):
    status, reply = await api.admin.raw("GET", f"/api/v1/admin/users?{name}=")
    assert (status, reply["error"]["field"]) == (400, name)
