"""Against SeaweedFS, which checks signatures as S3 does."""

import json
import os
import signal
import subprocess
import time

import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from storage.embedded import programs
from tests.media.helpers import PHOTO, folder_of
from tests.media.test_resuming import begin, id_in, patch
from tests.support.clients import refusal
from tests.support.servers import free_port
from tests.support.waiting import until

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


async def test_nodes_with_no_folder_in_common_share_a_bucket(world, launch, bucket, tmp_path):
    settings, listed = bucket
    node = launch("--no-worker", HUBBUB_DATA_DIR="one", **settings)
    launch(command="worker", HUBBUB_DATA_DIR="two", **settings)
    ann, content = await world.api(node).new_user(), os.urandom(12 * 2**20)
    photo, url = await ann.upload(PHOTO), await begin(ann, len(content))
    assert [await patch(ann, url, 0, content[:100]), await patch(ann, url, 100, content[100:])] == [204, 204]
    large = await ann.processed(id_in(url))
    assert await ann.gets(photo["thumbnail_url"]) and await ann.fetch(large["media_url"]) == (200, content)
    assert await ann.fetch(large["media_url"], {"Range": "bytes=2097000-2098000"}) == (206, content[2097000:2098001])
    folder = folder_of(node, large["media_id"])
    await until(lambda: len(listed(folder)) == 1)
    await ann.call("media.delete", media_id=large["media_id"])
    await until(lambda: not listed(folder))
    assert not list(tmp_path.glob("*/blobs"))


async def test_a_bucket_that_refuses_is_named_in_the_log_and_stores_nothing(world, launch, bucket):
    node = launch(**bucket[0] | {"HUBBUB_S3_SECRET_KEY": "wrong"})
    ann = await world.api(node).new_user()
    error = await refusal(ann.send_file(PHOTO))
    assert error["code"] == "unavailable" and "file store" in error["message"] and "403" in node.output
    assert (await ann.call("media.list"))["uploads"] == []
