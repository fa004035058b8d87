"""The connection to MongoDB, and the parts of queries that stores share."""

import asyncio
import random
import time
from collections.abc import Callable, Coroutine, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

import msgspec
import pymongo
from bson import ObjectId
from pymongo import AsyncMongoClient, ReturnDocument
from pymongo.asynchronous.client_session import AsyncClientSession
from pymongo.asynchronous.collection import AsyncCollection
from pymongo.errors import ConfigurationError, OperationFailure, PyMongoError
from pymongo.read_concern import ReadConcern

from storage import clock, driver_locks
from storage.errors import StartupError
from storage.primary_line import COMMAND_SECONDS, SharedLines
from storage.primary_line import Document as Document

T = TypeVar("T")
Collection = AsyncCollection[Document]
Transaction = AsyncClientSession

DUPLICATE_KEY = 11000
_WRITE_CONFLICT = 112
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.005, 0.04
_APP_NAME = "hubbub"
_SWEEP_SECONDS = 1  # of conflicts, after which a transaction looks for an abandoned one
Prefixes = Sequence[Sequence[str]]  # of search terms. A row must have all those of any one list
BY_ID = [("_id", 1)]
LONG_AGO = datetime.fromtimestamp(0, UTC)
CLIENT_OPTIONS: dict[str, Any] = {
    "w": "majority",
    "journal": True,
    "readConcernLevel": "majority",
    "readPreference": "primary",
    "tz_aware": True,
    "tzinfo": UTC,
}

time_limit = pymongo.timeout  # the way to cut commands short; never cancel them

driver_locks.make_safe_to_cancel()


class _ConflictError(Exception):
    """Hides a conflict from the driver, whose pauses grow to 0.5 s: too few tries to get past a steady writer."""


class Client(AsyncMongoClient[Document]):
    """Holds what a command needs to find from its collection."""

    is_cluster = False
    lines: SharedLines | None = None

    async def close(self) -> None:
        if self.lines:
            await self.lines.close()
        await super().close()


def client_of(collection: Collection) -> Client:
    return cast(Client, collection.database.client)


