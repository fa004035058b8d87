"""Reports, the audit log and the filtered words."""
