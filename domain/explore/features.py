"""The predictors' features, for a person and some posts. Their names are stored with a trained model. Pure."""

from collections.abc import Mapping

import numpy as np

from domain.explore.corpus import KINDS, Floats, Indices
from domain.explore.interests import UserInterests
from storage.explore.engagements import Signal
from storage.graph.relationships import Relationship

RelationshipsById = Mapping[str, Relationship]  # one person's, by the other's id

# Each feature with its weight before any training, in log odds.
PRIORS = {
    "bias": 0.0,
    # The person.
    "history": 0.0,
    **{f"habit_{name}": 0.0 for name in ("watch", "share", "save", "like", "comment")},
    # The post.
    "popularity": -0.1,
    "warmth": 0.1,
    "heat": 0.6,
    "age": -0.1,
    "picture": 0.1,
    "video": 0.1,
    # The author.
    "author_appeal": 0.1,
    "similar_author": 0.3,
    # The person and the post.
    "neighbours": 0.3,
    "labels": 1.5,
    "meaning": 2.0,
    # The person and the author.
    "author_history": 0.5,
    "following": 0.3,
    "friend": 0.3,
    "close": 0.3,
    # What the person said that they are not interested in. Training does not move these.
    "disliked_author": -1.5,
    "like_the_disliked": -3.0,
}
NAMES = list(PRIORS)
FIXED = "disliked_author", "like_the_disliked"
# What each predictor predicts, and how often that happens before anything is known.
TARGETS = {
    "watch": (Signal.LINGERED, 0.3),
    "share": (Signal.SHARED, 0.004),
    "save": (Signal.SAVED, 0.008),
    "like": (Signal.LIKED, 0.05),
    "comment": (Signal.COMMENTED, 0.008),
}
_RELATIONS = "following", "friend", "close"
_HABIT_SMOOTHING = 30  # a habit counts fully only after many more posts than this


def _matrix(columns: Mapping[str, Floats | float], rows: int) -> Floats:
    matrix = np.zeros((rows, len(NAMES)))
    for name, column in columns.items():
        matrix[:, NAMES.index(name)] = column
    return matrix


def _of_person(interests: UserInterests) -> dict[str, Floats | float]:
    shown = interests.all_signals[interests.all_signals & Signal.SHOWN > 0]
    habits = {
        f"habit_{name}": float(
            np.log((np.sum(shown & signal > 0) / rate + _HABIT_SMOOTHING) / (len(shown) + _HABIT_SMOOTHING))
        )
        for name, (signal, rate) in TARGETS.items()
    }
    return {"bias": 1.0, "history": float(np.log1p(len(interests.all_signals))), **habits}


def _of_authors(interests: UserInterests, authors: Indices) -> dict[str, Floats]:
    stats = interests.stats
    return {
        "author_appeal": np.log1p(stats.author_popularity[authors] / (1 + stats.author_posts[authors])),
        "similar_author": interests.similar_authors[authors],
        "author_history": np.log1p(interests.authors[authors]),
        "disliked_author": interests.disliked_authors[authors],
    }


def _of_relationships(
    interests: UserInterests, authors: Indices, relationships: RelationshipsById
) -> dict[str, Floats]:
    people = interests.stats.corpus.people
    known = [(people[id], relationship) for id, relationship in relationships.items() if id in people]
    return {name: np.isin(authors, [at for at, each in known if getattr(each, name)]) * 1.0 for name in _RELATIONS}


def of_posts(
    interests: UserInterests, indices: Indices, relationships: RelationshipsById, now: Floats | None = None
) -> Floats:
    """A row for each post."""
    stats = interests.stats
    kinds, authors = stats.corpus.posts["kind"][indices], stats.author[indices]
    columns = {
        **_of_person(interests),
        **_of_authors(interests, authors),
        **_of_relationships(interests, authors, relationships),
        "popularity": np.log1p(stats.popularity[indices]),
        "warmth": np.log1p(stats.warmth[indices]),
        "heat": np.log1p(stats.heat[indices]),
        "age": np.log1p(np.maximum((stats.now if now is None else now) - stats.created[indices], 0) / 3600),
        "picture": (kinds == KINDS.index("picture")) * 1.0,
        "video": (kinds == KINDS.index("video")) * 1.0,
        "neighbours": np.log1p(interests.neighbour_score[indices]),
        "labels": interests.label_similarity[indices],
        "author_history": np.log1p(interests.author_affinity(indices)),
        "meaning": interests.text_similarity(indices),
        "like_the_disliked": interests.disliked_similarity(indices),
    }
    return _matrix(columns, len(indices))


def of_stories(interests: UserInterests, relationships: RelationshipsById) -> Floats:
    """A row for each of these authors, whose story is taken for a new picture."""
    related = {
        name: np.array([bool(getattr(relationship, name)) for relationship in relationships.values()], float)
        for name in _RELATIONS
    }
    matrix = _matrix({**_of_person(interests), **related, "picture": 1.0}, len(relationships))
    authors = np.array([interests.stats.corpus.people.get(id, -1) for id in relationships])
    matrix[authors >= 0] += _matrix(_of_authors(interests, authors[authors >= 0]), int(np.sum(authors >= 0)))
    return matrix
