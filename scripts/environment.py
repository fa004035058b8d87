"""Builds the checkout's virtual environment from the pinned versions, and its web app. Standard library only."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import web_build

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"


def prepare(*, dev: bool) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs on whatever Python the machine has)
        sys.exit(f"Hubbub needs Python 3.11 or newer; python3 is {sys.version.split()[0]}.")
    install(dev=dev)
    # In .venv, whose py-rattler can fetch Node.
    if web_build.is_wanted() and not web_build.is_current() and subprocess.call([BIN / "python", web_build.__file__]):
        sys.exit(1)


def install(*, dev: bool) -> None:
    """Install Hubbub into .venv, unless the same pins are there already."""
    pins = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    wanted = hashlib.sha256(pins + bytes(ROOT)).hexdigest()
    stamp = VENV / "installed"
    with (ROOT / "pyproject.toml").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # both commands may be started at once
        installed = stamp.read_text() if stamp.exists() and (BIN / "python").exists() else ""
        if installed == f"{wanted} dev" or (installed == wanted and not dev):
            return
        print("Installing Hubbub's dependencies into .venv ...", file=sys.stderr, flush=True)
        if not (BIN / "python").exists() or not (BIN / "pip").exists():
            shutil.rmtree(VENV, ignore_errors=True)
            run("Could not create .venv (Debian needs python3-venv)", sys.executable, "-m", "venv", VENV)
        pip = [BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        target = ".[dev]" if dev else "."
        run("Could not install the dependencies", *pip, "-c", "constraints.txt", "-e", target)
        stamp.write_text(f"{wanted} dev" if dev else wanted)


def run(failure: str, *command: object) -> None:
    result = subprocess.run(
        [str(part) for part in command], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if result.returncode:
        sys.exit(f"{result.stdout}{failure}.")


if __name__ == "__main__":
    prepare(dev=True)