class Mongo:
    """One database, read from the primary at majority and written at `w=majority, j=true`."""

    is_sharded = False  # `hubbub migrate --shard` had finished when this process connected
    _swept_at = 0.0

    def __init__(self, url: str) -> None:
        client = Client(url, **CLIENT_OPTIONS, timeoutMS=COMMAND_SECONDS * 1000, appname=_APP_NAME)
        if client.options.pool_options.max_pool_size == 1:
            raise ValueError("maxPoolSize must be at least 2, since one connection is kept for storing messages")
        self.client = client
        self.db = client.get_default_database("hubbub")
        client.lines = SharedLines(self.db)

    @classmethod
    async def connect(cls, url: str) -> "Mongo":
        try:
            mongo = cls(url)
        except (ConfigurationError, ValueError) as error:
            raise StartupError(f"HUBBUB_MONGO_URL is not a usable MongoDB URL: {error}") from None
        try:
            await mongo._check_deployment()
        except BaseException:
            await mongo.close()
            raise
        return mongo

    async def _check_deployment(self) -> None:
        try:
            await self.hello()  # this one waits for the connection, so it gives the time only roughly
            hello = await self.hello()
            self.client.is_cluster = hello.get("msg") == "isdbgrid"
            if "setName" not in hello and not self.client.is_cluster:
                raise StartupError(
                    "MongoDB at HUBBUB_MONGO_URL is standalone or not initiated; Hubbub needs a replica set. "
                    "One member will do: start mongod with --replSet and run rs.initiate()."
                )
            is_marked = await self.db.meta.find_one({"_id": "deployment", "sharded": True}) is not None
            self.is_sharded = self.client.is_cluster and is_marked
        except OperationFailure as error:
            reason = (error.details or {}).get("errmsg", error)
            raise StartupError(f"MongoDB at HUBBUB_MONGO_URL refused Hubbub: {reason}") from None
        except PyMongoError as error:
            reason = str(error).split(" (configured timeouts")[0].split(", Timeout:")[0]
            raise StartupError(f"Cannot reach MongoDB at HUBBUB_MONGO_URL: {reason}") from None

    async def hello(self) -> Document:
        """It also sets this process's clock."""
        asked_at = clock.ticks()
        reply = await self.client.admin.command("hello")
        clock.correct(reply["localTime"], asked_at, clock.ticks())
        return reply

    async def is_writable(self) -> bool:
        try:
            with pymongo.timeout(1):
                if self.client.is_cluster:  # a router calls itself writable whatever its shards' state
                    await self.db.meta.find_one({"_id": "deployment"})
                return bool((await self.hello())["isWritablePrimary"])
        except PyMongoError:
            return False

    async def transact(
        self, writes: Callable[[Transaction], Coroutine[Any, Any, T]], patience: float = COMMAND_SECONDS
    ) -> T:
        """Run `writes` atomically. It may run several times, so it must do nothing but write.

        If it conflicts with other transactions, it is tried again for `patience` seconds.
        """
        started, pause = time.monotonic(), _FIRST_PAUSE_SECONDS

        async def attempt(transaction: Transaction) -> T:
            try:
                return await writes(transaction)
            except OperationFailure as error:
                if error.code == _WRITE_CONFLICT:
                    raise _ConflictError(error) from None
                raise

        async with self.client.start_session() as session:
            while True:
                try:
                    with pymongo.timeout(COMMAND_SECONDS):  # the driver's own limit is 120 s
                        return await session.with_transaction(attempt)
                except _ConflictError as conflict:
                    if time.monotonic() > started + patience:
                        raise conflict.args[0] from None
                    # A router's connections stay open, so on shards only MongoDB's own time limit ends one.
                    if time.monotonic() > max(started, self._swept_at) + _SWEEP_SECONDS and not self.client.is_cluster:
                        await self._end_abandoned_transactions()
                await asyncio.sleep(random.uniform(0, pause))
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def _end_abandoned_transactions(self) -> None:
        """Those whose connection has closed, as a killed process's have. They would hold their rows for a minute."""
        self._swept_at = time.monotonic()
        everything = {"$currentOp": {"idleSessions": True, "idleConnections": True}}
        own: list[Document] = [
            everything,
            {"$match": {"appName": _APP_NAME}},
            {"$project": {"type": 1, "client": 1, "lsid": 1}},
        ]
        admin = self.client.get_database("admin", read_concern=ReadConcern("local"))
        found = await (await admin.aggregate(own)).to_list()
        connected = {each.get("client") for each in found if each["type"] != "idleSession"}
        if sessions := [{"id": each["lsid"]["id"]} for each in found if each.get("client") not in connected]:
            await admin.command("killSessions", sessions)

    async def close(self) -> None:
        with pymongo.timeout(1):  # or it waits 30 s for a MongoDB that is down, to end sessions that expire anyway
            await self.client.close()


def new_id() -> str:
    """An ObjectId whose time is MongoDB's, since lists are ordered by it."""
    return f"{int(clock.seconds()):08x}{ObjectId().binary[4:].hex()}"


def to_document(record: msgspec.Struct) -> Document:
    document: Document = msgspec.to_builtins(record, builtin_types=(datetime,))
    return document


async def update_and_read(
    collection: Collection, query: Document, change: Document | list[Document], **options: Any
) -> Document | None:
    """The row as the change has left it."""
    return await collection.find_one_and_update(query, change, return_document=ReturnDocument.AFTER, **options)


def from_now(seconds: float) -> Document:
    """A time on the database's clock, for an update pipeline."""
    return {"$add": ["$$NOW", int(seconds * 1000)]}


def earlier_than(field: str, position: tuple[datetime, str], tie_breaker: str = "_id") -> Document:
    """For paging newest first."""
    return {field: {"$lte": position[0]}, "$nor": [{field: position[0], tie_breaker: {"$gte": position[1]}}]}


def has_prefixes(field: str, alternatives: Prefixes) -> Document:
    """Matches a list of terms in which each prefix starts one. Ranges, so that users' text is never a pattern."""
    branches: list[Document] = [
        {"$and": [{field: {"$elemMatch": {"$gte": prefix, "$lt": prefix + "\U0010ffff"}}} for prefix in prefixes]}
        for prefixes in alternatives
    ]
    return branches[0] if len(branches) == 1 else {"$or": branches}
