"""Fictional people who use the real API, on a node that only they can reach."""

import asyncio
import contextlib
import re
import secrets
from collections.abc import AsyncIterator, Mapping
from typing import Any

import aiohttp
from aiohttp import web

from domain.core.operations import Operation
from domain.core.settings import Settings
from server.http.api import API_ROOT
from server.http.application import public_app
from server.node import running_node
from storage.errors import StartupError

Reply = dict[str, Any]

_POLL_SECONDS = 0.05
_PROCESSING_SECONDS = 120


class Actor:
    def __init__(self, http: aiohttp.ClientSession, operations: Mapping[str, Operation]) -> None:
        self.id = ""
        self._http = http
        self._operations = operations
        self._headers: dict[str, str] = {}

    async def enter(self, operation: str, **fields: Any) -> None:
        reply = await self.call(operation, **fields, device_name="The demo")
        self.id, self._headers = reply["user"]["user_id"], {"Authorization": f"Bearer {reply['token']}"}

    async def call(self, name: str, form: aiohttp.FormData | None = None, /, **fields: Any) -> Reply:
        operation = self._operations[name]
        path = API_ROOT + re.sub(r"{(\w+)}", lambda field: fields.pop(field[1]), operation.path)
        async with self._http.request(
            operation.method, path, headers=self._headers, json=fields or None, data=form
        ) as response:
            reply: Reply = await response.json()
        if "error" in reply:
            raise StartupError(f"Could not fill the demo: {name} said: {reply['error']['message']}")
        return reply

    async def upload(self, content: bytes, name: str = "picture.jpg") -> str:
        form = aiohttp.FormData()
        form.add_field("file", content, filename=name)
        upload = await self.call("media.upload", form)
        async with asyncio.timeout(_PROCESSING_SECONDS):
            while upload["status"] not in ("completed", "failed"):
                await asyncio.sleep(_POLL_SECONDS)
                upload = await self.call("media.status", media_id=upload["media_id"])
        if upload["failure"]:
            raise StartupError(f"Could not fill the demo: {upload['failure']}")
        return str(upload["media_id"])

    async def open_chat(self, *others: "Actor", title: str | None = None) -> str:
        kind, member_ids = "group" if title else "private", [other.id for other in others]
        return str((await self.call("chat.create", chat_type=kind, title=title, member_ids=member_ids))["chat_id"])

    async def say(self, chat_id: str, text: str | None, **fields: Any) -> Reply:
        message = await self.call("message.send", chat_id=chat_id, client_id=secrets.token_hex(8), text=text, **fields)
        await self.call("chat.read", chat_id=chat_id, seq=message["seq"])
        return message

    async def react(self, message: Reply, emoji: str) -> None:
        await self.call("message.react", chat_id=message["chat_id"], message_id=message["message_id"], emoji=emoji)


class Stage:
    def __init__(self, http: aiohttp.ClientSession, operations: Mapping[str, Operation], password: str) -> None:
        self.actors: dict[str, Actor] = {}
        self._http = http
        self._operations = operations
        self._password = password

    async def register(self, username: str, display_name: str) -> Actor:
        actor = self.actors[username] = Actor(self._http, self._operations)
        await actor.enter("auth.register", username=username, display_name=display_name, password=self._password)
        return actor

    async def find(self, username: str) -> Actor | None:
        """None if a visitor has since changed the account's name or password."""
        if username not in self.actors:
            actor = Actor(self._http, self._operations)
            with contextlib.suppress(StartupError):
                await actor.enter("auth.login", login=username, password=self._password)
                self.actors[username] = actor
        return self.actors.get(username)


@contextlib.asynccontextmanager
async def open_stage(settings: Settings, password: str) -> AsyncIterator[Stage]:
    async with running_node(settings) as node, contextlib.AsyncExitStack() as stack:
        runner = web.AppRunner(public_app(node), access_log=None)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        http = await stack.enter_async_context(aiohttp.ClientSession(f"http://127.0.0.1:{runner.addresses[0][1]}"))
        stage = Stage(http, node.operations.by_name, password)
        yield stage
        for actor in stage.actors.values():
            await actor.call("auth.logout")
