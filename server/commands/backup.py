"""`hubbub backup`."""

from pathlib import Path

import click

from domain.admin.backup import Backup
from domain.core.settings import Settings
from server.commands.common import in_units, progress
from server.commands.prepare import KEY_FILES, require_database, with_database
from server.files import blobs_of
from storage.admin.archive import Manifest, NewArchive
from storage.mongo import Mongo
from storage.snapshot_reads import lasting_snapshots

_LACKS_FILES = 3


def back_up(given: Settings, dest: Path) -> int:
    """Gives the exit status."""
    require_database(given)
    folder = NewArchive(dest)

    async def take(settings: Settings, mongo: Mongo) -> tuple[Manifest, list[str]]:
        async with lasting_snapshots(mongo):
            return await Backup(mongo, blobs_of(settings), folder, progress).take(_generated_keys(given))

    try:
        manifest, lost_keys = with_database(given, take)
    except BaseException:
        folder.discard()
        raise
    click.echo(f"Backed up the data as of {manifest.taken_at:%F %T} UTC to {dest} ({in_units(manifest.bytes)}).")
    if not lost_keys:
        return 0
    click.echo(
        f"hubbub: The file store lacks or has damaged {len(lost_keys)} of the files, such as {lost_keys[0]}. "
        "The backup has all else. Check --data-dir and HUBBUB_S3_URL, and run `hubbub check --hashes`.",
        err=True,
    )
    return _LACKS_FILES


def _generated_keys(given: Settings) -> dict[str, bytes]:
    """Keys that come from settings are the operator's to keep."""
    paths = [] if given.mongo_url else [given.data_dir / name for name in KEY_FILES.values()]
    return {path.name: path.read_bytes() for path in paths if path.is_file()}
