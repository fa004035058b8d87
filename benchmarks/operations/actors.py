"""Calls an operation by its name. The operation table says how, and which fields it needs."""

import io
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import quote

import aiohttp
import msgspec

from benchmarks.client import Client
from domain.core.operations import Operation, Operations
from domain.core.services import Declarations
from server.wiring import services
from storage.mongo import new_id

OPERATIONS = Operations(Declarations(services(), object.__new__)).by_name  # the handlers are never called


class Sample(NamedTuple):
    seconds: float
    examined: int


@dataclass
class Stage:
    """One node, and the times taken on it."""

    http: aiohttp.ClientSession
    port: int
    examined: Callable[[], int]  # MongoDB's running count
    prefers_socket: bool = False
    samples: dict[tuple[str, str], list[Sample]] = field(default_factory=lambda: defaultdict(list))  # by name and way
    sockets: dict[str, Client] = field(default_factory=dict)  # by token

    async def socket(self, token: str) -> Client:
        if token not in self.sockets:
            self.sockets[token] = await Client(token, lambda packet: None).connect(self.port)
        return self.sockets[token]

    def close_sockets(self) -> None:
        while self.sockets:
            self.sockets.popitem()[1].close()

    async def request(self, operation: Operation, token: str, fields: dict[str, Any]) -> Any:
        """`file` and `lines` stand for the body of an operation that takes one."""
        in_path = {name: quote(value) for name, value in fields.items() if f"{{{name}}}" in operation.path}
        rest = {name: value for name, value in fields.items() if name not in in_path}
        options: dict[str, Any] = {"json": rest}
        if "file" in rest:
            options = {"data": {"file": io.BytesIO(rest["file"])}}
        elif "lines" in rest:
            options = {"data": msgspec.json.Encoder().encode_lines(rest["lines"])}
        elif operation.method in ("GET", "DELETE"):
            options = {
                "params": {name: str(each).lower() if type(each) is bool else each for name, each in rest.items()}
            }
        url = f"http://127.0.0.1:{self.port}/api/v1{operation.path.format_map(in_path)}"
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with self.http.request(operation.method, url, headers=headers, **options) as response:
            reply = msgspec.json.decode(await response.read())
        if not response.ok:
            raise RuntimeError(reply["error"])
        return reply


@dataclass(frozen=True)
class Actor:
    stage: Stage
    token: str
    id: str
    values: dict[str, Any]  # for required fields, by their names
    is_timed: bool = True

    @property
    def aside(self) -> "Actor":
        """For what only prepares or tidies up."""
        return replace(self, is_timed=False)

    def on(self, reply: dict[str, Any] | None = None, **values: Any) -> "Actor":
        """With other values, such as the ids in a reply."""
        return replace(self, values=self.values | (reply or {}) | values)

    def signed_in(self, reply: dict[str, Any]) -> "Actor":
        return replace(self, token=reply["token"], id=reply["user"]["user_id"])

    async def do(self, names: str, label: str = "", **fields: Any) -> Any:
        """Each of the operations in turn. Gives the last reply. With a `label`, they are timed apart from others."""
        for name in names.split():
            try:
                reply = await self._call(OPERATIONS[name], f"{name} {label}".strip(), fields)
            except (RuntimeError, KeyError) as error:
                raise RuntimeError(f"{name} {label} failed: {error!r}") from None
        return reply

    async def _call(self, operation: Operation, name: str, given: dict[str, Any]) -> Any:
        stage = self.stage
        declared = msgspec.structs.fields(operation.request_type)
        fields = {each.name: self.values[each.name] for each in declared if each.required and each.name not in given}
        fields |= {each.name: new_id() for each in declared if each.name == "client_id"} | given
        may_choose = stage.prefers_socket and operation.on_socket and self.is_timed and "file" not in fields
        socket = await stage.socket(self.token) if may_choose or not operation.route else None
        examined = stage.examined() if self.is_timed else 0
        started = time.perf_counter()
        reply = await (
            socket.call(operation.name, **fields) if socket else stage.request(operation, self.token, fields)
        )
        if self.is_timed:
            sample = Sample(time.perf_counter() - started, stage.examined() - examined)
            stage.samples[name, "socket" if socket else "http"].append(sample)
        return reply
