"""A push service for a real Firefox: Mozilla's WebSocket protocol on one side, and RFC 8030 on the other."""

import secrets
import uuid

from aiohttp import web

from harness.push import keys


class Autopush:
    """It never reads a push. The browser made the keys, and decrypts."""

    def __init__(self, folder):
        self._folder, self._socket = folder, None

    async def __aenter__(self):
        keys.write_certificate(self._folder)
        app = web.Application()
        app.add_routes([web.get("/", self._serve_browser), web.post("/push/{channelID}", self._relay)])
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, auto_decompress=False)
        await self._runner.setup()
        for context in (None, keys.server_context(self._folder, "http/1.1")):
            await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=context).start()
        plain, secure = (port for _, port in self._runner.addresses)
        self._origin = f"https://127.0.0.1:{secure}"
        self.variables = {
            "SSL_CERT_FILE": str(self._folder / "tls.crt"),
            "HUBBUB_VAPID_SUBJECT": "push@example.com",
            "HUBBUB_WEB_PUSH_ORIGINS": self._origin,
        }
        self.firefox_settings = {
            "dom.push.connection.enabled": True,
            "dom.push.serverURL": f"ws://127.0.0.1:{plain}/",
            "dom.push.testing.allowInsecureServerURL": True,
            "alerts.useSystemBackend": False,
        }
        return self

    async def __aexit__(self, *exception):
        await self._runner.cleanup()

    async def _serve_browser(self, request):
        self._socket = socket = web.WebSocketResponse(protocols=["push-notification"])
        await socket.prepare(request)
        async for frame in socket:
            asked = frame.json()
            answer = {"messageType": asked.get("messageType"), "status": 200, "channelID": asked.get("channelID")}
            if answer["messageType"] == "hello":
                await socket.send_json(answer | {"uaid": asked.get("uaid") or uuid.uuid4().hex, "use_webpush": True})
            elif answer["messageType"] in ("register", "unregister"):
                await socket.send_json(answer | {"pushEndpoint": f"{self._origin}/push/{asked['channelID']}"})
        return socket

    async def _relay(self, request):
        push = {
            "messageType": "notification",
            "channelID": request.match_info["channelID"],
            "version": secrets.token_hex(),
        }
        content = {"data": keys.b64(await request.read()), "headers": {"encoding": request.headers["Content-Encoding"]}}
        await self._socket.send_json(push | content)
        return web.Response(status=201)
