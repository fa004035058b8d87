"""What the operator's commands share: finding the data, and showing progress."""

import contextlib
import sys
from collections.abc import Callable, Iterator

import click

from domain.core.settings import Settings
from server.commands.prepare import ADMIN_KEY_FILE
from storage.errors import StartupError

# The settings that an embedded database's folder generates, and their files.
KEY_FILES = {"secret": "secret", "admin_key": ADMIN_KEY_FILE}


def has_database(settings: Settings) -> bool:
    return bool(settings.mongo_url) or (settings.data_dir / "mongodb").is_dir()


def require_database(settings: Settings) -> None:
    """Otherwise a mistyped folder would be made, and then found to be empty and sound."""
    if not has_database(settings):
        raise StartupError(f"{settings.data_dir.absolute()} holds no database. Give --data-dir or HUBBUB_MONGO_URL.")


@contextlib.contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Only on a terminal, so that a scheduled run writes nothing to standard error unless it fails."""
    is_hidden = not (total and sys.stderr.isatty())
    with click.progressbar(length=total, label=f"{label:<18}", file=sys.stderr, hidden=is_hidden) as bar:
        yield bar.update
        bar.update(max(0, total - bar.pos))  # totals are estimates


def in_units(size: int) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**9 else f"{size / 10**6:,.1f} MB"
