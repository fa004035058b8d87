"""Compiles the web app into `server/web_files`. It needs only the standard library, and py-rattler to fetch Node."""

from __future__ import annotations  # so that an old Python gets as far as being told so

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLIENTS = ROOT / "clients"
OUTPUT = ROOT / "server" / "web_files"
_STAMP = ".sources"
_NOT_SOURCES = {"node_modules", "dist", "test", "tests", "examples", "__pycache__"}
_WAY_OUT = "To go without the web app, set HUBBUB_WEB_APP=off."


class BuildError(Exception):
    pass


def is_wanted() -> bool:
    return os.environ.get("HUBBUB_WEB_APP", "").strip("\"' \r\n").lower() not in ("off", "0", "false", "no")


def is_current() -> bool:
    stamp = OUTPUT / _STAMP
    return stamp.exists() and stamp.read_text() == _digest(_sources())


def build() -> None:
    """In a folder of its own, so that it neither needs nor disturbs a developer's `node_modules`."""
    with Path(__file__).open() as lock, tempfile.TemporaryDirectory(prefix="hubbub-web-") as folder:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_current():
            return
        print("Building the web app ...", file=sys.stderr, flush=True)
        workspace, sources, environment = Path(folder), _sources(), _node_environment()
        for name, content in sources.items():
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace / name).write_bytes(content)
        options = ["--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
        for command in (["ci", *options], ["run", "build", "--workspace=web"]):
            result = subprocess.run(["npm", *command], cwd=workspace, env=environment, capture_output=True, text=True)
            if result.returncode:
                raise BuildError(f"{result.stdout}{result.stderr}`npm {command[0]}` failed. {_WAY_OUT}")
        shutil.rmtree(OUTPUT, ignore_errors=True)
        shutil.copytree(workspace / "web" / "dist", OUTPUT)
        (OUTPUT / _STAMP).write_text(_digest(sources))


def _sources() -> dict[str, bytes]:
    paths = [*CLIENTS.glob("*.json"), CLIENTS / ".npmrc"]
    for package in ("sdk", "web"):
        for folder, children, names in os.walk(CLIENTS / package):
            children[:] = set(children) - _NOT_SOURCES
            paths += [Path(folder, name) for name in names if not name.startswith(".") and not name.endswith(".md")]
    return {path.relative_to(CLIENTS).as_posix(): path.read_bytes() for path in sorted(paths)}


def _digest(sources: dict[str, bytes]) -> str:
    return hashlib.sha256(repr(sources).encode()).hexdigest()


def _has_usable_node() -> bool:
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    printed = subprocess.run("node --version && npm --version", shell=True, capture_output=True, text=True).stdout
    versions = [(int(major), int(minor)) for major, minor in re.findall(r"(\d+)\.(\d+)\.\d+", printed)]
    # What Vite asks for. npm 10 can fail to install it.
    return len(versions) == 2 and ((20, 19) <= versions[0] < (21, 0) or versions[0] >= (22, 12)) and versions[1][0] > 10


def _node_environment() -> dict[str, str]:
    if _has_usable_node():
        return dict(os.environ)
    sys.path.insert(0, str(ROOT))
    from storage.embedded import programs
    from storage.startup_error import StartupError

    try:
        node = programs.fetch(["nodejs 24.*"], os.environ.get("HUBBUB_CONDA_CHANNEL") or programs.DEFAULT_CHANNEL)
    except StartupError as error:
        cause = str(error).partition(" On a machine")[0]
        raise BuildError(f"{cause} Install Node.js 24. {_WAY_OUT}") from None
    return {**os.environ, "PATH": f"{node}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}


if __name__ == "__main__":
    try:
        build()
    except BuildError as error:
        sys.exit(str(error))
