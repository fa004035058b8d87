"""The worked example of CONTRIBUTING.md, built in a copy of the source."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.docs.pages import ROOT, blocks, text_of


@pytest.mark.system
def test_the_worked_feature_passes_its_tests_and_the_checks(tmp_path):
    for folder in ("server", "gateway", "signaling", "domain", "storage", "harness", "tests", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    written = []
    for block in blocks("CONTRIBUTING.md", "python"):
        name, code = re.fullmatch(r"# ([\w/.]+).*?\n(.*)", block, re.DOTALL).groups()
        with (tmp_path / name).open("a") as file:
            file.write(code)
        written.append(name)
    assert {name.split("/")[1] for name in written} == {"graph"}
    handlers = tmp_path / "domain/graph/account_data.py"
    handlers.write_text(handlers.read_text().replace("import AFFINITIES", "import AFFINITIES, SEARCHES"))
    tests = "tests/graph/test_searches.py", "tests/identity/test_leaving.py"
    for command in (
        ["ruff", "check", *written],
        ["mypy", "domain/graph"],
        ["pytest", *tests, "-k", "test_searches or every_collection"],
    ):
        done = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
    assert "3 passed" in done.stdout


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/internals/architecture.md"])
def test_the_source_that_a_page_names_exists(page):
    named = re.findall(r"`((?:server|gateway|signaling|domain|storage|harness)/[\w/.]*)`", text_of(page))
    assert named and [path for path in named if not (ROOT / path).exists()] == []
