"""The `hubbub` command."""

import asyncio
import dataclasses
import functools
import secrets
import sys
from typing import Any

import click

from domain.core.settings import Settings
from server.commands.common import command, data_dir_option
from server.commands.maintenance import MAINTENANCE_COMMANDS
from server.commands.prepare import ADMIN_KEY_FILE, apply_migrations, resolved
from server.commands.push_trial import try_pushes
from server.commands.rank import rank
from server.commands.seeding import loader
from server.http import web_app
from server.listening import bind, open_listeners
from server.processes import run_processes
from server.push import describe
from server.run import run_node
from storage.migrations import LATEST
from storage.sharding import SHARD_KEYS

migrate_option = click.option("--no-migrate", is_flag=True, help="Refuse to start while migrations are pending.")
metrics_option = click.option("--metrics-port", metavar="PORT", help="Also serve /metrics here, with no key.")
host_option = click.option("--host", metavar="ADDRESS", help="The address to listen on. [127.0.0.1]")


@click.group(commands=[*MAINTENANCE_COMMANDS, rank])
@click.version_option(package_name="hubbub")
def main() -> None:
    """One self-hosted server for an app's chat. Settings are flags or HUBBUB_* variables."""


@main.command()
@host_option
@click.option("--port", metavar="PORT", help="The port to listen on. [8080]")
@data_dir_option
@click.option("--processes", metavar="N", help="How many processes share the port. Above 1, websockets only. [1]")
@metrics_option
@click.option("--no-worker", is_flag=True, help="Leave background jobs to `hubbub worker`.")
@migrate_option
@click.option("--demo", is_flag=True, help="Serve fictional people, chats and posts, from a data folder of their own.")
def serve(no_worker: bool, no_migrate: bool, demo: bool, **flags: str | None) -> None:
    """Serve HTTP and Socket.IO, and run background jobs."""
    with command(flags, endless=True, no_worker=no_worker, no_migrate=no_migrate) as given:
        with bind(given.host, given.port, "--port") as probe:  # so that a taken port is reported at once
            given = dataclasses.replace(given, port=probe.getsockname()[1])
        if demo:
            from server.commands.demo import folder  # its drawing libraries have no place in a real server's memory

            given = folder.demo_settings(given)
        with folder.resolved_demo(given) if demo else resolved(given, serving=True) as settings:
            if settings.migrate:
                asyncio.run(apply_migrations(settings))
            greet = functools.partial(_greet, given, folder.how_to_sign_in(given) if demo else None)
            if settings.processes > 1:
                run_processes(settings, greet)
            else:
                run_node(settings, open_listeners(settings), greet)


@main.command()
@data_dir_option
@host_option
@metrics_option
@migrate_option
def worker(no_migrate: bool, **flags: str | None) -> None:
    """Run background jobs only."""
    with command(flags, endless=True, no_migrate=no_migrate) as given, resolved(given, serving=True) as settings:
        if settings.migrate:
            asyncio.run(apply_migrations(settings))
        listeners = open_listeners(settings, public=False)
        run_node(
            dataclasses.replace(settings, worker=True),
            listeners,
            lambda: click.echo(f"Hubbub's worker is running. Push: {describe(settings)}."),
        )


@main.command()
@data_dir_option
@click.option("--shard", is_flag=True, help="On a sharded cluster, spread messages, notifications and feeds over it.")
def migrate(data_dir: str | None, shard: bool) -> None:
    """Bring the database's format up to date."""
    with command({"data_dir": data_dir}) as given, resolved(given, serving=False) as settings:
        applied = asyncio.run(apply_migrations(settings, shard=shard))
        click.echo(f"The database is at format {LATEST}; applied: {', '.join(map(str, applied)) or 'nothing'}.")
        if shard:
            keys = ", ".join(f"{name} by {field}" for name, field in SHARD_KEYS.items())
            click.echo(f"Sharded, with hashed keys: {keys}. Restart any running nodes.")


@main.command()
@data_dir_option
@click.option("--users", type=click.IntRange(3), default=1000, metavar="N", help="[1000]")
@click.option("--follows", type=click.IntRange(0), metavar="N", help="[10 a user]")
@click.option("--posts", type=click.IntRange(0), metavar="N", help="[5 a user]")
@click.option("--top-followers", type=click.IntRange(0), metavar="N", help="Of user0. [a tenth of the users]")
@click.option("--seed", "random_seed", type=int, default=1, metavar="N", help="The same one gives the same data. [1]")
def seed(data_dir: str | None, random_seed: int, **counts: Any) -> None:
    """Fill an empty database with made-up people, follows, posts, likes and comments."""
    with command({"data_dir": data_dir}) as given:
        size, password = loader.checked_size(**counts), secrets.token_urlsafe(9)
        with resolved(given, serving=False) as settings:
            asyncio.run(apply_migrations(settings))
            asyncio.run(loader.seed(settings, size, random_seed, password))
        click.echo(f"Sign in as user0 to user{size.users - 1}, with the password {password}")


@main.group()
def push() -> None:
    """Check push notifications."""


@push.command("test")
@click.argument("user")
@data_dir_option
def push_test(user: str, data_dir: str | None) -> None:
    """Send a push to each device of USER (a username, phone, email or id), and print each provider's answer."""
    with command({"data_dir": data_dir}) as given, resolved(given, serving=False) as settings:
        lines, all_accepted = asyncio.run(try_pushes(settings, user))
        click.echo("\n".join(lines))
        sys.exit(0 if all_accepted else 1)


def _greet(given: Settings, demo_hint: str | None) -> None:
    address = f"http://{f'[{given.host}]' if ':' in given.host else given.host}:{given.port}"
    data_dir = given.data_dir.absolute()
    if given.admin_key:
        admin_key = "from HUBBUB_ADMIN_KEY"
    else:
        admin_key = (
            "none; set HUBBUB_ADMIN_KEY to use the admin API" if given.mongo_url else f"in {data_dir / ADMIN_KEY_FILE}"
        )
    if not given.mongo_url:
        data = str(data_dir)
    elif given.redis_url:
        data = f"{data_dir} ({'working files' if given.s3_url else 'uploads'} only; MongoDB and Redis are external)"
    else:
        data = f"{data_dir} (not MongoDB; nodes on other machines need HUBBUB_REDIS_URL)"
    click.echo(
        f"Hubbub is listening on {address}\n"
        f"  Web app:     {web_app.why_absent(given) or address}\n"
        f"  API docs:    {address}/docs\n"
        f"  Data folder: {data}\n"
        f"  Push:        {describe(given)}\n"
        f"  Admin key:   {admin_key}" + (f"\n  Demo:        {demo_hint}" if demo_hint else "")
    )
