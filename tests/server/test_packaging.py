import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.servers import Server

ROOT = Path(__file__).parents[2]


def run(*command, **variables):
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """With none of the tests' dependencies, so that one missing from the package shows."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def wheel(folder):
    """From the sdist, on a machine that has no Node."""
    (folder / "bin").mkdir()
    (folder / "bin" / "sh").symlink_to(shutil.which("sh"))
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, PATH=str(folder / "bin"))
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (shutil.which("git") and (ROOT / ".git").exists()) and not os.environ.get("CI"):
        pytest.skip("needs git, and a clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.system
@pytest.mark.parametrize("source", [wheel, git_url])
async def test_an_installed_copy_serves_outside_the_checkout(world, variables, environment, tmp_path, source):
    run(environment / "pip", "uninstall", "--yes", "hubbub")
    run(environment / "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", source(tmp_path))
    embedded = {name: value for name, value in variables.items() if not name.endswith("_URL")}
    server = Server(tmp_path, embedded, program=environment / "hubbub").start()
    try:
        ann = await world.api(server).new_user()
        assert (await (await ann.connect()).send(await ann.group()))["text"] == "hello"
        assert (await ann.raw("GET", "/docs/swagger-ui.css"))[0] == 200
        script = re.search(r'src="\.(/assets/[^"]+)"', (await ann.raw("GET", "/"))[1])[1]
        assert "Welcome to Hubbub" in (await ann.raw("GET", script))[1]
    finally:
        assert server.stop() == 0


def test_a_checkout_rebuilds_the_web_app_only_after_its_sources_change(tmp_path):
    for folder in ("clients", "scripts", "server/web_files"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("node_modules"))
    is_current = runpy.run_path(str(tmp_path / "scripts" / "web_build.py"))["is_current"]
    assert is_current()
    (tmp_path / "clients" / "sdk" / "src" / "index.ts").write_text("// edited")
    assert not is_current()
