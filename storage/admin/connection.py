"""A connection for commands that take as long as the database is large."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from pymongo.errors import OperationFailure, PyMongoError

from storage.errors import StartupError
from storage.mongo import CLIENT_OPTIONS, Client, Mongo

_ELECTION_SECONDS = 15


class PatientMongo(Mongo):
    """Without the few seconds' limit that a node puts on each command."""

    def __init__(self, url: str) -> None:
        limits: dict[str, Any] = {"timeoutMS": None, "serverSelectionTimeoutMS": _ELECTION_SECONDS * 1000}
        self.client = Client(url, **CLIENT_OPTIONS, **limits, appname="hubbub maintenance")
        self.db = self.client.get_default_database("hubbub")


@contextlib.asynccontextmanager
async def connected(url: str, kind: type[Mongo] = PatientMongo) -> AsyncIterator[Mongo]:
    """A failure of MongoDB leaves it as one line."""
    mongo = await kind.connect(url)
    try:
        yield mongo
    except PyMongoError as error:
        details = error.details if isinstance(error, OperationFailure) and error.details else {}
        # What follows these words quotes a row, or the whole topology.
        reason = str(details.get("errmsg", error)).split(" dup key:")[0].split(" (configured")[0].split(", Timeout:")[0]
        raise StartupError(f"MongoDB failed: {reason[:300]}") from None
    finally:
        await mongo.close()
