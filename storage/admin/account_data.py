"""A person's own rows in this package's collections."""

from storage.own_rows import OwnRows, fields

REPORTS = OwnRows("reports", "reporter_id", fields("target_type target_id reason details created_at", report_id="$_id"))
