import json
import socket
from datetime import UTC, datetime, timedelta

import pytest
from pymongo import MongoClient

from harness.push import keys
from harness.servers import free_port, run_hubbub
from server.commands.doctor.stores import judge_mongo
from storage.admin.vitals import MongoVitals
from storage.migrations import LATEST


def doctor(**variables):
    """The exit status, and each subject's lines."""
    result, lines = run_hubbub("doctor", **variables), {}
    assert result.stderr == ""
    for line in result.stdout.splitlines():
        lines[line[6:16].strip()] = lines.get(line[6:16].strip(), "") + line + "\n"
    return result.returncode, lines


def failures(lines):
    return {subject for subject, text in lines.items() if "FAIL" in text}


def test_a_sound_deployment_passes_and_nobody_is_pushed_to(variables, pushes, coturn, tmp_path):
    port, turn = coturn()
    turn["HUBBUB_ICE_URLS"] += f" turn:127.0.0.1:{port}?transport=tcp stun:127.0.0.1:{port}"
    assert run_hubbub("migrate", **variables).returncode == 0
    pushed = len(pushes.everything())
    status, lines = doctor(**variables, **pushes.variables, **turn, HUBBUB_DATA_DIR=tmp_path / "data")
    assert (status, failures(lines)) == (0, set())
    for subject in ("MongoDB", "Format", "Clock", "Jobs", "Redis", "Files", "FCM", "APNs", "Web Push", "STUN"):
        assert lines[subject].startswith("ok"), lines[subject]
    assert lines["TURN"].count("gave a relay at 127.0.0.1") == 2 and "external-ip" in lines["TURN"]
    assert "Rate limits are off" in lines["Settings"] and {"Disk", "Open files"} <= lines.keys()
    assert len(pushes.everything()) == pushed and not any(path.is_file() for path in tmp_path.glob("data/**/*"))


def test_each_thing_that_is_wrong_gets_its_own_line(variables, pushes, coturn, tmp_path):
    with MongoClient(variables["HUBBUB_MONGO_URL"], w="majority") as client:
        db = client.get_default_database()
        db.meta.insert_one({"_id": "deployment", "version": LATEST + 1})
        db.jobs.insert_many([{"state": "failed"}, {"state": "waiting", "run_at": datetime.now(UTC) - timedelta(1)}])
    with open(pushes.variables["HUBBUB_FCM_CREDENTIALS"]) as file:  # noqa: PTH123
        account = json.load(file) | {"client_email": "revoked@example.com"}
    (tmp_path / "a-file").touch()
    wrong = {
        "HUBBUB_SECRET": None,
        "HUBBUB_REDIS_URL": variables["HUBBUB_REDIS_URL"].replace("//:", "//:wrong"),
        "HUBBUB_DATA_DIR": tmp_path / "a-file",
        "HUBBUB_FCM_CREDENTIALS": json.dumps(account),
        "HUBBUB_APNS_URL": pushes.variables["HUBBUB_FCM_URL"],
        "HUBBUB_VAPID_KEY": keys.b64(b"short"),
        "HUBBUB_TURN_SECRET": "another",
    }
    status, lines = doctor(**variables | pushes.variables | coturn()[1] | wrong)
    pushes.faults.clear()  # the service noticed the wrong key too
    assert status == 1
    assert failures(lines) == {"Settings", "Format", "Jobs", "Redis", "Files", "FCM", "APNs", "Web Push", "TURN"}
    assert "static-auth-secret" in lines["TURN"] and "Google refused" in lines["FCM"] and "overdue" in lines["Jobs"]
    assert variables["HUBBUB_REDIS_URL"].split(":")[2].partition("@")[0] not in "".join(lines.values())


def test_services_that_do_not_answer_are_all_reported(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        status, lines = doctor(
            HUBBUB_MONGO_URL=f"mongodb://127.0.0.1:{free_port()}",
            HUBBUB_REDIS_URL=f"redis://127.0.0.1:{free_port()}",
            HUBBUB_ICE_URLS=f"stun:127.0.0.1:{silent.getsockname()[1]}",
            HUBBUB_DATA_DIR=tmp_path,
        )
    assert (status, failures(lines)) == (1, {"Settings", "MongoDB", "Redis", "STUN"})


def test_a_folder_that_does_not_exist_is_not_made(tmp_path):
    status, lines = doctor(HUBBUB_DATA_DIR=tmp_path / "new")
    assert status == 0 and "holds none yet" in lines["Databases"] and list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("fields", "level", "advice"),
    [
        ({"version": (7, 0, 1)}, "warn", "Upgrade it to 8.0"),
        ({"version": (4, 4, 0)}, "FAIL", "Upgrade it to 8.0"),
        ({"members": 2}, "warn", "Add a third"),
        ({"seconds_ahead": 3}, "warn", "3 s behind"),
        ({"seconds_ahead": -90}, "FAIL", "90 s ahead"),
        ({"format": 6}, "FAIL", "first release"),
        ({"format": None}, "FAIL", "hubbub migrate"),
        ({"free_bytes": 10**9}, "warn", "Make room"),
        ({"free_bytes": 10**6}, "FAIL", "make room"),
    ],
)
def test_what_a_local_mongodb_cannot_show(fields, level, advice):
    vitals = MongoVitals((8, 0, 0), 3, False, 0, LATEST, 0, 0, 10**11, 10**11)._replace(**fields)
    (finding,) = (finding for finding in judge_mongo(vitals, migrates=False) if finding.level != "ok")
    assert finding.level == level and advice in finding.text
