"""Runs one node until it is told to stop."""

import asyncio
import contextlib
import gc
import logging
import resource
import signal
import socket
import sys
from collections.abc import Callable
from typing import NamedTuple

import uvloop
from aiohttp import web

from domain.core.settings import Settings
from server.http.application import metrics_app, public_app, runner_of
from server.node import running_node
from server.stopping import end_within

log = logging.getLogger(__name__)

_BACKLOG = 4096
_REQUEST_GRACE_SECONDS = 10
_CLOSING_SECONDS = 15  # of the node itself, once it serves nobody


class Listeners(NamedTuple):
    public: socket.socket | None
    metrics: socket.socket | None


def run_node(
    settings: Settings, listeners: Listeners, on_ready: Callable[[], None], lifeline: int | None = None
) -> None:
    """`lifeline` is a descriptor that becomes readable when the parent process is gone."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    for files in (min(most_files, 2**20), 10240):  # each socket is a file; macOS refuses its own hard limit
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (files, most_files))
            break
    with contextlib.suppress(asyncio.CancelledError), contextlib.ExitStack() as afterwards:
        uvloop.run(_run(settings, listeners, on_ready, lifeline, afterwards))


async def _run(
    settings: Settings,
    listeners: Listeners,
    on_ready: Callable[[], None],
    lifeline: int | None,
    afterwards: contextlib.ExitStack,
) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    starting = asyncio.current_task()

    def hurry(seconds: float) -> None:
        afterwards.callback(end_within(seconds).cancel)

    def begin_stopping() -> None:
        if lifeline is not None:
            loop.remove_reader(lifeline)
        if starting and not stop.is_set():
            starting.cancel()
        stop.set()

    def request_stop(*_: object) -> None:
        """A signal's own handler, not the loop's, since the loop may be what hangs."""
        if not stop.is_set():
            hurry(settings.timings.stop)
        if not loop.is_closed():
            loop.call_soon_threadsafe(begin_stopping)

    async def stop_if_hopeless() -> None:
        """Whatever supervises the process then starts it afresh, even if it does not probe `/healthz`."""
        if node.heartbeat.is_hopeless:
            request_stop()

    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        afterwards.callback(signal.signal, stop_signal, signal.signal(stop_signal, request_stop))
    if lifeline is not None:
        loop.add_reader(lifeline, request_stop)
    async with running_node(settings) as node, contextlib.AsyncExitStack() as serving:
        serving.callback(hurry, _CLOSING_SECONDS)
        node.background.every(1, stop_if_hopeless)
        for listener, app in ((listeners.metrics, metrics_app), (listeners.public, public_app)):
            if listener:
                runner = await runner_of(app(node), _REQUEST_GRACE_SECONDS)
                serving.push_async_callback(runner.cleanup)
                await web.SockSite(runner, listener, backlog=_BACKLOG).start()
        # Almost everything is freed by reference counts; frequent collections would only scan the sockets again.
        # So the oldest generation is seldom collected, and the middle one often, while its pause is still short.
        gc.collect()
        gc.freeze()
        gc.set_threshold(10_000, 1, 300)
        starting = None
        on_ready()
        await stop.wait()
        log.info("Stopping")
        node.stopping = True
        await node.sockets.drain()
    if node.heartbeat.is_hopeless:
        sys.exit(1)
