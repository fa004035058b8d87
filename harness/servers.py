"""Real `hubbub` processes."""

import json
import os
import random
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pymongo

from harness.forking import Fork

HUBBUB = str(Path(sys.executable).with_name("hubbub"))
ADMIN_KEY = "test-admin-key-0123456789"
SECRET = "test-secret-0123456789abcdef"
# For a test that waits until a killed process's work is taken over.
SHORT_LEASES = {"HUBBUB_TIMINGS": "node_lease=2,presence_lease=3,queue_lease=3,job_lease=3"}
_READ_AFTER_IMPORT = "HUBBUB_", "PORT", "SSL_CERT_FILE"


def free_port():
    """Below the range of outgoing connections, so that it stays free while its server restarts."""
    while True:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", random.SystemRandom().randrange(20000, 32000)))
            except OSError:
                continue
            return probe.getsockname()[1]


def clean_environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HUBBUB_") and name != "PORT"}
    return inherited | {name: str(value) for name, value in variables.items() if value is not None}


def _start(arguments, variables, folder, stdout, stderr, program=None):
    """A fork, unless `program` is given or a variable is one that Python or the loader may read as it starts."""
    arguments, environment = list(map(str, arguments)), clean_environment(**variables)
    if not program and all(name.startswith(_READ_AFTER_IMPORT) for name in variables):
        return Fork(arguments, environment, folder, stdout, stderr)
    with stdout.open("a") as out, stderr.open("a") as err:
        return subprocess.Popen([program or HUBBUB, *arguments], env=environment, cwd=folder, stdout=out, stderr=err)


def run_hubbub(*arguments, cwd=None, **variables):
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        process = _start(arguments, variables, cwd or Path.cwd(), stdout, stderr)
        try:
            status = process.wait(90)
        finally:
            process.kill()
            process.wait()
        return subprocess.CompletedProcess(process.args, status, stdout.read_text(), stderr.read_text())


def with_new_database(mongo_url):
    return re.sub(r"/\w*\?", f"/test_{secrets.token_hex(6)}?", mongo_url, count=1)


class Server:
    def __init__(self, folder, variables, arguments=(), command="serve", program=None):
        self.variables = variables
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = folder / f"{command}-{self.port}.log"
        self.process = None
        self._folder, self._program = folder, program
        self._arguments = [command, *(["--port", self.port] * (command == "serve")), *arguments]
        self._mongo = None

    def start(self):
        started_before = self._greetings()
        self.process = _start(
            self._arguments, self.variables, self._folder, self.log_path, self.log_path, self._program
        )
        deadline = time.monotonic() + 90
        while self._greetings() == started_before:
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.02)
        return self

    def stop(self):
        if self._mongo:
            with pymongo.timeout(1):  # or it waits 30 s for a MongoDB that a test has killed
                self._mongo.close()
            self._mongo = None
        if self.process.poll() is None:
            self.process.terminate()
        try:
            return self.process.wait(40)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def output(self):
        return self.log_path.read_text() if self.log_path.exists() else ""

    @property
    def errors(self):
        """Lines that a healthy server never prints."""
        lines = self.output.splitlines()
        logged = [line for line in lines if line.startswith("{") and json.loads(line)["level"] in ("error", "critical")]
        return logged + [line for line in lines if "Traceback" in line or '"py.warnings"' in line]

    @property
    def db(self):
        url = self.variables["HUBBUB_MONGO_URL"]
        self._mongo = self._mongo or pymongo.MongoClient(url, tz_aware=True, w="majority")
        return self._mongo.get_default_database()

    def _greetings(self):
        return len(re.findall(r"Admin key:|worker is running", self.output))
