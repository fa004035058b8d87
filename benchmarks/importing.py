"""A dry run of a file of 60 MB, and the import of a tenth of it."""

import io
import json
import random
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp

from benchmarks.deployment import Deployment, deployed
from benchmarks.pacing import Figures
from benchmarks.traffic import made_up_prose

_CHATS = 100


def _file(size: int) -> bytes:
    choose, texts, content = random.Random(size), made_up_prose(), io.BytesIO()

    def add(**row: object) -> None:
        content.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")

    for number in range(2 * _CHATS):
        add(type="user", id=f"u{number}", username=f"name{number}")
    for number in range(_CHATS):
        add(type="chat", id=f"c{number}", members=[f"u{2 * number}", f"u{2 * number + 1}"])
    at = datetime(2022, 1, 1, tzinfo=UTC)
    while (place := content.tell()) < size:
        sender, at = choose.randrange(2 * _CHATS), at + timedelta(seconds=37)
        text = choose.choice(texts)[: choose.randint(5, 80)]
        add(
            type="message",
            id=f"m{place}",
            chat=f"c{sender // 2}",
            sender=f"u{sender}",
            text=text,
            created_at=at.isoformat(),
        )
    return content.getvalue()


def _peak_mib(deployment: Deployment) -> float:
    status = Path(f"/proc/{deployment.nodes[0].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


async def _timed(deployment: Deployment, content: bytes, query: str) -> Figures:
    cpu, resident, started = deployment.cpu_seconds(), deployment.resident_mib(), time.monotonic()
    body = aiohttp.BytesIOPayload(io.BytesIO(content))
    report = await deployment.request("POST", f"/admin/import{query}", deployment.admin_key, form=body)
    if report["error_count"]:
        raise RuntimeError(f"the import was not clean: {report['errors'][0]}")
    return {
        "messages": report["messages"]["created"],
        "seconds": round(time.monotonic() - started, 1),
        "cpu_seconds": round(deployment.cpu_seconds() - cpu, 1),
        "more_memory_mib": round(_peak_mib(deployment) - resident),
    }


async def importing(seconds: float) -> Figures:
    figures = {}
    for name, size, query in (("dry_run", 60_000_000, "?dry_run=true"), ("import", 6_000_000, "")):
        async with deployed() as deployment:
            figures[name] = await _timed(deployment, _file(size), query)
    return figures
