"""A bucket in SeaweedFS, which checks signatures as S3 does."""

import json
import signal
import subprocess
import time

import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from harness.servers import free_port
from storage.embedded import programs

KEYS = {"access_key_id": "hubbub-test", "secret_access_key": "a-secret-for-tests"}


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("seaweed"), free_port()
    credentials = [{"accessKey": KEYS["access_key_id"], "secretKey": KEYS["secret_access_key"]}]
    (folder / "s3.json").write_text(
        json.dumps({"identities": [{"name": "t", "credentials": credentials, "actions": ["Admin"]}]})
    )
    ports = {
        f"{role}port{kind}": free_port() for role in ("master.", "volume.", "filer.", "s3.") for kind in ("", ".grpc")
    } | {"s3.port": port, "s3.port.iceberg": 0}
    options = {"dir": folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.config": folder / "s3.json", **ports}
    options |= {
        "master.volumeSizeLimitMB": 64,
        "volume.max": 20,
        "master.telemetry": "false",
        "volume.minFreeSpace": "100MiB",
    }
    command = [programs.fetch(["seaweedfs 4.*"]) / "weed", "server", "-s3", *(f"-{k}={v}" for k, v in options.items())]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as weed:
        try:
            endpoint, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 60
            store = S3Store(
                "media", endpoint=endpoint, client_options={"allow_http": True}, retry_config={"max_retries": 0}, **KEYS
            )
            while True:
                try:
                    store.put("ready", b"yes")  # an admin's first write makes the bucket
                    store.put("ready", b"yes")  # the second is held for about 15 s, close to a test's deadlines
                    break
                except BaseError:
                    assert weed.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                    time.sleep(0.1)
            settings = {
                "HUBBUB_S3_URL": "s3://media/app",
                "HUBBUB_S3_ENDPOINT": endpoint,
                "HUBBUB_S3_ACCESS_KEY": KEYS["access_key_id"],
                "HUBBUB_S3_SECRET_KEY": KEYS["secret_access_key"],
            }
            yield settings, lambda folder: store.list(f"app/{folder}").collect()
        finally:
            weed.send_signal(signal.SIGKILL)
