"""Deadlines and order come from MongoDB's clock, whatever a node's own says."""

import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from harness.waiting import until
from tests.support.devices import android

MINUTE = timedelta(minutes=1)


@pytest.fixture
def shifted():
    """The variables that set a process's wall clock off by some seconds."""
    if not (library := next(Path("/usr/lib").glob("**/faketime/libfaketimeMT.so.1"), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs libfaketime")

    def shifted(seconds):
        given = {"LD_PRELOAD": str(library), "FAKETIME": f"{seconds:+}", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        told = subprocess.check_output([sys.executable, "-c", "import time; print(time.time())"], env=given)
        assert abs(float(told) - time.time() - seconds) < 60
        return given

    return shifted


def is_about(text, expected):
    return abs(datetime.fromisoformat(text) - expected) < MINUTE


@pytest.mark.parametrize("seconds", [-3600, 3600], ids=["slow", "fast"])
async def test_a_node_whose_clock_is_an_hour_off_keeps_time(world, launch, pushes, shifted, seconds):
    node = launch(**pushes.variables, **shifted(seconds))
    ann, bob = await world.api(node).new_users(2)
    token, chat = await android(bob), await ann.private(bob)
    await ann.call("chat.update", chat_id=chat, disappear_seconds=1800)
    lasting = await ann.send(chat, "lasting")
    await pushes.expect(token, seq=str(lasting["seq"]))
    assert is_about(lasting["created_at"], datetime.now(UTC))
    assert is_about(lasting["expires_at"], datetime.now(UTC) + 30 * MINUTE)
    assert abs(int((await ann.post())[:8], 16) - time.time()) < 60  # lists are ordered by ids

    await ann.call("chat.update", chat_id=chat, disappear_seconds=1)
    await ann.send(chat, "fleeting")
    await until(lambda: node.db.messages.find_one({"kind": "delete"}), 15)
    assert await bob.texts(chat) == ["lasting", None]
