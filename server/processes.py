"""`--processes N`: several nodes on one port. The kernel spreads connections over them."""

import contextlib
import logging
import multiprocessing
import signal
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from domain.core.settings import Settings
from server import logs
from server.listening import open_listeners
from server.run import run_node
from storage.errors import StartupError

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1


def run_processes(settings: Settings, on_ready: Callable[[], None]) -> None:
    """Until SIGTERM or SIGINT. A process that dies is started again."""
    children: dict[int, BaseProcess] = {}
    try:
        starting = [_start(settings, index, children) for index in range(settings.processes)]
        for reports in starting:
            if failure := _failure(reports):
                raise StartupError(failure)
        on_ready()
        while True:
            wait([child.sentinel for child in children.values()])
            time.sleep(_RESTART_SECONDS)
            for index, child in list(children.items()):
                if not child.is_alive():
                    log.error("A process ended, and is started again", extra={"exit_code": child.exitcode})
                    if failure := _failure(_start(settings, index, children)):
                        log.error("A process could not start", extra={"reason": failure})
    finally:
        for stop_signal in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop_signal, signal.SIG_IGN)
        for child in children.values():
            child.terminate()
        for child in children.values():
            child.join()


def _start(settings: Settings, index: int, children: dict[int, BaseProcess]) -> Connection:
    context = multiprocessing.get_context("spawn")
    reports, reporter = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(settings, index, reporter))
    child.start()
    children[index] = child
    reporter.close()
    return reports


def _failure(reports: Connection) -> str | None:
    with reports:
        try:
            failure: str | None = reports.recv()
        except EOFError:
            return "A server process ended while starting."
    return failure


def _child(settings: Settings, index: int, reporter: Connection) -> None:
    logs.configure(settings.log_level)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def report(failure: str | None = None) -> None:
        with contextlib.suppress(BrokenPipeError):  # the parent is stopping
            reporter.send(failure)

    try:
        run_node(settings, open_listeners(settings, index), report, parent.sentinel)
    except StartupError as error:
        report(str(error))
        sys.exit(1)
