"""Plays packets to the real Engine.IO link and Socket.IO connection, with no network or database behind them."""

import asyncio
import collections
import functools
import json
import re
from types import SimpleNamespace

from aiohttp.test_utils import make_mocked_request

from domain.core import metrics
from domain.core.back_end import BackEnd
from domain.core.background import Background
from domain.core.context import RequestContext
from domain.core.daily_counts import DailyCounts
from domain.core.dispatch import Dispatcher
from domain.core.external_ids import ExternalIds
from domain.core.limits import RateLimiter
from domain.core.operations import Operations, Request, operation
from domain.core.services import Declarations
from domain.core.settings import Settings
from domain.identity.sessions import signed_out
from gateway.connection import Connection, Services
from gateway.engine import ADDRESS, Engine, Link
from gateway.frames import unframe


class Words(Request):
    text: str = ""


class Echo:
    @operation("echo", None)
    async def echo(self, call: RequestContext, request: Words) -> Words:
        return request


class Door:
    """Stands for both the sessions and the directory."""

    async def authenticate(self, token):
        if token != "good":
            raise signed_out()
        return SimpleNamespace(ended=False, user_id="ann")

    def enter(self, *_):
        return asyncio.sleep(0)

    def open(self, *_):
        pass

    leave = open


_BACKGROUND = Background()
_DECLARATIONS = Declarations([Echo], lambda service: service())
_BACK_END = BackEnd(None, Settings(), _DECLARATIONS)
_LIMITER = RateLimiter(SimpleNamespace(take=None), Settings(rate_limits=False))
_SERVICES = Services(
    {b"echo": Operations(_DECLARATIONS).by_name["echo"]},
    {"echo": metrics.OPERATION_SECONDS.labels("echo", "socket")},
    Dispatcher(_LIMITER, None, None, None, _BACK_END, ExternalIds(None, _BACK_END), DailyCounts(None)),
    Door(),
    Door(),
    _BACKGROUND,
    asyncio.Semaphore(),
    10,
)
_REQUEST = make_mocked_request("GET", "/socket.io/")
_REQUEST[ADDRESS] = "127.0.0.1"


@functools.cache
def _engine():
    return Engine(lambda link, address: Connection(link, address, _SERVICES), 25, 8)


async def play_packets(packets):
    """Each event with an ack id is answered once, unless the link is closed. Every reply is text, and no `internal`."""
    link = Link(_engine(), "sid", _REQUEST)
    for packet in packets:
        if pause := link._take(packet):
            await pause
    while others := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.gather(*others)
    link.outbox.flush()
    replies, was_closed = [packet.decode() for packet in unframe(link.outbox.peek_held())], link.closing
    link.upgraded = True  # so that it leaves no timer
    link.drop()
    answered = collections.Counter()
    for reply in replies:
        ack_id, body = re.fullmatch(r"4(?:3(\d+)|[04](?:/[^,]*,)?)(.*)", reply, re.DOTALL).groups()
        json.loads(body)
        assert '"code":"internal"' not in body
        answered.update([ack_id] if ack_id else [])
    asked = (re.match(rb"42(?:/,)?(\d+)", packet) for packet in packets)
    assert was_closed or answered == collections.Counter(found[1].decode() for found in asked if found)
