"""Runs `hubbub` in a fork of a process that has already imported it. Importing is most of what a start costs."""

import multiprocessing
import os
import subprocess
import threading
from multiprocessing.connection import wait

import aiohttp.connector

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "server.cli"])
# A status can be read only once, and starting one process reads those of all the others.
_reading_statuses = threading.Lock()


def _run(arguments, environment, folder, outputs):
    from server.cli import main

    multiprocessing.current_process().daemon = False  # or `--processes` could start none
    for descriptor, path in enumerate(outputs, 1):
        with path.open("a") as output:
            os.dup2(output.fileno(), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    if "SSL_CERT_FILE" in environment:  # aiohttp read it on being imported
        aiohttp.connector._SSL_CONTEXT_VERIFIED = aiohttp.connector._make_ssl_context(True)
    main(arguments, prog_name="hubbub")


class Fork:
    """Used as a `subprocess.Popen` is. It appends to the files `stdout` and `stderr`."""

    def __init__(self, arguments, environment, folder, stdout, stderr):
        self.args = arguments
        self._process = _context.Process(
            target=_run, args=(arguments, environment, folder, (stdout, stderr)), daemon=True
        )
        with _reading_statuses:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _reading_statuses:
            return self._process.exitcode

    def wait(self, timeout=None):
        if not wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()
