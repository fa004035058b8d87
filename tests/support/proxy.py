"""A reverse proxy on loopback, which mounts a server under a prefix and strips that from each request."""

import asyncio
import contextlib

import aiohttp
from aiohttp import web
from yarl import URL

from harness.servers import free_port

_OF_ONE_HOP = {"connection", "transfer-encoding"}


def _passed_on(headers):
    return [(name, value) for name, value in headers.items() if name.lower() not in _OF_ONE_HOP]


async def _pump(source, sink):
    with contextlib.suppress(ConnectionError):
        async for frame in source:
            if frame.type is aiohttp.WSMsgType.TEXT:
                await sink.send_str(frame.data)
    await sink.close()


class Proxy:
    """Stands in for a Server, as in `person.via(proxy)`."""

    def __init__(self, server, prefix=""):
        self.port = free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = self.origin + prefix
        self.asked, self.strays = [], []  # what it would log, within the prefix and outside it
        self.cookies = []
        self.is_up = True
        self.server, self._prefix, self._sockets = server, prefix, []

    async def __aenter__(self):
        self._http = aiohttp.ClientSession(auto_decompress=False, skip_auto_headers=["Accept-Encoding"])
        self._runner = web.ServerRunner(web.Server(self._relay, handler_cancellation=True), shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        return self

    async def __aexit__(self, *exception):
        self.go_down()
        await self._runner.cleanup()
        await self._http.close()

    def go_down(self):
        """Until `is_up` is set again, it answers as a proxy does that has lost its server."""
        self.is_up = False
        while self._sockets:
            self._sockets.pop().abort()

    async def _relay(self, request):
        if not f"{request.path}/".startswith(f"{self._prefix}/"):
            if request.path in ("/", "/favicon.ico"):  # the site around it, whose icon browsers ask for unbidden
                return web.Response(text="The site", content_type="text/html")
            self.strays.append(request.raw_path)
            return web.Response(status=404)
        if not self.is_up:
            return web.Response(status=502)
        path = "/" + request.raw_path.removeprefix(self._prefix).removeprefix("/")
        self.asked.append(path)
        self.cookies += [path] * ("Cookie" in request.headers)
        url = URL(self.server.url + path, encoded=True)
        if "Upgrade" in request.headers:
            return await self._relay_socket(request, url)
        options = {"headers": _passed_on(request.headers), "data": await request.content.read() or None}
        async with self._http.request(request.method, url, allow_redirects=False, **options) as reply:
            return web.Response(status=reply.status, headers=_passed_on(reply.headers), body=await reply.read())

    async def _relay_socket(self, request, url):
        client = web.WebSocketResponse()
        self._sockets.append(request.transport)
        await client.prepare(request)
        async with self._http.ws_connect(url) as server:
            await asyncio.gather(_pump(client, server), _pump(server, client))
        return client
