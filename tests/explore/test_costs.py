"""What Explore reads, and that totals which follow changes equal those that are added up afresh."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from domain.explore.arrays import Sparse
from domain.explore.corpus import DAY, Corpus, CorpusPost
from domain.explore.corpus_cache import FIRST_ROWS
from domain.explore.corpus_stats import CorpusStats
from domain.explore.totals import Totals
from harness.waiting import until
from storage.explore.engagements import Engagement, Signal
from storage.mongo import new_id, to_document
from storage.posts.posts import PostRow, time_key
from tests.explore.helpers import explored, posts_on, report
from tests.support.clients import code_of
from tests.support.profiling import profiled

START = 1_800_000_000


def figures(stats):
    corpus, totals, posts = stats.corpus, stats.totals, np.arange(len(stats.corpus.post_ids))
    of_posts = totals.popularity[posts], stats.warmth(posts), stats.heat(posts), stats.is_active(posts)
    of_people = totals.activity.values, totals.author_popularity.values, totals.author_posts.values
    tables = (
        (corpus.post_ids, (*of_posts, totals.is_public.values)),
        (corpus.people, of_people),
        (corpus.labels, (totals.label_posts.values, totals.label_authors.values)),
    )
    return {
        (name, number): float(column[at])
        for names, columns in tables
        for name, at in names.items()
        for number, column in enumerate(columns)
        if abs(column[at]) > 1e-9
    }


def test_totals_that_follow_changes_equal_those_of_the_final_state():
    choose, corpus, posts, engagements = random.Random(1), Corpus(), {}, {}
    totals = Totals(corpus, START)
    for step in range(60):
        now = START + step * DAY / 4
        for number in choose.sample(range(300), 20 if step % 3 == 0 else 0):
            labels = {label: label for label in choose.sample("abcdefgh", choose.randrange(3))}
            flags = (choose.random() < p for p in (0.8, 0.1))
            post = CorpusPost(f"post {number}", f"user {number % 40}", START + number * 3000, labels, "text", *flags)
            corpus.put_posts([posts.setdefault(post.id, post), post])
            posts[post.id] = post
        corpus.hide_posts([hidden := choose.choice(list(posts))])
        posts[hidden] = posts[hidden]._replace(public=False)
        for post_id in choose.choices(list(posts), k=100):
            signals, user_id = choose.choice([0, Signal.LIKED, Signal.SAVED]), f"user {choose.randrange(60)}"
            engagements[user_id, post_id] = Engagement(post_id, signals, datetime.fromtimestamp(now, UTC), user_id)
            corpus.add_engagements([engagements[user_id, post_id]])
        fresh = Corpus()
        fresh.put_posts(posts.values())
        fresh.add_engagements(engagements.values())
        assert figures(CorpusStats(totals, now)) == pytest.approx(figures(CorpusStats(Totals(fresh, now), now)))


@pytest.mark.parametrize("count", [5, 5000], ids=["by search", "by table"])
def test_a_sparse_vector_gives_what_a_dense_one_does(count):
    choose = np.random.default_rng(1)
    indices, values = choose.integers(0, 20_000, 900), choose.random(900)
    wanted = np.concatenate([indices[:3], choose.integers(0, 30_000, count)])
    assert Sparse.summing(indices, values).at(wanted) == pytest.approx(np.bincount(indices, values, 30_000)[wanted])


async def test_a_page_reads_its_history_once(node, visitor):
    me, fan, *authors = await visitor.new_users(5)
    posts = await posts_on(authors, "many", 30)
    await report(me, "like", posts[:5])
    cursor = (await me.call("explore.get", limit=5))["next_cursor"]
    for fields in ({}, {"cursor": cursor}):
        await fan.call("post.like", post_id=posts[-1 - len(fields)])
        with profiled(node.variables) as commands:
            assert len((await me.call("explore.get", limit=5, **fields))["items"]) == 5
        about_me = [row for row in commands if row["ns"].endswith(".engagements") and me.id in str(row["command"])]
        assert [row["docsExamined"] for row in about_me] == [0]
        assert sum(row["ns"].endswith(".ties") and me.id in str(row["command"]) for row in commands) == 1
        assert sum(row["docsExamined"] for row in commands if row["command"].get("find") == "profiles") <= 5


async def test_a_first_request_waits_for_few_posts_and_the_rest_follow(node, visitor, launch):
    me, author = await visitor.new_users(2)
    now, count, posts = datetime.now(UTC), 10 * FIRST_ROWS, []
    for number in range(count):
        id, at, topic = new_id(), now - timedelta(minutes=number), "#old" if number == count - 1 else "#new"
        fields = {"audience": "public", "caption": topic, "topics": [topic], "discoverable": True}
        posts.append(PostRow(id=id, key=time_key(at, id), author_id=author.id, created_at=at, **fields))
    node.db.posts.insert_many(map(to_document, posts))

    async def counted():
        return (await me.call("explore.topic.get", topic_id="new"))["topic"]["post_count"]

    async def has_all():
        return await counted() == count - 1

    assert await counted() == FIRST_ROWS
    await until(has_all)
    with profiled(node.variables) as commands:
        elsewhere = me.via(launch())
        await elsewhere.call("chat.list")
    assert not [row for row in commands if row["ns"].endswith(".posts")]
    assert await explored(elsewhere, "explore.topic.get", topic_id="old") == [posts[-1].id]
    assert await code_of(elsewhere.call("explore.topic.get", topic_id="none")) == "not_found"
