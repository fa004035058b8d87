"""Runs every check. A fault counts as mended only once a second look no longer finds it."""

import asyncio
from collections.abc import Callable
from functools import partial

import msgspec

from domain.core.checks import Check, Fault, list_checks
from domain.core.hooks import Hooks
from domain.core.progress import Progress, for_each

# Takes each fault, and whether it has been mended.
Report = Callable[[Fault, bool], None]

_ATTEMPTS = 10  # a busy chat's projection can overtake a mend
_PASSING_SECONDS = 2


def all_checks(hooks: Hooks, *, hashes: bool) -> list[Check]:
    return [check for checks_of in hooks.handlers(list_checks) for check in checks_of(hashes)]


async def run(check: Check, progress: Progress, report: Report, *, repair: bool) -> int:
    """Gives how many things it looked at."""
    count, work = 0, partial(_repair if repair else _look, check, report)
    with progress(f"Checking {check.name}", await check.keys.estimate()) as advance:
        async for keys in check.keys.pages():
            await for_each([[key] for key in keys] if check.one_by_one else [keys], work)
            count += len(keys)
            advance(len(keys))
    return count


async def _faults(check: Check, keys: list[str]) -> list[Fault]:
    try:
        return await check.inspect(keys)
    except msgspec.ValidationError as error:
        if len(keys) == 1:
            return [Fault(f"{check.name} {keys[0]}", "a row cannot be read", detail=str(error))]
        return [fault for key in keys for fault in await _faults(check, [key])]


async def _lasting_faults(check: Check, keys: list[str]) -> list[Fault]:
    faults = await _faults(check, keys)
    if not any(fault.may_pass for fault in faults):
        return faults
    await asyncio.sleep(_PASSING_SECONDS)
    seen = {fault.key for fault in faults}
    return [fault for fault in await _faults(check, keys) if fault.key in seen or not fault.may_pass]


async def _look(check: Check, report: Report, keys: list[str]) -> None:
    for fault in await _lasting_faults(check, keys):
        report(fault, False)


async def _repair(check: Check, report: Report, keys: list[str]) -> None:
    found: dict[tuple[str, str], Fault] = {}
    faults = await _lasting_faults(check, keys)
    for _ in range(_ATTEMPTS):
        if not any(fault.mend for fault in faults):
            break
        for fault in faults:
            found.setdefault(fault.key, fault)
            if fault.mend:
                await fault.mend()
        faults = await _faults(check, keys)
    remaining = {fault.key: fault for fault in faults}
    for key, fault in (found | remaining).items():
        report(fault, key not in remaining)
