"""Runs a command so that, on Linux, the downloaded `mongod` that it starts shares the cores well with the server.

It runs as a script and imports only the standard library. A kernel may refuse either change, which costs only speed.
"""

import contextlib
import ctypes
import os
import platform
import signal
import struct
import sys

# From <linux/audit.h>, and the numbers of `seccomp` and `sched_yield` in each processor's table of system calls.
_PROCESSORS = {"x86_64": (0xC000003E, 317, 24), "aarch64": (0xC00000B7, 277, 124)}
# From <linux/prctl.h>, <linux/seccomp.h> and <linux/filter.h>.
_PR_SET_NO_NEW_PRIVS, _SET_MODE_FILTER = 38, 1
_SPEC_ALLOW = 4  # without it, kernels before 5.16 also turn on slow mitigations
_LOAD, _IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL_OFFSET, _ARCH_OFFSET = 0, 4
_SUCCEED_WITHOUT_RUNNING, _ALLOW = 0x00050000, 0x7FFF0000


def _skip_yields(arch: int, seccomp: int, call: int) -> None:
    """Makes `sched_yield`, which is only a hint, return at once.

    conda-forge builds MongoDB 8 with WiredTiger's diagnostics on, and such a build gives up its core in every search
    of a B-tree, to bring out races. On a busy machine that took a quarter of its CPU.
    """
    steps = [
        (_LOAD, 0, 0, _ARCH_OFFSET),
        (_IF_EQUAL, 0, 3, arch),
        (_LOAD, 0, 0, _CALL_OFFSET),
        (_IF_EQUAL, 0, 1, call),
        (_RETURN, 0, 0, _SUCCEED_WITHOUT_RUNNING),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc, long, program = ctypes.CDLL(None), ctypes.c_ulong, struct.pack("HP", len(steps), ctypes.addressof(code))
    libc.prctl(_PR_SET_NO_NEW_PRIVS, long(1), long(0), long(0), long(0))
    libc.syscall(long(seccomp), long(_SET_MODE_FILTER), long(_SPEC_ALLOW), program)


def _wait_for_a_free_core() -> None:
    """Else each command that wakes one of its threads takes the core from the server, which has only one thread."""
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


if __name__ == "__main__":
    if sys.platform == "linux":
        _wait_for_a_free_core()
        if platform.machine() in _PROCESSORS:
            _skip_yields(*_PROCESSORS[platform.machine()])
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(sys.argv[1], sys.argv[1:])
