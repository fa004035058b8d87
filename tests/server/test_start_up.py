import asyncio
import signal
import socket
import stat
import subprocess

import psutil
import pytest
from pymongo import MongoClient
from pymongo.errors import OperationFailure
from redis import Redis

from domain.core import settings
from harness import databases
from harness.push.keys import write_certificate
from harness.servers import HUBBUB, Server, clean_environment, free_port, run_hubbub
from harness.waiting import until
from storage.admin import archive
from storage.migrations import LATEST


def one_line(result):
    assert result.returncode == 1 and result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def test_a_flag_beats_a_variable_beats_the_default():
    assert settings.load({}, {}).port == 8080
    assert settings.load({}, {"PORT": "1"}).port == 1
    assert settings.load({}, {"PORT": "1", "HUBBUB_PORT": "2"}).port == 2
    assert settings.load({"port": "3"}, {"PORT": "1", "HUBBUB_PORT": "2"}).port == 3


@pytest.mark.parametrize("typed", ["off", "OFF", " Off\r", '"off"', "false", "0"])
def test_a_setting_is_read_as_people_write_it(typed):
    assert settings.load({}, {"HUBBUB_RATE_LIMITS": typed, "HUBBUB_MONGO_URL": ""}) == settings.Settings(
        rate_limits=False
    )


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"HUBBUB_MONGO_URI": "mongodb://x"}, "HUBBUB_MONGO_URI is not a setting. Did you mean HUBBUB_MONGO_URL?"),
        ({"HUBBUB_RATE_LIMITS": "of"}, "HUBBUB_RATE_LIMITS must be on or off"),
        ({"HUBBUB_HOST": "127.0.0.1:8080"}, "has a port. That goes in HUBBUB_PORT"),
        ({"HUBBUB_HOST": "[::1]:8080"}, "has a port. That goes in HUBBUB_PORT"),
        ({"HUBBUB_HOST": "http://localhost"}, "'http://localhost' is a URL"),
        ({"HUBBUB_HOST": "*"}, "0.0.0.0 for all, not '*'"),
        ({"PORT": "http"}, "PORT must be a whole number"),
        ({"HUBBUB_CORS_ORIGINS": "example.com"}, "'example.com' is not one"),
        ({"HUBBUB_TRUSTED_PROXIES": "proxy"}, "HUBBUB_TRUSTED_PROXIES takes addresses"),
        ({"HUBBUB_ADMIN_KEY": "short"}, "at least 16 characters"),
        ({"HUBBUB_MONGO_URL": "localhost:27017"}, "must start with mongodb://"),
        ({"HUBBUB_MONGO_URL": "mongodb://127.0.0.1:1"}, "Set HUBBUB_SECRET"),
        ({"HUBBUB_MONGOD": "/no/such/mongod"}, "not an executable file"),
        ({"HUBBUB_MONGOD": "false"}, "mongod exited with status 1"),
        ({"PORT": 8090, "HUBBUB_METRICS_PORT": 8090}, "must differ from the public port"),
        ({"HUBBUB_DATA_DIR": "/dev/null/data"}, "Cannot use the data folder"),
    ],
)
def test_a_wrong_setting_gets_one_line(tmp_path, variables, cause):
    assert cause in one_line(run_hubbub("serve", cwd=tmp_path, **{"PORT": free_port()} | variables))


@pytest.mark.parametrize(
    ("typed", "host"), [("[::1]", "::1"), ("'[::]'", "::"), ("::1", "::1"), ("my_host", "my_host")]
)
def test_a_host_is_read_as_people_write_it(typed, host):
    assert settings.load({}, {"HUBBUB_HOST": typed}).host == host


