"""What a check is, and what it finds."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from storage.snapshot_reads import Keys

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
