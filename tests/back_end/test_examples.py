import asyncio
import os
import re
import sys
from pathlib import Path

import pytest

from harness.servers import ADMIN_KEY, free_port
from tests.support.backend import SECRET

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["marketplace", "club"])
async def test_an_example_prints_what_its_guide_says(name, launch):
    program, guide = ROOT / "examples" / name / f"{name}.py", (ROOT / "examples" / name / "README.md").read_text()
    assert len(program.read_text().splitlines()) < 150
    port = str(free_port())
    settings = dict(re.findall(r"(HUBBUB_HOOK_URL|HUBBUB_ADMIN_ONLY)='?([^' ]+)", guide.replace("8099", port)))
    server = launch(HUBBUB_WEBHOOK_SECRET=SECRET, HUBBUB_RATE_LIMITS="on", **settings)
    variables = {"HUBBUB_URL": server.url, "HUBBUB_ADMIN_KEY": ADMIN_KEY, "HUBBUB_WEBHOOK_SECRET": SECRET}
    variables |= {"HOOK_PORT": port, "PYTHONPATH": str(ROOT / "clients/python")}
    run = await asyncio.create_subprocess_exec(
        sys.executable,
        program,
        env=os.environ | variables,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    printed, _ = await asyncio.wait_for(run.communicate(), 60)
    assert printed.decode() == re.search(r"```text\n(.*?)```", guide, re.DOTALL)[1]
    assert run.returncode == 0
