"""One round of training, on what the database holds. It takes a core for minutes, so it has a process to itself."""

from collections.abc import Callable

from domain.core import clock
from domain.core.batches import in_batches
from domain.explore import training
from domain.explore.corpus import Corpus
from domain.explore.corpus_cache import HISTORY_WINDOW, MAX_ENGAGEMENTS
from domain.explore.corpus_loader import CorpusLoader
from domain.explore.model import Model
from domain.explore.training import Evaluation
from storage.explore.engagements import Engagement, EngagementStore, Signal
from storage.explore.models import ModelStore, StoredModel
from storage.graph.relationships import Relationship, RelationshipStore
from storage.mongo import Mongo

_MAX_IMPRESSIONS = 500_000
_PAIRS_PER_QUERY = 2000


async def _engagements(store: EngagementStore) -> list[Engagement]:
    """Oldest first. Reactions go further back than impressions, and there serve only as history."""
    since = clock.now() - HISTORY_WINDOW
    recent = [row async for rows in store.latest(since, _MAX_IMPRESSIONS, only_reactions=False) for row in rows]
    earlier = []
    if len(recent) == _MAX_IMPRESSIONS:
        async for rows in store.latest(since, MAX_ENGAGEMENTS, only_reactions=True):
            earlier += [row for row in rows if row.at < recent[-1].at]
        for row in earlier:
            row.signals &= ~int(Signal.SHOWN)
    return (recent + earlier)[::-1]


async def train(mongo: Mongo, loader: CorpusLoader, on_step: Callable[[], None]) -> tuple[Evaluation | None, int]:
    """The evaluation of a new model, and the version that is live afterwards."""
    models = ModelStore(mongo)
    live, rows = await models.live(), await _engagements(EngagementStore(mongo))
    posts = {post.id: post for post in await loader.named({row.post_id for row in rows})}
    async for some in loader.newest():
        posts |= {post.id: post for post in some}
    corpus, relationships = Corpus(), dict[str, dict[str, Relationship]]()
    corpus.put_posts(posts.values())
    rows = [row for row in rows if row.post_id in posts]
    shown = {(row.user_id, posts[row.post_id].author_id) for row in rows if row.signals & Signal.SHOWN}
    for pairs in in_batches(list(shown), _PAIRS_PER_QUERY):
        for relationship in (await RelationshipStore(mongo).between(pairs)).values():
            relationships.setdefault(relationship.user_id, {})[relationship.other_id] = relationship
    evaluation = training.fit_and_evaluate(Model(live.weights), training.replay(corpus, rows, relationships, on_step))
    if evaluation and evaluation.is_better:
        is_promoted = await models.promote(StoredModel(live.version + 1, evaluation.model.weights, clock.now()))
        evaluation = evaluation._replace(is_better=is_promoted)
    return evaluation, (await models.live()).version
