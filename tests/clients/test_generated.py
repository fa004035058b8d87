"""The OpenAPI document, in the hands of a generator that is not Hubbub's own."""

import importlib
import json
import subprocess
import sys
from datetime import datetime

from harness.servers import ADMIN_KEY


def test_every_time_has_its_format(contract):
    fields = [
        (f"{name}.{field}", json.dumps(schema))
        for name, each in contract.document["components"]["schemas"].items()
        for field, schema in each.get("properties", {}).items()
        if field.endswith(("_at", "until", "_time"))
    ]
    assert len(fields) > 50 and [name for name, schema in fields if '"format": "date-time"' not in schema] == []


async def test_the_other_spelling_of_an_audience_is_still_taken(ann):
    assert (await ann.call("post.create", caption="A", visibility="close-friends"))["visibility"] == "close_friends"


def test_openapi_python_client_makes_a_client_that_works(contract, server, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_text(json.dumps(contract.document))
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = "--path openapi.json --config config.json --meta none --output-path generated"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0 and "WARNING" not in run.stdout + run.stderr, run.stdout + run.stderr
    monkeypatch.syspath_prepend(tmp_path)
    calls = {
        name: importlib.import_module(f"generated.api.{name.partition('.')[0]}.{name.replace('.', '_')}").sync
        for name in contract.routes
    }
    models = importlib.import_module("generated.models")
    with importlib.import_module("generated").AuthenticatedClient(server.url, token=ADMIN_KEY) as client:
        body = models.AdminUserCreateBody(username=tmp_path.name[-20:], external_id=str(tmp_path))
        user = calls["admin.user.create"](client=client, body=body).user
        acting = {"client": client, "hubbub_as": user.user_id}
        first = calls["post.create"](**acting, body=models.PostCreateBody.from_dict({"custom": {"km": 5}}))
        calls["post.create"](**acting, body=models.PostCreateBody(repost_of_id=first.post_id, kind="cheer"))
        (post,) = calls["feed.get"](**acting, kind="cheer").posts
        assert isinstance(post.created_at, datetime) and post.repost_of.custom["km"] == 5
        assert len(calls["post.list"]("me", **acting, custom='{"km": 5}').posts) == 1
