"""The files under deploy/, and the Procfile, as they are shipped."""

import asyncio
import getpass
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import psutil
import pytest
from packaging.utils import canonicalize_name
from prometheus_client import REGISTRY

from domain.core import metrics
from domain.core.settings import VARIABLES
from harness.databases import retry
from harness.push.keys import write_certificate
from harness.servers import HUBBUB, clean_environment, free_port
from harness.waiting import until
from storage.embedded import programs
from tests.conftest import World
from tests.media.tus import PART, begin, id_in, offset_of, patch
from tests.support.reference import ReferenceClient
from tests.upkeep.helpers import upload_file

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


@pytest.fixture
def nginx(launch, tmp_path):
    """With only its ports and paths changed."""
    nodes = [launch(HUBBUB_TRUSTED_PROXIES="127.0.0.1") for _ in range(2)]
    port, plain_port = free_port(), free_port()
    write_certificate(tmp_path)
    local = {
        "127.0.0.1:8081": f"127.0.0.1:{nodes[0].port}",
        "127.0.0.1:8082": f"127.0.0.1:{nodes[1].port}",
        "listen 80;": f"listen 127.0.0.1:{plain_port};",
        "listen 443 ": f"listen 127.0.0.1:{port} ",
        "/etc/letsencrypt/live/chat.example.com/fullchain.pem": tmp_path / "tls.crt",
        "/etc/letsencrypt/live/chat.example.com/privkey.pem": tmp_path / "tls.key",
        "/var/log/nginx": tmp_path,
    }
    site = replaced((DEPLOY / "nginx.conf").read_text(), local)
    folders = "".join(f"{use}_temp_path {tmp_path};" for use in ("client_body", "proxy", "fastcgi", "scgi", "uwsgi"))
    user = f"user {getpass.getuser()};" if os.geteuid() == 0 else ""
    main = f"{user} daemon off; pid {tmp_path}/nginx.pid; events {{}} http {{ access_log off; {folders}\n{site}}}"
    (tmp_path / "nginx.conf").write_text(main)
    command = [programs.fetch(["nginx 1.*"]) / "nginx", "-c", tmp_path / "nginx.conf", "-e", tmp_path / "nginx.log"]
    with subprocess.Popen(command) as process:
        try:
            retry(lambda: process.poll() is not None or not socket.create_connection(("127.0.0.1", port)).close())
            assert process.poll() is None, (tmp_path / "nginx.log").read_text()
            yield SimpleNamespace(url=f"https://127.0.0.1:{port}", plain_port=plain_port, nodes=nodes)
        finally:
            process.terminate()


@pytest.fixture
async def outside(nginx, contract, tmp_path):
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=tmp_path / "tls.crt"))
    async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(total=60)) as http:
        world = World(http, contract)
        yield world
        while world.sockets:
            await world.sockets.pop().close()


async def poll_for(user, session, text):
    while text not in (await user.raw("GET", session))[1]:
        pass


@pytest.mark.system
async def test_chat_and_uploads_through_nginx_in_front_of_two_nodes(nginx, outside, tmp_path):
    ann, bob = await outside.api(nginx).new_users(2)
    chat, client = await ann.private(bob), await ReferenceClient(bob).connect()
    await (await ann.connect()).send(chat, "over a websocket")
    for number in range(4):
        await ann.send(chat, f"over HTTP {number}")
    await client.assert_equals_fresh_read()

    _, opening = await bob.raw("GET", "/socket.io/?EIO=4&transport=polling")
    session = f"/socket.io/?EIO=4&transport=polling&sid={json.loads(opening[1:])['sid']}"
    assert (await bob.raw("POST", session, data=f"40{json.dumps({'token': bob.token})}"))[0] == 200
    async with asyncio.timeout(20):
        await poll_for(bob, session, '40{"sid"')
        await ann.send(chat, "to a poller")
        await poll_for(bob, session, "to a poller")

    own_origin, forged = {"Origin": nginx.url}, {"Origin": "https://a.example", "X-Forwarded-Host": "a.example"}
    assert [(await ann.raw("GET", "/healthz", headers))[0] for headers in (own_origin, forged)] == [200, 403]
    assert (await ann.raw("GET", "/metrics"))[0] == 404
    async with outside.http.get(f"http://127.0.0.1:{nginx.plain_port}/docs", allow_redirects=False) as response:
        assert response.headers["Location"] == "https://127.0.0.1/docs"

    upload, content = await upload_file(ann, 12 * 2**20)
    token = (await ann.call("auth.file_token"))["token"]
    assert await outside.api(nginx).fetch(f"{upload['media_url']}?access={token}") == (200, content)

    # Only a body that nginx passes on as it comes is kept when the connection breaks.
    url, half = await begin(ann, len(content), as_file="true"), len(content) // 2

    async def broken_off():
        yield content[:half]
        await until(lambda: any(path.is_file() for path in tmp_path.glob("hubbub-data/scratch/*/*")))
        raise ConnectionAbortedError

    await until(lambda: not list(tmp_path.glob("hubbub-data/scratch/*")))
    with pytest.raises(aiohttp.ClientError):
        await ann.raw("PATCH", url, PART | {"Upload-Offset": "0"}, data=broken_off())
    offset = await until(lambda: offset_of(ann, url))
    assert await patch(ann, url, offset, content[offset:]) == 204
    assert await ann.fetch((await ann.processed(id_in(url)))["media_url"]) == (200, content)

    held = [await outside.metric(node, "hubbub_sockets") for node in nginx.nodes]
    await asyncio.to_thread(nginx.nodes[held.index(max(held))].stop)
    await ann.send(chat, "with a node gone")
    await (await client.connect()).assert_equals_fresh_read()
    for _ in range(2):
        assert (await outside.api(nginx).fetch(f"{upload['media_url']}?access={token}", method="HEAD"))[0] == 200

    code = (await ann.call("chat.invite.create", chat_id=await ann.group()))["code"]
    await bob.call("chat.invite.join", code=code)
    assert (await bob.fetch(f"/join/{code}"))[0] == 200
    await asyncio.gather(*(asyncio.to_thread(node.stop) for node in nginx.nodes))
    assert (await outside.api(nginx).fetch(f"{upload['media_url']}?access={token}"))[0] == 502
    await until(lambda: '" 502 ' in (tmp_path / "hubbub.log").read_text())

    log = (tmp_path / "hubbub.log").read_text()
    assert '"/join/-"' in log and code not in log
    assert all(re.search(rf'POST ".*/messages" 20\d .*:{node.port}$', log, re.MULTILINE) for node in nginx.nodes)
    assert upload["media_url"] in log and not any(token in path.read_text() for path in tmp_path.glob("*.log"))


