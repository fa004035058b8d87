"""`hubbub rank`."""

import asyncio
import sys

import click

from domain.core.settings import Settings
from domain.explore import training, training_run
from domain.explore.corpus_loader import CorpusLoader
from domain.explore.training import Evaluation
from server.commands.common import command, data_dir_option
from server.commands.prepare import resolved
from storage import migrations
from storage.admin.connection import connected
from storage.explore.models import ModelStore
from storage.explore.vectors import VectorStore
from storage.mongo import Mongo
from storage.posts.posts import PostStore


@click.group()
def rank() -> None:
    """Look after the ranking model."""


@rank.command()
@data_dir_option
def train(data_dir: str | None) -> None:
    """Train on recent engagement. The new model goes live if it beats the present one on later events."""
    with command({"data_dir": data_dir}) as given, resolved(given, serving=False) as settings:
        evaluation, version = asyncio.run(_train(settings))
        live = f"Model {version}" if version else "The untrained model"
        if evaluation is None:
            needs = f"{training.MIN_EXAMPLES} reported impressions, from {training.MIN_PEOPLE} people"
            click.echo(f"{live} stays: training needs {needs}.")
            return
        trained_on = evaluation.examples - evaluation.held_out
        click.echo(f"Trained on {trained_on} impressions, and tried on the next {evaluation.held_out}.")
        for name, (predicted, actual) in evaluation.rates.items():
            click.echo(f"  {name:<8} predicted {predicted:6.1%}   happened {actual:6.1%}")
        losses = f"log loss {evaluation.loss:.4f} against {evaluation.live_loss:.4f}"
        click.echo(
            f"{live} is now live: {losses}." if evaluation.is_better else f"{live} stays: the new one has {losses}."
        )


@rank.command()
@data_dir_option
def reset(data_dir: str | None) -> None:
    """Go back to the built-in weights, until a later training beats them."""
    with command({"data_dir": data_dir}) as given, resolved(given, serving=False) as settings:
        asyncio.run(_reset(settings))
        click.echo("The untrained model is live.")


async def _train(settings: Settings) -> tuple[Evaluation | None, int]:
    assert settings.mongo_url
    async with connected(settings.mongo_url, Mongo) as mongo:
        await migrations.require_current(mongo)
        loader = CorpusLoader(settings, PostStore(mongo), VectorStore(mongo))
        with click.progressbar(length=training.STEPS, label="Replaying", file=sys.stderr) as bar:
            return await training_run.train(mongo, loader, lambda: bar.update(1))


async def _reset(settings: Settings) -> None:
    assert settings.mongo_url
    async with connected(settings.mongo_url, Mongo) as mongo:
        await ModelStore(mongo).remove()
