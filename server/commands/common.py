"""What every command of `hubbub` starts with, and how one shows its progress."""

import contextlib
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator

import click

from domain.core.settings import Settings, Timings, load, unknown_variables
from server import logs
from server.stopping import end_within
from storage.errors import StartupError, is_outage

log = logging.getLogger(__name__)

data_dir_option = click.option("--data-dir", metavar="DIR", help="Where the embedded databases live. [./hubbub-data]")


def _check_operation_names(patterns: tuple[str, ...]) -> None:
    """Before any database is started. It imports every subject, which most commands need not."""
    from domain.core.back_end import closed_among
    from server.wiring import declared_operations

    closed_among(declared_operations(), patterns)


@contextlib.contextmanager
def command(
    flags: dict[str, str | None], *, endless: bool = False, no_worker: bool = False, no_migrate: bool = False
) -> Iterator[Settings]:
    """Reads the settings, and turns what an operator can fix into one line. Unless `endless`, being stopped fails."""

    def terminate(*_: object) -> None:
        if endless:
            end_within(Timings().stop)
        signal.raise_signal(signal.SIGINT)

    # Both go the way of Ctrl-C, which asyncio turns into a cancellation that lets a coroutine clean up.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, terminate)
    try:
        unknown = unknown_variables(os.environ)
        settings = load(flags | {"worker": "off" * no_worker, "migrate": "off" * no_migrate}, os.environ)
        if settings.admin_only:
            _check_operation_names(settings.admin_only)
        logs.configure(settings.log_level)
        if unknown:
            log.warning("Ignoring variables that are not settings", extra={"variables": unknown})
        yield settings
    except StartupError as error:
        sys.exit(f"hubbub: {error}")
    except OSError as error:
        sys.exit(f"hubbub: {error.filename or 'Cannot read or write'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        if not endless:
            sys.exit("hubbub: Stopped before the end.")
    except Exception as error:
        if not is_outage(error):
            raise
        sys.exit("hubbub: MongoDB stopped answering during start-up.")


@contextlib.contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Only on a terminal, so that a scheduled run writes nothing to standard error unless it fails."""
    is_hidden = not (total and sys.stderr.isatty())
    with click.progressbar(length=total, label=f"{label:<18}", file=sys.stderr, hidden=is_hidden) as bar:
        yield bar.update
        bar.update(max(0, total - bar.pos))  # totals are estimates


def in_units(size: int) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**9 else f"{size / 10**6:,.1f} MB"
