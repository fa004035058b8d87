"""An app's back end. It checks every request with the Standard Webhooks library."""

import asyncio
import base64

from aiohttp import web
from standardwebhooks import Webhook

from harness.waiting import until

SECRET = "whsec_" + base64.b64encode(b"a secret of the tests, long enough").decode()


class AppBackend:
    def __init__(self):
        self.received, self.refused_ids, self.documents = [], [], {}
        self.is_down, self.delay, self.answer = False, 0, b""

    async def start(self, serve):
        app = web.Application()
        app.add_routes([web.post("/", self._hear), web.get("/{path:.*}", self._document)])
        self.url = f"http://127.0.0.1:{(await serve(app)).port}/"
        return self

    def settings(self, name, **others):
        return {name: self.url, "HUBBUB_WEBHOOK_SECRET": SECRET, **others}

    def of_type(self, kind):
        return [payload["data"] for _, payload in self.received if payload["type"] == kind]

    async def expect(self, kind, number=1):
        return (await until(lambda: self.of_type(kind)[number - 1 :], 20, kind))[0]

    async def _hear(self, request):
        payload = Webhook(SECRET).verify(await request.read(), dict(request.headers))
        if self.is_down:
            self.refused_ids.append(request.headers["webhook-id"])
            return web.Response(status=503)
        self.received.append((request.headers["webhook-id"], payload))
        await asyncio.sleep(self.delay)
        if "buy now" in (payload["data"].get("text") or ""):
            return web.json_response({"allow": False, "reason": "No adverts."})
        return (
            web.json_response(self.answer(payload["data"])) if callable(self.answer) else web.Response(body=self.answer)
        )

    async def _document(self, request):
        return web.Response(status=503) if self.is_down else web.json_response(self.documents[request.path])
