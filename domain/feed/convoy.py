"""Lets requests set off together, so that they share each database command. A command costs far more than a row."""

import asyncio

_INTERVAL_SECONDS = 0.03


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
