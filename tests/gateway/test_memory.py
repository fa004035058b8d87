"""A node collects old garbage rarely, so a session that has ended must be freed by reference counts alone."""

import gc
import weakref

import pytest
from aiohttp import ClientSession, web

from gateway.engine import ADDRESS, Engine
from harness.waiting import until


class Receiver:
    def __init__(self, link, address):
        self._link = link

    def receive(self, packet):
        self._link.drop()

    def link_closed(self):
        pass


async def vanish(websocket):
    websocket._writer.transport.abort()


@pytest.fixture
def no_collections():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize(
    "end", [lambda ws: ws.close(), lambda ws: ws.send_str("4"), vanish], ids=["closes", "is dropped", "vanishes"]
)
async def test_an_ended_session_leaves_no_cycle(no_collections, end):
    engine, app, alive = Engine(Receiver, 25, 8), web.Application(), []

    async def handle(request):
        request[ADDRESS] = "127.0.0.1"
        response = await engine.serve(request)
        alive.append(weakref.ref(response))
        return response

    app.router.add_get("/socket.io/", handle)
    runner = web.AppRunner(app)  # aiohttp's test server would cancel the handler, which a node does not
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        async with ClientSession(f"http://127.0.0.1:{runner.addresses[0][1]}") as http:
            websocket = await http.ws_connect("/socket.io/?EIO=4&transport=websocket")
            await websocket.receive()
            alive += map(weakref.ref, engine.sockets.values())
            await end(websocket)
            await until(lambda: [reference() for reference in alive] == [None, None])
    finally:
        await runner.cleanup()
