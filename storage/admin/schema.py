"""The collections of this package, and how they have changed."""

from pymongo import IndexModel

from storage.admin.upgrade import upgrade
from storage.schema import EXPIRING, Migration

_BASELINE = {
    "reports": [
        IndexModel([("status", 1), ("_id", 1)]),
        *(IndexModel(field) for field in ("target_id", "subject_id", "reporter_id")),
        EXPIRING,
    ],
    "audit_log": [EXPIRING],
}

MIGRATIONS = [Migration(7, _BASELINE), Migration(8, upgrade=upgrade)]
