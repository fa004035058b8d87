"""Runs a command in the npm workspace, fetching Node and installing the packages first if need be.

As a module it runs its arguments: `python -m tests.clients.workspace npm run lint`.
"""

import fcntl
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from storage.embedded import programs

CLIENTS = Path(__file__).resolve().parents[2] / "clients"


def _has_usable_node():
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    printed = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", printed)[:2])) >= (20, 19)


@functools.cache
def environment():
    variables = dict(os.environ)
    if not _has_usable_node():
        variables["PATH"] = f"{programs.fetch(['nodejs 24.*'])}{os.pathsep}{variables['PATH']}"
    stamp, pins = CLIENTS / "node_modules" / ".installed", CLIENTS / "package-lock.json"
    wanted = hashlib.sha256(pins.read_bytes()).hexdigest()
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run side by side
        if not stamp.exists() or stamp.read_text() != wanted:
            install = ["npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
            subprocess.run(install, cwd=CLIENTS, env=variables, stdout=subprocess.DEVNULL, check=True, timeout=600)
            stamp.write_text(wanted)
    return variables


def run(*command, cwd=CLIENTS):
    result = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


if __name__ == "__main__":
    sys.exit(subprocess.run(sys.argv[1:], cwd=CLIENTS, env=environment()).returncode)
