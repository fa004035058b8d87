"""What a check is, and what it finds."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import NamedTuple

from domain.core.hooks import hook
from storage.counter_audit import Counted, correct_counter
from storage.filter_keys import set_keys, wrongly_keyed
from storage.mongo import Mongo
from storage.snapshot_reads import Keys, Snapshot, snapshot

Mend = Callable[[], Awaitable[None]]


class Fault(NamedTuple):
    """Never quotes what people have written."""

    subject: str
    problem: str
    mend: Mend | None = None  # None if nothing is left to derive it from
    detail: str = ""  # apart from the problem, because it may move while a server runs
    may_pass: bool = False  # a healthy server shows it for a moment

    @property
    def key(self) -> tuple[str, str]:
        return self.subject, self.problem


class Check(NamedTuple):
    name: str
    keys: Keys
    inspect: Callable[[list[str]], Awaitable[list[Fault]]]
    one_by_one: bool = False


def differing(stored: object, expected: Mapping[str, object]) -> list[str]:
    return [name for name, value in expected.items() if getattr(stored, name) != value]


@hook("question")
def list_checks(hashes: bool) -> list[Check]:
    """A subject's part of `hubbub check`, in the order in which to run it. With `hashes`, files are read in full.

    That command has no Redis, so a handler's service may need only `Mongo`, `Blobs` and `Settings`.
    """


def counter_check(
    mongo: Mongo, name: str, noun: str, keys: Keys, count: Callable[[Snapshot, list[str]], Awaitable[list[Counted]]]
) -> Check:
    """Compares the counters that transactions keep with a count of the rows."""

    async def inspect(ids: list[str]) -> list[Fault]:
        async with snapshot(mongo) as now:
            rows = await count(now, ids)
        faults = []
        for row in rows:
            for counter in sorted(row.stored.keys() | row.counted.keys()):
                stored, counted = row.stored.get(counter, 0), row.counted.get(counter, 0)
                if stored != counted:
                    mend = partial(correct_counter, mongo, row, counter, counted - stored)
                    detail = f"{stored}, not {counted}"
                    faults.append(Fault(f"{noun} {row.row_id}", f"{counter} is wrong", mend, detail))
        return faults

    return Check(name, keys, inspect)


def filter_check(mongo: Mongo, collection: str, noun: str) -> Check:
    """A row must be found by its `custom`."""
    rows = mongo.db[collection]

    async def inspect(ids: list[str]) -> list[Fault]:
        wrong = await wrongly_keyed(rows, {"_id": {"$in": ids}})
        return [
            Fault(f"{noun} {row['_id']}", "filters do not find it", partial(set_keys, rows, [row])) for row in wrong
        ]

    return Check(f"filters of {collection}", Keys(mongo, collection), inspect)
