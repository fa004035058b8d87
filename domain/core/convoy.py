"""Lets requests set off together, so that they share each database command. A command costs far more than a row."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")

_INTERVAL_SECONDS = 0.05


class Convoy:
    def __init__(self) -> None:
        self._waiting: list[asyncio.Future[None]] | None = None  # None while idle

    async def join(self) -> None:
        """A request that comes alone does not wait."""
        if self._waiting is None:
            self._gather_next()
            return
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        await turn

    def _gather_next(self) -> None:
        self._waiting = []
        asyncio.get_running_loop().call_later(_INTERVAL_SECONDS, self._depart)

    def _depart(self) -> None:
        leaving, self._waiting = self._waiting or [], None
        for turn in leaving:
            if not turn.done():
                turn.set_result(None)
        if leaving:
            self._gather_next()


class Junction:
    """Where requests that took different ways meet again, so that they go on sharing commands."""

    def __init__(self) -> None:
        self._arriving: _Party | None = None

    async def after(self, way: Awaitable[T]) -> T:
        """Gives its result once all who began theirs in the same turn of the event loop have one."""
        if self._arriving is None:
            self._arriving = _Party()
            asyncio.get_running_loop().call_soon(setattr, self, "_arriving", None)
        party = self._arriving
        party.under_way += 1
        try:
            result = await way
        finally:
            party.under_way -= 1
            if not party.under_way:
                asyncio.get_running_loop().call_soon(party.complete.set)
        await party.complete.wait()
        return result


class _Party:
    def __init__(self) -> None:
        self.under_way = 0
        self.complete = asyncio.Event()
