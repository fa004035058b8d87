"""Finds programs, fetching them from conda-forge into the user's cache the first time."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from storage.embedded import launcher
from storage.startup_error import StartupError

DATABASES = ("mongodb 8.0.*", "redis-server 8.*")
DEFAULT_CHANNEL = "conda-forge"


def cache_folder() -> Path:
    default = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or default).expanduser() / "hubbub"


def locate(program: str, local: str | None, channel: str = DEFAULT_CHANNEL) -> Path:
    """`mongod` or `redis-server`: the operator's own if `local` names one, else the cached one."""
    if local is None:
        return fetch(DATABASES, channel) / program
    found = shutil.which(Path(local).expanduser())
    if found is None:
        raise StartupError(f"The {program} named in the settings is not an executable file: {local}")
    return Path(found).absolute()


def launcher_for(programs: Iterable[Path]) -> list[str]:
    """What to put before a command that starts these, which `locate` gave."""
    is_needed = any(each.name == "mongod" and each.is_relative_to(cache_folder()) for each in programs)
    return [sys.executable, "-I", "-S", launcher.__file__] if is_needed else []


def fetch(packages: Sequence[str], channel: str = DEFAULT_CHANNEL) -> Path:
    """Install conda packages once, and return the folder that holds their programs."""
    prefix = cache_folder() / re.sub(r"[^a-z0-9]+", "-", " ".join(packages)).strip("-")
    complete = prefix / ".complete"
    if not complete.exists():
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with prefix.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not complete.exists():
                    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted download left
                    _download(packages, channel, prefix)
                    complete.touch()
        except OSError as error:
            reason = " ".join(str(error).split())[:200]
            raise StartupError(
                f"Could not download {' and '.join(packages)} ({reason}). On a machine with no network, set "
                "HUBBUB_MONGOD and HUBBUB_REDIS_SERVER to local programs."
            ) from None
    return prefix / "bin"


def _download(packages: Sequence[str], channel: str, prefix: Path) -> None:
    command = [
        sys.executable,
        "-P",
        Path(__file__).with_name("download.py"),
        cache_folder(),
        prefix,
        channel,
        *packages,
    ]
    result = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise OSError(result.stdout or f"exit status {result.returncode}")
