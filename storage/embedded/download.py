"""Installs conda packages. It is a process of its own, because rattler's threads can abort Python as it exits."""

import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import rattler


async def _install(packages: Sequence[str], channel: str, prefix: Path, downloads: Path) -> None:
    records = await rattler.solve(
        [channel],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) // 10**6
    print(
        f"Downloading {' and '.join(packages)} ({megabytes} MB, once) to {prefix}",
        file=sys.stderr,
        flush=True,
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)


def main() -> None:
    """A failure's reason goes to standard output."""
    cache, prefix, channel, *packages = sys.argv[1:]
    try:
        asyncio.run(_install(packages, channel, Path(prefix), Path(cache) / "downloads"))
    except (Exception, KeyboardInterrupt) as error:  # rattler's errors share no base class
        print(error, flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
