"""Clients that know only the wire: HTTP routes from the OpenAPI document, and Socket.IO packets."""

import asyncio
import contextlib
import io
import itertools
import json
import re
import secrets
from urllib.parse import quote

import aiohttp

from harness.servers import ADMIN_KEY
from harness.waiting import until

STATUS = {
    "invalid": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "rate_limited": 429,
    "unavailable": 503,
}


class RefusedError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.error = {name: value for name, value in error.items() if name != "request_id"}  # so that two compare
        self.request_id = error["request_id"]
        self.code = error["code"]


async def refusal(call):
    """The error that a call is answered with."""
    try:
        reply = await call
    except RefusedError as refused:
        return refused.error
    raise AssertionError(f"not refused: {reply}")


async def code_of(call):
    return (await refusal(call))["code"]


def unique(prefix="u"):
    return prefix + secrets.token_hex(6)


class Operations:
    """Shorthands that work on either transport."""

    async def send(self, chat, text="hello", **fields):
        return await self.call("message.send", chat_id=chat, **{"client_id": unique("c"), "text": text, **fields})

    async def on(self, message, operation, **fields):
        return await self.call(operation, chat_id=message["chat_id"], message_id=message["message_id"], **fields)

    async def chat(self, chat):
        return await self.call("chat.get", chat_id=chat)

    async def pages(self, operation, key, **fields):
        items, page = [], {"has_more": True, "next_cursor": None}
        while page["has_more"]:
            page = await self.call(operation, **fields, cursor=page["next_cursor"])
            items += page[key]
        return items

    async def post(self, caption="A post", **fields):
        return (await self.call("post.create", caption=caption, **fields))["post_id"]

    async def to(self, other, operation, **fields):
        return await self.call(operation, user_id=other.id, **fields)

    async def feed(self, operation="feed.get", **fields):
        return [post["post_id"] for post in await self.pages(operation, "posts", **fields)]

    async def people(self, operation, **fields):
        return [user["user_id"] for user in await self.pages(operation, "users", **fields)]

    async def notifications(self, **fields):
        return await self.pages("notification.list", "notifications", **fields)

    async def history(self, chat):
        return await self.pages("message.list", "messages", chat_id=chat, after_seq=0, limit=200)

    async def texts(self, chat):
        return [message["text"] for message in await self.history(chat) if message["message_type"] == "text"]


