"""`hubbub restore`."""

import asyncio
from pathlib import Path

import click

from domain.admin.restore import Restore, verify
from domain.core.settings import Settings
from server.commands.common import progress
from server.commands.prepare import KEY_FILES, with_database
from server.files import blobs_of, scratch_of
from storage.admin.archive import Archive, key_name
from storage.embedded.secrets import write_private
from storage.mongo import Mongo

_LOGINS_ENDED = "All logins, push devices and invite links have ended, so everyone signs in again."
_LOGINS_KEPT = (
    "Logins, push devices and invite links are kept, even those revoked since. This copy pushes to real phones."
)


def verified(src: Path) -> Archive:
    backup = Archive(src)
    asyncio.run(verify(backup, progress))
    return backup


def restore_from(given: Settings, backup: Archive, *, keep_files: bool, keep_logins: bool, start_over: bool) -> None:
    manifest = backup.manifest
    keys = {setting: backup.path(key_name(name)) for setting, name in KEY_FILES.items() if name in manifest.keys}

    def install_keys() -> None:
        if not given.mongo_url:
            for path in keys.values():
                write_private(given.data_dir / path.name, path.read_bytes())

    async def run(settings: Settings, mongo: Mongo) -> list[int]:
        restore = Restore(backup, mongo, blobs_of(settings), scratch_of(settings), progress)
        return await restore.run(install_keys, start_over=start_over, keep_files=keep_files, keep_logins=keep_logins)

    migrated = with_database(given, run)
    click.echo(f"Restored the data as of {manifest.taken_at:%F %T} UTC.")
    click.echo("All that came later is undone, including deletions, blocks, bans, and changes of passwords and roles.")
    click.echo(_LOGINS_KEPT if keep_logins else _LOGINS_ENDED)
    if migrated:
        click.echo(f"Migrated it from format {manifest.format} to {migrated[-1]}.")
    if manifest.lost_blobs:
        click.echo(f"{manifest.lost_blobs} of its files were lost before the backup; `hubbub check` names them.")
    if given.mongo_url:
        for setting, path in keys.items():
            if getattr(given, setting) != path.read_text(encoding="utf-8-sig", errors="replace").strip():
                click.echo(f"To keep the old key, set HUBBUB_{setting.upper()} to the content of {path}.")
    elif not given.secret and "secret" not in keys:
        click.echo("The backup holds no keys. Set HUBBUB_SECRET and HUBBUB_ADMIN_KEY as before, or use the new ones.")
