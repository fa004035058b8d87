"""What every command does first: finds the databases and keys, and brings the database's format up to date."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import TypeVar

from domain.admin.upgrade import migrate
from domain.core.settings import Settings
from storage import sharding
from storage.admin.connection import connected
from storage.embedded import databases, programs
from storage.embedded.databases import MONGOD, REDIS
from storage.embedded.secrets import stored_secret
from storage.errors import StartupError
from storage.mongo import Mongo

ADMIN_KEY_FILE = "admin-key"
# The settings that an embedded database's folder generates, and their files.
KEY_FILES = {"secret": "secret", "admin_key": ADMIN_KEY_FILE}

T = TypeVar("T")


def has_database(settings: Settings) -> bool:
    return bool(settings.mongo_url) or (settings.data_dir / "mongodb").is_dir()


def require_database(settings: Settings) -> None:
    """Otherwise a mistyped folder would be made, and then found to be empty and sound."""
    if not has_database(settings):
        raise StartupError(f"{settings.data_dir.absolute()} holds no database. Give --data-dir or HUBBUB_MONGO_URL.")


@contextlib.contextmanager
def resolved(settings: Settings, *, serving: bool) -> Iterator[Settings]:
    """The settings with URLs and keys filled in. Embedded databases run for as long as this is open."""
    if serving and settings.mongo_url and not settings.secret:
        raise StartupError(
            "Set HUBBUB_SECRET (32 random characters, the same on every node) when HUBBUB_MONGO_URL is set."
        )
    if settings.mongo_url and (settings.redis_url or not serving):
        yield settings
        return
    data_dir = settings.data_dir.absolute()
    wanted = [name for name, url in ((MONGOD, settings.mongo_url), (REDIS, settings.redis_url)) if not url]

    def locate(name: str) -> Path:
        return programs.locate(
            name, settings.mongod if name == MONGOD else settings.redis_server, settings.conda_channel
        )

    with contextlib.ExitStack() as stack:
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            embedded = stack.enter_context(databases.attach(data_dir, wanted, locate))
            if embedded.mongo_url:
                settings = dataclasses.replace(
                    settings,
                    mongo_url=embedded.mongo_url,
                    secret=settings.secret or stored_secret(data_dir / "secret"),
                    admin_key=settings.admin_key or _stored_admin_key(data_dir / ADMIN_KEY_FILE),
                )
        except OSError as error:
            raise StartupError(f"Cannot use the data folder {data_dir}: {error.strerror}.") from None
        yield dataclasses.replace(settings, redis_url=settings.redis_url or embedded.redis_url)


def _stored_admin_key(path: Path) -> str:
    if "\n" in (key := stored_secret(path)):
        raise StartupError(f"{path} has several lines, and a header can carry only one. Leave just the key in it.")
    return key


def with_database(given: Settings, work: Callable[[Settings, Mongo], Awaitable[T]]) -> T:
    """Runs a command that may take as long as the database is large."""

    async def run(settings: Settings) -> T:
        assert settings.mongo_url
        async with connected(settings.mongo_url) as mongo:
            return await work(settings, mongo)

    with resolved(given, serving=False) as settings:
        return asyncio.run(run(settings))


async def apply_migrations(settings: Settings, *, shard: bool = False) -> list[int]:
    assert settings.mongo_url
    async with connected(settings.mongo_url, Mongo) as mongo:
        if shard:
            sharding.require_cluster(mongo)
        applied = await migrate(mongo)
        if shard:
            await sharding.shard(mongo)
        return applied