@pytest.mark.system
async def test_the_procfile_runs_under_honcho(world, variables, tmp_path):
    port, log_path = free_port(), tmp_path / "honcho.log"
    # The Procfile asks for every address, and a test must keep to loopback.
    (tmp_path / "Procfile").write_text(replaced((ROOT / "Procfile").read_text(), {"0.0.0.0": "127.0.0.1"}))
    environment = clean_environment(**variables, PATH=f"{Path(HUBBUB).parent}{os.pathsep}{os.environ['PATH']}")
    options = {"cwd": tmp_path, "env": environment | {"PORT": str(port)}}
    honcho = [sys.executable, "-m", "honcho", "start"]
    subprocess.run([*honcho, "release"], check=True, capture_output=True, timeout=90, **options)
    with (
        log_path.open("w") as log,
        psutil.Popen([*honcho, "web", "worker"], stdout=log, stderr=log, **options) as manager,
    ):
        try:
            await until(lambda: len(re.findall("is listening|is running", log_path.read_text())) == 2, 60)
            ann, bob = await world.api(SimpleNamespace(url=f"http://127.0.0.1:{port}")).new_users(2)
            socket = await bob.connect()
            upload, _ = await upload_file(ann)  # only the worker can finish it
            chat = await ann.private(bob)
            await socket.entry(chat, (await ann.send(chat, attachment_ids=[upload["media_id"]]))["seq"])
        finally:
            children = manager.children(recursive=True)
            manager.terminate()
            await asyncio.to_thread(manager.wait, 40)
    await until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children), 30)
    assert "Traceback" not in log_path.read_text()


@pytest.mark.system
def test_a_buildpack_gets_hubbub_at_its_pinned_versions_from_the_requirements_file():
    options = ["--dry-run", "--ignore-installed", "--quiet", "--report", "-"]
    command = [sys.executable, "-m", "pip", "install", *options, "-r", "requirements.txt"]
    environment = clean_environment(HUBBUB_WEB_APP="off")
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    chosen = {
        canonicalize_name(item["metadata"]["name"]): item["metadata"]["version"]
        for item in json.loads(result.stdout)["install"]
    }
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE))
    assert chosen.pop("hubbub") and chosen.items() <= {canonicalize_name(name): pins[name] for name in pins}.items()


def test_alerts_name_only_metrics_and_labels_that_exist():
    suffixes = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_count", "_sum"]}
    labels = {
        family.name + suffix: {*metric._labelnames, "job"}
        for metric in vars(metrics).values()
        if hasattr(metric, "_labelnames")
        for family in metric.describe()
        for suffix in suffixes[family.type]
    }
    if sys.platform == "linux":
        assert REGISTRY.get_sample_value("process_open_fds") and REGISTRY.get_sample_value("process_max_fds")
    named = re.findall(r"\b((?:hubbub|social)_\w+)(?:{(.*?)})?", (DEPLOY / "alerts.yml").read_text())
    assert len(named) > 15
    for name, selector in named:
        assert set(re.findall(r"(\w+)[=!]", selector)) <= labels[name]


@pytest.mark.skipif(not (shutil.which("promtool") or os.environ.get("CI")), reason="needs Prometheus's promtool")
def test_alerts_fire_when_they_should():
    for arguments in (("check", "rules", DEPLOY / "alerts.yml"), ("test", "rules", "alert_cases.yml")):
        result = subprocess.run(["promtool", *arguments], cwd=Path(__file__).parent, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


def test_the_files_name_only_real_settings():
    for path in (
        *DEPLOY.iterdir(),
        ROOT / "Dockerfile",
        ROOT / "docs/guides/deployment.md",
        ROOT / "docs/guides/backups.md",
    ):
        assert set(re.findall(r"HUBBUB_[A-Z0-9_]+\b", path.read_text())) <= VARIABLES.keys(), path


@pytest.mark.skipif(not (shutil.which("systemd-analyze") or os.environ.get("CI")), reason="needs systemd")
def test_systemd_accepts_the_units(tmp_path):
    for unit in DEPLOY.glob("hubbub*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/hubbub/bin/hubbub", HUBBUB))
    units = [tmp_path / name for name in ("hubbub@8081.service", "hubbub-backup.service", "hubbub-backup.timer")]
    result = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert result.returncode == 0 and "hubbub" not in result.stderr, result.stderr
