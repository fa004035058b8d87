"""From predictions to an order, and to a reason. Pure."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from domain.explore import features
from domain.explore.arrays import Floats, Indices, rank_in_group
from domain.explore.features import NAMES, TARGETS, RelationshipsById
from domain.explore.interests import UserInterests
from domain.explore.model import Model

_WEIGHTS: Floats = np.array(
    [{"watch": 2.0, "share": 1.8, "save": 1.5, "like": 1.0, "comment": 0.8}[name] for name in TARGETS]
)
_CLOSE_BOOST, _ENGAGED_BOOST = 1.5, 1.3
HIGH_ENGAGEMENT = 5  # posts of one author in 30 days
_SAME_AUTHOR_DECAY = 0.7
_POPULAR = 2.5  # in recent likes, or their equivalent
_MIN_CONTRIBUTION = 0.15  # in log odds: a smaller one is no reason

Cause = Literal["interests", "similar_people", "similar_author", "author", "relationship", "trending", "other"]
_CAUSES: dict[Cause, tuple[tuple[str, ...], str]] = {
    "interests": (("labels", "meaning"), "Like posts that you have enjoyed"),
    "similar_people": (("neighbours",), "Enjoyed by people who like what you like"),
    "similar_author": (("similar_author",), "From an account like those that you engage with"),
    "author": (("author_history",), "You engage with this account"),
    "relationship": (("following", "friend", "close"), "You follow this account"),
    "trending": (("popularity", "warmth", "heat"), "Popular now"),
    "other": ((), "Suggested for you"),
}
_OF_CAUSE = np.array([[name in names for names, _ in _CAUSES.values()] for name in NAMES], float)


class Why(msgspec.Struct):
    cause: Cause
    text: str
    predictions: dict[str, float]  # how likely a share, save, like or comment is; for `watch`, the share watched
    freshness: float  # this and `boost` are 1 in Explore
    boost: float


class PostScore(NamedTuple):
    score: float
    why: Why


def freshness(age_hours: Floats) -> Floats:
    return 1 / (1 + 0.02 * np.maximum(age_hours, 0))


def boost(is_close: Floats, engagements: Floats) -> Floats:
    return np.where(is_close > 0, _CLOSE_BOOST, np.where(engagements >= HIGH_ENGAGEMENT, _ENGAGED_BOOST, 1.0))


class Scores:
    """Of some posts for one person, in one pass. `boosted` favours fresh posts and close authors."""

    def __init__(
        self,
        model: Model,
        interests: UserInterests,
        indices: Indices,
        relationships: RelationshipsById,
        *,
        boosted: bool,
    ) -> None:
        stats = interests.stats
        self._model, self._corpus = model, stats.corpus
        self._indices, self._authors = indices, stats.corpus.author[indices]
        self._features = features.of_posts(interests, indices, relationships)
        self._predictions = model.predict(self._features)
        self._freshness: Floats = np.ones(len(indices))
        self._boost: Floats = np.ones(len(indices))
        if boosted:
            self._freshness = freshness((stats.now - stats.corpus.created[indices]) / 3600)
            self._boost = boost(
                self._features[:, NAMES.index("close")], interests.engagements_this_month.at(self._authors)
            )
        self._values: Floats = (self._predictions @ _WEIGHTS) * self._freshness * self._boost

    def diversified(self, count: int) -> Indices:
        """The places of the best, with each further post of one author counting for less."""
        order = np.argsort(-self._values)
        spread = np.log(self._values[order]) + np.log(_SAME_AUTHOR_DECAY) * rank_in_group(self._authors[order])
        return order[np.argsort(-spread)[:count]]

    def post_ids(self, places: Indices) -> list[str]:
        return self._corpus.ids_of(self._indices[places])

    def explained(self, places: Indices) -> dict[str, PostScore]:
        features = self._features[places]
        contributions = (features * (self._model.matrix @ _WEIGHTS / _WEIGHTS.sum())) @ _OF_CAUSE
        contributions[:, -1] = _MIN_CONTRIBUTION
        contributions[:, list(_CAUSES).index("trending")] *= features[:, NAMES.index("warmth")] > np.log1p(_POPULAR)
        causes = map(list(_CAUSES).__getitem__, contributions.argmax(axis=1).tolist())
        numbers = (each[places].tolist() for each in (self._values, self._predictions, self._freshness, self._boost))
        return {
            id: PostScore(
                value, Why(cause, _CAUSES[cause][1], dict(zip(TARGETS, chances, strict=True)), fresh, boosted)
            )
            for id, cause, value, chances, fresh, boosted in zip(self.post_ids(places), causes, *numbers, strict=True)
        }


def post_scores(
    interests: UserInterests, model: Model, post_ids: Sequence[str], relationships: RelationshipsById, *, boosted: bool
) -> dict[str, PostScore]:
    """Of those that the corpus has."""
    indices = interests.stats.corpus.indices_of(post_ids)
    return Scores(model, interests, indices, relationships, boosted=boosted).explained(np.arange(len(indices)))
