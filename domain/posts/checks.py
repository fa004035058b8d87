"""The counters of authors, posts, comments and topics must match their rows."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from domain.core import clock
from domain.core.checks import Check, counter_check, filter_check, list_checks
from domain.posts.policy import RESTORABLE_FOR
from storage.mongo import Mongo
from storage.posts.audit import count_authors, count_comments, count_posts, count_topics, topic_names
from storage.snapshot_reads import Keys

_MAX_CLOCK_SKEW = timedelta(minutes=5)


def _purged_before() -> datetime:
    """The purge of a deleted post removes its comments and reactions without counting them down."""
    return clock.now() - RESTORABLE_FOR + _MAX_CLOCK_SKEW


@dataclass
class PostChecks:
    _mongo: Mongo

    @list_checks.handler
    def checks(self, hashes: bool) -> list[Check]:
        check, keys = partial(counter_check, self._mongo), partial(Keys, self._mongo)
        return [
            check("profiles", "profile", keys("profiles"), count_authors),
            check("posts", "post", keys("posts"), lambda now, ids: count_posts(now, ids, _purged_before())),
            check("comments", "comment", keys("comments"), lambda now, ids: count_comments(now, ids, _purged_before())),
            check("topics", "topic", topic_names(self._mongo), count_topics),
            filter_check(self._mongo, "posts", "post"),
        ]
