"""Runs all three on loopback, on a thread of their own, since tests block while a server starts."""

import asyncio
import json
import threading
from functools import partial

from aiohttp import web

from harness.push import apns, keys
from harness.push.fcm import FakeFcm
from harness.push.ledger import Ledger
from harness.push.web import FakeWebPush


class PushServices(Ledger):
    """`variables` are the settings of a server that uses them."""

    def __init__(self, folder):
        super().__init__()
        self.fcm, self.web, self.apns_key = FakeFcm(self), FakeWebPush(self), keys.new_p256()
        self._folder, self._ready = folder, threading.Event()
        keys.write_certificate(folder)
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))
        self._thread.start()
        assert self._ready.wait(30)

    def close(self):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def _serve(self):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        app = web.Application()
        app.add_routes([*self.fcm.routes(), *self.web.routes()])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, auto_decompress=False)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=keys.server_context(self._folder, "http/1.1")).start()
        url = self.web.origin = f"https://127.0.0.1:{runner.addresses[0][1]}"
        apple = [await self._serve_apns(service) for service in ("apns", "apns sandbox")]
        (self._folder / "account.json").write_text(json.dumps(self.fcm.account(url)))
        (self._folder / "apns.p8").write_text(keys.pem(self.apns_key))
        self.variables = {
            "SSL_CERT_FILE": str(self._folder / "tls.crt"),
            "HUBBUB_FCM_CREDENTIALS": str(self._folder / "account.json"),
            "HUBBUB_FCM_URL": url,
            "HUBBUB_APNS_KEY": str(self._folder / "apns.p8"),
            "HUBBUB_APNS_KEY_ID": apns.KEY_ID,
            "HUBBUB_APNS_TEAM_ID": apns.TEAM_ID,
            "HUBBUB_APNS_TOPIC": apns.TOPIC,
            "HUBBUB_APNS_URL": f"https://127.0.0.1:{apple[0].sockets[0].getsockname()[1]}",
            "HUBBUB_APNS_SANDBOX_URL": f"https://127.0.0.1:{apple[1].sockets[0].getsockname()[1]}",
            "HUBBUB_VAPID_SUBJECT": "push@example.com",
            "HUBBUB_WEB_PUSH_ORIGINS": url,
        }
        self._ready.set()
        await self._closing.wait()
        for server in apple:
            server.close()
        await runner.cleanup()

    async def _serve_apns(self, service):
        connection = partial(apns.FakeApns, self, service, self.apns_key.public_key())
        return await self._loop.create_server(connection, "127.0.0.1", 0, ssl=keys.server_context(self._folder, "h2"))