class Api(Operations):
    """One server, as one token sees it. `checked=False` skips the slow schema check, for load."""

    def __init__(self, world, server, token=None, user=None, *, checked=True):
        self.world, self.server, self.token, self.user, self.checked = world, server, token, user, checked
        self.id = user["user_id"] if user else None
        self.headers = self.status = self.acting_as = None

    def via(self, server=None, *, checked=None):
        checked = self.checked if checked is None else checked
        return Api(self.world, server or self.server, self.token, self.user, checked=checked)

    def signed_in(self, reply):
        return Api(self.world, self.server, reply["token"], reply["user"], checked=self.checked)

    @property
    def _credentials(self):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return headers | ({"Hubbub-As": self.acting_as} if self.acting_as else {})

    def acting(self, user_id):
        """This token with `Hubbub-As`."""
        acting = Api(self.world, self.server, self.token, {"user_id": user_id}, checked=self.checked)
        acting.acting_as = user_id
        return acting

    async def raw(self, method, path, headers=None, **options):
        headers = self._credentials | (headers or {})
        async with self.world.http.request(method, self.server.url + path, headers=headers, **options) as response:
            self.headers = response.headers
            is_json = response.content_type == "application/json"
            return response.status, await (response.json() if is_json else response.text())

    async def call(self, operation, headers=None, **fields):
        contract = self.world.contract
        method, path, _ = contract.routes[operation]
        path = re.sub(r"{(\w+)}", lambda name: quote(fields.pop(name[1]), safe=""), path)
        if method in ("GET", "DELETE"):
            given = {name: value for name, value in fields.items() if value is not None}
            query = {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
            status, reply = await self.raw(method, path, headers, params=query)
        else:
            status, reply = await self.raw(method, path, headers, data=json.dumps(fields, ensure_ascii=False).encode())
        self._check(operation, status, reply)
        assert status == contract.success_status(operation)
        return reply

    async def send_file(self, content, operation="media.upload", *, name="upload", label=None, headers=None, **fields):
        form = aiohttp.FormData(quote_fields=False)
        form.add_field("file", io.BytesIO(content), filename=name, content_type=label or "application/octet-stream")
        for field, value in fields.items():
            form.add_field(field, value if isinstance(value, str) else json.dumps(value))
        self.status, reply = await self.raw("POST", self.world.contract.routes[operation][1], headers, data=form)
        self._check(operation, self.status, reply)
        return reply

    async def processed(self, media_id, seconds=60):
        async def ended():
            upload = await self.call("media.status", media_id=media_id)
            return upload if upload["status"] in ("completed", "failed") else None

        return await until(ended, seconds)

    async def upload(self, content, **options):
        """Gives the completed Upload."""
        upload = await self.processed((await self.send_file(content, **options))["media_id"])
        assert upload["status"] == "completed", upload
        return upload

    async def fetch(self, url, headers=None, method="GET"):
        """The status and the bytes."""
        headers = self._credentials | (headers or {})
        async with self.world.http.request(method, self.server.url + url, headers=headers) as response:
            self.headers = response.headers
            return response.status, await response.read()

    async def gets(self, url):
        status, _ = await self.fetch(url)
        assert status in (200, 404)
        return status == 200

    def _check(self, operation, status, reply):
        if self.checked or "error" in reply:
            self.world.contract.check_reply(operation, reply)
        if "error" in reply:
            assert status == STATUS[reply["error"]["code"]]
            raise RefusedError(reply["error"])

    @property
    def admin(self):
        return Api(self.world, self.server, ADMIN_KEY)

    async def new_user(self, **fields):
        return self.signed_in(await self.admin.call("admin.user.create", **{"username": unique(), **fields}))

    async def notify(self, notification_type="custom", **fields):
        """As the app's back end. Gives the notification's id."""
        fields = ({"text": "News"} if notification_type == "custom" else {}) | fields
        sent = await self.admin.call(
            "admin.notification.send", user_id=self.id, notification_type=notification_type, **fields
        )
        return sent["notification_id"]

    async def new_users(self, count):
        users = []
        while len(users) < count:
            users += await asyncio.gather(*(self.new_user() for _ in range(min(20, count - len(users)))))
        return users

    async def private(self, other):
        return (await self.call("chat.create", chat_type="private", member_ids=[other.id]))["chat_id"]

    async def group(self, *others, title="A group"):
        members = [other.id for other in others]
        return (await self.call("chat.create", chat_type="group", title=title, member_ids=members))["chat_id"]

    async def open_socket(self):
        socket = Socket(
            self, await self.world.http.ws_connect(f"{self.server.url}/socket.io/?EIO=4&transport=websocket")
        )
        self.world.sockets.append(socket)
        return socket

    async def connect(self, on_event=None):
        socket = await self.open_socket()
        socket.on_event = on_event
        await socket.sign_in({"token": self.token})
        return socket


class Socket(Operations):
    def __init__(self, api, websocket):
        self.api, self.websocket = api, websocket
        self.events = []
        self.on_event = None
        self.told_to_leave = False
        self._ack_ids = itertools.count(1)
        self._replies = {}
        self._reader = asyncio.create_task(self._read())

    @property
    def closed(self):
        return self._reader.done()

    async def sign_in(self, auth, namespace=""):
        await self._exchange("connect", f"40{namespace}{json.dumps(auth)}")

    async def call(self, operation, **fields):
        return await self.emit(operation, json.dumps([operation, fields], ensure_ascii=False))

    async def emit(self, operation, payload):
        ack_id = str(next(self._ack_ids))
        reply = await self._exchange(ack_id, f"42{ack_id}{payload}")
        if self.api.checked or "error" in reply:
            self.api.world.contract.check_reply(operation, reply)
        if "error" in reply:
            raise RefusedError(reply["error"])
        return reply

    def received(self, name, **fields):
        return [payload for event, payload in self.events if event == name and fields.items() <= payload.items()]

    async def expect(self, name, seconds=10, **fields):
        return (await until(lambda: self.received(name, **fields), seconds, f"{name} {fields}"))[0]

    async def entry(self, chat, seq, seconds=10):
        return await self.expect("chat.entry", seconds, chat_id=chat, seq=seq)

    def seqs(self, chat):
        return [entry["seq"] for entry in self.received("chat.entry", chat_id=chat)]

    async def marker(self, sender):
        """Proves silence: what was going to arrive has arrived once a later message has."""
        message = await sender.send(await sender.private(self.api), "marker")
        await self.entry(message["chat_id"], message["seq"])

    async def close(self):
        self._reader.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._reader
        await self.websocket.close()

    async def _exchange(self, key, packet):
        if self.closed:
            raise ConnectionResetError("the socket is closed")
        reply = self._replies[key] = asyncio.get_running_loop().create_future()
        try:
            await self.websocket.send_str(packet)
            outcome = await asyncio.wait_for(reply, 30)
        finally:
            del self._replies[key]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _settle(self, key, outcome):
        if key in self._replies and not self._replies[key].done():
            self._replies[key].set_result(outcome)

    async def _read(self):
        try:
            async for frame in self.websocket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    await self._handle(frame.data)
        except ConnectionError:
            pass
        finally:
            for key in self._replies:
                self._settle(key, ConnectionResetError("the socket closed before the reply"))

    async def _handle(self, packet):
        if packet == "2":
            await self.websocket.send_str("3")
        elif packet.startswith("40"):
            self._settle("connect", None)
        elif packet.startswith("41"):
            self.told_to_leave = True
        elif packet.startswith("42"):
            name, payload = json.loads(packet[2:])
            if self.api.checked:
                self.api.world.contract.check_event(name, payload)
            self.events.append((name, payload))
            if self.on_event:
                self.on_event(name, payload)
        elif ack := re.fullmatch(r"43(\d+)(.*)", packet, re.DOTALL):
            self._settle(ack[1], json.loads(ack[2])[0])
        elif packet.startswith("44"):
            self._settle("connect", RefusedError(json.loads(packet[packet.index("{") :])["data"]["error"]))
