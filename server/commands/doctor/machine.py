"""Room on this machine."""

import os
import resource
import shutil

from domain.core.settings import Settings
from domain.media.limits import MEGABYTE
from server.commands.common import in_units
from server.commands.doctor.findings import Finding

_LEAST_BYTES = 500 * MEGABYTE
_LEAST_SHARE = 0.05
_ENOUGH_FILES = 10_000


def judge_room(subject: str, where: str, free: int, total: int, wanted: int) -> Finding:
    text = f"{in_units(free)} of {in_units(total)} is free {where}."
    if free < _LEAST_BYTES:
        return Finding("FAIL", subject, f"{text} Writes are about to fail: make room.")
    if free < max(wanted, total * _LEAST_SHARE):
        return Finding("warn", subject, f"{text} Make room.")
    return Finding("ok", subject, text)


def examine_disk(settings: Settings) -> Finding:
    data_dir = settings.data_dir.absolute()
    usage = shutil.disk_usage(next(filter(os.path.exists, (data_dir, *data_dir.parents))))
    largest_upload = 2 * settings.file_mb * MEGABYTE  # its source, and what is made of it
    return judge_room("Disk", f"for {data_dir}", usage.free, usage.total, largest_upload)


def examine_open_files() -> Finding:
    """A node raises its own soft limit to the hard one."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most == resource.RLIM_INFINITY:
        return Finding("ok", "Open files", "There is no limit.")
    text = f"A process may open {most:,}, and each socket takes one."
    if most < _ENOUGH_FILES:
        return Finding("warn", "Open files", f"{text} Raise the hard limit: LimitNOFILE, or ulimit -Hn.")
    return Finding("ok", "Open files", text)
