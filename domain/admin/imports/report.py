"""What an import answers with."""

import contextlib
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from domain.core.errors import ApiError

_MAX_FAULTS_LISTED = 1000


class Fault(msgspec.Struct):
    line: int
    message: str
    field: str | None
    kept: bool  # the row was imported without this field, which a later import can supply


class Tally(msgspec.Struct):
    created: int = 0
    existing: int = 0


class ImportReport(msgspec.Struct):
    users: Tally = msgspec.field(default_factory=Tally)
    chats: Tally = msgspec.field(default_factory=Tally)
    messages: Tally = msgspec.field(default_factory=Tally)
    deleted_messages: int = 0  # which are left out
    older_messages: int = 0  # of those created, how many stand after newer ones that were imported before
    error_count: int = 0
    errors: list[Fault] = []  # the first 1,000


class Reporter:
    def __init__(self) -> None:
        self.counts = ImportReport()
        self._faults: list[Fault] = []

    def refuse(self, line: int, error: ApiError, *, kept: bool = False) -> None:
        if error.problem.code == "unavailable":
            raise error
        self.counts.error_count += 1
        self._faults.append(Fault(line, error.problem.message, error.problem.field, kept))
        if len(self._faults) > 2 * _MAX_FAULTS_LISTED:
            self._faults = self._first_faults()

    @contextlib.contextmanager
    def refusing(self, line: int, *, kept: bool = False) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            self.refuse(line, error, kept=kept)

    def finish(self) -> ImportReport:
        return replace(self.counts, errors=self._first_faults())

    def _first_faults(self) -> list[Fault]:
        return sorted(self._faults, key=lambda fault: fault.line)[:_MAX_FAULTS_LISTED]
