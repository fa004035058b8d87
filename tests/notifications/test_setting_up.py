"""Credentials at start-up, and `hubbub push test`."""

import json
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from harness.push import keys
from harness.push.apns import apns_error
from harness.servers import free_port, run_hubbub
from tests.support.devices import android, browser, iphone


async def test_with_no_credentials_the_server_runs_and_says_once_that_push_is_off(world, launch):
    node = launch()
    bob = await world.api(node).new_user()
    socket = await bob.connect()
    assert (await bob.call("device.put", device_id="d", platform="android", fcm_token="t"))["push_provider"] is None
    await socket.expect("notification", notification_id=await bob.notify())
    assert await bob.call("device.push_settings") == {"providers": [], "web_push_public_key": None}
    assert [" off;" in line for line in node.output.splitlines() if "push" in line.lower()] == [True]
    assert "Push is off" in run_hubbub("push", "test", bob.id, **node.variables).stderr


def account(pushes, **changes):
    return json.dumps(json.loads(Path(pushes.variables["HUBBUB_FCM_CREDENTIALS"]).read_text()) | changes)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("FCM_CREDENTIALS", lambda pushes: "missing.json", "No such file"),
        ("FCM_CREDENTIALS", lambda pushes: '{"project_info": {}}', "not a service account"),
        ("FCM_CREDENTIALS", lambda pushes: account(pushes, private_key="junk"), "private key"),
        ("FCM_CREDENTIALS", lambda pushes: account(pushes, private_key=keys.pem(keys.new_p256())), "not an RSA key"),
        (
            "FCM_CREDENTIALS",
            lambda p: account(p, private_key=keys.pem(rsa.generate_private_key(65537, 2048))),
            "invalid_grant",
        ),
        ("APNS_KEY", lambda pushes: keys.pem(pushes.fcm.key), "P-256"),
        ("APNS_KEY_ID", lambda pushes: None, "also needs"),
        ("APNS_TEAM_ID", lambda pushes: "My Team", "10 letters and digits"),
        ("VAPID_KEY", lambda pushes: "A" * 43, "not a private key"),
        ("VAPID_SUBJECT", lambda pushes: "nobody", "email address"),
    ],
)
def test_broken_credentials_stop_the_start_with_one_line(variables, pushes, tmp_path, name, value, cause):
    settings = variables | pushes.variables | {f"HUBBUB_{name}": value(pushes)}
    result = run_hubbub("serve", "--port", 0, cwd=tmp_path, **settings)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and cause in line and f"HUBBUB_{name}" in line and "PRIVATE" not in line


async def test_keys_work_as_people_save_and_paste_them(world, launch, pushes, tmp_path):
    vapid = keys.new_p256()
    (tmp_path / "account.json").write_text(account(pushes).replace(", ", ",\r\n"), encoding="utf-8-sig")
    pasted = {
        "HUBBUB_FCM_CREDENTIALS": "account.json",
        "HUBBUB_APNS_KEY": '"' + keys.pem(pushes.apns_key).replace("\n", "\\n") + '"',
        "HUBBUB_VAPID_KEY": keys.b64(vapid.private_numbers().private_value.to_bytes(32)),
        "HUBBUB_VAPID_SUBJECT": "mailto: <push@example.com>",
    }
    bob = await world.api(launch(**pushes.variables | pasted)).new_user()
    assert (await bob.call("device.push_settings"))["web_push_public_key"] == keys.b64(keys.point(vapid))
    tokens = [await android(bob), await iphone(bob), await browser(bob, pushes)]
    await bob.notify()
    assert [(await pushes.expect(token)).service for token in tokens] == ["fcm", "apns", "web_push"]


def test_an_outage_at_google_does_not_stop_the_start(launch, pushes):
    node = launch(HUBBUB_FCM_CREDENTIALS=account(pushes, token_uri=f"http://127.0.0.1:{free_port()}/token"))
    assert "could not be checked" in node.output


async def test_the_push_test_command_prints_each_providers_answer(server, bob, pushes):
    name = f" @{bob.user['username'].upper()}"
    assert "no device" in run_hubbub("push", "test", name, **server.variables).stderr
    assert "No user" in run_hubbub("push", "test", "nobody-at-all", **server.variables).stderr
    tokens = [await android(bob, "tablet"), await iphone(bob, "phone"), await browser(bob, pushes, "laptop")]
    result = run_hubbub("push", "test", name, **server.variables)
    assert result.returncode == 0 and sorted(result.stdout.splitlines()) == [
        "'laptop' (web): web_push answered 201: accepted",
        "'phone' (ios): apns answered 200: accepted",
        "'tablet' (android): fcm answered 200: accepted",
    ]
    assert all(len(pushes.sent_to(token)) == 1 for token in tokens)
    assert "badge" not in pushes.sent_to(tokens[1])[0].payload["aps"]
    pushes.script(tokens[1], apns_error(400, "BadDeviceToken"))
    result = run_hubbub("push", "test", bob.id, **server.variables)
    assert result.returncode == 1 and "apns answered 400 BadDeviceToken" in result.stdout
