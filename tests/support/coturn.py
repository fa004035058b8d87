"""A real coturn on loopback, configured as the manual says."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness.databases import retry
from harness.servers import free_port

CONFIGURATION, FOR_4_6 = re.findall(
    r"```ini\n(.*?)```", (Path(__file__).parents[2] / "docs" / "guides" / "turn.md").read_text(), re.DOTALL
)


SECRET = re.search(r"static-auth-secret=(.*)", CONFIGURATION)[1]


@pytest.fixture
def coturn(tmp_path):
    if not shutil.which("turnserver") and not os.environ.get("CI"):
        pytest.skip("needs coturn's turnserver")
    processes = []

    def start(*options):
        port = free_port()
        local = [f"listening-port={port}", "listening-ip=127.0.0.1", "relay-ip=127.0.0.1", "no-tls", "no-dtls"]
        files = [f"pidfile={tmp_path}/pid", f"userdb={tmp_path}/db", f"log-file={tmp_path}/coturn.log"]
        (tmp_path / "turnserver.conf").write_text("\n".join([CONFIGURATION, FOR_4_6, *local, *files, *options, ""]))
        command = ["turnserver", "-c", tmp_path / "turnserver.conf"]
        processes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        retry(lambda: socket.create_connection(("127.0.0.1", port)).close() or True)
        return port, {"HUBBUB_ICE_URLS": f"turn:127.0.0.1:{port}", "HUBBUB_TURN_SECRET": SECRET}

    yield start
    for process in processes:
        process.kill()
        process.wait()
