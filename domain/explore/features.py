"""What the predictors are told of a person and some posts. Pure."""

from collections.abc import Mapping

import numpy as np

from domain.explore.corpus import KINDS, Floats, Places
from domain.explore.interests import UserInterests
from storage.explore.engagements import Signal
from storage.graph.relationships import Relationship

# Each with its weight before any training, in log odds.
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
_HABIT_DOUBT = 30  # a habit counts fully only after many more posts than this


def _matrix(columns: Mapping[str, Floats | float], rows: int) -> Floats:
    matrix = np.zeros((rows, len(NAMES)))
    for name, column in columns.items():
        matrix[:, NAMES.index(name)] = column
    return matrix


def _of_person(interests: UserInterests) -> dict[str, Floats | float]:
    shown = interests.all_signals[interests.all_signals & Signal.SHOWN > 0]
    habits = {
        f"habit_{name}": float(np.log((np.sum(shown & signal > 0) / rate + _HABIT_DOUBT) / (len(shown) + _HABIT_DOUBT)))
        for name, (signal, rate) in TARGETS.items()
    }
    return {"bias": 1.0, "history": float(np.log1p(len(interests.all_signals))), **habits}


def _of_authors(interests: UserInterests, authors: Places) -> dict[str, Floats]:
    stats = interests.stats
    return {
        "author_appeal": np.log1p(stats.author_popularity[authors] / (1 + stats.author_posts[authors])),
        "similar_author": interests.similar_authors[authors],
        "author_history": np.log1p(interests.authors[authors]),
        "disliked_author": interests.disliked_authors[authors],
    }


def _of_ties(interests: UserInterests, authors: Places, relationships: Mapping[str, Relationship]) -> dict[str, Floats]:
    people = interests.stats.corpus.people
    return {
        name: np.isin(
            authors,
            [people[id] for id, relationship in relationships.items() if getattr(relationship, name) and id in people],
        )
        * 1.0
        for name in _RELATIONS
    }


def of_posts(
    interests: UserInterests,
    places: Places,
    relationships: Mapping[str, Relationship],
    now: Floats | float | None = None,
) -> Floats:
    """A row for each post. `ties` are the person's, by the other's id."""
    stats = interests.stats
    kinds = stats.corpus.posts["kind"][places]
    columns = {
        "popularity": np.log1p(stats.popularity[places]),
        "warmth": np.log1p(stats.warmth[places]),
        "heat": np.log1p(stats.heat[places]),
        "age": np.log1p(np.maximum((stats.now if now is None else now) - stats.created[places], 0) / 3600),
        "picture": (kinds == KINDS.index("picture")) * 1.0,
        "video": (kinds == KINDS.index("video")) * 1.0,
        "neighbours": np.log1p(interests.by_neighbours[places]),
        "labels": interests.by_labels[places],
        "author_history": np.log1p(interests.with_the_author(places)),
        "meaning": interests.by_meaning(places),
        "like_the_disliked": interests.like_the_disliked(places),
    }
    authors = stats.author[places]
    return _matrix(
        {
            **_of_person(interests),
            **_of_authors(interests, authors),
            **_of_ties(interests, authors, relationships),
            **columns,
        },
        len(places),
    )


def of_stories(interests: UserInterests, relationships: Mapping[str, Relationship]) -> Floats:
    """A row for each of these authors, whose story is taken for a new picture."""
    related = {
        name: np.array([bool(getattr(relationship, name)) for relationship in relationships.values()], float)
        for name in _RELATIONS
    }
    matrix = _matrix({**_of_person(interests), **related, "picture": 1.0}, len(relationships))
    authors = np.array([interests.stats.corpus.people.get(id, -1) for id in relationships])
    matrix[authors >= 0] += _matrix(_of_authors(interests, authors[authors >= 0]), int(np.sum(authors >= 0)))
    return matrix
