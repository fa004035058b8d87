"""Replays film ratings through Explore's own retrieval, training and ranking, and reports recall at 10.

    python -m benchmarks.explore_quality FOLDER [--weeks-back 1]

FOLDER holds MovieTweetings' `movies.dat` and `ratings.dat`. A film is a post by an author of its own, made when it
was first rated, with its genres as hashtags; a rating is a like. The data has no impressions, so for training each
day is taken to have shown the last week's most rated films, and each rating of one to have come with a few others
that its person passed over.
"""

import itertools
import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
import numpy as np
from msgspec.structs import replace

from domain.explore import retrieval, training
from domain.explore.corpus import Corpus, CorpusPost
from domain.explore.corpus_stats import CorpusStats
from domain.explore.interests import UserInterests
from domain.explore.model import Model
from domain.explore.scoring import Scores
from domain.explore.totals import Totals
from storage.explore.engagements import Engagement, History, Signal

_TOP = 10
_WEEK = timedelta(days=7)
_SHOWN_FOR = timedelta(days=28)
_SHOWN_A_DAY, _PASSED_OVER = 100, 20


def _rows(path: Path) -> list[list[str]]:
    return [line.split("::") for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def _read(folder: Path) -> tuple[list[CorpusPost], list[Engagement]]:
    """Both oldest first."""
    ratings = [
        Engagement(film, int(Signal.LIKED), datetime.fromtimestamp(int(time), UTC), user_id=f"person {user}")
        for user, film, _, time in _rows(folder / "ratings.dat")
    ]
    ratings.sort(key=lambda rating: rating.at)
    first = {rating.post_id: rating.at.timestamp() for rating in reversed(ratings)}
    films = [
        CorpusPost(film, f"author {film}", first[film], {genre: genre for genre in genres.lower().split("|") if genre})
        for film, _, genres in _rows(folder / "movies.dat")
        if film in first
    ]
    return sorted(films, key=lambda film: film.created), ratings


def _corpus(films: Sequence[CorpusPost]) -> Corpus:
    corpus = Corpus()
    corpus.put_posts(films)
    return corpus


def _most_rated(ratings: Sequence[Engagement], since: datetime, until: datetime) -> list[str]:
    return [film for film, _ in Counter(each.post_id for each in ratings if since <= each.at < until).most_common()]


def _trained(films: Sequence[CorpusPost], past: Sequence[Engagement]) -> Model:
    choose, rows, rated = random.Random(1), [], {(rating.user_id, rating.post_id) for rating in past}
    for _, day in itertools.groupby(past, lambda rating: rating.at.date()):
        ratings = list(day)
        start = ratings[0].at
        shown = _most_rated(past, start - _WEEK, start)[:_SHOWN_A_DAY] if start > past[-1].at - _SHOWN_FOR else []
        for rating in ratings:
            if rating.post_id not in shown:
                rows.append(rating)
                continue
            others = (id for id in choose.sample(shown, _PASSED_OVER) if (rating.user_id, id) not in rated)
            rows += [Engagement(id, int(Signal.SHOWN), rating.at, user_id=rating.user_id) for id in others]
            rows.append(replace(rating, signals=int(Signal.SHOWN | Signal.LIKED)))
    evaluation = training.fit_and_evaluate(Model(), training.replay(_corpus(films), rows, {}))
    return evaluation.model if evaluation and evaluation.is_better else Model()


def _baselines(films: Sequence[CorpusPost], past: Sequence[Engagement], now: datetime) -> dict[str, list[str]]:
    return {
        "trending_7_days": _most_rated(past, now - _WEEK, now),
        "popularity": _most_rated(past, past[0].at, now),
        "newest": [film.id for film in reversed(films)],
    }


def evaluate(folder: Path, weeks_back: int) -> dict[str, object]:
    films, ratings = _read(folder)
    now = ratings[-1].at - (weeks_back + 1) * _WEEK
    films, past = (
        [film for film in films if film.created <= now.timestamp()],
        [each for each in ratings if each.at <= now],
    )
    histories, wanted = defaultdict[str, list[Engagement]](list), defaultdict[str, set[str]](set)
    for rating in past:
        histories[rating.user_id].append(rating)
    for rating in ratings:
        if now < rating.at <= now + _WEEK and rating.user_id in histories:
            wanted[rating.user_id].add(rating.post_id)
    model, corpus, baselines = _trained(films, past), _corpus(films), _baselines(films, past, now)
    corpus.add_engagements(past)
    stats, everything = CorpusStats(Totals(corpus, now.timestamp()), now.timestamp()), list(retrieval.SOURCES)
    variants = {
        "explore": (model, everything),
        "untrained": (Model(), everything),
        **{f"without_{name}": (model, [other for other in everything if other != name]) for name in everything},
        **{f"only_{name}": (model, [name]) for name in everything},
    }
    recalls = defaultdict[str, list[float]](list)
    for user_id, later in wanted.items():
        interests, rated = (
            UserInterests(stats, user_id, History.of(histories[user_id])),
            {rating.post_id for rating in histories[user_id]},
        )
        eligible = retrieval.eligible_for(interests, ())
        eligible[interests.history_posts] = False  # as for the baselines: a film is rated once, however long ago
        tops = {
            name: [id for id in order[: _TOP + len(rated)] if id not in rated][:_TOP]
            for name, order in baselines.items()
        }
        for name, (predictors, sources) in variants.items():
            scores = Scores(
                predictors, interests, retrieval.candidates(interests, eligible, sources), {}, boosted=False
            )
            tops[name] = scores.post_ids(scores.diversified(_TOP))
        for name, top in tops.items():
            recalls[name].append(len(later.intersection(top)) / len(later))
    gains = np.subtract(recalls["explore"], recalls["trending_7_days"])
    return {
        "people": len(wanted),
        f"recall_at_{_TOP}": {name: round(float(np.mean(each)), 4) for name, each in recalls.items()},
        "standard_error_of_the_gain": round(float(gains.std() / np.sqrt(len(gains))), 4),
        "weights_for_likes": {name: round(weight, 2) for name, weight in model.weights["like"].items()},
    }


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--weeks-back", type=click.IntRange(0), default=0, help="Score an earlier week, to tune on.")
def main(folder: Path, weeks_back: int) -> None:
    click.echo(json.dumps(evaluate(folder, weeks_back), indent=1))


if __name__ == "__main__":
    main()
