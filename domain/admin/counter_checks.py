"""The counters that transactions keep, against a count of the rows."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from domain.core import clock
from domain.core.checks import Check, Fault
from domain.posts.policy import RESTORABLE_FOR
from storage.admin.counter_audit import Counted, CounterAudit
from storage.mongo import Mongo
from storage.snapshot_reads import Keys

_CLOCKS_DIFFER_BY = timedelta(minutes=5)  # at most


def _purged_before() -> datetime:
    """The purge of a deleted post removes its comments and reactions without counting them down."""
    return clock.now() - RESTORABLE_FOR + _CLOCKS_DIFFER_BY


def counter_checks(mongo: Mongo) -> list[Check]:
    audit = CounterAudit(mongo)

    def check(name: str, noun: str, keys: Keys, count: Callable[[list[str]], Awaitable[list[Counted]]]) -> Check:
        async def inspect(ids: list[str]) -> list[Fault]:
            faults = []
            for row in await count(ids):
                for counter in sorted(row.stored.keys() | row.counted.keys()):
                    stored, counted = row.stored.get(counter, 0), row.counted.get(counter, 0)
                    if stored != counted:
                        mend = partial(audit.correct, row, counter, counted - stored)
                        detail = f"{stored}, not {counted}"
                        faults.append(Fault(f"{noun} {row.row_id}", f"{counter} is wrong", mend, detail))
            return faults

        return Check(name, keys, inspect)

    return [
        check("profiles", "profile", audit.profile_ids, audit.profiles),
        check("posts", "post", audit.post_ids, lambda ids: audit.posts(ids, _purged_before())),
        check("comments", "comment", audit.comment_ids, lambda ids: audit.comments(ids, _purged_before())),
        check("topics", "topic", audit.topic_names, audit.topics),
        check("stories", "story", audit.story_ids, audit.votes),
        check("quotas", "quota of", audit.owner_ids, audit.quotas),
    ]
