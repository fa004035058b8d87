"""The operator's commands. Each imports its own code, so that a server does not load it."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from domain.core.settings import Settings
from server.commands.common import command, data_dir_option
from storage.errors import BlobsDownError, StartupError

folder_type = click.Path(path_type=Path, readable=False)


@contextlib.contextmanager
def _settings(data_dir: str | None) -> Iterator[Settings]:
    with command({"data_dir": data_dir}) as settings:
        try:
            yield settings
        except BlobsDownError as error:
            raise StartupError(f"The file store cannot be used: {error}") from None


@click.command()
@click.argument("dest", type=folder_type)
@data_dir_option
def backup(dest: Path, data_dir: str | None) -> None:
    """Copy the database and its files, as of one moment, to the new folder DEST. The server may be running."""
    from server.commands.backup import back_up

    with _settings(data_dir) as settings:
        sys.exit(back_up(settings, dest))


@click.command()
@click.argument("src", type=folder_type)
@data_dir_option
@click.option("--verify-only", is_flag=True, help="Check the backup's checksums, and restore nothing.")
@click.option("--keep-files", is_flag=True, help="Restore into a file store that is not empty.")
@click.option("--keep-logins", is_flag=True, help="Keep logins, push devices and invites, even those revoked since.")
@click.option("--start-over", is_flag=True, help="Replace what a restore that was cut off has left.")
def restore(
    src: Path, data_dir: str | None, verify_only: bool, keep_files: bool, keep_logins: bool, start_over: bool
) -> None:
    """Restore the backup in the folder SRC into an empty database and file store."""
    from server.commands.restore import restore_from, verified

    with _settings(data_dir) as settings:
        backup = verified(src)
        if verify_only:
            click.echo(f"The backup of {backup.manifest.taken_at:%F %T} UTC is whole.")
        else:
            restore_from(settings, backup, keep_files=keep_files, keep_logins=keep_logins, start_over=start_over)


@click.command()
@data_dir_option
@click.option("--repair", is_flag=True, help="Mend what can be derived again.")
@click.option("--hashes", is_flag=True, help="Also read every file, and compare its SHA-256.")
def check(data_dir: str | None, repair: bool, hashes: bool) -> None:
    """Verify sequences, projections, counters and files. The server may be running."""
    from server.commands.check import check_all

    with _settings(data_dir) as settings:
        sys.exit(0 if check_all(settings, repair=repair, hashes=hashes) else 1)


@click.command()
@data_dir_option
def doctor(data_dir: str | None) -> None:
    """Try the settings, databases, file store, push credentials and TURN, and say what to fix."""
    from server.commands.doctor.report import examine

    with _settings(data_dir) as settings:
        sys.exit(0 if examine(settings) else 1)


MAINTENANCE_COMMANDS: list[click.Command] = [backup, restore, check, doctor]
