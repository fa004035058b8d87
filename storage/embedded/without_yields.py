"""Runs a program on Linux so that its calls of `sched_yield` return at once.

conda-forge builds MongoDB 8 with WiredTiger's diagnostics on, and such a build gives up its core in every search of
a B-tree, to bring out races. On a busy machine that costs a quarter of its CPU, and each command many waits. A yield
is only a hint, so nothing depends on it. This runs as a script and imports only the standard library.
"""

import ctypes
import os
import platform
import signal
import struct
import sys

# From <linux/audit.h>, and each processor's table of system calls.
_ARCH_AND_CALL = {"x86_64": (0xC000003E, 24), "aarch64": (0xC00000B7, 124)}
# From <linux/prctl.h>, <linux/seccomp.h> and <linux/filter.h>.
_PR_SET_NO_NEW_PRIVS, _PR_SET_SECCOMP, _MODE_FILTER = 38, 22, 2
_LOAD, _IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL_OFFSET, _ARCH_OFFSET = 0, 4
_SUCCEED_WITHOUT_RUNNING, _ALLOW = 0x00050000, 0x7FFF0000


def _skip_call(arch: int, call: int) -> None:
    """A kernel that has no filters refuses this, and the program is then only slower."""
    steps = [
        (_LOAD, 0, 0, _ARCH_OFFSET),
        (_IF_EQUAL, 0, 3, arch),
        (_LOAD, 0, 0, _CALL_OFFSET),
        (_IF_EQUAL, 0, 1, call),
        (_RETURN, 0, 0, _SUCCEED_WITHOUT_RUNNING),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl, long = ctypes.CDLL(None).prctl, ctypes.c_ulong
    prctl(_PR_SET_NO_NEW_PRIVS, long(1), long(0), long(0), long(0))
    prctl(_PR_SET_SECCOMP, long(_MODE_FILTER), struct.pack("HP", len(steps), ctypes.addressof(code)))


if __name__ == "__main__":
    if sys.platform == "linux" and platform.machine() in _ARCH_AND_CALL:
        _skip_call(*_ARCH_AND_CALL[platform.machine()])
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(sys.argv[1], sys.argv[1:])
