import asyncio
import os
import random
from datetime import UTC, datetime

import numpy as np
import pytest

from domain.explore import training
from domain.explore.features import NAMES, TARGETS
from domain.explore.model import Model
from harness.servers import run_hubbub
from harness.waiting import until
from tests.explore.helpers import explored, posts_on
from tests.media.helpers import photo_id

TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"


def made_up(model, count, seed):
    choose = np.random.default_rng(seed)
    features = choose.normal(size=(count, len(NAMES))) * 0.3
    features[:, NAMES.index("bias")] = 1
    return training.Examples(
        features, (choose.random((count, len(TARGETS))) < model.predict(features)) * 1.0, np.arange(count) % 50
    )


def test_a_trained_model_is_calibrated_and_does_not_replace_a_better_one():
    truth = Model({"like": {"bias": -1, "heat": -2}, "save": {"bias": -2, "age": 1}})
    evaluation = training.fit_and_evaluate(Model(), made_up(truth, 20_000, 1))
    assert evaluation.is_better and evaluation.model.weights["like"]["heat"] == pytest.approx(-2, abs=0.2)
    later = made_up(truth, 20_000, 2)
    predicted, happened = (
        each[:, list(TARGETS).index("like")] for each in (evaluation.model.predict(later.features), later.outcomes)
    )
    for fifth in np.array_split(np.argsort(predicted), 5):
        assert predicted[fifth].mean() == pytest.approx(happened[fifth].mean(), abs=0.03)
    assert not training.fit_and_evaluate(truth, made_up(truth, 1000, 3)).is_better


def test_a_few_keen_people_do_not_train_the_model_for_everyone():
    examples = made_up(Model({"like": {"bias": 2}}), 1000, 1)
    assert training.fit_and_evaluate(Model(), examples).is_better
    assert training.fit_and_evaluate(Model(), examples._replace(people=examples.people % 9)) is None


def test_a_model_is_judged_on_later_events_than_it_learnt_from():
    past, now = made_up(Model({"like": {"bias": 2}}), 800, 1), made_up(Model(), 200, 2)
    assert not training.fit_and_evaluate(
        Model(), training.Examples(*map(np.concatenate, zip(past, now, strict=True)))
    ).is_better


async def test_training_changes_the_order_on_every_node(launch, node, visitor):
    """The priors favour pictures, and these people read only text."""
    assert "needs 200" in (await asyncio.to_thread(run_hubbub, "rank", "train", **node.variables)).stdout
    newcomer, *people = await visitor.via(checked=False).new_users(27)
    authors, readers, choose = people[:6], people[6:], random.Random(1)
    texts = await posts_on(authors, "all", 18)
    pictures = [await author.post("#all", attachment_ids=[await photo_id(author)]) for author in authors * 2]
    for reader in readers:
        shown = choose.sample(texts + pictures, 20)
        events = [{"post_id": id, "type": "dwell", "duration_ms": 10_000 * (id in texts)} for id in shown]
        await reader.call("engagement.report", events=events)
    text, picture = (
        await people[6].post("#new"),
        await people[7].post("#new", attachment_ids=[await photo_id(people[7])]),
    )
    elsewhere = newcomer.via(launch("--no-worker"))
    assert await explored(elsewhere, "explore.topic.get", topic_id="new") == [picture, text]
    assert node.db.jobs.update_one({"kind": "rank.train"}, {"$set": {"run_at": datetime.now(UTC)}}).matched_count

    async def has_learnt():
        return await explored(elsewhere, "explore.topic.get", topic_id="new") == [text, picture]

    await until(has_learnt, 60)
    again = await asyncio.to_thread(run_hubbub, "rank", "train", **node.variables)
    assert "Model 1 stays" in again.stdout and "Trained on 320 impressions, and tried on the next 80" in again.stdout
    await asyncio.to_thread(run_hubbub, "rank", "reset", **node.variables)
    assert not node.db.meta.find_one({"_id": "ranking model"})


def test_a_text_model_that_cannot_be_loaded_stops_the_start_with_one_line(variables, tmp_path):
    result = run_hubbub("worker", HUBBUB_TEXT_MODEL=tmp_path, **variables)
    assert result.returncode == 1 and result.stderr.startswith("hubbub: HUBBUB_TEXT_MODEL") and "onnx" in result.stderr


@pytest.fixture
def text_model():
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(TEXT_MODEL, allow_patterns=["onnx/model_quantized.onnx", "tokenizer.json"])
    except Exception:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"needs the model {TEXT_MODEL}")
    return TEXT_MODEL


async def test_a_text_model_finds_posts_and_topics_with_no_hashtag(world, launch, text_model):
    node = launch("--no-worker")
    me, *authors = await world.api(node).new_users(5)
    liked = await authors[0].post("Baked a crusty sourdough loaf this morning")
    near = await authors[1].post("My bread rose beautifully in the oven")
    await authors[2].post("The goalkeeper saved a penalty in the last minute")
    await me.call("post.like", post_id=liked)
    assert (await explored(me))[0] != near
    node = launch(HUBBUB_TEXT_MODEL=text_model)
    me = me.via(node)
    later = await authors[3].via(node).post("Restringing my old guitar tonight")
    await until(
        lambda: (
            node.db.post_vectors.count_documents({}) == 4 and not node.db.jobs.find_one({"kind": {"$regex": "embed"}})
        )
    )
    page = await me.call("explore.get")
    assert page["items"][0]["post"]["post_id"] == near and {"Guitar", "Penalty"} <= set(page["topics"])
    (keyword,) = node.db.post_vectors.distinct("keyword", {"_id": later})
    assert await explored(me, "explore.topic.get", topic_id=keyword) == [later]
    await authors[3].via(node).call("post.delete", post_id=later, forever=True)
    await until(lambda: not node.db.post_vectors.find_one({"_id": later}))
