"""One round of training, on what the database holds. It takes a core for minutes, so it has a process to itself."""

from collections.abc import Callable

from domain.core import clock
from domain.core.batches import in_batches
from domain.explore import training
from domain.explore.corpus import Corpus
from domain.explore.corpus_cache import MAX_ENGAGEMENTS, REMEMBERED
from domain.explore.corpus_items import CorpusItems
from domain.explore.model import Model
from domain.explore.training import Verdict
from storage.explore.engagements import Engagement, EngagementStore, Signal
from storage.explore.models import ModelStore, StoredModel
from storage.graph.relationships import Relationship, RelationshipStore
from storage.mongo import Mongo

_MAX_IMPRESSIONS = 500_000
_PAIRS_PER_QUERY = 2000


async def _engagements(store: EngagementStore) -> list[Engagement]:
    """Oldest first. Reactions go further back than impressions, and there serve only as history."""
    since = clock.now() - REMEMBERED
    recent = [row async for rows in store.latest(since, _MAX_IMPRESSIONS, only_reactions=False) for row in rows]
    earlier = []
    if len(recent) == _MAX_IMPRESSIONS:
        async for rows in store.latest(since, MAX_ENGAGEMENTS, only_reactions=True):
            earlier += [row for row in rows if row.at < recent[-1].at]
        for row in earlier:
            row.signals &= ~int(Signal.SHOWN)
    return (recent + earlier)[::-1]


async def train(mongo: Mongo, listings: CorpusItems, on_step: Callable[[], None]) -> tuple[Verdict | None, int]:
    """The verdict on a new model, and the version that is live afterwards."""
    models = ModelStore(mongo)
    present, rows = await models.live(), await _engagements(EngagementStore(mongo))
    items = {item.id: item for item in await listings.named({row.post_id for row in rows})}
    async for some in listings.newest():
        items |= {item.id: item for item in some}
    corpus, relationships = Corpus(), dict[str, dict[str, Relationship]]()
    corpus.place(items.values())
    shown = {
        (row.user_id, items[row.post_id].author_id)
        for row in rows
        if row.signals & Signal.SHOWN and row.post_id in items
    }
    for pairs in in_batches(list(shown), _PAIRS_PER_QUERY):
        for relationship in (await RelationshipStore(mongo).between(pairs)).values():
            relationships.setdefault(relationship.user_id, {})[relationship.other_id] = relationship
    verdict = training.challenge(Model(present.weights), training.replay(corpus, rows, relationships, on_step))
    if verdict and verdict.is_better:
        weights = {target: dict(each) for target, each in verdict.model.weights.items()}
        if not await models.promote(StoredModel(present.version + 1, weights, clock.now())):
            verdict = verdict._replace(is_better=False)
    return verdict, (await models.live()).version
