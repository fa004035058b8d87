"""Keeps a socket open, and queues what it hears."""

import asyncio
import contextlib
from typing import Any

import socketio
from yarl import URL

from .errors import HubbubError, backoff
from .http import Http, error_from

RESYNC: tuple[str, Any] = "resync", {}
_MAX_QUEUED = 10_000
_CONNECT_SECONDS = 15
_STABLE_SECONDS = 5  # a socket that closes sooner counts as a failed attempt


class Link:
    """Each new socket begins with a `resync`."""

    def __init__(self, http: Http) -> None:
        self._http = http
        self._queue: asyncio.Queue[tuple[str, Any] | Exception] = asyncio.Queue()
        self._task = asyncio.create_task(self._run())

    async def next_event(self) -> tuple[str, Any]:
        event = await self._queue.get()
        if isinstance(event, Exception):
            self._queue.put_nowait(event)  # for every later call too
            raise event
        return event

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    def _hear(self, name: str, payload: Any = None) -> None:
        if self._queue.qsize() >= _MAX_QUEUED:  # a slow reader catches up from the server instead
            while not self._queue.empty():
                self._queue.get_nowait()
            self._queue.put_nowait(RESYNC)
        self._queue.put_nowait((name, payload))

    async def _run(self) -> None:
        failures, clock = 0, asyncio.get_running_loop().time
        try:
            while True:
                began, refusal = clock(), await self._one_socket()
                if refusal and refusal.code == "unauthenticated":
                    raise refusal
                failures = 0 if not refusal and clock() - began > _STABLE_SECONDS else failures + 1
                await asyncio.sleep(backoff(failures, refusal))
        except Exception as error:
            self._queue.put_nowait(error)

    async def _one_socket(self) -> HubbubError | None:
        """Returns when it has closed, with the reason if the server refused it."""
        socket = socketio.AsyncClient(reconnection=False, handle_sigint=False, http_session=self._http.session)
        closed, refusals, url = asyncio.Event(), list[HubbubError](), URL(self._http.url)

        def refused(reply: Any = None) -> None:
            if isinstance(reply, dict) and "error" in reply.get("data", ()):
                refusals.append(error_from(reply["data"]["error"]))

        socket.on("*", self._hear)
        socket.on("connect", lambda: self._hear(*RESYNC))
        socket.on("connect_error", refused)
        socket.on("disconnect", lambda reason: closed.set())
        try:
            with contextlib.suppress(socketio.exceptions.ConnectionError, TimeoutError):
                await socket.connect(
                    str(url.origin()),
                    auth={"token": self._http.token},
                    transports=["websocket"],
                    socketio_path=f"{url.path.rstrip('/')}/socket.io",
                    wait_timeout=_CONNECT_SECONDS,
                )
                await closed.wait()
        finally:
            await socket.disconnect()
        return refusals[0] if refusals else None
