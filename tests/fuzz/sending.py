"""Sends an input as it is, however wrong, and holds the reply to the published schema."""

import json
import re
from urllib.parse import quote

import aiohttp
from yarl import URL

from tests.fuzz.inputs import FORM
from tests.support.clients import STATUS, RefusedError


def _json(value):
    return json.dumps(value, default=lambda content: content.decode("latin-1"))


def _bytes(value):
    if isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else _json(value)).encode(errors="surrogatepass")


def _quoted(value):
    return quote(_bytes(value), safe="")


def _form(fields):
    form = aiohttp.MultipartWriter("form-data")
    for name, value in fields.items():
        file_name = '; filename="upload"' * (name == "file")
        form.append(_bytes(value)).headers["Content-Disposition"] = f'form-data; name="{_quoted(name)}"{file_name}'
    return form


async def over_http(api, given):
    contract = api.world.contract
    method, template, _ = contract.routes[given.operation]
    path = re.sub(r"{(\w+)}", lambda name: _quoted(given.path.get(name[1], "")), template)
    if path != template and path in contract.document["paths"]:
        path += "x"  # or it would be another operation's
    query = "&".join(f"{_quoted(name)}={_quoted(value)}" for name, value in given.query.items())
    headers = {name: re.sub(r"[\0-\x1f\x7f]", "", str(value)) for name, value in given.headers.items()}
    if api.token:
        headers["Authorization"] = f"Bearer {api.token}"
    body = None
    if given.media_type == FORM and isinstance(given.body, dict):
        body = _form(given.body)
    elif given.operation == "admin.import" and isinstance(given.body, list):
        body = "\n".join(map(_json, given.body)).encode()
    elif given.media_type:
        headers["Content-Type"] = given.media_type
        body = _json(given.body).encode() if given.media_type == "application/json" else _bytes(given.body)
    url = URL(f"{api.server.url}{path}?{query}", encoded=True)
    async with api.world.http.request(method, url, headers=headers, data=body, allow_redirects=False) as response:
        if response.status == 400 and len(url.raw_path_qs) > 8000:  # aiohttp's own refusal, which is not JSON
            return {"error": {"code": "invalid", "message": await response.text()}}
        reply = await response.json()
    contract.check_reply(given.operation, reply)
    expected = [STATUS[reply["error"]["code"]]] if "error" in reply else [200, contract.success_status(given.operation)]
    assert response.status in expected
    return reply


async def over_socket(socket, given):
    try:
        return await socket.emit(given.operation, _json([given.operation, given.fields]))
    except RefusedError as refused:
        return {"error": refused.error}
