"""The queues of docs/reference/limits.md, filled while nothing takes from them."""

import asyncio
import dataclasses
from unittest.mock import MagicMock

import pytest

from domain.chat.log import projector
from domain.chat.log.appender import Append, Appender
from domain.core.background import Background
from domain.core.errors import ApiError
from gateway import connection
from harness.waiting import until

SIGN_IN = b'40{"token":"x"}'


@pytest.fixture
async def crowded():
    """Makes connections to a node whose turns at signing in are all taken."""
    background = Background()
    services = MagicMock(background=background, sign_ins=asyncio.Semaphore(0), sign_in_seconds=0.1)

    def connect():
        link = MagicMock(closing=False)
        link.outbox.backlog = 0
        return connection.Connection(link, "127.0.0.1", services), link

    yield connect
    await background.stop()


@pytest.mark.parametrize("packets", [[b"42"] * 126, [bytes(128 * 1024 - len(SIGN_IN) - 1)]], ids=["count", "bytes"])
async def test_a_socket_with_too_much_unanswered_is_not_read(crowded, packets):
    socket, _ = crowded()
    assert [socket.receive(packet) for packet in (SIGN_IN, *packets)] == [None] * (1 + len(packets))
    assert not socket.receive(b"4").done()


async def test_a_socket_in_a_crowd_gets_more_time_once_and_then_an_answer(crowded, monkeypatch):
    monkeypatch.setattr(connection, "TURN_SECONDS", 0.3)
    (waiting, link), (_, silent_link) = crowded(), crowded()
    order = []
    silent_link.drop.side_effect = lambda reason: order.append("silent dropped")
    link.drop.side_effect = lambda reason: order.append("dropped")
    link.outbox.push.side_effect = lambda frame: order.append("unavailable" if b"unavailable" in frame else frame)
    for _ in range(100):
        waiting.receive(SIGN_IN)
    await until(lambda: {"dropped", "unavailable"} <= set(order))
    assert order[0] == "silent dropped"


def stalled_appender(projections):
    background = MagicMock(**{"spawn.side_effect": lambda work: work.close()})
    appender = Appender(*(MagicMock() for _ in range(5)), projections, MagicMock(), background, MagicMock())
    return lambda number: appender.submit(Append(("chat", "ann", str(number)), "message", None, None))


async def test_entries_waiting_to_be_stored():
    submit = stalled_appender(MagicMock(overloaded=False))
    waiting = [submit(number) for number in range(20_000)]
    with pytest.raises(ApiError, match="more messages than it can store"):
        submit(20_000)
    assert submit(0) is waiting[0]  # a retry takes no room


async def test_entries_waiting_to_be_projected(monkeypatch):
    monkeypatch.setattr(projector, "size_in_bytes", lambda size: size)
    projections = projector.Projector(*(MagicMock() for _ in dataclasses.fields(projector.Projector)))
    submit = stalled_appender(projections)
    projections.add("chat", [128 * 2**20])
    submit(1)
    projections.add("chat", [1])
    with pytest.raises(ApiError, match="more messages than it can store"):
        submit(2)