KEY = "a-key-0123456789abcdef"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("admin-key", KEY.encode("utf-16"), "is not text in UTF-8"),
        ("admin-key", f"# Ours\n{KEY}".encode(), "has several lines"),
        ("secret", b"\r\n", "is empty"),
        ("database-password", KEY.encode("utf-16-le"), "is not text in UTF-8"),
        ("database-password", bytes(range(128, 256)), "is not text in UTF-8"),
        ("database-password", None, "Is a directory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_key_file_gets_one_line(tmp_path, name, content, cause):
    if content is None:
        (tmp_path / name).mkdir()
    else:
        (tmp_path / name).write_bytes(content)
    line = one_line(run_hubbub("serve", "--port", free_port(), "--data-dir", tmp_path))
    assert str(tmp_path / name) in line and cause in line


async def test_a_key_file_may_be_saved_by_notepad(world, tmp_path):
    (tmp_path / "admin-key").write_bytes(f"{KEY}\r\n".encode("utf-8-sig"))
    server = Server(tmp_path, {}, ["--data-dir", tmp_path]).start()
    try:
        assert (await world.api(server, KEY).call("admin.user.list"))["users"] == []
    finally:
        server.stop()


def test_a_folder_in_place_of_a_backups_file_gets_one_line(tmp_path):
    (tmp_path / archive.SUMS).touch()
    (tmp_path / archive.MANIFEST).mkdir()
    line = one_line(run_hubbub("restore", tmp_path, cwd=tmp_path))
    assert line == f"hubbub: {tmp_path / archive.MANIFEST}: Is a directory."


def test_a_taken_port_gets_one_line(server, tmp_path):
    assert f"Port {server.port} on 127.0.0.1 is already in use" in one_line(
        run_hubbub("serve", "--port", server.port, cwd=tmp_path)
    )


@pytest.mark.parametrize(
    ("name", "stop", "status"),
    [("migrate", signal.SIGINT, 1), ("seed", signal.SIGTERM, 1), ("worker", signal.SIGTERM, 0)],
)
def test_a_command_that_is_interrupted_fails_unless_it_has_no_end(variables, tmp_path, name, stop, status):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        environment = clean_environment(
            **variables | {"HUBBUB_MONGO_URL": f"mongodb://127.0.0.1:{silent.getsockname()[1]}"}
        )
        with subprocess.Popen(
            [HUBBUB, name], env=environment, cwd=tmp_path, stderr=subprocess.PIPE, text=True
        ) as process:
            with silent.accept()[0]:
                process.send_signal(stop)
            printed = process.communicate(timeout=30)[1]
    assert (process.returncode, printed) == (status, "hubbub: Stopped before the end.\n" * status)


def test_a_failed_download_gets_one_line(tmp_path):
    variables = {"XDG_CACHE_HOME": tmp_path, "HUBBUB_CONDA_CHANNEL": (tmp_path / "no-channel").as_uri()}
    line = one_line(run_hubbub("migrate", cwd=tmp_path, **variables))
    assert "Could not download" in line and "HUBBUB_MONGOD" in line


def test_an_unusable_mongodb_gets_one_line_without_its_password(tmp_path, variables):
    standalone = databases.mongod(tmp_path).start()
    try:
        for url, cause in [
            (f"mongodb://user:hunter2@127.0.0.1:{free_port()}", "Cannot reach MongoDB"),
            (f"mongodb://127.0.0.1:{standalone.port}", "needs a replica set"),
            (variables["HUBBUB_MONGO_URL"].replace("hubbub:", "hubbub:hunter2"), "Authentication failed"),
            ("mongodb://user:hunter2@x@127.0.0.1", "not a usable MongoDB URL"),
            (f"mongodb://127.0.0.1:{standalone.port}/?maxPoolSize=1", "maxPoolSize must be at least 2"),
        ]:
            line = one_line(run_hubbub("serve", "--port", free_port(), **variables | {"HUBBUB_MONGO_URL": url}))
            assert cause in line and "hunter2" not in line
    finally:
        standalone.kill()


def test_an_unusable_redis_url_gets_one_line(variables):
    url = variables["HUBBUB_REDIS_URL"]
    for wrong, cause in [(f"{url}?ssl=true", "rediss://"), (url.replace("//:", "//:wrong"), "refused Hubbub")]:
        assert cause in one_line(run_hubbub("serve", "--port", free_port(), **variables | {"HUBBUB_REDIS_URL": wrong}))


def test_a_redis_that_could_never_deliver_gets_one_line(variables, tmp_path):
    write_certificate(tmp_path)
    certificate, tls_port = tmp_path / "tls.crt", free_port()
    tls = "--tls-port", str(tls_port), "--tls-cert-file", certificate, "--tls-key-file", tmp_path / "tls.key"
    redis = databases.redis_server(tmp_path, *tls, "--tls-auth-clients", "no").start()
    cluster = databases.redis_server(tmp_path, "--cluster-enabled", "yes", "--cluster-port", str(free_port())).start()
    try:
        with Redis(port=redis.port) as admin, Redis(port=cluster.port) as member:
            admin.execute_command("ACL", "SETUSER", "mute", "on", ">pw", "~*", "+@all", "resetchannels")
            member.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        for url, cause in [
            (f"redis://127.0.0.1:{cluster.port}", "leads to a Redis Cluster"),
            (f"rediss://localhost:{tls_port}", "does not verify (self-signed certificate)"),
            (f"redis://mute:pw@127.0.0.1:{redis.port}", "refused Hubbub"),
        ]:
            assert cause in one_line(
                run_hubbub("serve", "--port", free_port(), **variables | {"HUBBUB_REDIS_URL": url})
            )
        trusted = {"HUBBUB_REDIS_URL": f"rediss://localhost:{tls_port}?ssl_ca_certs={certificate}"}
        assert "passes messages on" in run_hubbub("doctor", cwd=tmp_path, **variables | trusted).stdout
    finally:
        redis.kill()
        cluster.kill()


def test_a_platforms_own_and_reserved_variables_do_not_stop_the_start():
    environment = {"HUBBUB_PORT": "tcp://192.0.2.1:80", "HUBBUB_SERVICE_HOST": "192.0.2.1"}
    assert settings.load({}, environment) == settings.Settings()
    assert settings.unknown_variables(environment) == ["HUBBUB_SERVICE_HOST"]


def test_migrations_run_once_and_a_newer_database_is_refused(variables, launch):
    serve = ["serve", "--port", free_port()]
    assert "Run `hubbub migrate`" in one_line(run_hubbub(*serve, "--no-migrate", **variables))
    assert "applied: 7" in run_hubbub("migrate", **variables).stdout
    assert "applied: nothing" in run_hubbub("migrate", **variables).stdout
    launch("--no-migrate").db.meta.update_one({"_id": "deployment"}, {"$set": {"version": LATEST + 1}})
    for command in (serve, [*serve, "--no-migrate"], ["worker"], ["migrate"]):
        assert "written by a newer Hubbub" in one_line(run_hubbub(*command, **variables))


def test_format_8_waits_for_the_nodes_of_format_7_to_stop(variables):
    assert run_hubbub("migrate", **variables).returncode == 0
    with MongoClient(variables["HUBBUB_MONGO_URL"]) as client:
        db = client.get_default_database()
        db.meta.update_one({"_id": "deployment"}, {"$set": {"version": 7}})

        def lease_for(seconds):
            lease = [{"$set": {"expires_at": {"$add": ["$$NOW", seconds * 1000]}}}]
            db.call_nodes.update_one({"_id": "old"}, lease, upsert=True)

        lease_for(50)
        assert "Stop all its nodes" in one_line(run_hubbub("migrate", **variables))
        lease_for(3)  # as after a kill
        assert "applied: 8" in run_hubbub("migrate", **variables).stdout


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_the_embedded_databases_live_as_long_as_their_last_user(world, tmp_path):
    data = tmp_path / "a folder with spaces"
    server, worker = (Server(tmp_path, {}, ["--data-dir", data], command) for command in ("serve", "worker"))
    try:
        server.start()
        assert (
            server.url in server.output
            and f"Data folder: {data}" in server.output
            and f"{data}/admin-key" in server.output
        )
        assert {
            stat.S_IMODE((data / name).stat().st_mode) for name in ("admin-key", "secret", "database-password")
        } == {0o600}
        admin = world.api(server, (data / "admin-key").read_text().strip())
        ann = admin.signed_in(await admin.call("admin.user.create", username="ann"))
        chat = await ann.group()
        await ann.send(chat, "kept")

        children = psutil.Process(server.process.pid).children(recursive=True)
        listeners = [link.laddr for child in children for link in child.net_connections() if link.status == "LISTEN"]
        assert [address.ip for address in listeners] == ["127.0.0.1"] * 2
        mongo_port, redis_port = (
            int((data / "run" / f"{name}.port").read_text()) for name in ("mongod", "redis-server")
        )
        with MongoClient("127.0.0.1", mongo_port, directConnection=True) as stranger, pytest.raises(OperationFailure):
            stranger.hubbub.users.find_one()
        with socket.create_connection(("127.0.0.1", redis_port)) as stranger:
            stranger.sendall(b"PING\r\n")
            assert stranger.recv(100).startswith(b"-NOAUTH")

        worker.start()
        assert server.stop() == 0 and all(map(is_running, children))
        worker.kill()
        await until(lambda: not any(map(is_running, children)), 40)

        # It comes back with its data although its old port is taken, and again after its supervisor is killed.
        async with await asyncio.start_server(lambda reader, writer: writer.close(), "127.0.0.1", mongo_port):
            await asyncio.to_thread(server.start)
        assert await ann.texts(chat) == ["kept"]
        psutil.Process(server.process.pid).children()[0].kill()
        server.kill()
        server.start()
        assert await ann.texts(chat) == ["kept"]
        children = psutil.Process(server.process.pid).children(recursive=True)
        assert server.stop() == 0 and not any(map(is_running, children))
        assert server.errors == []
    finally:
        for process in (server, worker):
            if process.process:
                process.stop()
