import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import Server

ROOT = Path(__file__).parents[2]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """With none of the tests' dependencies, so that one missing from the package shows."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (shutil.which("git") and (ROOT / ".git").exists()) and not os.environ.get("CI"):
        pytest.skip("needs git, and a clone")
    return f"git+{ROOT.as_uri()}"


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
    finally:
        assert server.stop() == 0
