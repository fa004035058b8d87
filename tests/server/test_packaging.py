import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.servers import Server

ROOT = Path(__file__).parents[2]


async def test_the_wheel_serves_from_outside_the_checkout(world, variables, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    packages = ("server", "gateway", "signaling", "domain", "storage")
    with zipfile.ZipFile(wheel) as archive:
        sources = {str(path.relative_to(ROOT)) for package in packages for path in (ROOT / package).rglob("*.py")}
        assert {name for name in archive.namelist() if name.endswith(".py")} == sources

    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel], check=True, capture_output=True
    )
    server = Server(tmp_path, variables | {"PYTHONPATH": os.fspath(site)}, program=site / "bin" / "hubbub").start()
    try:
        ann = await world.api(server).new_user()
        assert (await ann.send(await ann.group()))["text"] == "hello"
    finally:
        assert server.stop() == 0
    assert (site / "server" / "__pycache__").exists()  # it ran the installed copy
