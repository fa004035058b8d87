"""The queues of docs/limits.md, filled while nothing takes from them."""

import asyncio
from unittest.mock import MagicMock

import pytest

from domain.background import Background
from domain.chat.log import projector
from domain.chat.log.appender import Append, Appender
from domain.errors import ApiError
from gateway import connection
from tests.support.waiting import until

SIGN_IN = b'40{"token":"x"}'


@pytest.fixture
async def crowded():
    """Makes connections to a node whose turns at signing in are all taken."""
    background, turns = Background(), asyncio.Semaphore(0)
    services = MagicMock(background=background, sign_ins=turns)
    services.sessions.authenticate.side_effect = ApiError("unauthenticated", "No such login.")

    def connect():
        link = MagicMock(closing=False)
        link.outbox.backlog = 0
        return connection.Connection(link, "127.0.0.1", services), link

    yield connect, turns
    await background.stop()


@pytest.mark.parametrize("packets", [[b"42"] * 126, [bytes(128 * 1024 - len(SIGN_IN) - 1)]], ids=["count", "bytes"])
async def test_a_socket_with_too_much_unanswered_is_not_read(crowded, packets):
    socket, _ = crowded[0]()
    assert [socket.receive(packet) for packet in (SIGN_IN, *packets)] == [None] * (1 + len(packets))
    assert not socket.receive(b"4").done()


async def test_waiting_for_a_turn_does_not_use_up_the_time_to_sign_in(crowded, monkeypatch):
    monkeypatch.setattr(connection, "SIGN_IN_SECONDS", 0.2)
    connect, turns = crowded
    (waiting, link), (_, silent_link) = connect(), connect()
    waiting.receive(SIGN_IN)
    await until(lambda: silent_link.drop.called)
    assert not link.drop.called
    turns.release()
    await until(lambda: link.drop.called)  # its token was bad, so the clock runs again


def stalled_appender(projections):
    background = MagicMock(**{"spawn.side_effect": lambda work: work.close()})
    appender = Appender(*(MagicMock() for _ in range(5)), projections, MagicMock(), background)
    return lambda number: appender.submit(Append(("chat", "ann", str(number)), "message", None, None))


async def test_entries_waiting_to_be_stored():
    submit = stalled_appender(MagicMock(overloaded=False))
    waiting = [submit(number) for number in range(20_000)]
    with pytest.raises(ApiError, match="more messages than it can store"):
        submit(20_000)
    assert submit(0) is waiting[0]  # a retry takes no room


async def test_entries_waiting_to_be_projected(monkeypatch):
    monkeypatch.setattr(projector, "size_in_bytes", lambda size: size)
    projections = projector.Projector(*(MagicMock() for _ in range(4)))
    submit = stalled_appender(projections)
    projections.add("chat", [128 * 2**20])
    submit(1)
    projections.add("chat", [1])
    with pytest.raises(ApiError, match="more messages than it can store"):
        submit(2)
