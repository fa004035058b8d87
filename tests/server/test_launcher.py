"""How the downloaded `mongod` is started."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from storage.embedded import databases, programs

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the launcher changes nothing")
GETPPID = {"x86_64": 110, "aarch64": 173}


def filters_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Seccomp_filters"))


@on_linux
def test_the_downloaded_mongod_is_a_batch_process_with_a_filter(tmp_path):
    with databases.attach(tmp_path, [databases.MONGOD], lambda name: programs.locate(name, None)):
        pid = int((tmp_path / "run" / "mongod.pid").read_text())
        assert (os.sched_getscheduler(pid), filters_of(pid)) == (os.SCHED_BATCH, filters_of(os.getpid()) + 1)


def test_an_operators_own_mongod_is_started_as_it_is():
    assert programs.launcher_for([Path("/opt/mongodb/bin/mongod"), programs.locate("redis-server", None)]) == []


@on_linux
def test_the_filter_skips_one_call_and_leaves_the_others():
    """A skipped yield cannot be told from one that found nobody waiting, so this skips `getppid`."""
    script = f"""
import os
from storage.embedded.launcher import _PROCESSORS, _skip_yields
_skip_yields(*_PROCESSORS[{platform.machine()!r}][:2], {GETPPID[platform.machine()]})
print(os.getppid(), os.getpgid(0))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", str(os.getpgid(0))]
