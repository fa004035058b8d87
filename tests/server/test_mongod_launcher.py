"""How the downloaded `mongod` is started."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import psutil

from storage.embedded import programs

GETPPID = {"x86_64": 110, "aarch64": 173}


def filters_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Seccomp_filters"))


def test_the_downloaded_mongod_is_a_batch_process_with_a_filter_and_redis_is_not(embedded):
    children = {child.name(): child.pid for child in psutil.Process().children(recursive=True)}
    own = os.sched_getscheduler(0), filters_of(os.getpid())
    mongod, redis = ((os.sched_getscheduler(children[n]), filters_of(children[n])) for n in ("mongod", "redis-server"))
    assert (mongod, redis) == ((os.SCHED_BATCH, own[1] + 1), own)


def test_an_operators_own_mongod_is_started_as_it_is():
    assert programs.command_for(Path("/opt/mongodb/bin/mongod")) == ["/opt/mongodb/bin/mongod"]


def test_the_filter_skips_one_call_and_leaves_the_others():
    """A skipped yield cannot be told from one that found nobody waiting, so this skips `getppid`."""
    script = f"""
import os
from storage.embedded.mongod_launcher import _ARCH_AND_CALL, _skip_yields
_skip_yields(_ARCH_AND_CALL[{platform.machine()!r}][0], {GETPPID[platform.machine()]})
print(os.getppid(), os.getpgid(0))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", str(os.getpgid(0))]
