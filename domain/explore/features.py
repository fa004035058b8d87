"""The predictors' features, for a person and some posts. Their names are stored with a trained model. Pure."""

import math
from collections.abc import Mapping

import numpy as np

from domain.explore.arrays import Floats, Indices, Sparse
from domain.explore.corpus import KINDS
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
    matrix = np.empty((len(NAMES), rows))  # each feature's values lie together, and so are written at once
    for at, name in enumerate(NAMES):
        matrix[at] = columns.get(name, 0)
    return matrix.T


def _log_of_one_plus(values: Floats) -> Floats:
    """Much faster than `log1p`, whose precision near zero no feature needs."""
    return np.log(1 + values)


def _of_person(interests: UserInterests) -> dict[str, Floats | float]:
    shown = interests.all_signals[interests.all_signals & Signal.SHOWN.value > 0]
    habits = {
        f"habit_{name}": math.log(
            (np.count_nonzero(shown & signal.value) / rate + _HABIT_SMOOTHING) / (len(shown) + _HABIT_SMOOTHING)
        )
        for name, (signal, rate) in TARGETS.items()
    }
    return {"bias": 1.0, "history": math.log1p(len(interests.all_signals)), **habits}


def _of_authors(interests: UserInterests, authors: Indices) -> dict[str, Floats]:
    totals = interests.stats.totals
    return {
        "author_appeal": _log_of_one_plus(totals.author_popularity[authors] / (1 + totals.author_posts[authors])),
        "similar_author": interests.similar_authors.at(authors),
        "disliked_author": interests.disliked_authors.at(authors),
    }


def _of_relationships(
    interests: UserInterests, authors: Indices, relationships: RelationshipsById
) -> dict[str, Floats]:
    people = interests.stats.corpus.people
    known = [(people[id], relationship) for id, relationship in relationships.items() if id in people]
    related = {name: sorted(at for at, each in known if getattr(each, name)) for name in _RELATIONS}
    return {name: Sparse(np.array(them, np.intp), np.ones(len(them))).at(authors) for name, them in related.items()}


def of_posts(
    interests: UserInterests, indices: Indices, relationships: RelationshipsById, now: Floats | None = None
) -> Floats:
    """A row for each post."""
    stats, corpus, labelled = interests.stats, interests.stats.corpus, interests.stats.labelled(indices)
    kinds, authors, meaning = corpus.kind[indices], corpus.author[indices], interests.text_similarity(indices)
    columns = {
        **_of_person(interests),
        **_of_authors(interests, authors),
        **_of_relationships(interests, authors, relationships),
        "popularity": _log_of_one_plus(stats.totals.popularity[indices]),
        "warmth": _log_of_one_plus(stats.warmth(indices)),
        "heat": _log_of_one_plus(stats.heat(indices)),
        "age": _log_of_one_plus(np.maximum((stats.now if now is None else now) - corpus.created[indices], 0) / 3600),
        "picture": (kinds == KINDS.index("picture")) * 1.0,
        "video": (kinds == KINDS.index("video")) * 1.0,
        "neighbours": _log_of_one_plus(interests.neighbour_score.at(indices)),
        "labels": interests.label_similarity(labelled),
        "author_history": _log_of_one_plus(interests.author_affinity(indices)),
        "meaning": meaning,
        "like_the_disliked": interests.disliked_similarity(labelled, meaning),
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
    known = authors[authors >= 0]
    history = _log_of_one_plus(interests.authors.at(known))
    matrix[authors >= 0] += _matrix({**_of_authors(interests, known), "author_history": history}, len(known))
    return matrix
