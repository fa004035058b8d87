"""Runs every examination, and prints a line for each finding."""

import asyncio
import contextlib

import click

from domain.core.settings import Settings
from server.commands.doctor import ice, machine, push, stores
from server.commands.doctor.configuration import examine_settings
from server.commands.doctor.findings import Finding
from server.commands.prepare import has_database, resolved
from storage.errors import StartupError

_COLOURS = {"ok": "green", "off": None, "warn": "yellow", "FAIL": "red"}


def examine(given: Settings) -> bool:
    """Whether nothing failed."""
    findings = examine_settings(given)
    with contextlib.ExitStack() as stack:
        settings = given
        if has_database(given):
            try:
                settings = stack.enter_context(resolved(given, serving=False))
            except StartupError as error:
                findings.append(Finding("FAIL", "Databases", str(error)))
        else:
            text = f"{given.data_dir.absolute()} holds none yet. Start `hubbub serve`, or give the right --data-dir."
            findings.append(Finding("warn", "Databases", text))
        findings += asyncio.run(_examine_services(settings))
    findings += [machine.examine_disk(given), machine.examine_open_files()]
    for level, subject, text in findings:
        click.echo(f"{click.style(f'{level:<4}', _COLOURS[level])}  {subject:<10}  {' '.join(text.split())}")
    return all(finding.level != "FAIL" for finding in findings)


async def _examine_services(settings: Settings) -> list[Finding]:
    examinations = [
        stores.examine_mongo(settings),
        stores.examine_redis(settings),
        stores.examine_files(settings),
        push.examine_push(settings),
        ice.examine_ice(settings),
    ]
    return [finding for findings in await asyncio.gather(*examinations) for finding in findings]
