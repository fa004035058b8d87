import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_first_message_example_runs(launch):
    if not shutil.which("curl") and not os.environ.get("CI"):
        pytest.skip("needs curl")
    (example,) = re.findall(r"```sh\n(api\(\).*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    script = example.replace("http://127.0.0.1:8080", launch().url)
    output = subprocess.run(["sh", "-e", "-c", script], capture_output=True, text=True, check=True).stdout
    assert json.loads(output)["text"] == "Hello, Bob"


def test_links_and_named_tests_exist():
    for page in [ROOT / "README.md", ROOT / "clients" / "README.md", *(ROOT / "docs").rglob("*.md")]:
        text = page.read_text()
        named = [page.parent / link for link in re.findall(r"\]\((?!https:)([^)#]+)", text)]
        named += [ROOT / "tests" / test for test in re.findall(r"`(\w+/test_\w+\.py)`", text)]
        assert [path for path in named if not path.exists()] == []
