"""What one import has done so far, and the report that it answers with."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from domain.admin.imports.rows import Fault, Row
from domain.core.errors import ApiError

_MAX_FAULTS_LISTED = 1000


class Tally(msgspec.Struct):
    created: int = 0
    existing: int = 0


class ImportReport(msgspec.Struct):
    users: Tally = msgspec.field(default_factory=Tally)
    chats: Tally = msgspec.field(default_factory=Tally)
    messages: Tally = msgspec.field(default_factory=Tally)
    error_count: int = 0
    errors: list[Fault] = []  # the first 1,000


@dataclass
class ImportRun:
    """Its tables are by the ids that the file uses."""

    report: ImportReport
    user_ids: dict[str, str] = field(default_factory=dict)
    chat_ids: dict[str, str] = field(default_factory=dict)  # of the rows that were accepted
    chat_lines: dict[str, int] = field(default_factory=dict)  # where each chat's first row is

    def user_id(self, name: str) -> str:
        if name not in self.user_ids:
            raise ApiError("invalid", f"There is no user with the id {name!r}.")
        return self.user_ids[name]

    @contextlib.contextmanager
    def noting_faults(self, row: Row) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            if error.problem.code == "unavailable":
                raise
            self.report.errors.append(Fault(row.line, error.problem.message))

    def finish(self) -> ImportReport:
        errors = sorted(self.report.errors, key=lambda fault: fault.line)
        return replace(self.report, error_count=len(errors), errors=errors[:_MAX_FAULTS_LISTED])
