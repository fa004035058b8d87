"""`hubbub rank`."""

import asyncio
import sys

import click

from domain.core.settings import Settings
from domain.explore import training, training_run
from domain.explore.corpus_items import CorpusItems
from domain.explore.training import Verdict
from server.commands.common import command, data_dir_option
from server.commands.prepare import resolved
from storage import migrations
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
        verdict, version = asyncio.run(_train(settings))
        live = f"Model {version}" if version else "The untrained model"
        if verdict is None:
            needs = f"{training.MIN_EXAMPLES} reported impressions, from {training.MIN_PEOPLE} people"
            click.echo(f"{live} stays: training needs {needs}.")
            return
        click.echo(
            f"Trained on {verdict.examples - verdict.held_out} impressions, and tried on the next {verdict.held_out}."
        )
        for name, (predicted, actual) in verdict.rates.items():
            click.echo(f"  {name:<8} predicted {predicted:6.1%}   happened {actual:6.1%}")
        losses = f"log loss {verdict.loss:.4f} against {verdict.present_loss:.4f}"
        click.echo(
            f"{live} is now live: {losses}." if verdict.is_better else f"{live} stays: the new one has {losses}."
        )


@rank.command()
@data_dir_option
def reset(data_dir: str | None) -> None:
    """Go back to the built-in weights, until a later training beats them."""

    async def forget(mongo_url: str) -> None:
        mongo = await Mongo.connect(mongo_url)
        try:
            await ModelStore(mongo).remove()
        finally:
            await mongo.close()

    with command({"data_dir": data_dir}) as given, resolved(given, serving=False) as settings:
        assert settings.mongo_url
        asyncio.run(forget(settings.mongo_url))
        click.echo("The untrained model is live.")


async def _train(settings: Settings) -> tuple[Verdict | None, int]:
    assert settings.mongo_url
    mongo = await Mongo.connect(settings.mongo_url)
    items = CorpusItems(settings, PostStore(mongo), VectorStore(mongo))
    try:
        await migrations.require_current(mongo)
        with click.progressbar(length=training.STEPS, label="Replaying", file=sys.stderr) as bar:
            return await training_run.train(mongo, items, lambda: bar.update(1))
    finally:
        await mongo.close()
