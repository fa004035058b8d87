"""Keeps the encoders at the priority that their process was given."""

import ctypes
import os
import resource
import sys

_CAPABILITIES_VERSION_3 = 0x20080522
_CAP_SYS_NICE = 23


def forgo_real_time() -> None:
    """Run as root on Linux, SVT-AV1 makes its threads real-time, and starves everything else on the machine.

    This takes that right from the calling thread, and from those that it starts.
    """
    if sys.platform != "linux" or os.geteuid() != 0:
        return
    resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
    libc = ctypes.CDLL(None, use_errno=True)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    if libc.capget(header, sets) == 0 and sets[0] >> _CAP_SYS_NICE & 1:
        sets[0] &= ~(1 << _CAP_SYS_NICE)  # of the effective set
        if libc.capset(header, sets):
            raise OSError(ctypes.get_errno(), "capset")
