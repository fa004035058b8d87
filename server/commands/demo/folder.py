"""Keeps the demo apart from real data, and fills it once."""

import asyncio
import contextlib
import dataclasses
import fcntl
import secrets
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import click
import uvloop

from domain.core.settings import Settings
from server.commands.demo import village
from server.commands.demo.actors import open_stage
from server.commands.prepare import apply_migrations, resolved
from storage.embedded.secrets import read_secret, write_private
from storage.errors import StartupError

_FOLDER = "demo-data"
_PASSWORD, _FILLED, _STORIES_POSTED = "demo-password", "filled", "stories-told"
# Only these carry over, so that no setting, today's or a later one, can point the demo at a real database or bucket.
_HARMLESS = (
    *("host", "port", "processes", "metrics_port", "log_level", "web_app", "cors_origins", "trusted_proxies"),
    *("mongod", "redis_server", "conda_channel", "vapid_subject"),
    *("ice_urls", "turn_secret", "test_calls", "test_call_networks"),
)


def demo_settings(given: Settings) -> Settings:
    return Settings(data_dir=given.data_dir / _FOLDER, **{name: getattr(given, name) for name in _HARMLESS})


@contextlib.contextmanager
def resolved_demo(given: Settings) -> Iterator[Settings]:
    """As `resolved`, with the village in the database."""
    folder = given.data_dir
    with contextlib.ExitStack() as stack:
        try:
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = stack.enter_context(folder.with_suffix(".lock").open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            _claim(folder)
        except OSError as error:
            raise StartupError(f"Cannot use the data folder {folder}: {error.strerror}.") from None
        settings = stack.enter_context(resolved(given, serving=True))
        asyncio.run(apply_migrations(settings))
        posted = folder / _STORIES_POSTED
        if not posted.exists() or time.time() - posted.stat().st_mtime > settings.story_seconds:
            click.echo("Filling the demo ...", err=True)
            uvloop.run(_fill(settings, folder))
        lock.close()
        yield settings


def how_to_sign_in(settings: Settings) -> str:
    first, *others = village.PEOPLE
    return f"Sign in as {first} (or {', '.join(others)}) with the password {_password(settings.data_dir)}"


def _password(folder: Path) -> str:
    return read_secret(folder / _PASSWORD)


def _claim(folder: Path) -> None:
    if not (folder / _PASSWORD).exists() and folder.exists() and any(folder.iterdir()):
        raise StartupError(f"{folder} holds something other than the demo. Move it, or give another --data-dir.")
    if not (folder / _FILLED).exists():
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted filling left
        folder.mkdir(mode=0o700, exist_ok=True)
        write_private(folder / _PASSWORD, f"willow-{secrets.token_hex(4)}")


async def _fill(settings: Settings, folder: Path) -> None:
    # The slow renditions of its one video are not worth waiting for.
    async with open_stage(dataclasses.replace(settings, rate_limits=False, av1_ladder=()), _password(folder)) as stage:
        if not (folder / _FILLED).exists():
            await village.populate(stage)
        await village.post_stories(stage)
    (folder / _FILLED).touch()
    (folder / _STORIES_POSTED).touch()
