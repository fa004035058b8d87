"""Starts a data folder's databases, or attaches to the ones already running there."""

import contextlib
import fcntl
import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from storage.embedded import replica_set, supervisor
from storage.embedded.programs import launcher_for
from storage.embedded.secrets import stored_secret, write_private
from storage.errors import StartupError

MONGOD, REDIS = "mongod", "redis-server"
_START_SECONDS = 300  # recovery after a power cut replays the journal
_STOP_SECONDS = 70


class Embedded(NamedTuple):
    mongo_url: str | None
    redis_url: str | None


@contextlib.contextmanager
def attach(data_dir: Path, wanted: list[str], locate: Callable[[str], Path]) -> Iterator[Embedded]:
    """Use the `wanted` programs of `data_dir`. They stop when their last user is gone."""
    run = data_dir / "run"
    run.mkdir(mode=0o700, exist_ok=True)
    password = stored_secret(data_dir / "database-password")
    child = None
    try:
        with (run / supervisor.USERS_LOCK).open("a") as users:
            fcntl.flock(users, fcntl.LOCK_SH)
            with (run / "start.lock").open("a") as starting:
                fcntl.flock(starting, fcntl.LOCK_EX)
                if not _is_supervised(run):
                    child = _launch(data_dir, password, {name: locate(name) for name in wanted})
                ports = json.loads((run / supervisor.RUNNING).read_text())
                for name in wanted:
                    if name not in ports:
                        raise StartupError(f"Another Hubbub uses {data_dir} with different database settings.")
                    _wait_until_ready(run, name, ports[name], password)
            yield Embedded(
                replica_set.mongo_url(ports[MONGOD], password) if MONGOD in wanted else None,
                f"redis://:{password}@127.0.0.1:{ports[REDIS]}" if REDIS in wanted else None,
            )
    finally:
        _wait_if_stopping(run)
        if child:
            with contextlib.suppress(psutil.TimeoutExpired):
                child.wait(0.2)


def _is_supervised(run: Path) -> bool:
    with (run / supervisor.SUPERVISOR_LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False


def _wait_if_stopping(run: Path) -> None:
    """The last user leaves only once the folder is closed, and so safe to copy or remove."""
    started = time.monotonic()
    while _is_supervised(run):
        patience = 0.3 if (run / supervisor.RUNNING).exists() else _STOP_SECONDS
        if time.monotonic() - started > patience:
            return
        time.sleep(0.02)


def _launch(data_dir: Path, password: str, programs: dict[str, Path]) -> psutil.Process:
    run = data_dir / "run"
    ports, commands = {}, {}
    for name, program in programs.items():
        _stop_orphan(run, name)
        (run / f"{name}.exited").unlink(missing_ok=True)
        with contextlib.suppress(FileNotFoundError):
            (run / f"{name}.log").replace(run / f"{name}.previous.log")
        ports[name] = _choose_port(run / f"{name}.port")
        arguments = _mongod_arguments if name == MONGOD else _redis_arguments
        commands[name] = [str(program), *arguments(data_dir, ports[name], password)]
    write_private(run / supervisor.RUNNING, json.dumps(ports))
    with (run / "supervisor.log").open("w") as errors:
        child = psutil.Popen(
            # Around the supervisor, whose restarts then need no file of this installation.
            [
                *launcher_for(programs.values()),
                sys.executable,
                "-I",
                supervisor.__file__,
                str(run),
                json.dumps(commands),
            ],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,  # Ctrl-C must reach the server alone, which still needs its databases
        )
    assert child.stdout is not None
    with child.stdout:
        if not child.stdout.readline():
            raise StartupError(f"The embedded databases could not be started; see {run / 'supervisor.log'}")
    return child


def _mongod_arguments(data_dir: Path, port: int, password: str) -> list[str]:
    (data_dir / "mongodb").mkdir(mode=0o700, exist_ok=True)
    key_file = data_dir / "run" / "mongod.key"
    write_private(key_file, password)
    return [
        *("--dbpath", str(data_dir / "mongodb"), "--bind_ip", "127.0.0.1", "--port", str(port)),
        *("--replSet", replica_set.SET_NAME, "--keyFile", str(key_file), "--nounixsocket", "--quiet"),
        *("--oplogSize", "1024"),  # the default takes 5% of the disk, for secondaries that do not exist
        # Flushing into blocks that were written before spares the file system a commit of its own, each time.
        *("--wiredTigerEngineConfigString", "log=(zero_fill=true)"),
        *("--slowms", "60000"),  # the slow-query log would hold users' text
        *("--setParameter", "transactionLifetimeLimitSeconds=10"),  # a killed process's would hold its rows for 60
        # With the default 300, old versions of marks and heads pile up, and writes stall while they are evicted.
        *("--setParameter", "minSnapshotHistoryWindowInSeconds=5"),
        *("--setParameter", "diagnosticDataCollectionEnabled=false"),
        *("--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"),
    ]


def _redis_arguments(data_dir: Path, port: int, password: str) -> list[str]:
    config = data_dir / "run" / "redis.conf"  # a file, because other users can read a command line
    write_private(config, f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\n')
    return [str(config)]


def _choose_port(remembered: Path) -> int:
    """The port of the last run if it is free: the replica set then needs no new configuration."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", int(remembered.read_text())))
        except (OSError, ValueError, OverflowError):
            probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    remembered.write_text(str(port))
    return port


def _stop_orphan(run: Path, name: str) -> None:
    """A database whose supervisor was killed. Its working folder proves that the pid is still ours."""
    with contextlib.suppress(OSError, ValueError, psutil.Error):
        orphan = psutil.Process(int((run / f"{name}.pid").read_text()))
        if Path(orphan.cwd()).samefile(run) and orphan.name().startswith(name):
            orphan.terminate()
            deadline = time.monotonic() + _STOP_SECONDS
            while orphan.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.05)


def _wait_until_ready(run: Path, name: str, port: int, password: str) -> None:
    exited = run / f"{name}.exited"
    exited.unlink(missing_ok=True)
    deadline = time.monotonic() + _START_SECONDS
    while True:
        try:
            socket.create_connection(("127.0.0.1", port), 1).close()
            awaited = replica_set.advance(port, password) if name == MONGOD else None
        except OSError:
            awaited = "it is not listening"
        if awaited is None:
            return
        if exited.exists():
            raise StartupError(f"The embedded {name} exited with status {exited.read_text()}; see {run / name}.log")
        if time.monotonic() > deadline:
            raise StartupError(f"The embedded {name} did not start ({awaited}); see {run / name}.log")
        time.sleep(0.05)
