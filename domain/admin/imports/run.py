"""What one import has decided so far. Its tables are by the ids that the file uses."""

from dataclasses import dataclass, field

from domain.admin.imports.file import ImportFile
from domain.admin.imports.report import Reporter
from domain.core.errors import ApiError

AT_ONCE = 16
ROWS_PER_READ = 500


@dataclass
class ImportRun:
    file: ImportFile
    report: Reporter
    user_ids: dict[str, str] = field(default_factory=dict)  # of those whom chats and messages name
    deleted_ids: dict[str, set[str]] = field(default_factory=dict)  # of the accounts that each person once had

    def require_not_deleted(self, name: str, field: str) -> None:
        if name in self.deleted_ids:
            raise ApiError("conflict", f"The account of {name!r} has been deleted, and is not brought back.", field)

    def user_id(self, name: str, field: str) -> str:
        if name in self.user_ids:
            return self.user_ids[name]
        self.require_not_deleted(name, field)
        raise ApiError("invalid", f"There is no user with the id {name!r}. Add a row for them.", field)
