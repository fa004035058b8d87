"""`hubbub check`."""

import sys
from collections import Counter

import click

from domain.admin import consistency
from domain.core.checks import Fault
from domain.core.hooks import Hooks
from domain.core.settings import Settings
from server.commands.common import progress
from server.commands.prepare import require_database, with_database
from server.wiring import Container
from storage import migrations
from storage.mongo import Mongo
from storage.snapshot_reads import lasting_snapshots

_MENDED, _MENDABLE, _LOST = "mended", "fault", "cannot be mended"


def check_all(given: Settings, *, repair: bool, hashes: bool) -> bool:
    """Prints each fault, and gives whether none is left."""
    require_database(given)
    verdicts = Counter[str]()

    def report(fault: Fault, is_mended: bool) -> None:
        verdict = _MENDED if is_mended else _MENDABLE if fault.mend else _LOST
        verdicts[verdict] += 1
        if sys.stderr.isatty():
            click.echo("\r\033[K", nl=False, err=True)  # takes the bar off the line
        click.echo(f"{verdict}: {fault.subject}: {fault.problem}" + (f" ({fault.detail})" if fault.detail else ""))

    async def run(settings: Settings, mongo: Mongo) -> dict[str, int]:
        await migrations.require_current(mongo)
        checks = consistency.all_checks(Container({Settings: settings, Mongo: mongo}).get(Hooks), hashes=hashes)
        async with lasting_snapshots(mongo):
            # Checks of the same rows share a name, and so are counted once.
            return {check.name: await consistency.run(check, progress, report, repair=repair) for check in checks}

    counts = with_database(given, run)
    click.echo(f"Checked {', '.join(f'{name}: {count:,}' for name, count in counts.items() if count) or 'no rows'}.")
    advice = {
        _MENDED: "mended. Restart running nodes, which cache chats",
        _MENDABLE: "still changing. Run this again" if repair else "that `hubbub check --repair` can mend",
        _LOST: "that cannot be mended, except from a backup",
    }
    for verdict, text in advice.items():
        if count := verdicts[verdict]:
            click.echo(f"{count:,} {'fault' if count == 1 else 'faults'} {text}.")
    if not verdicts:
        click.echo("No faults.")
    return not (verdicts[_MENDABLE] or verdicts[_LOST])
