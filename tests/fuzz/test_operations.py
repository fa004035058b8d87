"""Every operation, over HTTP and a socket, with inputs generated from the OpenAPI document."""

import json
import random
import re
import time
from collections import Counter

import pytest

from harness.servers import ADMIN_KEY, SECRET
from tests.fuzz.inputs import Input, Mixer, generated
from tests.fuzz.rounds import ONLY, SEED
from tests.fuzz.scenes import new_scene, third_party
from tests.fuzz.sending import over_http, over_socket
from tests.support.contract import is_for_staff

INPUTS_PER_SCENE = 150  # by then many of its things have been deleted
PATIENCE_SECONDS = 10
NEVER_SHOWN = [SECRET, ADMIN_KEY, "$argon2", "mongodb://", "redis://", "Traceback", "site-packages"]


class Round:
    def __init__(self, api, strangers_cast, strangers_secrets):
        self.findings, self.counts, self.succeeded = [], Counter(), set()
        self.scene = None
        self._api, self._contract = api, api.world.contract
        self._strangers_cast, self._strangers_secrets = strangers_cast, strangers_secrets
        self._random, self._cursors = random.Random(SEED), []

    async def play(self, inputs):
        self._random.shuffle(inputs)
        for start in range(0, len(inputs), INPUTS_PER_SCENE):
            await self._change_scene()
            for given in inputs[start : start + INPUTS_PER_SCENE]:
                await self._try(given)
            await self._read_back()
        await self._end_scene()

    async def _change_scene(self):
        await self._end_scene()
        await self._api.admin.call("moderation.word.put", words=[])
        self.scene = await new_scene(self._api.via(checked=False))
        self.scene.socket.api.checked = True

    async def _end_scene(self):
        if self.scene:
            self._look_for(NEVER_SHOWN + self._strangers_secrets, self.scene.socket.events, "an event")
        while self._api.world.sockets:
            await self._api.world.sockets.pop().close()  # raises if an event broke its schema

    async def _try(self, given):
        spec = self._contract.routes[given.operation][2] if given.operation in self._contract.routes else None
        is_staffs = bool(spec) and is_for_staff(spec)
        ways = ["http"] * bool(spec) + ["socket"] * (not spec or spec["x-socket"]) + ["admin"] * is_staffs
        ways += ["visitor"] * (bool(spec) and {} in spec["security"])
        # An admin could make the stranger's things public, and that would be no leak.
        casts = self.scene.casts + [self._strangers_cast] * (0 if is_staffs else 2)
        given = Mixer(self._random, casts, self._cursors).mixed(given)
        for way in self._random.sample(ways, len(ways)):
            reply = await self._send(way, given)
            if (self.scene.socket.closed or "error" not in reply) and await self._is_signed_out(given):
                return await self._change_scene()
        return None

    async def _is_signed_out(self, given):
        if given.operation.startswith(("auth.", "admin.user", "moderation.", "user.delete")):
            status, _ = await self.scene.actor.raw("GET", "/api/v1/auth/logins")
            if status != 200:
                return True
        if self.scene.socket.closed:
            self.findings.append(f"the socket was closed, by {given!r:.600}")
        return self.scene.socket.closed

    async def _read_back(self):
        """What was stored from a strange input may fail only when it is next shown."""
        for name, (method, _, spec) in self._contract.routes.items():
            if method == "GET":
                fields = [each["name"] for each in spec["parameters"] if each["in"] == "path"]
                way = "admin" if is_for_staff(spec) else "http"
                for cast in [self._random.choice(self.scene.casts)] + [self._strangers_cast] * bool(fields):
                    path = {field: cast.get(field, "open") for field in fields}
                    await self._send(way, Input(name, path, {"limit": self._random.choice([1, 50])}, {}, None, None))

    async def _send(self, way, given):
        started, clients = time.monotonic(), {"http": self.scene.actor, "admin": self._api.admin, "visitor": self._api}
        self.counts[way] += 1
        try:
            reply = await (over_socket(self.scene.socket, given) if way == "socket" else over_http(clients[way], given))
            assert reply.get("error", {}).get("code") != "unavailable", reply
            assert time.monotonic() - started < PATIENCE_SECONDS, "too slow"
        except Exception as error:
            self.findings.append(f"{way} {given!r:.600}: {error!r:.300}")
            return {"error": {}}
        self._look_for(NEVER_SHOWN + self._strangers_secrets * (way != "admin"), reply, f"{way} {given!r:.600}")
        self.counts[reply.get("error", {}).get("code", "success")] += 1
        if "error" not in reply:
            self.succeeded.add(given.operation)
        if cursor := reply.get("next_cursor"):
            self._cursors[:] = [*self._cursors[-30:], cursor]
        return reply

    def _look_for(self, secrets, shown, where):
        text = json.dumps(shown)
        self.findings += [f"{secret} leaked in {where}" for secret in secrets if secret in text]


@pytest.mark.system
async def test_no_generated_input_fails_hangs_or_leaks(api, server, contract):
    fuzzing = Round(api, *await third_party(api))
    operations = {
        name for name in (*contract.routes, *contract.document["x-socket-operations"]) if re.match(ONLY, name)
    }
    await fuzzing.play(generated(contract.document, operations))
    print(dict(fuzzing.counts), "never succeeded:", sorted(operations - fuzzing.succeeded))
    assert not fuzzing.findings, "\n".join(fuzzing.findings)
    assert list(server.db.jobs.find({"error": {"$nin": ["", None]}})) == []
    assert len(fuzzing.succeeded) > 0.5 * len(operations), "too few inputs get past the first check"
